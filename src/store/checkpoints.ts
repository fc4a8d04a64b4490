import fs from 'node:fs';
import path from 'node:path';
import { recordsContaining } from '../events/decode';
import { interpret } from '../events/interpret';
import { ifExists, UserError } from '../runtime/errors';
import { summaryMarkdown, titleOf } from '../session/summary-text';
import { readText } from './files';
import type { SessionRef } from './layout';
import { withLog } from './log';

export interface CheckpointRow {
  number: number;
  title: string;
  /** Its name inside `checkpoints/`. */
  file: string;
}

export interface Checkpoint extends CheckpointRow {
  summary: string;
  time?: number;
  /** Where its `session.compaction_complete` ends, if the log has one. */
  endOffset?: number;
}

// Copilot does not escape a `|` in a title, so the title is all between the first and the last cell.
const INDEX_ROW = /^\|\s*(\d+)\s*\|(.*)\|([^|]*)\|\s*$/gm;

export const checkpointsDir = (ref: SessionRef): string => path.join(ref.dir, 'checkpoints');
export const checkpointIndexFile = (ref: SessionRef): string => path.join(checkpointsDir(ref), 'index.md');

export const parseCheckpointIndex = (text: string): CheckpointRow[] =>
  Array.from(text.matchAll(INDEX_ROW), ([, number, title = '', file = '']) => ({
    number: Number(number),
    title: title.trim(),
    file: file.trim(),
  }));

export const checkpointIndexText = (rows: readonly CheckpointRow[]): string =>
  [
    '# Checkpoint History',
    '',
    'Checkpoint 1 is the oldest.',
    '',
    '| # | Title | File |',
    '|---|-------|------|',
    ...rows.map(({ number, title, file }) => `| ${number} | ${title} | ${file} |`),
    '',
  ].join('\n');

/** Newest first, from the index, the files and the log together: any of the three may be missing. */
export function readCheckpoints(ref: SessionRef): Checkpoint[] {
  const found = new Map<number, Checkpoint>();
  const note = (number: number, known: Partial<Checkpoint>) => {
    const { title, file, summary, ...rest } = { ...found.get(number) };
    found.set(number, {
      ...rest,
      ...known,
      number,
      title: title || known.title || '',
      file: file || known.file || '',
      summary: summary || known.summary || '',
    });
  };
  for (const row of parseCheckpointIndex(readText(checkpointIndexFile(ref)) ?? '')) note(row.number, row);
  for (const entry of ifExists(() => fs.readdirSync(checkpointsDir(ref), { withFileTypes: true })) ?? []) {
    const number = Number(/^(\d+)-.*\.md$/.exec(entry.name)?.[1]);
    if (number && entry.isFile())
      note(number, { file: entry.name, summary: readText(path.join(checkpointsDir(ref), entry.name)) });
  }
  withLog(ref.log, (log) => {
    let last = 0;
    for (const record of recordsContaining(log, 'compaction_complete"')) {
      const entry = interpret(record);
      if (entry.kind !== 'compactionEnd' || !entry.ok || entry.agent) continue;
      last = entry.checkpoint ?? last + 1;
      note(last, {
        title: titleOf(entry.summary),
        summary: entry.summary,
        time: entry.time,
        endOffset: entry.offset + entry.length,
      });
    }
  });
  return [...found.values()]
    .map((checkpoint) => ({ ...checkpoint, title: checkpoint.title || `Checkpoint ${checkpoint.number}` }))
    .sort((a, b) => b.number - a.number);
}

export function findCheckpoint(checkpoints: readonly Checkpoint[], given: string): Checkpoint {
  const found = checkpoints.find(({ number }) => number === Number(given));
  if (found) return found;
  const newest = checkpoints[0];
  throw new UserError(
    `There is no checkpoint ${given}. ${newest ? `The newest is ${newest.number}.` : 'This session has none.'}`,
  );
}

export const checkpointMarkdown = ({ number, title, summary }: Checkpoint): string =>
  `# Checkpoint ${number}: ${title}\n\n${summaryMarkdown(summary) || 'Its file is gone, and the log holds no copy.'}`;
