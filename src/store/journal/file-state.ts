import fs from 'node:fs';
import path from 'node:path';
import { atBestEffort, ifExists, UserError } from '../../base/errors';
import { replaceWithDraft } from '../../base/files';

export interface Owner {
  uid: number;
  gid: number;
}

/** What is at a path. `Content` says where a file's bytes are: in memory, or in one of the places that keep copies. */
export type FileState<Content = { bytes: Buffer }> =
  { kind: 'absent' } | ({ kind: 'file'; mode: number; owner?: Owner } & Content) | { kind: 'link'; target: string };

type RegularFile = Extract<FileState, { kind: 'file' }>;

export const ABSENT: FileState = { kind: 'absent' };

/** Does not follow a link. Undefined for a folder, or anything else that is not a file. */
export function readFileState(file: string): FileState | undefined {
  const stats = ifExists(() => fs.lstatSync(file));
  if (!stats) return ABSENT;
  if (stats.isSymbolicLink()) return { kind: 'link', target: fs.readlinkSync(file) };
  if (!stats.isFile()) return undefined;
  const { mode, uid, gid } = stats;
  return { kind: 'file', bytes: fs.readFileSync(file), mode: mode & 0o7777, owner: { uid, gid } };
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
  fs.mkdirSync(path.dirname(file), { recursive: true });
  replaceWithDraft(file, draftOf(file), (draft) => {
    fs.rmSync(draft, { force: true });
    fill(draft);
    if (!mayReplace()) throw changedMeanwhile(file);
  });
}

export const changedMeanwhile = (file: string): UserError =>
  new UserError(`${file} changed meanwhile, so it was left as it is. Try again.`);

function writeNew(file: string, { bytes, mode }: RegularFile, owner: Owner | undefined): void {
  const fd = fs.openSync(file, 'wx', mode);
  try {
    fs.writeFileSync(fd, bytes);
    // Only root may give a file away.
    if (owner) atBestEffort(() => fs.fchownSync(fd, owner.uid, owner.gid));
    fs.fchmodSync(fd, mode);
    fs.fsyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** Puts `to` in place of `from`, and throws if the file is no longer `from`. */
export function swapFileState(file: string, from: FileState, to: FileState): void {
  const isUnchanged = () => isSameState(readFileState(file), from);
  const formerOwner = from.kind === 'file' ? from.owner : undefined;
  if (to.kind === 'file') replaceByRename(file, (draft) => writeNew(draft, to, to.owner ?? formerOwner), isUnchanged);
  else if (to.kind === 'link') replaceByRename(file, (draft) => fs.symlinkSync(to.target, draft), isUnchanged);
  else if (isUnchanged()) ifExists(() => fs.unlinkSync(file));
  else throw changedMeanwhile(file);
}

/** Whether a rename would cut this file off from its hard links, or take it from its owner. */
export function needsWriteInPlace(file: string): boolean {
  const stats = ifExists(() => fs.lstatSync(file));
  const user = process.getuid?.() ?? 0;
  const isShared = stats?.isFile() && (stats.nlink > 1 || (user !== 0 && stats.uid !== user));
  return Boolean(isShared && atBestEffort(() => fs.accessSync(file, fs.constants.W_OK) ?? true));
}

/** Overwrites from the start and cuts the length last, so that `isHalfWritten` can tell what a kill leaves. */
export function writeInPlace(file: string, bytes: Buffer, mode?: number): void {
  const fd = fs.openSync(file, 'r+');
  try {
    fs.writeFileSync(fd, bytes);
    fs.ftruncateSync(fd, bytes.length);
    if (mode !== undefined && !isSameMode(mode, fs.fstatSync(fd).mode)) fs.fchmodSync(fd, mode);
    fs.fsyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** Whether `bytes` are the start of `written`, followed by the rest of `old`. */
export function isHalfWritten(bytes: Buffer, old: Buffer, written: Buffer): boolean {
  let same = 0;
  while (same < bytes.length && bytes[same] === written[same]) same++;
  return bytes.length >= old.length && bytes.subarray(same).equals(old.subarray(same));
}
