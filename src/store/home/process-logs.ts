import fs from 'node:fs';
import path from 'node:path';
import { atBestEffort } from '../../base/errors';
import { commandLineOf, isOwner, openFilesOf, processIds } from '../../base/processes';
import { withLog } from './log';
import { statQuietly } from './stamp';

const LOG_NAME = /^process-(\d+)-(\d+)\.log$/;
const LOG_DIR_FLAG = '--log-dir';
/** Copilot takes longer than this to start. */
const RELIST_MS = 250;
const CHUNK_BYTES = 4 << 20;

// What Copilot 1.0.102 logs. Over ACP only a warning names a load, and nothing names the session that is closed.
const LINE = /^(\d{4}-\S+Z) (\[(?:INFO|WARNING)\] .*)/gm;
const LOAD = /(?:no hook session for session id|^\S+ Workspace initialized:|^\S+ Resumed session:) ([^"\s]+)/;
const NAMED_CLOSE = /^\S+ Closing session (\S+)/;
const ANY_CLOSE = '] Closed interrupted sub-agent records';
const RUNTIME_INFO = '[INFO] [rust:';

/** What the diagnostic log of one Copilot process tells about the sessions that it has loaded. */
export class ProcessLog {
  /** The sessions that may still be open. `closeAt` is the time of the first close since the load. */
  readonly loads = new Map<string, { loadAt: number; closeAt?: number }>();
  /** How many of them are open. */
  openCount = 0;
  /** False at the log levels `error` and `none`. */
  logsLoads = false;
  /** False at the log levels `warning`, `error` and `none`, and for an older Copilot. */
  logsCloses = false;
  #offset = 0;

  constructor(
    private readonly file: string,
    readonly pid: number,
    readonly startedAt: number,
  ) {}

  /** Logs outlive their processes by weeks, so the pid may well be another Copilot's by now. */
  get isLive(): boolean {
    const name = path.basename(this.file);
    return isOwner(this.pid, this.file, () => openFilesOf(this.pid).some((open) => path.basename(open) === name));
  }

  /** Reads the whole lines that were added since the last time. */
  catchUp(): void {
    if ((statQuietly(this.file)?.size ?? 0) <= this.#offset) return;
    withLog(this.file, (log) => {
      for (let isMore = true; isMore; ) {
        const chunk = log.read(this.#offset, CHUNK_BYTES);
        isMore = chunk.length === CHUNK_BYTES;
        const end = chunk.lastIndexOf('\n') + 1 || (isMore ? CHUNK_BYTES : 0);
        for (const [, time = '', text = ''] of chunk.toString('utf8', 0, end).matchAll(LINE))
          this.#push(Date.parse(time), text);
        this.#offset += end;
      }
    });
  }

  #push(time: number, text: string): void {
    const loaded = LOAD.exec(text)?.[1];
    this.logsCloses ||= text.startsWith(RUNTIME_INFO);
    this.loads.delete(NAMED_CLOSE.exec(text)?.[1] ?? '');
    if (loaded) {
      // One load may take several lines.
      const known = this.loads.get(loaded);
      if (!known || known.closeAt !== undefined) this.openCount++;
      this.loads.set(loaded, { loadAt: time });
      this.logsLoads = true;
    } else if (text.includes(ANY_CLOSE)) {
      this.openCount = Math.max(0, this.openCount - 1);
      if (this.openCount === 0) this.loads.clear();
      for (const load of this.loads.values()) load.closeAt ??= time;
    }
  }
}

/** Where the running processes were told to log. */
function otherLogDirs(pids: number[]): string[] {
  return pids.flatMap((pid) => {
    const words = commandLineOf(pid);
    const at = words.findIndex((word) => word.split('=')[0] === LOG_DIR_FLAG);
    if (at < 0) return [];
    // The process may have changed its folder since, so a log that it has open is the better guide.
    const open = openFilesOf(pid).find((file) => LOG_NAME.test(path.basename(file)));
    const given = words[at]?.slice(LOG_DIR_FLAG.length + 1) || words[at + 1] || '';
    return open ? path.dirname(open) : path.isAbsolute(given) ? given : `/proc/${pid}/cwd/${given}`;
  });
}

let listing = { stamp: '', time: 0, logs: new Map<string, ProcessLog>() };

function list(usualDir: string): Map<string, ProcessLog> {
  const pids = processIds();
  const running = new Set(pids);
  const logs = new Map<string, ProcessLog>();
  for (const dir of new Set([usualDir, ...otherLogDirs(pids)]))
    for (const name of atBestEffort(() => fs.readdirSync(dir)) ?? []) {
      const [, startedAt, pid] = LOG_NAME.exec(name) ?? [];
      // Most logs are old, and asking after a process that has ended is slow.
      if (!pid || (running.size > 0 && !running.has(Number(pid)))) continue;
      const file = dir + path.sep + name;
      const log = listing.logs.get(file) ?? new ProcessLog(file, Number(pid), Number(startedAt));
      if (log.isLive) logs.set(file, log);
    }
  return logs;
}

/**
 * The logs of the Copilots that were running a moment ago, read to their ends. This is asked for each session and
 * before each write, so most calls cost one stat, and one more for each Copilot.
 */
export function processLogs(home: string): ProcessLog[] {
  const dir = path.join(home, 'logs');
  const stamp = `${dir}:${statQuietly(dir)?.mtimeMs}`;
  if (stamp !== listing.stamp || performance.now() - listing.time > RELIST_MS)
    listing = { stamp, logs: list(dir), time: performance.now() };
  const logs = [...listing.logs.values()];
  for (const log of logs) atBestEffort(() => log.catchUp());
  return logs;
}
