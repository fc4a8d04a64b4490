import fs from 'node:fs';
import path from 'node:path';
import { ifExists, UserError } from '../../runtime/errors';

export type FileState =
  { kind: 'absent' } | { kind: 'file'; bytes: Buffer; mode: number } | { kind: 'link'; target: string };

export const ABSENT: FileState = { kind: 'absent' };

/** Does not follow a link. Undefined for a folder, or anything else that is not a file. */
export function readFileState(file: string): FileState | undefined {
  const stats = ifExists(() => fs.lstatSync(file));
  if (!stats) return ABSENT;
  if (stats.isSymbolicLink()) return { kind: 'link', target: fs.readlinkSync(file) };
  return stats.isFile() ? { kind: 'file', bytes: fs.readFileSync(file), mode: stats.mode & 0o7777 } : undefined;
}

/** Windows keeps only whether a file may be written, so a file written as 600 or 644 reads as 666. */
const isSameMode = (a: number, b: number) => ((a ^ b) & (process.platform === 'win32' ? 0o200 : 0o7777)) === 0;

export function isSameState(a: FileState | undefined, b: FileState): boolean {
  if (a?.kind === 'file' && b.kind === 'file') return isSameMode(a.mode, b.mode) && a.bytes.equals(b.bytes);
  if (a?.kind === 'link' && b.kind === 'link') return a.target === b.target;
  return a?.kind === b.kind;
}

/** A fixed name, so that taking back an interrupted change can clear it away. */
export const draftOf = (file: string): string =>
  path.join(path.dirname(file), `.${path.basename(file).slice(0, 60)}.ctxdeck-tmp`);

/** Fills a file beside `file`, checks once more that it may be replaced, and renames. */
export function replaceByRename(file: string, fill: (draft: string) => void, mayReplace: () => boolean): void {
  const draft = draftOf(file);
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.rmSync(draft, { force: true });
    fill(draft);
    if (!mayReplace()) throw changedMeanwhile(file);
    fs.renameSync(draft, file);
  } finally {
    ifExists(() => fs.rmSync(draft, { force: true }));
  }
}

export const changedMeanwhile = (file: string): UserError =>
  new UserError(`${file} changed meanwhile, so it was left as it is. Try again.`);

function writeFlushed(file: string, mode: number, write: (fd: number) => void): void {
  const fd = fs.openSync(file, 'wx', mode);
  try {
    write(fd);
    fs.fchmodSync(fd, mode);
    fs.fsyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** Puts `to` in place of `from`, and throws if the file is no longer `from`. */
export function swapFileState(file: string, from: FileState, to: FileState): void {
  const isUnchanged = () => isSameState(readFileState(file), from);
  if (to.kind === 'file')
    replaceByRename(file, (draft) => writeFlushed(draft, to.mode, (fd) => fs.writeFileSync(fd, to.bytes)), isUnchanged);
  else if (to.kind === 'link') replaceByRename(file, (draft) => fs.symlinkSync(to.target, draft), isUnchanged);
  else if (isUnchanged()) ifExists(() => fs.unlinkSync(file));
  else throw changedMeanwhile(file);
}
