import fs from 'node:fs';
import path from 'node:path';
import type { Environment } from '../base/environment';
import { atBestEffort } from '../base/errors';
import { fieldsOf, parseJson } from '../base/fields';

/** In the name of each store's folder, so that all that an earlier version cached can be found and removed. */
const CACHE_VERSION = 2;
const STORE_FOLDER = /^store-[0-9a-f]+(?:-v(\d+))?$/;
/** Replaced each time that the caches are emptied. */
const EMPTIED = 'emptied';

/** Begins the names of the caches that hold the top of the picker. */
export const FIRST_LISTING_PREFIX = 'first-';

type Folders = Pick<Environment, 'home' | 'cacheDir'>;

/** FNV-1a. Loading node:crypto would cost the first frame more than reading the cache does. */
export function shortHash(text: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return (hash >>> 0).toString(16);
}

/** The folder of one store's caches. */
export const storeCacheDir = ({ home, cacheDir }: Folders): string =>
  path.join(cacheDir, `store-${shortHash(home)}-v${CACHE_VERSION}`);

// One flipped byte can leave valid JSON. Size alone would miss it, and this is cheap even for megabytes.
function checksum(bytes: Buffer): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let sum = bytes.length;
  let at = 0;
  for (; at + 4 <= bytes.length; at += 4) sum = Math.imul(sum ^ view.getInt32(at), 0x01000193);
  for (; at < bytes.length; at++) sum = Math.imul(sum ^ view.getUint8(at), 0x01000193);
  return sum;
}

/** Undefined if the cache is missing, damaged, or from another store. */
export function readCache<T>(folders: Folders, name: string): T | undefined {
  try {
    const bytes = fs.readFileSync(path.join(storeCacheDir(folders), name));
    const body = bytes.subarray(bytes.indexOf('\n') + 1);
    const { home, sum } = fieldsOf(parseJson(bytes.toString('utf8', 0, bytes.length - body.length)));
    return home === folders.home && sum === checksum(body) ? (parseJson(body.toString()) as T) : undefined;
  } catch {
    return undefined;
  }
}

/** Best effort: without its cache ctxdeck is only slower. */
export function writeCache(folders: Folders, name: string, value: unknown): void {
  const file = path.join(storeCacheDir(folders), name);
  const draft = `${file}.${process.pid}.tmp`;
  const body = Buffer.from(JSON.stringify(value));
  const header = JSON.stringify({ home: folders.home, sum: checksum(body) });
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    fs.writeFileSync(draft, Buffer.concat([Buffer.from(`${header}\n`), body]), { mode: 0o600 });
    fs.renameSync(draft, file);
  } catch {
    fs.rm(draft, () => {});
  }
}

/** Best effort: where a folder cannot be changed, nothing could be cached in it either. */
export function removeFrom(dir: string, isDue: (name: string) => boolean): void {
  for (const name of atBestEffort(() => fs.readdirSync(dir))?.filter(isDue) ?? [])
    atBestEffort(() => fs.rmSync(path.join(dir, name), { recursive: true, force: true }));
}

export const dropCaches = (folders: Folders, prefix: string): void =>
  removeFrom(storeCacheDir(folders), (name) => name.startsWith(prefix));

/** Nothing reads or renews what an earlier version cached, so its keys and deleted text would stay for ever. */
export const dropOutdatedCaches = ({ cacheDir }: Folders): void =>
  removeFrom(cacheDir, (name) => {
    const match = STORE_FOLDER.exec(name);
    return match !== null && Number(match[1] ?? 1) < CACHE_VERSION;
  });

/** Changes when the caches are emptied. What a process read before that may be gone, and must not be cached again. */
export const cacheEpoch = (folders: Folders): string | undefined => readCache(folders, EMPTIED);

/** Removes all of a store's caches. The epoch changes first, so that a save under way is either removed or sees it. */
export function emptyCaches(folders: Folders): void {
  writeCache(folders, EMPTIED, crypto.randomUUID());
  removeFrom(storeCacheDir(folders), (name) => name !== EMPTIED);
  dropOutdatedCaches(folders);
}
