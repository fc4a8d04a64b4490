import fs from 'node:fs';
import path from 'node:path';
import { fieldsOf, parseJson } from '../events/fields';
import type { Environment } from '../runtime/environment';

const CACHE_VERSION = 1;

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
export const storeCacheDir = ({ home, cacheDir }: Folders): string => path.join(cacheDir, `store-${shortHash(home)}`);

// One flipped byte can leave valid JSON. Size alone would miss it, and this is cheap even for megabytes.
function checksum(bytes: Buffer): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let sum = bytes.length;
  let at = 0;
  for (; at + 4 <= bytes.length; at += 4) sum = Math.imul(sum ^ view.getInt32(at), 0x01000193);
  for (; at < bytes.length; at++) sum = Math.imul(sum ^ view.getUint8(at), 0x01000193);
  return sum;
}

/** Undefined if the cache is missing, damaged, or from another version or store. */
export function readCache<T>(folders: Folders, name: string): T | undefined {
  try {
    const bytes = fs.readFileSync(path.join(storeCacheDir(folders), name));
    const body = bytes.subarray(bytes.indexOf('\n') + 1);
    const { version, home, sum } = fieldsOf(parseJson(bytes.toString('utf8', 0, bytes.length - body.length)));
    return version === CACHE_VERSION && home === folders.home && sum === checksum(body)
      ? (parseJson(body.toString()) as T)
      : undefined;
  } catch {
    return undefined;
  }
}

/** Best effort: without its cache ctxdeck is only slower. */
export function writeCache(folders: Folders, name: string, value: unknown): void {
  const file = path.join(storeCacheDir(folders), name);
  const draft = `${file}.${process.pid}.tmp`;
  const body = Buffer.from(JSON.stringify(value));
  const header = JSON.stringify({ version: CACHE_VERSION, home: folders.home, sum: checksum(body) });
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    fs.writeFileSync(draft, Buffer.concat([Buffer.from(`${header}\n`), body]), { mode: 0o600 });
    fs.renameSync(draft, file);
  } catch {
    fs.rm(draft, () => {});
  }
}

export function dropCaches(folders: Folders, prefix: string): void {
  const dir = storeCacheDir(folders);
  try {
    for (const name of fs.readdirSync(dir))
      if (name.startsWith(prefix)) fs.rmSync(path.join(dir, name), { force: true });
  } catch {
    // Where the folder cannot be changed, nothing could be cached in it either.
  }
}
