import fs from 'node:fs';
import path from 'node:path';
import { ifExists } from '../../base/errors';
import { makePrivateDir, rename } from '../../base/files';
import { finishRespelling, isSameEntry, respell } from '../../base/letter-case';
import { sessionRef } from '../home/layout';
import { LOCK_NAME } from '../home/locks';
import { changeWorkspace, parseWorkspace, type WorkspaceChanges } from '../home/workspace';
import type { JournalEntry, StepOf } from './entries';
import { draftOf, isHalfWritten, isSameState, readFileState, swapFileState, writeInPlace } from './file-state';
import { pruneFolders, remakeFolders } from './folders';
import { SavedCopies } from './saved';

export const isThere = (file: string): boolean => ifExists(() => fs.lstatSync(file)) !== undefined;

export function removeDraftOf(file: string): void {
  if (isThere(draftOf(file))) fs.rmSync(draftOf(file));
}

/** False if someone else has set these keys since. */
function putKeysBack(file: string, keys: NonNullable<StepOf<'file'>['keys']>): boolean {
  const current = readFileState(file);
  if (current?.kind !== 'file') return false;
  const workspace = parseWorkspace(current.bytes) ?? {};
  const has = (values: WorkspaceChanges) =>
    Object.entries(values).every(([key, value]) => workspace[key] === (value === null ? undefined : String(value)));
  if (has(keys.before)) return true;
  if (!has(keys.after)) return false;
  swapFileState(file, current, { ...current, bytes: changeWorkspace(current.bytes, keys.before) });
  return true;
}

/** False if someone else has changed the file since. With `keepFolder`, what a session's folder needs stays. */
export function putFileBack(home: string, entry: JournalEntry, step: StepOf<'file'>, keepFolder: boolean): boolean {
  const file = path.resolve(home, step.path);
  const copies = new SavedCopies(entry.dir);
  const current = readFileState(file);
  const [before, after] = [copies.loadState(step.before), copies.loadState(step.after)];
  if (step.inPlace && current?.kind === 'file' && before.kind === 'file' && after.kind === 'file') {
    const [now, old, written] = [current.bytes, before.bytes, after.bytes];
    if (!isHalfWritten(now, old, written) && !isHalfWritten(now, written, old)) return false;
    if (!isSameState(current, before)) writeInPlace(file, old, before.mode);
  } else if (!isSameState(current, before)) {
    if (!isSameState(current, after) || (keepFolder && step.keys)) return !!step.keys && putKeysBack(file, step.keys);
    remakeFolders(file, step.folderModes);
    swapFileState(file, after, before);
  }
  if (step.made && !keepFolder) pruneFolders(file, path.resolve(home, step.made));
  return true;
}

/** False if something else has taken its place. */
export function moveBack(home: string, step: StepOf<'move'>): boolean {
  const [from, to] = [path.resolve(home, step.from), path.resolve(home, step.to)];
  finishRespelling(from);
  if (isSameEntry(from, to)) respell(from);
  else if (isThere(to)) {
    if (isThere(from)) return false;
    makePrivateDir(path.dirname(from));
    rename(to, from);
  }
  if (!step.made) return true;
  // An empty folder would hide the flat session of the same id, and locks would keep it from being empty.
  const made = path.resolve(home, step.made);
  for (const name of ifExists(() => fs.readdirSync(made)) ?? [])
    if (LOCK_NAME.test(name)) fs.rmSync(path.join(made, name), { force: true });
  pruneFolders(to, made);
  return true;
}

/** Whether this entry moved a flat session into a folder that has since gained files, and so has to stay. */
export function hasSettledInFolder(home: string, entry: JournalEntry): boolean {
  const { dir, log } = sessionRef(home, entry.sessionId);
  const move = entry.steps.find((step) => step.kind === 'move' && path.resolve(home, step.to) === log);
  if (move?.kind !== 'move' || !isThere(log)) return false;
  if (isThere(path.resolve(home, move.from))) return true;
  const copies = new SavedCopies(entry.dir);
  const own = new Set([log, draftOf(log)]);
  for (const step of entry.steps) {
    if (step.kind !== 'file') continue;
    const file = path.resolve(home, step.path);
    own.add(draftOf(file));
    if (isSameState(readFileState(file), copies.loadState(step.after))) own.add(file);
  }
  const ownFolders = new Set([...own].map((file) => path.dirname(file)));
  return fs
    .readdirSync(dir, { recursive: true, encoding: 'utf8' })
    .some((name) => !LOCK_NAME.test(name) && !own.has(path.join(dir, name)) && !ownFolders.has(path.join(dir, name)));
}
