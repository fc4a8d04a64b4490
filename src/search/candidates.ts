import type fs from 'node:fs';
import { type SessionRef, sessionsDir } from '../store/home/layout';
import type { TableEntry } from '../store/index/index-table';

export interface Candidate {
  ref: SessionRef;
  size: number;
  /** Kept only where a hit is likely. */
  log?: fs.Stats;
  /** When it was last used. Until the session has been read, the log's own time stands in as the latest that it can be. */
  time: number;
  /** Its row in the table, if that is up to date. */
  entry?: TableEntry;
  /** Its indexed text may hold the phrase. */
  mayHold: boolean;
  /** The index cannot answer for it, so its files have to be searched. */
  needsScan: boolean;
}

export interface Batch {
  candidates: Candidate[];
  /** Those whose files may hold the phrase. */
  fitting: Set<Candidate>;
  /** No later batch has a session that was used after this. */
  horizon: number;
}

// Small at first, for the first hits. Windows allows a command line of 32,767 characters.
const FIRST_BATCH = 50;
const MAX_BATCH = process.platform === 'win32' ? 200 : 1600;

async function scan(candidates: Candidate[], pattern: string, signal: AbortSignal): Promise<Set<Candidate>> {
  const scanned = candidates.filter((candidate) => candidate.needsScan);
  if (!scanned[0]) return new Set();
  const root = sessionsDir(scanned[0].ref.home);
  const nameOf = ({ ref }: Candidate) => (ref.flat ? ref.log.slice(root.length + 1) : ref.id);
  const paths = scanned.flatMap(({ ref, size, entry }) => [
    ...(size > 0 ? [ref.log.slice(root.length + 1)] : []),
    ...(entry || ref.flat ? [] : [`${ref.id}/checkpoints`]),
  ]);
  if (paths.length === 0) return new Set();
  const found = await (await import('./ripgrep')).filesMatching(pattern, root, paths, signal);
  const names = new Set(found?.map((file) => file.split(/[\\/]/)[0]));
  return new Set(found ? scanned.filter((candidate) => names.has(nameOf(candidate))) : scanned);
}

/** Runs ripgrep over the sessions, which are newest first, one batch ahead of the caller. */
export async function* inBatches(candidates: Candidate[], pattern: string, signal: AbortSignal): AsyncGenerator<Batch> {
  let [start, size] = [0, FIRST_BATCH];
  const begin = async (): Promise<Batch> => {
    const batch = candidates.slice(start, start + size);
    start += size;
    size = Math.min(size * 4, MAX_BATCH);
    const horizon = candidates[start]?.time ?? Number.NEGATIVE_INFINITY;
    return { candidates: batch, horizon, fitting: await scan(batch, pattern, signal) };
  };
  const queue = [begin()];
  while (queue.length > 0) {
    if (start < candidates.length) queue.push(begin());
    yield await (queue.shift() as Promise<Batch>);
  }
}
