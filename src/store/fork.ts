import fs from 'node:fs';
import path from 'node:path';
import { decodeRecords, recordsContaining } from '../events/decode';
import { encodeDrafts, encodeEvent, sessionStart } from '../events/encode';
import { fieldsOf } from '../events/fields';
import { interpret } from '../events/interpret';
import { type ByteSource, endOf } from '../events/record';
import { titleOf } from '../session/summary-text';
import { type CheckpointRow, checkpointIndexFile, checkpointIndexText, parseCheckpointIndex } from './checkpoints';
import { freshWorkspace, publishSession } from './create';
import { PRIVATE_FILE, readText, writePrivate } from './files';
import { LOG_FILE, type SessionRef } from './layout';
import { withLog } from './log';
import { summarize } from './summarize';
import { changeWorkspace } from './workspace';

const COPY_BYTES = 4 << 20;
const COPIED = ['plan.md', 'files', 'research', 'session.db', 'session.db-wal'];

export interface ForkOptions {
  name?: string;
  /** Keep only the log before this offset. */
  upTo?: number;
  /** Bytes of events to follow. */
  tail?: Buffer;
}

export function copyRange(source: ByteSource, from: number, to: number, fd: number): void {
  for (let at = from; at < to; at += COPY_BYTES) fs.writeFileSync(fd, source.read(at, Math.min(COPY_BYTES, to - at)));
}

/** The file name that Copilot gives a checkpoint. */
export function checkpointFileName(number: number, title: string): string {
  const slug = title
    .toLowerCase()
    .match(/[a-z0-9]+/g)
    ?.join('-')
    .slice(0, 60);
  return `${String(number).padStart(3, '0')}-${slug || 'checkpoint'}.md`;
}

function writeForkLog(source: SessionRef, file: string, id: string, cwd: string, { upTo, tail }: ForkOptions): void {
  const fd = fs.openSync(file, 'wx', PRIVATE_FILE);
  try {
    withLog(source.log, (log) => {
      let end = Math.min(upTo ?? log.size, log.size);
      // A live writer may be half-way through a line.
      const lastLine =
        end -
        (end > 0
          ? log
              .read(Math.max(0, end - COPY_BYTES), Math.min(end, COPY_BYTES))
              .reverse()
              .indexOf(10)
          : 0);
      if (lastLine < end && ![...decodeRecords(log, lastLine, end)].some((record) => record.event)) end = lastLine;
      const first = decodeRecords(log, 0, end).next().value;
      const start = first?.event?.type === 'session.start' ? first : undefined;
      const head = start?.event
        ? encodeEvent({ ...start.event, data: { ...fieldsOf(start.event.data), sessionId: id } })
        : encodeDrafts([sessionStart(id, cwd ? { cwd } : undefined)], null);
      const from = start ? endOf(start) + (log.read(endOf(start), 1)[0] === 10 ? 1 : 0) : 0;
      fs.writeFileSync(fd, head);
      copyRange(log, from, end, fd);
      if (from < end && log.read(end - 1, 1)[0] !== 10) fs.writeFileSync(fd, '\n');
    });
    if (tail) fs.writeFileSync(fd, tail);
    fs.fsyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** Writes the checkpoints that the fork's own log holds, and returns the highest number. */
function writeCheckpoints(source: SessionRef, dir: string): number {
  const listed = parseCheckpointIndex(readText(checkpointIndexFile(source)) ?? '');
  const rows = new Map<number, CheckpointRow>();
  withLog(path.join(dir, LOG_FILE), (log) => {
    for (const entry of Array.from(recordsContaining(log, 'compaction_complete"'), interpret)) {
      if (entry.kind !== 'compactionEnd' || !entry.ok || !entry.checkpoint) continue;
      const number = entry.checkpoint;
      const title = (
        titleOf(entry.summary) ||
        listed.find((row) => row.number === number)?.title ||
        `Checkpoint ${number}`
      ).replace(/[|\s]+/g, ' ');
      const file = checkpointFileName(number, title);
      fs.writeFileSync(
        path.join(dir, 'checkpoints', file),
        entry.summary.replace(/<checkpoint_title>[^<]*<\/checkpoint_title>/, '').trim(),
        { mode: PRIVATE_FILE },
      );
      rows.set(number, { number, title, file });
    }
  });
  writePrivate(path.join(dir, 'checkpoints', 'index.md'), checkpointIndexText([...rows.values()]));
  return Math.max(0, ...rows.keys());
}

/** A new session with a copy of the log, the plan, the todos and the files. The source is only read, so it may be in use. */
export function forkSession(source: SessionRef, options: ForkOptions = {}): SessionRef {
  const summary = summarize(source);
  return publishSession(source.home, (dir, { id }) => {
    writeForkLog(source, path.join(dir, LOG_FILE), id, summary.cwd, options);
    for (const name of source.flat ? [] : COPIED) {
      const from = path.join(source.dir, name);
      if (fs.existsSync(from)) fs.cpSync(from, path.join(dir, name), { recursive: true, verbatimSymlinks: true });
    }
    const changes = {
      name: options.name ?? `${summary.name.slice(0, 80)} (fork)`,
      user_named: true,
      summary_count: writeCheckpoints(source, dir),
    };
    writePrivate(path.join(dir, 'workspace.yaml'), changeWorkspace(undefined, changes, freshWorkspace(id, summary)));
  });
}
