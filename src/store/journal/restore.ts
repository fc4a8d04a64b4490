import fs from 'node:fs';
import path from 'node:path';
import { codeOf, isExpected, UserError } from '../../base/errors';
import { listSome } from '../../base/text/format';
import { LOG_FILE, locateSession, type SessionRef, sessionRef } from '../home/layout';
import { branchOff } from './branch';
import { isInterrupted, type JournalEntry, removeEntry, type Step, type StepOf, saveEntry } from './entries';
import { hasSettledInFolder, isThere, moveBack, putFileBack, removeDraftOf } from './file-back';
import { changeMode, setFolder } from './folders';
import { dropOwnRows, listsCheckpoint } from './index-back';
import { assertNoOtherWriter } from './lock';
import { sizeOf } from './log-tail';
import { logBefore, logOf, tailBack } from './tail-back';
import { trimBack } from './trim-back';

export interface Restored {
  entry: JournalEntry;
  /** Holds the restored conversation, if the session had moved on. */
  fork?: SessionRef;
  /** Files that someone changed since, and that were left as they are. */
  left: string[];
}

/** After one of these errors the restore can be finished later. After any other, the file is left and the rest goes on. */
const PASSING = new Set(['ENOSPC', 'EDQUOT', 'EROFS', 'EIO', 'EMFILE', 'ENFILE']);

/** An entry whose copies are gone stops counting as interrupted, so that it holds up no other change. */
function assertSaved(home: string, entry: JournalEntry): void {
  const needed = entry.steps.flatMap((step) => {
    if (step.kind === 'tail') return [step.before, step.after].map((copy) => path.join(entry.dir, copy));
    return step.kind === 'move' && entry.action === 'delete' && entry.state === 'applied'
      ? path.resolve(home, step.to)
      : [];
  });
  const missing = needed.find((file) => !isThere(file));
  if (!missing) return;
  if (isInterrupted(entry)) saveEntry(entry, 'applied');
  throw new UserError(`"${entry.sessionName}" cannot be restored, because ${missing} is gone.`);
}

/** One restore, last step first. A step that never happened, or is already back, is passed over. */
class Restore {
  readonly result: Restored;
  /** Something may have changed, so the restore has to be finished. */
  hasBegun = false;
  readonly #ref: SessionRef;

  constructor(
    private readonly home: string,
    private readonly entry: JournalEntry,
  ) {
    this.result = { entry, left: [] };
    this.#ref = sessionRef(home, entry.sessionId);
  }

  run(): void {
    const { home, entry } = this;
    const isLive = this.#restoreLog() && (entry.action === 'delete' || locateSession(home, entry.sessionId));
    const keepFolder = hasSettledInFolder(home, entry);
    for (const step of entry.steps.toReversed()) {
      if (step.kind === 'tail') {
        if (isLive && listsCheckpoint(home, entry, step)) this.#write(() => dropOwnRows(home, entry, step));
        continue;
      }
      const file = path.resolve(home, step.kind === 'move' ? step.from : step.path);
      const isOwn = file.startsWith(this.#ref.dir);
      assertNoOtherWriter(home, entry.sessionId);
      if (entry.action === 'delete' && step.kind === 'move') this.#bringBack(step);
      // The plan, checkpoints and snapshots of a session that has moved on belong to its new turns.
      else if (isOwn && !isLive) {
        removeDraftOf(file);
        if (!entry.fork) this.result.left.push(file);
      } else if (!this.#putBack(step, file, isOwn && keepFolder)) this.result.left.push(file);
      this.hasBegun = true;
    }
  }

  /** The log goes first, because it decides for the files beside it. False if the session has moved on. */
  #restoreLog(): boolean {
    const { home, entry } = this;
    for (const step of entry.steps.filter((step) => step.kind === 'tail').toReversed()) {
      const log = logOf(home, entry, step);
      // A trim that was cut off may have left only a part of the tail, which no single line can make good.
      const isWholeTrim = entry.action === 'trim' && entry.state !== 'applying';
      const back = entry.fork ? undefined : (isWholeTrim ? trimBack : tailBack)(home, entry, step);
      assertNoOtherWriter(home, entry.sessionId);
      removeDraftOf(log);
      if (back?.kind === 'write') this.#write(back.write);
      else if (back?.kind !== 'done' && !listsCheckpoint(home, entry, step)) {
        const source = locateSession(home, entry.sessionId) ?? this.#ref;
        if (sizeOf(path.join(entry.dir, step.before)) === 0) this.result.left.push(log);
        else this.result.fork = branchOff(home, entry, () => ({ source, options: logBefore(home, entry, step) }));
        return false;
      }
    }
    return true;
  }

  #write(write: () => void): void {
    try {
      write();
      this.hasBegun = true;
    } catch (error) {
      this.hasBegun ||= PASSING.has(codeOf(error) ?? '');
      throw error;
    }
  }

  #putBack(step: Exclude<Step, { kind: 'tail' }>, file: string, keepFolder: boolean): boolean {
    try {
      if (step.kind === 'move')
        return (keepFolder && path.resolve(this.home, step.to) === this.#ref.log) || moveBack(this.home, step);
      if (step.kind !== 'file') {
        if (step.kind === 'folder') setFolder(file, step.mode, !step.isMade);
        else changeMode(file, step.after, step.before);
        return true;
      }
      removeDraftOf(file);
      if (putFileBack(this.home, this.entry, step, keepFolder)) return true;
      if (!listsCheckpoint(this.home, this.entry, step)) return false;
      dropOwnRows(this.home, this.entry, step);
      return true;
    } catch (error) {
      if (isExpected(error) && !PASSING.has(codeOf(error) ?? '')) return false;
      this.hasBegun = true;
      throw error;
    }
  }

  /** Copilot 1.0.40 starts an empty session under the id of a missing one. The deleted one then gets a new id. */
  #bringBack(step: StepOf<'move'>): void {
    const { home, entry } = this;
    if (!entry.fork && moveBack(home, step)) return;
    const saved = path.resolve(home, step.to);
    const flat = !fs.statSync(saved).isDirectory();
    const source = { ...this.#ref, flat, dir: saved, log: flat ? saved : path.join(saved, LOG_FILE) };
    this.result.fork = branchOff(home, entry, () => ({ source, options: {} }));
  }
}

/** Takes an entry back. It can be repeated after a crash. If it fails before it has changed anything, the entry is as it was. */
export function takeBack(home: string, entry: JournalEntry): Restored {
  const { state } = entry;
  assertSaved(home, entry);
  if (state === 'applied') saveEntry(entry, 'restoring');
  const restore = new Restore(home, entry);
  try {
    restore.run();
  } catch (error) {
    if (state === 'applied' && !restore.hasBegun && !entry.fork) saveEntry(entry, 'applied');
    throw error;
  }
  const { fork, left } = restore.result;
  // The entry stays while it may hold the only copy of something, such as a summary that the user edited.
  const holdsNothing = !fork && left.length === 0 && (entry.action === 'delete' || state === 'applying');
  if (holdsNothing) removeEntry(entry.dir);
  else saveEntry(entry, 'restored');
  return restore.result;
}

/** What a restore could not do in place, in sentences. */
export function remarksOn({ entry, fork, left }: Restored): string[] {
  const remarks = fork
    ? [`The session has moved on since, so the earlier conversation is in a new one: ${fork.id}.`]
    : [];
  if (left.length === 0) return remarks;
  return [
    ...remarks,
    `Left alone, because they have changed since or cannot be written: ${listSome(left)}. Their earlier content is kept in ${entry.dir}.`,
  ];
}

/** What a restore did, in a sentence or two. */
export const describeRestored = (restored: Restored): string =>
  [`Restored "${restored.entry.sessionName}", as before it was ${restored.entry.label}.`, ...remarksOn(restored)].join(
    ' ',
  );
