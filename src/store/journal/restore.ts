import fs from 'node:fs';
import path from 'node:path';
import { startsTurn } from '../../events/entry';
import { readEntries } from '../../events/interpret';
import { bufferSource } from '../../events/record';
import { ifExists, UserError } from '../../runtime/errors';
import { forkSession } from '../fork';
import { locateSession, type SessionRef } from '../layout';
import { changeWorkspace, parseWorkspace } from '../workspace';
import { type JournalEntry, removeEntry, type Step, saveEntry } from './entries';
import { draftOf, isSameState, readFileState, swapFileState } from './file-state';
import { guardAt, readRaw, replaceTail } from './log-tail';
import { SavedCopies } from './saved';

export interface Restored {
  entry: JournalEntry;
  /** Holds the restored conversation, if the session had moved on. */
  fork?: SessionRef;
  /** Files that someone changed since, and that were left as they are. */
  left: string[];
}

type StepOf<K extends Step['kind']> = Extract<Step, { kind: K }>;

const startsWith = (bytes: Buffer, start: Buffer) =>
  start.length <= bytes.length && start.equals(bytes.subarray(0, start.length));
const hasTurns = (bytes: Buffer) => [...readEntries(bufferSource(bytes))].some(startsTurn);

function moveBack(home: string, step: StepOf<'move'>): void {
  const [from, to] = [path.resolve(home, step.from), path.resolve(home, step.to)];
  if (!ifExists(() => fs.lstatSync(to))) return;
  if (fs.existsSync(from))
    throw new UserError(`${from} exists again, so the saved one stays in the trash. Delete or move it first.`);
  fs.mkdirSync(path.dirname(from), { recursive: true });
  fs.renameSync(to, from);
}

/** False if someone else has changed the file since. */
function putFileBack(file: string, step: StepOf<'file'>, copies: SavedCopies): boolean {
  const current = readFileState(file);
  const [before, after] = [copies.loadState(step.before), copies.loadState(step.after)];
  if (isSameState(current, before)) return true;
  if (isSameState(current, after)) {
    swapFileState(file, after, before);
    return true;
  }
  if (!step.keys || current?.kind !== 'file') return false;
  const workspace = parseWorkspace(current.bytes) ?? {};
  if (
    Object.entries(step.keys.after).some(
      ([key, value]) => workspace[key] !== (value === null ? undefined : String(value)),
    )
  )
    return false;
  swapFileState(file, current, { ...current, bytes: changeWorkspace(current.bytes, step.keys.before) });
  return true;
}

/** Returns the fork that it made, if the old bytes no longer belong in the session itself. */
function putTailBack(
  home: string,
  entry: JournalEntry,
  step: StepOf<'tail'>,
  copies: SavedCopies,
): SessionRef | undefined {
  const file = path.resolve(home, step.path);
  const [before, after] = [copies.load(step.before), copies.load(step.after)];
  const hasSameStart = guardAt(file, step.at) === step.guard;
  const current = hasSameStart ? readRaw(file, step.at) : undefined;
  const isBefore = current && startsWith(current, before);
  const isAfter = current && startsWith(current, after);
  // One may be the start of the other, and then the longer one is what the log holds.
  if (isBefore && !(isAfter && after.length > before.length)) {
    if (before.length === 0 && startsWith(after, current)) replaceTail(file, step.at, current.length, before);
    return undefined;
  }
  if (isAfter) {
    const added = current.subarray(after.length);
    if (step.onNewTurns === 'keep' || !hasTurns(added)) {
      const lineEnd =
        added.length > 0 && (before.at(-1) ?? readRaw(file, Math.max(0, step.at - 1), step.at)[0] ?? 10) !== 10
          ? '\n'
          : '';
      replaceTail(file, step.at, current.length, Buffer.concat([before, Buffer.from(lineEnd), added]));
      return undefined;
    }
  }
  const ref = locateSession(home, entry.sessionId);
  if (before.length === 0 || !ref) return undefined;
  return forkSession(ref, {
    upTo: hasSameStart ? step.at : 0,
    tail: before,
    name: `${entry.sessionName.slice(0, 80)} (before ${entry.action})`,
  });
}

/** Takes an entry back, last step first. A step that never happened, or is already back, is passed over, so this can be repeated. */
export function takeBack(home: string, entry: JournalEntry): Restored {
  const wasWhole = entry.state !== 'applying';
  if (wasWhole) saveEntry(entry, 'restoring');
  const copies = new SavedCopies(entry.dir);
  const restored: Restored = { entry, left: [] };
  for (const step of entry.steps.toReversed()) {
    if (step.kind === 'move') {
      moveBack(home, step);
      continue;
    }
    const file = path.resolve(home, step.path);
    ifExists(() => fs.rmSync(draftOf(file), { force: true }));
    if (step.kind === 'tail') restored.fork = putTailBack(home, entry, step, copies) ?? restored.fork;
    else if (!putFileBack(file, step, copies)) restored.left.push(file);
  }
  // The entry stays while it holds the only copy of something, such as a summary that the user edited.
  const holdsNothing = entry.action === 'delete' || (!wasWhole && restored.left.length === 0);
  if (holdsNothing) removeEntry(entry.dir);
  else saveEntry(entry, 'restored');
  return restored;
}

/** What a restore did, in a sentence or two. */
export function describeRestored({ entry, fork, left }: Restored): string {
  const sentences = [`Restored "${entry.sessionName}" (it was ${entry.label}).`];
  if (fork) sentences.push(`The session has moved on since, so the earlier conversation is in a new one: ${fork.id}.`);
  if (left.length > 0) sentences.push(`Left alone, because they have changed since: ${left.join(', ')}.`);
  return sentences.join(' ');
}
