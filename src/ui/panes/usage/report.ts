import { formatDate, startOfDay } from '../../../base/text/format';
import { parseMoment } from '../../../base/text/quantity';
import type { UsageRow } from '../../../usage/report';
import { byCost, partsOf, rowsBy, totalOf, turnRows } from '../../../usage/report';
import type { Spend } from '../../../usage/spends';
import { daysOf, type UsageTable } from '../../../usage/table';
import type { Period, SessionCosts, TurnCost, UsageReport } from './figures';

const MAX_SESSIONS = 500;

export async function costsOf(table: UsageTable, id: string): Promise<SessionCosts> {
  const { own, inherited } = await table.spendsOf(id);
  const lastTimes = new Map([...inherited, ...own].map(({ agent, time }) => [agent, time]));
  const by = (keyOf: (spend: Spend) => string | undefined) =>
    new Map(partsOf([...inherited, ...own], keyOf).map((row) => [row.key, row]));
  return {
    total: totalOf([{ days: daysOf(own) }]),
    turns: by(({ turn }) => turn?.toString()),
    agents: new Map(
      Array.from(
        by(({ agent }) => agent),
        ([agent, row]) => [agent, { ...row, time: Number(lastTimes.get(agent)) }],
      ),
    ),
    compactions: by((spend) => (spend.kind === 'compaction' ? spend.id : undefined)),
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
  const { own } = await table.spendsOf(id);
  const turns = await table.turnsOf(id);
  return turnRows(own.filter(({ time }) => isWanted(formatDate(time))))
    .map((row) => ({ ...row, turn: turns[Number(row.key) - 1] }))
    .sort(byCost);
}
