import fs from 'node:fs';
import { UserError } from '../../base/errors';
import { formatBytes } from '../../base/text/format';
import { listBlobs, saveBlob, totalBytes } from '../../store/captures/blobs';

/** Enough for a record and a journal entry. */
const SPARE_BYTES = 65_536;
const MOST_RESERVED_BYTES = 100_000_000;
const RECOUNT_AFTER_MS = 600_000;

/** Counting a large store takes a second, so the count is kept between turns. */
const counts = new Map<string, { bytes: number; time: number }>();

/** Decides whether there is space for what a tool may destroy, on the disk and within the limit on saved copies. */
export class Quota {
  constructor(
    private readonly home: string,
    private readonly limit: number,
  ) {}

  #count(isForced = false): { bytes: number } {
    const known = counts.get(this.home);
    if (known && !isForced && Date.now() - known.time < RECOUNT_AFTER_MS) return known;
    const count = { bytes: totalBytes(listBlobs(this.home)), time: Date.now() };
    counts.set(this.home, count);
    return count;
  }

  /** Throws unless `bytes` can be written now, with space left to keep what is `atRisk` and to undo its loss. */
  assertSpace(bytes: number, atRisk: number): void {
    if (this.#count().bytes >= this.limit && this.#count(true).bytes >= this.limit)
      throw new UserError(
        `The saved copies have reached ${formatBytes(this.limit)}. Delete old sessions, then empty the trash.`,
      );
    const { bavail, bsize, blocks } = fs.statfsSync(this.home);
    const needed = bytes + Math.min(atRisk, MOST_RESERVED_BYTES) + SPARE_BYTES;
    // Some file systems report no size at all.
    if (blocks > 0 && bavail * bsize < needed)
      throw new UserError(
        `The disk is full: ${this.home} has ${formatBytes(bavail * bsize)} free, and needs ${formatBytes(needed)}.`,
      );
  }

  /** What a tool has already destroyed is kept whatever the limit. */
  readonly save = (hash: string, bytes: Buffer, isNeeded: boolean): void => {
    const count = this.#count();
    if (isNeeded || count.bytes < this.limit) count.bytes += saveBlob(this.home, hash, bytes);
  };
}
