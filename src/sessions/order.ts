import { startOfDay } from '../base/text/format';
import { byRecency, type SessionSummary, statusOf } from '../store/catalog/summary';
import { isIn } from '../workspace/same-folder';

export const SORTS = ['relevance', 'last-used', 'created', 'name'] as const;
export type Sort = (typeof SORTS)[number];

export interface Here {
  folder: string;
  branch?: string;
}

function nearness(summary: SessionSummary, here: Here): number {
  if (!isIn(summary, here.folder)) return 0;
  return here.branch && summary.branch === here.branch ? 2 : 1;
}

const URGENCY = { waiting: 0, working: 1, idle: 2, closed: 3 };

/** Where a session stands by relevance: lower comes first. One that is at work keeps its place while it works. */
export function rankOf(summary: SessionSummary, here: Here, isByDay: boolean): number[] {
  const status = statusOf(summary);
  const within = {
    waiting: summary.step?.since ?? 0,
    working: -summary.createdAt,
    idle: -summary.updatedAt,
    closed: isByDay ? -startOfDay(summary.updatedAt) : 0,
  };
  return [URGENCY[status], within[status], -nearness(summary, here)];
}

/**
 * `scores` are those of a query, where lower is better. Without them, relevance is those that wait, those that are open,
 * and then this folder and branch first: within each day, if `isByDay`.
 */
export function sortSessions(
  summaries: SessionSummary[],
  sort: Sort,
  here: Here,
  { scores, isByDay = false }: { scores?: ReadonlyMap<string, { score: number }>; isByDay?: boolean } = {},
): SessionSummary[] {
  if (sort === 'name') {
    const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: 'base' });
    return summaries.sort((a, b) => collator.compare(a.name, b.name) || byRecency(a, b));
  }
  if (sort !== 'relevance')
    return summaries.sort((a, b) => (sort === 'created' && b.createdAt - a.createdAt) || byRecency(a, b));
  const ranked = summaries.map((summary) => ({
    summary,
    rank: [scores?.get(summary.id)?.score ?? 0, ...rankOf(summary, here, isByDay && !scores)],
  }));
  const compare = (a: number[], b: number[]) => {
    const at = a.findIndex((value, place) => value !== b[place]);
    return at < 0 ? 0 : Number(a[at]) - Number(b[at]);
  };
  return ranked
    .sort((a, b) => compare(a.rank, b.rank) || byRecency(a.summary, b.summary))
    .map(({ summary }) => summary);
}
