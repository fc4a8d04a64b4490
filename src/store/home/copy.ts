import fs from 'node:fs';
import path from 'node:path';
import { fieldsOf } from '../../base/fields';
import { namesIn, PRIVATE_FILE, writePrivate } from '../../base/files';
import { decodeRecords, recordsContaining } from '../../events/decode';
import { encodeEvent, encodeEvents, sessionStart } from '../../events/encode';
import { type ByteSource, bufferSource, endOf } from '../../events/record';
import { summarize } from '../catalog/summarize';
import {
  checkpointBody,
  checkpointFileName,
  checkpointFiles,
  checkpointIndexText,
  checkpointTitle,
  readCheckpoints,
  SUMMARY_EDITS,
} from './checkpoints';
import { freshWorkspace, publishSession } from './create';
import { isInheritable, originOf, recordOrigin, SESSION_FOLDER, sourcesOf } from './inherited';
import { CAPTURES, CHOICES, CONSENTS, LOG_FILE, type SessionRef } from './layout';
import { lightLines, replacedUpTo } from './light-copy';
import { withLog } from './log';
import { inheritSnapshots } from './snapshots';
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
  /** Leave out the history that the last compaction replaced. */
  isLight?: boolean;
  /** Bytes of events to follow. */
  tail?: Buffer;
  /** Takes the place of the source's `session.db`. */
  database?: Buffer;
}

/** The start of a JSON string that holds what a tool wrote into a file. Undo compares that with the file. */
const WRITTEN = /"(?:old_str|new_str|file_text|insert_text|detailedContent)": ?"|"\*\*\* Begin Patch/;
const WRITTEN_OR_FOLDER = new RegExp(`(?:${WRITTEN.source})[^"\\\\]*(?:\\\\.[^"\\\\]*)*|${SESSION_FOLDER.source}`, 'g');
const LONGEST_NAME = 260;

/** Makes a fork's history name its own folder, since Copilot follows each path as it is written. */
class Repointer {
  /** What followed each folder that was replaced. */
  readonly #named = new Set<string>();

  constructor(
    readonly id: string,
    private readonly sources: ReadonlySet<string>,
  ) {}

  text(text: string): string {
    return text.replace(WRITTEN_OR_FOLDER, (found, id: string, at: number) => {
      if (!this.sources.has(id)) return found;
      const end = at + found.length;
      this.#named.add(text.slice(end, end + LONGEST_NAME).replace(/^[/\\]+/, ''));
      return this.id;
    });
  }

  /** Every other byte stays as it is, damaged or not. */
  copy(source: ByteSource, from: number, to: number, fd: number): void {
    let copied = from;
    const copyUpTo = (end: number) => {
      for (; copied < end; copied = Math.min(end, copied + COPY_BYTES))
        fs.writeFileSync(fd, source.read(copied, Math.min(COPY_BYTES, end - copied)));
    };
    for (const record of recordsContaining(source, 'session-state', from)) {
      if (endOf(record) > to) break;
      if (!record.event && record.damage === 'oversize') continue;
      copyUpTo(record.offset);
      fs.writeFileSync(fd, this.text(source.read(record.offset, record.length).toString('latin1')), 'latin1');
      copied = endOf(record);
    }
    copyUpTo(to);
  }

  /** Whether the history names this entry of a source's folder. */
  hasNamed(name: string): boolean {
    const asRead = Buffer.from(name).toString('latin1');
    return [...this.#named].some((rest) => rest.startsWith(asRead));
  }
}

/** For a light fork, it gives the time at which the whole part begins. */
function writeForkLog(
  source: SessionRef,
  file: string,
  paths: Repointer,
  cwd: string,
  { upTo, tail, isLight }: ForkOptions,
): number | undefined {
  const { id } = paths;
  let stepsFrom: number | undefined;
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
        : encodeEvents([sessionStart(id, cwd ? { cwd } : undefined)], null);
      const from = start ? endOf(start) + (log.read(endOf(start), 1)[0] === 10 ? 1 : 0) : 0;
      fs.writeFileSync(fd, head);
      const whole = Math.max(from, (isLight && replacedUpTo(log, end)) || 0);
      if (whole > from) {
        const history = Buffer.concat([...lightLines(log, from, whole)]);
        paths.copy(bufferSource(history), 0, history.length, fd);
        stepsFrom = log.entries(whole).next().value?.time;
      }
      paths.copy(log, whole, end, fd);
      if (from < end && log.read(end - 1, 1)[0] !== 10) fs.writeFileSync(fd, '\n');
    });
    if (tail) paths.copy(bufferSource(tail), 0, tail.length, fd);
    fs.fsyncSync(fd);
    return stepsFrom;
  } finally {
    fs.closeSync(fd);
  }
}

/** Writes the checkpoints that the fork's own log holds, and returns the highest number. */
function writeCheckpoints(source: SessionRef, dir: string, paths: Repointer): number {
  const files = checkpointFiles(source);
  const logged = readCheckpoints({ ...source, log: path.join(dir, LOG_FILE) }).filter(
    (it) => it.endOffset !== undefined,
  );
  const rows = logged.reverse().map(({ number, title, summary }) => {
    const file = files.get(number) ?? checkpointFileName(number, title);
    fs.writeFileSync(path.join(dir, 'checkpoints', file), checkpointBody(paths.text(summary)), { mode: PRIVATE_FILE });
    return { number, title: checkpointTitle(title), file };
  });
  writePrivate(path.join(dir, 'checkpoints', 'index.md'), checkpointIndexText(rows));
  return rows.at(-1)?.number ?? 0;
}

/** A new session with a copy of the log and of what lies beside it. The source is only read, so it may be in use. */
export function copySession(source: SessionRef, options: ForkOptions = {}): SessionRef {
  const summary = summarize(source);
  const sources = sourcesOf(source).add(source.id);
  return publishSession(source.home, (dir, { id }) => {
    const paths = new Repointer(id, sources);
    const stepsFrom = writeForkLog(source, path.join(dir, LOG_FILE), paths, summary.cwd, options);
    recordOrigin(dir, { sources: [...sources], stepsFrom: stepsFrom ?? originOf(source).stepsFrom });
    const isNamed = (name: string) => name !== 'checkpoints' && isInheritable(name) && paths.hasNamed(name);
    for (const name of source.flat ? [] : new Set([...COPIED, ...namesIn(source.dir).filter(isNamed)])) {
      const from = path.join(source.dir, name);
      if (fs.existsSync(from)) fs.cpSync(from, path.join(dir, name), { recursive: true, verbatimSymlinks: true });
    }
    inheritSnapshots(source, dir);
    if (options.database) {
      fs.rmSync(path.join(dir, 'session.db-wal'), { force: true });
      writePrivate(path.join(dir, 'session.db'), options.database);
    }
    const changes = {
      name: options.name ?? `${summary.name.slice(0, 80)} (${options.isLight ? 'light ' : ''}fork)`,
      user_named: true,
      summary_count: writeCheckpoints(source, dir, paths),
    };
    writePrivate(path.join(dir, 'workspace.yaml'), changeWorkspace(undefined, changes, freshWorkspace(id, summary)));
  });
}
