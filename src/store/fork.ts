import fs from 'node:fs';
import path from 'node:path';
import { decodeRecords } from '../events/decode';
import { encodeDrafts, encodeEvent, sessionStart } from '../events/encode';
import { fieldsOf } from '../events/fields';
import { type ByteSource, endOf } from '../events/record';
import {
  checkpointBody,
  checkpointFileName,
  checkpointIndexText,
  checkpointTitle,
  readCheckpoints,
  SUMMARY_EDITS,
} from './checkpoints';
import { freshWorkspace, publishSession } from './create';
import { PRIVATE_FILE, writePrivate } from './files';
import { CAPTURES, CHOICES, CONSENTS, LOG_FILE, type SessionRef } from './layout';
import { withLog } from './log';
import { summarize } from './summarize';
import { changeWorkspace } from './workspace';

const COPY_BYTES = 4 << 20;
/** A consent to send the history holds for a copy of it too. */
const COPIED = [
  'plan.md',
  'files',
  'research',
  'session.db',
  'session.db-wal',
  SUMMARY_EDITS,
  CONSENTS,
  CHOICES,
  CAPTURES,
];

export interface ForkOptions {
  name?: string;
  /** Keep only the log before this offset. */
  upTo?: number;
  /** Bytes of events to follow. */
  tail?: Buffer;
}

function copyRange(source: ByteSource, from: number, to: number, fd: number): void {
  for (let at = from; at < to; at += COPY_BYTES) fs.writeFileSync(fd, source.read(at, Math.min(COPY_BYTES, to - at)));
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
  const logged = readCheckpoints({ ...source, log: path.join(dir, LOG_FILE) }).filter(
    (it) => it.endOffset !== undefined,
  );
  const rows = logged.reverse().map(({ number, title, summary }) => {
    const file = checkpointFileName(number, title);
    fs.writeFileSync(path.join(dir, 'checkpoints', file), checkpointBody(summary), { mode: PRIVATE_FILE });
    return { number, title: checkpointTitle(title), file };
  });
  writePrivate(path.join(dir, 'checkpoints', 'index.md'), checkpointIndexText(rows));
  return rows.at(-1)?.number ?? 0;
}

/** A new session with a copy of the log and of what lies beside it. The source is only read, so it may be in use. */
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
