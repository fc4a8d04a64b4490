import fs from 'node:fs';
import path from 'node:path';
import { makePrivateDir, rename } from '../../base/files';
import { copySession, type ForkOptions } from '../home/copy';
import { CAPTURE_SUFFIX, type SessionRef, sessionRef, sessionsDir } from '../home/layout';
import { databaseFile, filesDir, planFile } from '../home/notes';
import { type JournalEntry, saveEntry } from './entries';
import { isThere } from './file-back';
import { readFileState, swapFileState } from './file-state';
import { SavedCopies } from './saved';

/** Gives the fork the plan, the todos, the notes and the captures as they were before the entry. */
function copySideFiles(home: string, entry: JournalEntry, source: SessionRef, fork: SessionRef): void {
  const inFork = (file: string) => path.join(fork.dir, path.relative(source.dir, file));
  const isNote = (file: string) =>
    [planFile(source), databaseFile(source)].includes(file) || file.startsWith(filesDir(source) + path.sep);
  for (const step of entry.steps) {
    const file = path.resolve(home, step.kind === 'move' ? step.from : step.path);
    if (
      step.kind === 'move' &&
      (file.endsWith(CAPTURE_SUFFIX) || isNote(file)) &&
      isThere(path.resolve(home, step.to))
    ) {
      makePrivateDir(path.dirname(inFork(file)));
      fs.copyFileSync(path.resolve(home, step.to), inFork(file));
    } else if (step.kind === 'file' && isNote(file)) {
      const current = readFileState(inFork(file));
      if (current) swapFileState(inFork(file), current, new SavedCopies(entry.dir).loadState(step.before));
    }
  }
}

/**
 * Puts what an entry saved in a new session, exactly once: the fork is built inside the entry, its id is recorded,
 * and only then does it move into the store.
 */
export function branchOff(
  home: string,
  entry: JournalEntry,
  describe: () => { source: SessionRef; options: ForkOptions },
): SessionRef {
  const stage = path.join(entry.dir, 'fork');
  if (!entry.fork) {
    const { source, options } = describe();
    fs.rmSync(stage, { recursive: true, force: true });
    const name = `${entry.sessionName.slice(0, 80)} (before ${entry.action})`;
    const staged = copySession({ ...source, home: stage }, { name, ...options });
    copySideFiles(home, entry, source, staged);
    saveEntry({ ...entry, fork: staged.id }, entry.state);
    entry.fork = staged.id;
  }
  const [staged, fork] = [sessionRef(stage, entry.fork), sessionRef(home, entry.fork)];
  if (isThere(staged.dir)) {
    makePrivateDir(sessionsDir(home));
    rename(staged.dir, fork.dir);
  }
  fs.rmSync(stage, { recursive: true, force: true });
  return fork;
}
