import fs from 'node:fs';
import path from 'node:path';
import { crc32 } from 'node:zlib';
import type { Environment } from '../base/environment';
import { atBestEffort } from '../base/errors';
import { fieldsOf, parseJson } from '../base/fields';
import { writePrivate } from '../base/files';

/** In the name of each store's folder, so that all that an earlier version cached can be found and removed. */
const CACHE_VERSION = 8;
const STORE_FOLDER = /^store-[0-9a-f]+(?:-v(\d+))?$/;
/** Replaced each time that the caches are emptied. */
const EMPTIED = 'emptied';

/** Begins the names of the caches that hold the top of the picker. */
export const FIRST_LISTING_PREFIX = 'first-';

export type CacheFolders = Pick<Environment, 'home' | 'cacheDir'>;

/** FNV-1a. Loading node:crypto would cost the first frame more than reading the cache does. */
export function shortHash(text: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return (hash >>> 0).toString(16);
}

/** The folder of one store's caches. */
export const storeCacheDir = ({ home, cacheDir }: CacheFolders): string =>
  path.join(cacheDir, `store-${shortHash(home)}-v${CACHE_VERSION}`);

/** Undefined if the cache is missing, damaged, or from another store. */
export function readCacheBytes(folders: CacheFolders, name: string): Buffer | undefined {
  const bytes = atBestEffort(() => fs.readFileSync(path.join(storeCacheDir(folders), name)));
  const body = bytes?.subarray(bytes.indexOf('\n') + 1);
  if (!bytes || !body) return undefined;
  // One flipped byte can leave valid JSON, so size alone would not do.
  const { home, sum } = fieldsOf(parseJson(bytes.toString('utf8', 0, bytes.length - body.length)));
  return home === folders.home && sum === crc32(body) ? body : undefined;
}

export const readCache = <T>(folders: CacheFolders, name: string): T | undefined =>
  parseJson(readCacheBytes(folders, name)?.toString() ?? '') as T | undefined;

/** Says whether it could. A cache is not flushed: without it ctxdeck is only slower. */
export const writeCacheFile = (file: string, parts: readonly Buffer[]): boolean =>
  atBestEffort(() => writePrivate(file, parts, { flush: false }) ?? true) ?? false;

export function writeCacheBytes(folders: CacheFolders, name: string, body: Buffer): boolean {
  const header = Buffer.from(`${JSON.stringify({ home: folders.home, sum: crc32(body) })}\n`);
  return writeCacheFile(path.join(storeCacheDir(folders), name), [header, body]);
}

export const writeCache = (folders: CacheFolders, name: string, value: unknown): boolean =>
  writeCacheBytes(folders, name, Buffer.from(JSON.stringify(value)));

/** Best effort: where a folder cannot be changed, nothing could be cached in it either. */
export function removeFrom(dir: string, isDue: (name: string) => boolean): void {
  for (const name of atBestEffort(() => fs.readdirSync(dir))?.filter(isDue) ?? [])
    atBestEffort(() => fs.rmSync(path.join(dir, name), { recursive: true, force: true }));
}

export const dropCaches = (folders: CacheFolders, prefix: string): void =>
  removeFrom(storeCacheDir(folders), (name) => name.startsWith(prefix));

/** Nothing reads or renews what an earlier version cached, so its keys and deleted text would stay for ever. */
export const dropOutdatedCaches = ({ cacheDir }: CacheFolders): void =>
  removeFrom(cacheDir, (name) => {
    const match = STORE_FOLDER.exec(name);
    return match !== null && Number(match[1] ?? 1) < CACHE_VERSION;
  });

/** Changes when the caches are emptied. What a process read before that may be gone, and must not be cached again. */
export const cacheEpoch = (folders: CacheFolders): string | undefined => readCache(folders, EMPTIED);

/** Removes all of a store's caches. The epoch changes first, so that a save under way is either removed or sees it. */
export function emptyCaches(folders: CacheFolders): void {
  writeCache(folders, EMPTIED, crypto.randomUUID());
  removeFrom(storeCacheDir(folders), (name) => name !== EMPTIED);
  dropOutdatedCaches(folders);
}
