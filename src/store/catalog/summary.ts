import type { Activity, Status } from '../index/activity';

/** What a picker row needs. It comes from the two ends of the log, so its cost does not depend on the log's size. */
export interface SessionSummary {
  id: string;
  flat: boolean;
  /** Changes whenever the summary may have. */
  stamp: string;
  name: string;
  /** Someone chose the name. */
  isNamed: boolean;
  firstPrompt: string;
  hasPrompt: boolean;
  cwd: string;
  gitRoot?: string;
  repository?: string;
  branch?: string;
  createdAt: number;
  /** The time of the last conversation event. */
  updatedAt: number;
  bytes: number;
  activity: Activity;
  question?: string;
  /** Rough, and absent if the end of the log holds no figure to start from. */
  tokens?: number;
  isEstimated: boolean;
  model?: string;
  loggedLimit?: number;
  /** Why it may need repair. Only damage near the two ends of the log shows here. */
  trouble?: string;
  /** The live processes that have it open. */
  holders: number[];
}

export const statusOf = (summary: SessionSummary): Status => (summary.holders.length > 0 ? summary.activity : 'closed');

export const byRecency = (a: SessionSummary, b: SessionSummary): number =>
  b.updatedAt - a.updatedAt || (a.id < b.id ? -1 : 1);
