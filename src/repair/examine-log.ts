import path from 'node:path';
import { sessionStart } from '../events/encode';
import { type ByteSource, bufferSource } from '../events/record';
import type { SessionSummary } from '../store/catalog/summary';
import { LOG_FILE, type SessionRef } from '../store/home/layout';
import { Log } from '../store/home/log';
import { recoveryBackups } from '../store/home/recovery-backups';
import type { Edit } from '../store/journal/commit';
import { fileEdit } from '../store/journal/session-edits';
import { repointAttachments } from './attachments';
import { type Diagnosis, type Finding, type FindingSink, LEFT_ALONE, type Note } from './findings';
import { dataOf, type Line, lineBeside, uuidOf } from './line';
import { withCallsPaired } from './pairs';
import { LineReader } from './read-lines';
import { withRecovered } from './recover';
import { renderLog } from './render';
import { withoutRepeats } from './repeats';
import { noteWedges, sizeRemarks, withoutUnreadable } from './sizes';

const HELD_IN_MEMORY_BYTES = 32 << 20;
const COUNTED_BYTES = 1 << 20;

const sourceOf = (log: Log): ByteSource =>
  log.size <= HELD_IN_MEMORY_BYTES ? bufferSource(log.read(0, log.size)) : log;

function withStartFirst(lines: Line[], source: ByteSource, summary: SessionSummary, notes: FindingSink): Line[] {
  const start = lines.find((line) => line.type === 'session.start' && !line.isUnread);
  if (start && dataOf(start).sessionId !== summary.id)
    notes.remarks.push({
      at: start,
      kind: 'other-id',
      cause: 'The start record names another session.',
      remedy: LEFT_ALONE,
    });
  if (start && start === lines[0]) return lines;
  if (start) {
    notes.faults.push({
      at: start,
      kind: 'start-record',
      cause: 'The start record is not the first.',
      remedy: 'Move it to line 1.',
      effect: 'older-refuses',
    });
    return [start, ...lines.filter((line) => line !== start)];
  }
  const timestamp = new Date(summary.createdAt).toISOString();
  const { type, data } = sessionStart(summary.id, summary.cwd ? { cwd: summary.cwd } : undefined);
  const event = { type, data: { ...data, startTime: timestamp }, id: uuidOf(summary.id), timestamp, parentId: null };
  const made = lineBeside({ file: LOG_FILE, source, offset: 0 }, event);
  const cause = `${source.size > 0 ? 'The log has no start record' : 'The log is missing or empty'}, so Copilot refuses the session.`;
  notes.faults.push({ at: made, kind: 'start-record', cause, remedy: 'Write a start record on line 1.' });
  return [made, ...lines];
}

/** Sorts the notes by place and gives each its line, in one pass over each file. */
function located<N extends Note>(notes: N[], sources: Map<string, ByteSource>): (Omit<N, 'at'> & Finding)[] {
  return [...sources].flatMap(([file, source]) => {
    let [counted, line] = [0, 1];
    const own = notes.filter(({ at }) => at.file === file).sort((a, b) => a.at.offset - b.at.offset);
    return own.map(({ at, ...note }) => {
      for (; counted < at.offset; counted = Math.min(at.offset, counted + COUNTED_BYTES)) {
        const bytes = source.read(counted, Math.min(COUNTED_BYTES, at.offset - counted));
        for (let feed = bytes.indexOf(10); feed >= 0; feed = bytes.indexOf(10, feed + 1)) line++;
      }
      return { file, line, ...note };
    });
  });
}

export interface LogOptions {
  removeOversized?: boolean;
  /** Also work out the edit. */
  withEdit?: boolean;
}

export type LogFindings = Pick<Diagnosis, 'faults' | 'oversized' | 'remarks'>;

/** Runs the rules in order. Each works on what those before it have mended, so that damage may come in any combination. */
export function examineLog(
  ref: SessionRef,
  summary: SessionSummary,
  isLive: boolean,
  options: LogOptions,
): LogFindings & { edit?: Edit } {
  const log = new Log(ref.log, { isThorough: true });
  const opened = [log];
  try {
    const source = sourceOf(log);
    const sources = new Map([[LOG_FILE, source]]);
    const notes: FindingSink = { faults: [], oversized: [], remarks: [] };
    const { createdAt } = summary;
    if (log.isTranscoded)
      notes.faults.push({
        at: { file: LOG_FILE, offset: 0 },
        kind: 'utf-16',
        cause: 'The log, or a part of it, was saved as UTF-16.',
        remedy: 'Save it as UTF-8.',
      });
    let lines = withoutRepeats(new LineReader(LOG_FILE, source, notes, { createdAt, isLive }).read(), notes);
    for (const file of recoveryBackups(ref)) {
      const backup = new Log(file, { isThorough: true });
      opened.push(backup);
      sources.set(path.basename(file), backup);
      lines = withRecovered(lines, path.basename(file), backup, createdAt, notes);
    }
    lines = withStartFirst(lines, source, summary, notes);
    noteWedges(log, lines, summary, notes);
    const hasUnreadable = lines.some(({ isUnread }) => isUnread);
    lines = withoutUnreadable(lines, notes, options.removeOversized ?? false);
    lines = withCallsPaired(lines, notes);
    repointAttachments(lines, ref, notes);
    const findings = {
      faults: located(notes.faults, sources),
      oversized: located(notes.oversized, sources),
      remarks: [...located(notes.remarks, sources), ...sizeRemarks(log, summary)],
    };
    if (!options.withEdit || (notes.faults.length === 0 && !(options.removeOversized && hasUnreadable)))
      return findings;
    const { at, bytes } = renderLog(lines, source, !log.isTranscoded);
    if (!log.stats) return { ...findings, edit: fileEdit(ref.log, bytes) };
    // UTF-8 turns cannot follow a UTF-16 log.
    const onNewTurns = log.isTranscoded ? 'fork' : 'keep';
    return { ...findings, edit: { kind: 'tail', path: ref.log, size: log.stats.size, at, bytes, onNewTurns } };
  } finally {
    for (const each of opened) each.close();
  }
}
