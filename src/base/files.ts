import fs from 'node:fs';
import path from 'node:path';
import { threadId } from 'node:worker_threads';
import { atBestEffort, codeOf, ifExists, UserError } from './errors';
import { decodeText } from './text/decode';

export const PRIVATE_FILE = 0o600;

export function makePrivateDir(dir: string): void {
  if (fs.existsSync(dir)) return;
  if (path.dirname(dir) !== dir) makePrivateDir(path.dirname(dir));
  try {
    // Node's recursive mkdir reports a read-only or full disk as ENOENT.
    fs.mkdirSync(dir, { mode: 0o700 });
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
}

const RETRY_PAUSES_MS = [10, 20, 40, 80, 150, 300, 400];
const IS_BUSY = new Set(['EPERM', 'EACCES', 'EBUSY']);

/** Windows refuses a rename while another program has the file open, as a virus scanner or an indexer does for a moment. */
export function rename(from: string, to: string): void {
  for (const pause of process.platform === 'win32' ? RETRY_PAUSES_MS : []) {
    try {
      fs.renameSync(from, to);
      return;
    } catch (error) {
      if (!IS_BUSY.has(codeOf(error) ?? '')) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
    }
  }
  fs.renameSync(from, to);
}

/** Has `fill` make the draft, and renames that to `file`. After a failure no draft is left. */
export function replaceWithDraft(file: string, draft: string, fill: (draft: string) => void): void {
  try {
    fill(draft);
    rename(draft, file);
  } catch (error) {
    atBestEffort(() => fs.rmSync(draft, { force: true }));
    throw error;
  }
}

/** Written whole or not at all, and readable by the user alone. */
export function writePrivate(file: string, data: string | Buffer | readonly Buffer[], { flush = true } = {}): void {
  makePrivateDir(path.dirname(file));
  replaceWithDraft(file, `${file}.${process.pid}-${threadId}.tmp`, (draft) => {
    const fd = fs.openSync(draft, 'w', PRIVATE_FILE);
    try {
      for (const part of [data].flat()) if (part.length > 0) fs.writeFileSync(fd, part);
      if (flush) fs.fsyncSync(fd);
    } finally {
      fs.closeSync(fd);
    }
  });
}

export const readText = (file: string): string | undefined => ifExists(() => decodeText(fs.readFileSync(file)));

export const writeVersioned = (file: string, version: number, value: object): void =>
  writePrivate(file, `${JSON.stringify({ version, ...value }, null, 1)}\n`);

/** Reads one of ctxdeck's own JSON files. It refuses one that is damaged or from a newer ctxdeck, so that it is not overwritten. */
export function readVersioned<T extends object>(file: string, version: number): T | undefined {
  const text = readText(file);
  if (text === undefined) return undefined;
  let value: T & { version?: number };
  try {
    value = JSON.parse(text);
  } catch {
    throw new UserError(`${file} is damaged: it is not JSON. Move it away to go on without it.`);
  }
  if (!(Number.isInteger(value?.version) && (value.version as number) <= version))
    throw new UserError(
      `${file} has format ${value?.version}, and this ctxdeck reads format ${version}. Upgrade ctxdeck.`,
    );
  return value;
}

/** Sorted. A folder that is not there has none. */
export const namesIn = (dir: string): string[] => (ifExists(() => fs.readdirSync(dir)) ?? []).sort();

/** Calls back when something in a folder, or a file, changes. Undefined where the system cannot watch it; callers also poll. */
export function watchPath(target: string, onChange: (name: string | null) => void): fs.FSWatcher | undefined {
  try {
    const watcher = fs.watch(target, { persistent: false }, (_event, name) => onChange(name));
    return watcher.on('error', () => watcher.close());
  } catch {
    return undefined;
  }
}

/** A path as the disk spells it. A keyboard types `é` as one character, and a file from a Mac may have it as two. */
export function spelledOnDisk(file: string): string {
  const [dir, name] = [path.dirname(file), path.basename(file).normalize()];
  if (dir === file || /^[ -~]*$/.test(file) || fs.existsSync(file)) return file;
  const folder = spelledOnDisk(dir);
  const names = atBestEffort(() => fs.readdirSync(folder)) ?? [];
  return path.join(folder, names.find((entry) => entry.normalize() === name) ?? path.basename(file));
}
