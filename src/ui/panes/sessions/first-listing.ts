import type { Environment } from '../../../base/environment';
import { type Sort, sortSessions } from '../../../sessions/order';
import { FIRST_LISTING_PREFIX, readCache, shortHash } from '../../../store/cache';
import { listSessions } from '../../../store/home/layout';
import { newestFirst } from '../../../store/home/stamp';
import { isEmptySession, type Listing } from './listing';

/** Relevance depends on the folder, so each has its own. */
export const firstListingName = ({ cwd }: Environment): string => FIRST_LISTING_PREFIX + shortHash(cwd);

/** The top of the picker as the last run in this folder left it. It is checked against the disk straight after. */
export function cachedListing(environment: Environment): Listing | undefined {
  const listing = readCache<Listing>(environment, firstListingName(environment));
  return listing?.rows.length ? { ...listing, remaining: listing.sessionCount } : undefined;
}

/** With no cache: the newest few sessions, read now. */
export async function newestListing(environment: Environment, count: number, sort: Sort): Promise<Listing> {
  const refs = newestFirst(listSessions(environment.home));
  const { summarize } = await import('../../../store/catalog/summarize');
  const summaries = refs
    .slice(0, count)
    .map(({ ref }) => summarize(ref))
    .filter((summary) => !isEmptySession(summary));
  const rows = sortSessions(summaries, sort, { folder: environment.cwd }, { isByDay: true }).map((summary) => ({
    id: summary.id,
    summary,
  }));
  return {
    start: 0,
    rows,
    total: rows.length,
    sessionCount: refs.length,
    storeCount: refs.length,
    emptyCount: 0,
    remaining: refs.length,
  };
}
