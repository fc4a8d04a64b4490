import fs from 'node:fs';
import path from 'node:path';
import { UserError } from '../../runtime/errors';
import { makePrivateDir } from '../files';
import { assertSoleWriter, ownLockName } from '../hold';
import type { SessionRef } from '../layout';
import { summarize } from '../summarize';
import type { WorkspaceChanges } from '../workspace';
import { type Action, type JournalEntry, makeEntryDir, removeEntry, type Step, saveEntry } from './entries';
import { changedMeanwhile, type FileState, swapFileState } from './file-state';
import { guardAt, readRaw, replaceTail } from './log-tail';
import { takeBack } from './restore';
import { SavedCopies, storedPath } from './saved';

/** One change that a caller asks for. Each names the state that it expects, and fails if it finds another. */
export type Edit =
  /** Without `to`, it moves into the journal. */
  | { kind: 'move'; from: string; to?: string }
  | {
      kind: 'file';
      path: string;
      before: FileState;
      after: FileState;
      keys?: { before: WorkspaceChanges; after: WorkspaceChanges };
    }
  /**
   * Replaces a log of `size` bytes from `at` on. If turns are added later, restoring either keeps them after the
   * old bytes, or leaves the session alone and puts the old bytes in a fork.
   */
  | { kind: 'tail'; path: string; size: number; at: number; bytes: Buffer; onNewTurns: 'keep' | 'fork' };

function prepare(edit: Edit, home: string, dir: string, copies: SavedCopies): { step: Step; apply(): void } {
  const stored = (file: string) => storedPath(home, file);
  switch (edit.kind) {
    case 'move': {
      const to = edit.to ?? path.join(dir, path.basename(edit.from));
      const apply = () => {
        if (fs.existsSync(to)) throw new UserError(`${to} already exists.`);
        makePrivateDir(path.dirname(to));
        fs.renameSync(edit.from, to);
        if (fs.lstatSync(to).isDirectory()) fs.rmSync(path.join(to, ownLockName), { force: true });
      };
      return { step: { kind: 'move', from: stored(edit.from), to: stored(to) }, apply };
    }
    case 'file': {
      const [before, after] = [copies.saveState(edit.before), copies.saveState(edit.after)];
      return {
        step: { ...edit, path: stored(edit.path), before, after },
        apply: () => swapFileState(edit.path, edit.before, edit.after),
      };
    }
    case 'tail': {
      const { at, onNewTurns } = edit;
      const before = readRaw(edit.path, at);
      if (at + before.length !== edit.size) throw changedMeanwhile(edit.path);
      const saved = { guard: guardAt(edit.path, at), before: copies.save(before), after: copies.save(edit.bytes) };
      return {
        step: { kind: 'tail', path: stored(edit.path), at, onNewTurns, ...saved },
        apply: () => replaceTail(edit.path, at, before.length, edit.bytes),
      };
    }
  }
}

/**
 * The only way in which ctxdeck removes or replaces anything: save what is about to go, record the intent, change.
 * It happens whole or is taken back. Call it inside `changeSession`.
 */
export function commit(ref: SessionRef, action: Action, label: string, edits: readonly Edit[]): JournalEntry {
  const dir = makeEntryDir(ref.home, ref.id);
  const entry: JournalEntry = {
    dir,
    sessionId: ref.id,
    sessionName: summarize(ref).name,
    action,
    label,
    time: Date.now(),
    state: 'applying',
    steps: [],
  };
  let prepared: ReturnType<typeof prepare>[];
  try {
    const copies = new SavedCopies(dir);
    prepared = edits.map((edit) => prepare(edit, ref.home, dir, copies));
    entry.steps = prepared.map(({ step }) => step);
    saveEntry(entry, 'applying');
  } catch (error) {
    removeEntry(dir);
    throw error;
  }
  let applied = 0;
  try {
    for (const { apply } of prepared) {
      assertSoleWriter(ref);
      apply();
      applied++;
    }
    saveEntry(entry, 'applied');
  } catch (error) {
    takeBack(ref.home, { ...entry, steps: entry.steps.slice(0, applied) });
    throw error;
  }
  return entry;
}
