import type fs from 'node:fs';

/** Enough of a file's status to tell, without reading it, that it has not changed. */
export interface Stamp {
  ctimeMs: number;
  mtimeMs: number;
  size: number;
  ino: number;
  /** It changed so lately that a further change could get the same time. */
  isFresh: boolean;
}

const FINE_TICK_MS = 25;
const COARSE_TICK_MS = 2500;

/** Take it before reading the content. */
export function stampOf({ ctimeMs, mtimeMs, size, ino }: fs.Stats): Stamp {
  const tick = ctimeMs % 1000 === 0 ? COARSE_TICK_MS : FINE_TICK_MS;
  return { ctimeMs, mtimeMs, size, ino, isFresh: Date.now() - ctimeMs < tick };
}

export const stillHolds = (stamp: Stamp | undefined, stats: fs.Stats | undefined): boolean =>
  stamp && stats
    ? !stamp.isFresh &&
      stamp.ctimeMs === stats.ctimeMs &&
      stamp.mtimeMs === stats.mtimeMs &&
      stamp.size === stats.size &&
      stamp.ino === stats.ino
    : !stamp && !stats;
