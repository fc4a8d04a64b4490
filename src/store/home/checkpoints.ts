import fs from 'node:fs';
import path from 'node:path';
import { ifExists, UserError } from '../../base/errors';
import { readText } from '../../base/files';
import { oneLine } from '../../base/text/inert';
import { mask, maskAll } from '../../base/text/mask';
import { summaryMarkdown, titleOf } from '../../events/summary-text';
import type { SessionRef } from './layout';
import { entriesContaining, withLog } from './log';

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

/** What the user wrote into summaries, by its path inside the session. */
export const SUMMARY_EDITS = path.join('ctxdeck', 'summary-edits');
export const summaryEditsDir = (ref: SessionRef): string => path.join(ref.dir, SUMMARY_EDITS);

/** A title that is safe in the index and in its own tag. */
export const checkpointTitle = (text: string): string => oneLine(text.replace(/[|<>]/g, ' '), 80) || 'Checkpoint';

/** What a checkpoint's file holds of a summary. */
export const checkpointBody = (summary: string): string =>
  summary.replace(/<checkpoint_title>[^<]*<\/checkpoint_title>/, '').trim();

/** The file name that Copilot gives a checkpoint. */
export function checkpointFileName(number: number, title: string): string {
  const slug = title
    .toLowerCase()
    .match(/[a-z0-9]+/g)
    ?.join('-')
    .slice(0, 60);
  return `${String(number).padStart(3, '0')}-${slug || 'checkpoint'}.md`;
}

export const parseCheckpointIndex = (text: string): CheckpointRow[] =>
  Array.from(text.matchAll(INDEX_ROW), ([, number, title = '', file = '']) => ({
    number: Number(number),
    title: title.trim(),
    file: file.trim(),
  }));

export const checkpointRowText = ({ number, title, file }: CheckpointRow): string =>
  `| ${number} | ${title} | ${file} |\n`;

/** Byte for byte as Copilot writes it, so that the start of the file stays the same when Copilot adds a row. */
export const checkpointIndexText = (rows: readonly CheckpointRow[]): string =>
  [
    '# Checkpoint History',
    '',
    'Checkpoints are listed in chronological order. Checkpoint 1 is the oldest, higher numbers are more recent.',
    '',
    '| # | Title | File |',
    '|---|-------|------|',
    rows.map(checkpointRowText).join(''),
  ].join('\n');

/** The checkpoints that have a file, by number. */
export const checkpointFiles = (ref: SessionRef): Map<number, string> =>
  new Map(
    (ifExists(() => fs.readdirSync(checkpointsDir(ref), { withFileTypes: true })) ?? []).flatMap((entry) => {
      const number = Number(/^(\d+)-.*\.md$/.exec(entry.name)?.[1]);
      return number && entry.isFile() ? [[number, entry.name]] : [];
    }),
  );

const loggedCompactions = (ref: SessionRef) =>
  withLog(ref.log, (log) =>
    [...entriesContaining(log, 'compaction_complete"')].flatMap((entry) =>
      entry.kind === 'compactionEnd' && entry.ok && !entry.agent ? maskAll(entry) : [],
    ),
  );

/** Newest first, from the index, the files and the log together: any of the three may be missing. Keys are masked. */
export function readCheckpoints(ref: SessionRef): Checkpoint[] {
  const found = new Map<number, Checkpoint>();
  const numbered = (number: number): Checkpoint => {
    if (!found.has(number)) found.set(number, { number, title: '', file: '', summary: '' });
    return found.get(number) as Checkpoint;
  };
  for (const row of parseCheckpointIndex(readText(checkpointIndexFile(ref)) ?? ''))
    Object.assign(numbered(row.number), row, { title: mask(row.title) });
  for (const [number, file] of checkpointFiles(ref))
    Object.assign(numbered(number), { file, summary: mask(readText(path.join(checkpointsDir(ref), file)) ?? '') });
  const logged = loggedCompactions(ref);
  const claimed = new Set(logged.map((entry) => entry.checkpoint));
  let last = 0;
  /** Over ACP, Copilot gives a compaction no number. It has that of the file that holds it, or else the next free one. */
  const numberFor = (summary: string) => {
    const body = checkpointBody(summary);
    const own = [...found.values()].find((it) => !claimed.has(it.number) && it.summary.trim() === body);
    let number = own?.number ?? last + 1;
    while (claimed.has(number)) number++;
    claimed.add(number);
    return number;
  };
  for (const entry of logged) {
    last = entry.checkpoint ?? numberFor(entry.summary);
    const checkpoint = numbered(last);
    checkpoint.title ||= titleOf(entry.summary);
    checkpoint.summary ||= entry.summary;
    Object.assign(checkpoint, { time: entry.time, endOffset: entry.offset + entry.length });
  }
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
