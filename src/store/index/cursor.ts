import type fs from 'node:fs';
import { crc32 } from 'node:zlib';
import type { Entry } from '../../events/entry';
import { endOf } from '../../events/record';
import type { Log } from '../home/log';

const GUARD_BYTES = 256;

/** Changes with each write, also one that keeps the size and the modification time. */
export const writeTimeOf = (log: fs.Stats | undefined): number => (log ? log.mtimeMs + log.ctimeMs : 0);

// A line ends in its own id and time, so these bytes identify it.
const guardOf = (log: Log, offset: number) =>
  crc32(
    log.read(Math.max(0, offset - GUARD_BYTES), Math.min(offset, GUARD_BYTES)),
    crc32(log.read(0, Math.min(offset, GUARD_BYTES))),
  );

/** How far a follower has read, with enough to tell whether the log that it read is still there. It is plain data. */
export class LogCursor {
  offset = 0;
  inode?: number;
  guard = 0;
  /** The log as it was at the last look. */
  size = 0;
  writeTime = 0;

  /** False once the log has been cut, rewritten or replaced: offsets from before then mean nothing. */
  isValidFor(log: Log): boolean {
    return this.offset === 0 || (log.stats?.ino === this.inode && this.guard === guardOf(log, this.offset));
  }

  /** It stopped inside a last line that has gone on since. A damaged line has to be read from its start. */
  isInLineThatGrew(log: Log): boolean {
    const { offset, size } = this;
    if (offset === 0 || log.size <= size || /\n|.\r/s.test(log.read(offset - 1, 2).toString('latin1'))) return false;
    return !log.read(offset, size - offset).includes('\n');
  }

  moveTo(log: Log, offset: number): void {
    this.offset = offset;
    this.inode = log.stats?.ino;
    this.guard = guardOf(log, offset);
    this.size = log.size;
    this.writeTime = writeTimeOf(log.stats);
  }

  /** The entries that were appended since the last call. Half a line waits for its end, and is the return value. */
  *advance(log: Log, to = log.size): Generator<Entry, Entry | undefined> {
    let { offset } = this;
    try {
      for (const entry of log.entries(offset, to)) {
        if (entry.kind === 'damage' && entry.damage === 'unfinished') return entry;
        offset = endOf(entry);
        yield entry;
      }
      return undefined;
    } finally {
      this.moveTo(log, offset);
    }
  }
}
