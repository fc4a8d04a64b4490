/** Enough of a file's status to tell, without reading it, that it has not changed. */
export interface FileStatus {
  ctimeMs: number;
  mtimeMs: number;
  size: number;
  ino: number;
}

export interface Stamp extends FileStatus {
  /** It changed so lately that a further change could get the same time. */
  isFresh: boolean;
}

const FINE_TICK_MS = 25;
const COARSE_TICK_MS = 2500;

/** Whether one of a file's times is surely before that moment. Some disks count only whole seconds. */
export const isOlderThan = (fileTime: number, moment: number): boolean =>
  moment - fileTime >= (fileTime % 1000 === 0 ? COARSE_TICK_MS : FINE_TICK_MS);

/** Take it before reading the content. */
export function takeStamp(status: FileStatus): Stamp {
  const { ctimeMs, mtimeMs, size, ino } = status;
  return { ctimeMs, mtimeMs, size, ino, isFresh: !isOlderThan(ctimeMs, Date.now()) };
}

/** For a file that is too large to read. A new mode or hard link does not count. */
export const isSameContent = (a: FileStatus | undefined, b: FileStatus | undefined): boolean =>
  a && b ? a.mtimeMs === b.mtimeMs && a.size === b.size && a.ino === b.ino : a === b;

export const stillHolds = (stamp: Stamp | undefined, status: FileStatus | undefined): boolean =>
  !stamp?.isFresh && stamp?.ctimeMs === status?.ctimeMs && isSameContent(stamp, status);
