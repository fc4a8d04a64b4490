import { formatDate, startOfDay } from '../base/text/format';
import type { Amounts } from '../events/usage';
import { addTo, INPUT, NANO, NOTHING, OUTPUT, PREMIUM } from '../events/usage';
import type { Spend } from './spends';
import { GAPS } from './spends';
import type { SessionDays, UsageTable } from './table';
import { daysOf } from './table';

export type Grouping = 'day' | 'month' | 'session' | 'model' | 'repo' | 'turn';

/** A sum, and whether the records leave its cost or its tokens short. */
export interface Tally {
  amounts: Amounts;
  lacksCost: boolean;
  lacksTokens: boolean;
}

export interface UsageRow extends Tally {
  key: string;
  /** What the key stands for, if it is an id or a number. */
  name?: string;
}

const UNKNOWN_KEY = '(unknown)';
/** What was undone, and sums that a log gives for several turns together. */
const NO_TURN = '(no one turn)';

/** Dearest first: by credits, then by premium requests, then by tokens. */
export const byCost = (a: Tally, b: Tally): number =>
  Number(b.amounts[NANO]) - Number(a.amounts[NANO]) ||
  Number(b.amounts[PREMIUM]) - Number(a.amounts[PREMIUM]) ||
  tokensIn(b) - tokensIn(a);

export const tokensIn = ({ amounts }: Tally): number => Number(amounts[INPUT]) + Number(amounts[OUTPUT]);

/** Adds amounts up by key. `costGaps` and `tokenGaps` are those that leave such a row short. */
class Tallies {
  readonly #rows = new Map<string, UsageRow>();

  constructor(
    private readonly costGaps: number = GAPS.cost,
    private readonly tokenGaps: number = GAPS.tokens,
  ) {}

  add(key: string, gaps: number, amounts: Amounts): void {
    let row = this.#rows.get(key);
    if (!row) this.#rows.set(key, (row = { key, amounts: [...NOTHING], lacksCost: false, lacksTokens: false }));
    addTo(row.amounts, amounts);
    row.lacksCost ||= (gaps & this.costGaps) > 0;
    row.lacksTokens ||= (gaps & this.tokenGaps) > 0;
  }

  get rows(): UsageRow[] {
    return [...this.#rows.values()];
  }
}

/** Of the days from `firstDay` on. With no call at all, it is a known zero. */
export function totalOf(sessions: Iterable<Pick<SessionDays, 'days'>>, firstDay = ''): Tally {
  const tallies = new Tallies();
  for (const { days } of sessions)
    for (const [day, , gaps, amounts] of days) if (day >= firstDay) tallies.add('', gaps, amounts);
  return tallies.rows[0] ?? { amounts: [0, 0, 0, 0, 0, 0, 0], lacksCost: false, lacksTokens: false };
}

/** Days and months come in order, and all else dearest first. */
export function rowsBy(by: Exclude<Grouping, 'turn'>, sessions: Iterable<SessionDays>): UsageRow[] {
  const tallies = new Tallies(by === 'model' ? GAPS.cost | GAPS.modelCost : GAPS.cost);
  for (const { id, repository, days } of sessions)
    for (const [day, model, gaps, amounts] of days) {
      const key =
        by === 'day'
          ? day
          : by === 'month'
            ? day.slice(0, 7)
            : by === 'model'
              ? model
              : by === 'repo'
                ? repository
                : id;
      tallies.add(key || UNKNOWN_KEY, gaps, amounts);
    }
  return tallies.rows.sort((a, b) => (by === 'day' || by === 'month' ? 0 : byCost(a, b)) || (a.key < b.key ? -1 : 1));
}

/** For the parts of a session: its turns, its sub-agents or its compactions. */
export const partTallies = (): Tallies => new Tallies(GAPS.cost | GAPS.turnCost, GAPS.tokens | GAPS.turnTokens);

export function turnRows(spends: readonly Spend[]): UsageRow[] {
  const tallies = partTallies();
  for (const { turn = NO_TURN, gaps, amounts } of spends) tallies.add(String(turn), gaps, amounts);
  return tallies.rows
    .filter(({ amounts }) => amounts.some(Boolean))
    .sort((a, b) => (Number(a.key) || Infinity) - (Number(b.key) || Infinity));
}

/** The table's sessions with what they have spent from a moment on. A day that the moment cuts is read call by call. */
export async function sessionsSince(
  table: UsageTable,
  since: number | undefined,
  only?: string,
): Promise<SessionDays[]> {
  const all = table.sessions().filter(({ id }) => (only ?? id) === id);
  if (since === undefined) return all;
  const firstDay = formatDate(since);
  const cut = since > startOfDay(since) ? all.filter(({ days }) => days.some(([day]) => day === firstDay)) : [];
  for (const session of cut) session.days = daysOf(await table.spendsOf(session.id, ({ time }) => time >= since));
  return all.map((session) => ({ ...session, days: session.days.filter(([day]) => day >= firstDay) }));
}
