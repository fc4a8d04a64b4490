import type { Activity, PendingStep, Status } from '../index/activity';
import type { Limit, LimitSources } from '../index/models';
import { limitOf } from '../index/models';

/** What a picker row needs. Until the session is indexed, it comes from the two ends of the log. */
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
  /** The question that waits, or what it is working on. */
  step?: Omit<PendingStep, 'id'>;
  /** Absent until the whole log has been read. */
  turns?: number;
  /** It is from the session's index, and so has the figure that the gauge gives. */
  isIndexed: boolean;
  /** Until the session is indexed this is rough, and absent if the end of the log holds no figure to start from. */
  tokens?: number;
  isEstimated: boolean;
  model?: string;
  isLongContext?: boolean;
  loggedLimit?: Limit;
  /** Why it may need repair. Until it is indexed, only damage near the two ends of the log shows. */
  trouble?: string;
  /** The live processes that have it open. */
  holders: number[];
}

export const statusOf = (summary: SessionSummary): Status => (summary.holders.length > 0 ? summary.activity : 'closed');

export const byRecency = (a: SessionSummary, b: SessionSummary): number =>
  b.updatedAt - a.updatedAt || (a.id < b.id ? -1 : 1);

/** The share of its limit that a session uses, if both are known. */
export function shareOf(
  summary: Pick<SessionSummary, 'tokens' | 'model' | 'loggedLimit'>,
  sources: LimitSources,
): number | undefined {
  const limit = limitOf(summary, sources);
  return summary.tokens === undefined || !limit ? undefined : summary.tokens / limit.tokens;
}
