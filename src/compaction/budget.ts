/** Tokens for each part of what a compaction leaves. */
export interface Budget {
  /** The ledger and the kept steps together. */
  room: number;
  /** The ledger keeps this much of that, however large the other parts are. */
  leastLedger: number;
  /** What the kept steps may take of that. */
  kept: number;
  /** The list of changed files may grow past the room, up to this. */
  changed: number;
  narrative: number;
  /** The plan, the todo list and the rules of folders. */
  notes: number;
  /** All of the summary. The prompts get what the rest leaves of it, up to `prompts`. */
  total: number;
  prompts: number;
}

/** Taken for a session whose limit is unknown. */
export const ASSUMED_LIMIT = 128_000;

const LEAST_ROOM = 450;
/** What a full window shrinks to, with a margin for the estimate. */
const SHRUNK_WINDOW = 0.147;
const clamp = (value: number, low: number, high: number) => Math.floor(Math.max(low, Math.min(high, value)));

export interface Window {
  limit: number;
  used: number;
  /** What a compaction cannot remove: the system prompt, the tools and the replayed prompts. */
  floor: number;
  /** The percentage at which the next automatic compaction starts. The result has to stay well below it. */
  startAt: number;
  /** The rough size of all that the ledger stands for. */
  history: number;
}

export function budgetFor({ limit, used, floor, startAt, history }: Window): Budget {
  const mark = (limit * startAt) / 100;
  const total = clamp(0.9 * mark - floor, LEAST_ROOM, limit);
  const usual = clamp(0.08 * limit, 1500, 8800);
  // Where the fixed cost all but rules that share out, a thinner summary would only be worse.
  const spare = SHRUNK_WINDOW * limit - floor;
  const wanted = used >= mark && spare >= 0.2 * usual ? Math.min(usual, spare) : usual;
  const room = clamp(Math.min(wanted, 0.4 * history), LEAST_ROOM, Math.max(LEAST_ROOM, 0.3 * total));
  return {
    total,
    room,
    leastLedger: (wanted < usual ? 0.3 : 0.55) * room,
    kept: Math.floor(Math.min(0.25 * room, 0.15 * (used - floor))),
    changed: clamp(Math.min(0.05 * limit, 0.2 * total), room / 2, 12_000),
    narrative: clamp(Math.min(0.2 * usual, 0.15 * total), 150, 1500),
    notes: clamp(0.3 * total, 100, limit / 5),
    prompts: Math.floor(limit / 5),
  };
}
