import fs from 'node:fs';
import path from 'node:path';
import { explain, ifExists, UserError } from '../../base/errors';
import { makePrivateDir, rename } from '../../base/files';
import { isSameEntry, respell } from '../../base/letter-case';
import { summarize } from '../catalog/summarize';
import { ownLockName } from '../home/hold';
import type { SessionRef } from '../home/layout';
import type { WorkspaceChanges } from '../home/workspace';
import {
  type Action,
  type JournalEntry,
  makeEntryDir,
  removeEntry,
  type Step,
  type StepOf,
  saveEntry,
} from './entries';
import {
  changedMeanwhile,
  type FileState,
  isSameState,
  readFileState,
  swapFileState,
  writeInPlace,
} from './file-state';
import {
  changeMode,
  type FolderModes,
  folderModesOf,
  pruneFolders,
  remakeFolders,
  setFolder,
  topMissingFolder,
} from './folders';
import { assertNoOtherWriter } from './lock';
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
      /** For a file that goes: its folders up to this one go too, if that leaves them empty. */
      prune?: string;
      /** For a file that comes back: the modes of the folders that went with it. */
      folderModes?: FolderModes;
      /** The file keeps its identity, and so its hard links and its owner. */
      inPlace?: boolean;
      keys?: { before: WorkspaceChanges; after: WorkspaceChanges };
    }
  | StepOf<'folder' | 'mode'>
  /**
   * Replaces a log of `size` bytes from `at` on. If turns are added later, restoring either keeps them after the
   * old bytes, or leaves the session alone and puts the old bytes in a fork. With `inPlace`, or `fork`, a large log is
   * cut and appended to, and not copied.
   */
  | {
      kind: 'tail';
      path: string;
      size: number;
      at: number;
      bytes: Buffer;
      onNewTurns: 'keep' | 'fork';
      inPlace?: boolean;
    };

function prepare(edit: Edit, home: string, dir: string, copies: SavedCopies): { step: Step; apply(): void } {
  const stored = (file: string) => storedPath(home, file);
  const madeFor = (file: string) => {
    const folder = topMissingFolder(file);
    return folder && stored(folder);
  };
  switch (edit.kind) {
    case 'move': {
      const to = edit.to ?? path.join(dir, path.basename(edit.from));
      const apply = () => {
        if (isSameEntry(edit.from, to)) return respell(to);
        if (ifExists(() => fs.lstatSync(to))) throw new UserError(`${to} already exists.`);
        makePrivateDir(path.dirname(to));
        rename(edit.from, to);
        if (fs.lstatSync(to).isDirectory()) fs.rmSync(path.join(to, ownLockName), { force: true });
      };
      return { step: { kind: 'move', from: stored(edit.from), to: stored(to), made: madeFor(to) }, apply };
    }
    case 'file': {
      const [before, after] = [copies.saveState(edit.before), copies.saveState(edit.after)];
      const folders = {
        made: madeFor(edit.path),
        folderModes: edit.prune ? folderModesOf(edit.path, edit.prune) : undefined,
      };
      return {
        step: {
          kind: 'file',
          path: stored(edit.path),
          before,
          after,
          ...folders,
          inPlace: edit.inPlace,
          keys: edit.keys,
        },
        apply() {
          remakeFolders(edit.path, edit.folderModes);
          if (edit.inPlace && edit.after.kind === 'file') {
            // A step for another of its hard links may have written it already.
            const current = readFileState(edit.path);
            if (!isSameState(current, edit.before) && !isSameState(current, edit.after))
              throw changedMeanwhile(edit.path);
            writeInPlace(edit.path, edit.after.bytes, edit.after.mode);
          } else swapFileState(edit.path, edit.before, edit.after);
          pruneFolders(edit.path, edit.prune);
        },
      };
    }
    case 'folder':
      return { step: { ...edit, path: stored(edit.path) }, apply: () => setFolder(edit.path, edit.mode, edit.isMade) };
    case 'mode':
      return {
        step: { ...edit, path: stored(edit.path) },
        apply: () => changeMode(edit.path, edit.before, edit.after),
      };
    case 'tail': {
      const { at, onNewTurns, inPlace = onNewTurns === 'fork' } = edit;
      const before = readRaw(edit.path, at);
      if (at + before.length !== edit.size) throw changedMeanwhile(edit.path);
      const saved = { guard: guardAt(edit.path, at), before: copies.save(before), after: copies.save(edit.bytes) };
      return {
        step: { kind: 'tail', path: stored(edit.path), at, onNewTurns, ...saved },
        apply: () => replaceTail(edit.path, at, before.length, edit.bytes, inPlace),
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
    copies.flush();
    entry.steps = prepared.map(({ step }) => step);
    saveEntry(entry, 'applying');
  } catch (error) {
    removeEntry(dir);
    throw error;
  }
  let applied = 0;
  try {
    for (const { apply } of prepared) {
      assertNoOtherWriter(ref.home, ref.id);
      apply();
      applied++;
    }
    saveEntry(entry, 'applied');
  } catch (error) {
    // A step that refuses has changed nothing. One that the system failed may be half done.
    const begun = error instanceof UserError ? applied : applied + 1;
    rollBack(ref.home, { ...entry, steps: entry.steps.slice(0, begun) }, error);
    throw error;
  }
  return entry;
}

function rollBack(home: string, entry: JournalEntry, cause: unknown): void {
  try {
    if (entry.steps.length === 0) removeEntry(entry.dir);
    else takeBack(home, entry);
  } catch {
    throw new UserError(
      `${explain(cause)} The ${entry.action} may be half done. Nothing is lost: \`ctxdeck restore ${entry.sessionId}\`, or the next change to the session, takes it back.`,
    );
  }
}
