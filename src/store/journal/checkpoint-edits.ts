import path from 'node:path';
import { readText, writePrivate } from '../../base/files';
import {
  type Checkpoint,
  type CheckpointRow,
  checkpointBody,
  checkpointFileName,
  checkpointFiles,
  checkpointIndexFile,
  checkpointIndexText,
  checkpointRowText,
  checkpointsDir,
  checkpointTitle,
  parseCheckpointIndex,
  readCheckpoints,
} from '../home/checkpoints';
import { assertSoleWriter } from '../home/hold';
import { type SessionRef, workspaceFile } from '../home/layout';
import { readWorkspace } from '../home/workspace';
import type { Edit } from './commit';
import { swapFileState } from './file-state';
import { readRaw } from './log-tail';
import { fileEdit, unflattenEdits, workspaceEdit } from './session-edits';

const indexRows = (ref: SessionRef) => parseCheckpointIndex(readText(checkpointIndexFile(ref)) ?? '');

function summaryCount(ref: SessionRef): number {
  const count = Number(readWorkspace(workspaceFile(ref))?.summary_count);
  return Number.isSafeInteger(count) ? count : 0;
}

const rowFor = (number: number, title: string): CheckpointRow => ({
  number,
  title: checkpointTitle(title),
  file: checkpointFileName(number, title),
});

/** The row of a new checkpoint. Its number is above all that the log, the index, the files and the count know. */
export function nextCheckpoint(ref: SessionRef, title: string, lastLogged: number): CheckpointRow {
  const listed = indexRows(ref).map(({ number }) => number);
  return rowFor(Math.max(lastLogged, summaryCount(ref), ...listed, ...checkpointFiles(ref).keys()) + 1, title);
}

/** Where it can, this appends the row. A restore then takes out that row alone, also after Copilot has added others. */
function indexEdit(ref: SessionRef, row: CheckpointRow): Edit {
  const file = checkpointIndexFile(ref);
  const rows = indexRows(ref);
  const old = readRaw(file, 0);
  if (!old.equals(Buffer.from(checkpointIndexText(rows)))) return fileEdit(file, checkpointIndexText([...rows, row]));
  const bytes = Buffer.from(checkpointRowText(row));
  return { kind: 'tail', path: file, size: old.length, at: old.length, bytes, onNewTurns: 'keep' };
}

/** The edits that add a checkpoint, and where the session is stored after them: a flat one moves into a folder. */
export function checkpointEdits(
  ref: SessionRef,
  row: CheckpointRow,
  summary: string,
): { edits: Edit[]; stored: SessionRef } {
  const count = { summary_count: row.number };
  const own = [fileEdit(path.join(checkpointsDir(ref), row.file), checkpointBody(summary)), indexEdit(ref, row)];
  if (!ref.flat) return { edits: [...own, workspaceEdit(ref, count)], stored: ref };
  const { edits, moved } = unflattenEdits(ref, count);
  const others = edits.filter((edit) => edit.kind === 'move' || edit.path !== checkpointIndexFile(moved));
  return { edits: [...others, ...own], stored: moved };
}

/** The compactions in the log that lack their file, their row or their count. This reads the whole log. */
export function unwrittenCheckpoints(ref: SessionRef): Checkpoint[] {
  const [files, rows, count] = [checkpointFiles(ref), indexRows(ref), summaryCount(ref)];
  const isWritten = (number: number) =>
    files.has(number) && number <= count && rows.some((row) => row.number === number);
  return readCheckpoints(ref).filter((it) => it.endOffset !== undefined && it.summary && !isWritten(it.number));
}

/**
 * Writes what these checkpoints lack. It only adds, and can be repeated after a kill, so it is not journalled: a
 * restore must not take a checkpoint's file and leave its compaction.
 */
export function addCheckpoints(ref: SessionRef, checkpoints: readonly Checkpoint[]): number[] {
  if (checkpoints.length === 0) return [];
  assertSoleWriter(ref);
  const files = checkpointFiles(ref);
  const rows = new Map(indexRows(ref).map((row) => [row.number, row]));
  for (const { number, title, summary } of checkpoints) {
    const row = rowFor(number, title);
    rows.set(number, { ...row, file: files.get(number) ?? row.file });
    if (!files.has(number)) writePrivate(path.join(checkpointsDir(ref), row.file), checkpointBody(summary));
  }
  writePrivate(checkpointIndexFile(ref), checkpointIndexText([...rows.values()].sort((a, b) => a.number - b.number)));
  const edit = workspaceEdit(ref, { summary_count: Math.max(summaryCount(ref), ...rows.keys()) });
  if (edit.kind === 'file') swapFileState(edit.path, edit.before, edit.after);
  return checkpoints.map(({ number }) => number).reverse();
}
