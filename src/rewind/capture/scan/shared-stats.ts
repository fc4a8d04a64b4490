import os from 'node:os';
import { startThread, type Thread } from '../../../base/threads';
import { lstatQuietly } from '../../../store/journal/folders';
import type { FileStatus } from './stamp';

const WORTH_SHARING = 2000;
const FIELDS = 4;
/** Places in `progress`: how far the scan has come from the start, and the helper from the end. */
const [SCANNED, HELPED] = [0, 1];

type StatService = { statFromTheEnd: typeof statFromTheEnd };

let helper: Thread<StatService> | undefined;

/** The helper's part. A file that it cannot see keeps zeros, which fit no stamp. */
export function statFromTheEnd(joined: string, statuses: Float64Array, progress: Int32Array): void {
  const files = joined.split('\0');
  for (let at = files.length - 1; at > Atomics.load(progress, SCANNED); at--) {
    const stats = lstatQuietly(files[at] as string);
    if (stats) statuses.set([stats.ctimeMs, stats.mtimeMs, stats.size, stats.ino], at * FIELDS);
    Atomics.store(progress, HELPED, at);
  }
}

/**
 * Nearly all of a scan's time goes to `lstat`, so a second thread works towards it from the end of the list.
 * The scan never waits: the returned function gives a file's status only if the helper has got there first.
 */
export function shareStats(files: readonly string[]): (at: number) => FileStatus | undefined {
  if (files.length < WORTH_SHARING || os.availableParallelism() < 2) return () => undefined;
  const statuses = new Float64Array(new SharedArrayBuffer(files.length * FIELDS * Float64Array.BYTES_PER_ELEMENT));
  const progress = new Int32Array(new SharedArrayBuffer(2 * Int32Array.BYTES_PER_ELEMENT));
  progress[HELPED] = files.length;
  helper ??= startThread<StatService>('stat');
  helper.call('statFromTheEnd', files.join('\0'), statuses, progress).catch(() => {
    helper = undefined;
  });
  return (at) => {
    Atomics.store(progress, SCANNED, at);
    if (at < Atomics.load(progress, HELPED)) return undefined;
    const field = (index: number) => statuses[at * FIELDS + index] as number;
    return { ctimeMs: field(0), mtimeMs: field(1), size: field(2), ino: field(3) };
  };
}
