import path from 'node:path';
import { decodeText } from '../../base/text/decode';
import { checkpointIndexFile, checkpointIndexText, parseCheckpointIndex } from '../home/checkpoints';
import { sessionRef } from '../home/layout';
import type { JournalEntry, StepOf } from './entries';
import { readFileState, swapFileState } from './file-state';
import { SavedCopies } from './saved';

type ContentStep = StepOf<'file' | 'tail'>;

/** Whether this is the step in which a compaction listed its checkpoint. */
export const listsCheckpoint = (home: string, entry: JournalEntry, step: ContentStep): boolean =>
  entry.action === 'compact' &&
  path.resolve(home, step.path) === checkpointIndexFile(sessionRef(home, entry.sessionId));

/** Takes the step's own rows out of an index that has been written since, so that none is left without its file. */
export function dropOwnRows(home: string, entry: JournalEntry, step: ContentStep): void {
  const copies = new SavedCopies(entry.dir);
  const filesIn = (saved: ContentStep['before']) => {
    const copy = typeof saved === 'string' ? saved : saved.kind === 'file' && saved.copy;
    return copy ? parseCheckpointIndex(decodeText(copies.load(copy))).map(({ file }) => file) : [];
  };
  const before = filesIn(step.before);
  const own = filesIn(step.after).filter((name) => !before.includes(name));
  const index = path.resolve(home, step.path);
  const current = readFileState(index);
  if (current?.kind !== 'file') return;
  const rows = parseCheckpointIndex(decodeText(current.bytes));
  const kept = rows.filter(({ file }) => !own.includes(file));
  if (kept.length < rows.length)
    swapFileState(index, current, { ...current, bytes: Buffer.from(checkpointIndexText(kept)) });
}
