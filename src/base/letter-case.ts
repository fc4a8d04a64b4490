/** Windows, macOS and some disks on Linux keep the case of a name, and yet find it in any other. */
import fs from 'node:fs';
import path from 'node:path';
import { atBestEffort } from './errors';
import { rename } from './files';

/** Within this time a folder can change again and keep its stamp. */
const SETTLED_MS = 2500;
const KEPT_LISTINGS = 200;

const statsOf = (file: string) => atBestEffort(() => fs.lstatSync(file, { throwIfNoEntry: false }));

/** Equal for all spellings that such a disk takes for one. */
export const folded = (file: string): string => file.normalize().toLowerCase();

/** Undefined if this path cannot tell: nothing is there, or its name has no letters. */
function isFoundInOtherCase(file: string): boolean | undefined {
  const name = path.basename(file);
  const other = name.replace(/[a-z]/i, (letter) => (letter < 'a' ? letter.toLowerCase() : letter.toUpperCase()));
  const stats = other === name ? undefined : statsOf(file);
  return stats && statsOf(path.join(path.dirname(file), other))?.ino === stats.ino;
}

/** Whether the disk ignores letter case at this absolute path, where nothing need be. */
export const ignoresCase = (file: string): boolean =>
  path.dirname(file) !== file && (isFoundInOtherCase(file) ?? ignoresCase(path.dirname(file)));

const listings = new Map<string, { stamp: string; names: Set<string> }>();

/** A rewind may ask for each of a large folder's files. */
function namesOf(dir: string): Set<string> {
  const { ino, ctimeMs, mtimeMs = 0 } = statsOf(dir) ?? {};
  const stamp = `${ino} ${ctimeMs} ${mtimeMs}`;
  const known = listings.get(dir);
  if (known?.stamp === stamp) return known.names;
  const names = new Set(atBestEffort(() => fs.readdirSync(dir)));
  if (listings.size >= KEPT_LISTINGS) listings.clear();
  if (Date.now() - mtimeMs > SETTLED_MS) listings.set(dir, { stamp, names });
  return names;
}

function nameOnDisk(file: string): string {
  const name = path.basename(file);
  const isSame = (other: string) => folded(other) === folded(name);
  const stats = statsOf(file);
  if (!stats) return name;
  // Linux gives a path back as it was asked for.
  const told =
    process.platform !== 'linux' && !stats.isSymbolicLink() && atBestEffort(() => fs.realpathSync.native(file));
  if (told && isSame(path.basename(told))) return path.basename(told);
  const names = namesOf(path.dirname(file));
  return names.has(name) ? name : ([...names].find(isSame) ?? name);
}

/** An absolute path, with each name that exists in the case that it has on the disk. It follows no link. */
export const inDiskCase = (file: string): string =>
  ignoresCase(file) ? path.join(inDiskCase(path.dirname(file)), nameOnDisk(file)) : file;

/** Whether something is there under this very spelling. */
export const isThereAsSpelled = (file: string): boolean => statsOf(file) !== undefined && inDiskCase(file) === file;

/** Whether two spellings lead to one entry of a folder. */
export const isSameEntry = (a: string, b: string): boolean =>
  folded(a) === folded(b) && statsOf(a) !== undefined && inDiskCase(a) === inDiskCase(b);

const detourOf = (file: string) => `${file}.ctxdeck-renaming`;

/** Finishes a `respell` that was killed half-way. */
export function finishRespelling(file: string): void {
  if (!statsOf(file) && statsOf(detourOf(file))) rename(detourOf(file), file);
}

/** Gives what is at this path the case of the path's last name. */
export function respell(file: string): void {
  const isRight = () => path.basename(inDiskCase(file)) === path.basename(file);
  if (isRight()) return;
  rename(inDiskCase(file), file);
  // Some systems take that for a rename to the same name, and do nothing.
  if (isRight() || statsOf(detourOf(file))) return;
  rename(file, detourOf(file));
  finishRespelling(file);
}
