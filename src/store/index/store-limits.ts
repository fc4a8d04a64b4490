/** Most logs never say what their model's limit is, but one that does speaks for all the sessions on that model. */
import { atBestEffort } from '../../base/errors';
import { type CacheFolders, readCache, writeCache } from '../cache';
import { listSessions, type SessionRef } from '../home/layout';
import { withLog } from '../home/log';
import { newestFirst } from '../home/stamp';
import type { RecordedLimits } from './models';
import { entriesWith, foldOf } from './sparse-fold';

const [LIMITS_CACHE, SEARCHED_CACHE] = ['limits', 'limits-searched'];
const KEPT_MS = 10_000;
/** One search reads this much, and the next goes on from there. A longer log tells its limits when it is indexed. */
const SEARCHED_BYTES = 10_000_000;
const LONGEST_SEARCHED_LOG = 10_000_000;
/** What it costs to open a log, in bytes read. */
const OPENING_BYTES = 20_000;

let known: { home: string; until: number; limits: RecordedLimits; isSearched: boolean } | undefined;

function stateOf(folders: CacheFolders) {
  if (known?.home !== folders.home || Date.now() > known.until) {
    const limits = readCache<RecordedLimits>(folders, LIMITS_CACHE) ?? {};
    known = { home: folders.home, until: Date.now() + KEPT_MS, limits, isSearched: false };
  }
  return known;
}

/** Adds what one log has recorded. For each model the newest record wins. */
export function noteLimits(folders: CacheFolders, recorded: RecordedLimits): void {
  const { limits } = stateOf(folders);
  let hasChanged = false;
  for (const [key, limit] of Object.entries(recorded)) {
    if (key.startsWith(' ') || limit.time <= (limits[key]?.time ?? 0)) continue;
    limits[key] = limit;
    hasChanged = true;
  }
  if (hasChanged) writeCache(folders, LIMITS_CACHE, limits);
}

/** Models, tiers and limits are all in events whose type begins like this. */
const recordedIn = (ref: SessionRef): RecordedLimits | undefined =>
  atBestEffort(() => withLog(ref.log, (log) => foldOf(entriesWith(log, ['"session.'])).context.limits));

function search(folders: CacheFolders): void {
  const before = readCache<Record<string, number>>(folders, SEARCHED_CACHE) ?? {};
  const searched: Record<string, number> = {};
  let budget = SEARCHED_BYTES;
  for (const { ref, log } of newestFirst(listSessions(folders.home))) {
    const size = log?.size ?? 0;
    if (before[ref.id] !== size) {
      if (budget <= 0 || size > LONGEST_SEARCHED_LOG) continue;
      budget -= size + OPENING_BYTES;
      noteLimits(folders, recordedIn(ref) ?? {});
    }
    searched[ref.id] = size;
  }
  if (budget < SEARCHED_BYTES) writeCache(folders, SEARCHED_CACHE, searched);
}

/** The limits that the store's logs are known to have recorded. `mayRead` first looks through those that are new. */
export function storeLimits(folders: CacheFolders, mayRead: boolean): RecordedLimits {
  const state = stateOf(folders);
  if (mayRead && !state.isSearched) {
    state.isSearched = true;
    search(folders);
  }
  return stateOf(folders).limits;
}
