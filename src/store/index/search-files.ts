import path from 'node:path';
import type { Environment } from '../../base/environment';
import { removeFrom, shortHash, storeCacheDir } from '../cache';

export type CacheFolders = Pick<Environment, 'home' | 'cacheDir'>;

/** Few enough to keep all open at once, and enough that rebuilding one is quick. */
const SHARD_COUNT = 64;

export const searchCacheDir = (folders: CacheFolders): string => path.join(storeCacheDir(folders), 'search');

/** The part of the search cache that a session is in. The names of its files, drafts too, begin with this and a dot. */
export const shardOf = (id: string): string => String(Number.parseInt(shortHash(id), 16) % SHARD_COUNT);

/** Takes these sessions' text out of the search cache. It only unlinks files, so the thread that paints may call it. */
export function forgetSearchText(folders: CacheFolders, ids: readonly string[]): void {
  const shards = new Set(ids.map(shardOf));
  removeFrom(searchCacheDir(folders), (name) => shards.has(name.slice(0, name.indexOf('.'))));
}
