import { byRecency, type SessionSummary } from '../store/catalog/summary';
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

/** `scores` are those of a query, where lower is better. Without them, relevance is this folder and branch first. */
export function sortSessions(
  summaries: SessionSummary[],
  sort: Sort,
  here: Here,
  scores?: ReadonlyMap<string, { score: number }>,
): SessionSummary[] {
  const scoreOf = ({ id }: SessionSummary) => scores?.get(id)?.score ?? 0;
  const collator = sort === 'name' ? new Intl.Collator(undefined, { numeric: true, sensitivity: 'base' }) : undefined;
  const compare = {
    relevance: (a: SessionSummary, b: SessionSummary) =>
      scoreOf(a) - scoreOf(b) || nearness(b, here) - nearness(a, here),
    'last-used': () => 0,
    created: (a: SessionSummary, b: SessionSummary) => b.createdAt - a.createdAt,
    name: (a: SessionSummary, b: SessionSummary) => collator?.compare(a.name, b.name),
  }[sort];
  return summaries.sort((a, b) => compare(a, b) || byRecency(a, b));
}
