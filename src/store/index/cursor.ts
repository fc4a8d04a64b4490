import type { Entry } from '../../events/entry';
import { endOf } from '../../events/record';
import type { Log } from '../home/log';

const GUARD_BYTES = 256;

/** How far a follower has read, with enough to tell whether the log that it read is still there. */
export class LogCursor {
  offset = 0;
  #inode?: number;
  #guard = '';

  /** False once the log has been cut, rewritten or replaced: offsets from before then mean nothing. */
  isValidFor(log: Log): boolean {
    return this.offset === 0 || (log.stats?.ino === this.#inode && this.#guard === guardOf(log, this.offset));
  }

  moveTo(log: Log, offset: number): void {
    this.offset = offset;
    this.#inode = log.stats?.ino;
    this.#guard = guardOf(log, offset);
  }

  /** The entries that were appended since the last call. Half a line waits for its end. */
  *advance(log: Log): Generator<Entry> {
    let { offset } = this;
    try {
      for (const entry of log.entries(offset)) {
        if (entry.kind === 'damage' && entry.damage === 'unfinished') return;
        offset = endOf(entry);
        yield entry;
      }
    } finally {
      this.moveTo(log, offset);
    }
  }
}

// A line ends in its own id and time, so these bytes identify it.
const guardOf = (log: Log, offset: number) =>
  log.read(Math.max(0, offset - GUARD_BYTES), Math.min(offset, GUARD_BYTES)).toString('latin1');
