import { formatDate, startOfDay } from '../../../base/text/format';
import { parseMoment } from '../../../base/text/quantity';
import { costText } from '../../../usage/format';
import type { UsageRow } from '../../../usage/report';
import { byCost, partTallies, rowsBy, totalOf, turnRows } from '../../../usage/report';
import type { UsageTable } from '../../../usage/table';
import type { Period, SessionCosts, TurnCost, UsageReport } from './figures';

const MAX_SESSIONS = 500;

export async function costsOf(table: UsageTable, id: string): Promise<SessionCosts> {
  const [turns, agents, compactions] = [partTallies(), partTallies(), partTallies()];
  const lastTimes = new Map<string, number>();
  await table.eachSpend(id, ({ id: eventId, kind, turn, agent, time, gaps, amounts }) => {
    if (turn !== undefined) turns.add(String(turn), gaps, amounts);
    if (kind === 'compaction' && eventId) compactions.add(eventId, gaps, amounts);
    if (agent === undefined) return;
    agents.add(agent, gaps, amounts);
    lastTimes.set(agent, Math.max(time, lastTimes.get(agent) ?? 0));
  });
  const texts = (rows: UsageRow[]) => new Map(rows.map((row) => [row.key, costText(row)]));
  return {
    total: totalOf([{ days: table.daysOf(id) ?? [] }]),
    turns: texts(turns.rows),
    agents: new Map(agents.rows.map((row) => [row.key, { ...row, time: Number(lastTimes.get(row.key)) }])),
    compactions: texts(compactions.rows),
  };
}

function spanOf(period: Period): [first: number, last: number] {
  const now = new Date();
  const day = (months: number, date: number) => new Date(now.getFullYear(), now.getMonth() + months, date).getTime();
  const spans: Record<Period, [number, number]> = {
    'last 30 days': [day(0, now.getDate() - 29), day(0, now.getDate())],
    'this month': [day(0, 1), day(1, 0)],
    'last month': [day(-1, 1), day(0, 0)],
    'all time': [0, Number.POSITIVE_INFINITY],
  };
  return spans[period];
}

function isIn(period: Period): (day: string) => boolean {
  const [first = '', last = ''] = spanOf(period).map(formatDate);
  return (day) => period === 'all time' || (day >= first && day <= last);
}

export function reportOf(table: UsageTable, period: Period, nameOf: (id: string) => string): UsageReport {
  const isWanted = isIn(period);
  const sessions = Array.from(table.sessions(), (it) => ({ ...it, days: it.days.filter(([day]) => isWanted(day)) }));
  const [days, dearest] = [
    rowsBy('day', sessions).filter(({ key }) => /^\d{4}-/.test(key)),
    rowsBy('session', sessions),
  ];
  const timeOf = (row?: UsageRow) => (row ? parseMoment(row.key, 0) : startOfDay(Date.now()));
  return {
    total: totalOf(sessions),
    span: period === 'all time' ? [timeOf(days[0]), timeOf(days.at(-1))] : spanOf(period),
    days,
    models: rowsBy('model', sessions),
    repositories: rowsBy('repo', sessions),
    sessions: dearest.slice(0, MAX_SESSIONS).map((row) => ({ ...row, name: nameOf(row.key) })),
    sessionCount: dearest.length,
  };
}

/** Dearest first. */
export async function turnCostsOf(table: UsageTable, id: string, period: Period): Promise<TurnCost[]> {
  const isWanted = isIn(period);
  const spends = await table.spendsOf(id, ({ time }) => isWanted(formatDate(time)));
  const turns = await table.turnsOf(id);
  return turnRows(spends)
    .map((row) => ({ ...row, turn: turns[Number(row.key) - 1] }))
    .sort(byCost);
}
