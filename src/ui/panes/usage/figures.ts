import type { Turn } from '../../../store/index/fold';
import type { Tally, UsageRow } from '../../../usage/report';

/** What the parts of one session cost. A fork's copied turns have their cost, which its total leaves out. */
export interface SessionCosts {
  total: Tally;
  /** As they are shown. */
  turns: Map<string, string>;
  /** Each with the time of its last call. */
  agents: Map<string, Tally & { time: number }>;
  /** By the id of the event. */
  compactions: Map<string, string>;
}

export const PERIODS = ['last 30 days', 'this month', 'last month', 'all time'] as const;
export type Period = (typeof PERIODS)[number];

export interface UsageReport {
  total: Tally;
  /** The first and the last day of the chart. */
  span: [number, number];
  days: UsageRow[];
  models: UsageRow[];
  repositories: UsageRow[];
  /** The dearest, of `sessionCount`. */
  sessions: UsageRow[];
  sessionCount: number;
}

export type TurnCost = UsageRow & { turn?: Turn };
