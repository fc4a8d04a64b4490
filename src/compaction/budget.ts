/** Tokens for each part of a summary. */
export interface Budget {
  ledger: number;
  narrative: number;
  /** The plan and the todo list. */
  notes: number;
  /** All of the summary. The prompts get what the rest leaves of it, up to `prompts`. */
  total: number;
  prompts: number;
}

/** Taken for a session whose limit is unknown. */
export const ASSUMED_LIMIT = 128_000;

const LEAST_LEDGER = 450;
const clamp = (value: number, low: number, high: number) => Math.floor(Math.max(low, Math.min(high, value)));

export interface Window {
  limit: number;
  /** What a compaction cannot remove: the system prompt, the tools and the replayed prompts. */
  floor: number;
  /** The percentage at which the next automatic compaction starts. The result has to stay well below it. */
  startAt: number;
  /** The rough size of all that the ledger stands for. */
  history: number;
}

export function budgetFor({ limit, floor, startAt, history }: Window): Budget {
  const total = clamp((limit * startAt * 0.9) / 100 - floor, LEAST_LEDGER, limit);
  const usual = clamp(0.035 * limit, 1500, 10_000);
  return {
    total,
    ledger: clamp(Math.min(usual, 0.4 * history), LEAST_LEDGER, Math.max(LEAST_LEDGER, 0.3 * total)),
    narrative: clamp(Math.min(0.3 * usual, 0.15 * total), 150, 1500),
    notes: clamp(0.3 * total, 100, limit / 5),
    prompts: Math.floor(limit / 5),
  };
}
