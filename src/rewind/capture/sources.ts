/** Where the content that a command wrote may have come from, so that undo can tell whether it is the last copy. */
import fs from 'node:fs';
import path from 'node:path';
import { atBestEffort } from '../../base/errors';
import { hashOf } from '../../store/captures/blobs';
import { readRange } from '../../store/home/log';
import { lstatQuietly } from '../../store/journal/folders';
import type { NamedPath } from './named-paths';
import { type FileStatus, isSameContent, takeStamp } from './scan/stamp';

const SAMPLE_BYTES = 128;
const SAMPLED_FILES = 200;
const LISTED_INSIDE = 2000;

/** A path that a command names, as it was just before the command. */
export interface Source {
  path: string;
  /** Whether a scan sees what happens to it. */
  isCovered: boolean;
  /** The command does not name it, or only to delete it. It is watched for what may be lost. */
  isOnlyWatched?: boolean;
  /** Undefined if nothing was there. */
  status?: FileStatus;
  /** Set on a folder. Where no scan covers it, these are some of the files inside. */
  inside?: string[];
  /** The start of a file, in base64, by which a copy is recognised. */
  sample?: string;
}

export const isArchive = (file: string): boolean =>
  /\.(?:tar|t?gz|tbz2?|bz2|t?xz|zst|lz4|lzma|br|zip|7z|rar|cpio|bundle|gpg|age|enc)$/i.test(file);

/** Whether a path is one that tools make again at will, such as a dependency, a build's output or a log. */
export const isGenerated = (file: string): boolean =>
  /(?:^|[\\/])(?:node_modules|__pycache__|dist|build|target|coverage|\.?venv|\.(?:\w+_)?cache|\.(?:next|nuxt|tox|gradle|turbo))$|\.(?:log|pyc)$/.test(
    file,
  );

/** Equal for two files that begin alike, and tells nothing of what they hold. */
export const startKeyOf = (sample: string): string =>
  hashOf(
    Buffer.from(sample, 'base64')
      .toString('latin1')
      .trim()
      .slice(0, SAMPLE_BYTES / 2),
  );

export function sampleOf(file: string): string | undefined {
  return atBestEffort(() => {
    const fd = fs.openSync(file, 'r');
    try {
      return readRange(fd, 0, SAMPLE_BYTES).toString('base64') || undefined;
    } finally {
      fs.closeSync(fd);
    }
  });
}

/** Breadth first, and only as many as `budget` has left. */
function filesInside(top: string, budget: { left: number }): string[] {
  const files: string[] = [];
  const queue = [top];
  for (const dir of queue) {
    if (budget.left <= 0) break;
    for (const entry of atBestEffort(() => fs.readdirSync(dir, { withFileTypes: true })) ?? [])
      if (budget.left-- > 0) (entry.isDirectory() ? queue : files).push(path.join(dir, entry.name));
  }
  return files;
}

/** `ignored` are folders that a script may empty without naming them. */
export function observeSources(
  named: readonly NamedPath[],
  ignored: readonly string[],
  covers: (file: string) => boolean,
): Source[] {
  const budget = { left: LISTED_INSIDE };
  let samples = 0;
  const given = named.flatMap(({ path: file, mayBeRead }): Source[] => {
    const [stats, isCovered] = [lstatQuietly(file), covers(file)];
    const source = { path: file, isCovered, isOnlyWatched: !mayBeRead, status: stats && takeStamp(stats) };
    if (stats?.isDirectory()) return [{ ...source, inside: isCovered ? [] : filesInside(file, budget) }];
    if (stats?.isFile()) return [{ ...source, sample: samples++ < SAMPLED_FILES ? sampleOf(file) : undefined }];
    return stats ? [] : [source];
  });
  const watched = ignored.filter((dir) => !isGenerated(dir)).slice(0, LISTED_INSIDE / 10);
  const unnamed = watched.map((dir) => {
    const inside = filesInside(dir, { left: LISTED_INSIDE / watched.length });
    return { path: dir, isCovered: false, isOnlyWatched: true, inside };
  });
  return [...given, ...unnamed];
}

/** What has happened since to the sources that no scan covers. `lost` are gone or cut short. */
export function uncoveredChanges(sources: readonly Source[], since: number) {
  const found: Record<'lost' | 'written' | 'made', string[]> = { lost: [], written: [], made: [] };
  for (const { path: file, status, inside } of sources.filter(({ isCovered }) => !isCovered)) {
    const now = lstatQuietly(file);
    if (status && (!now || (!inside && now.size < status.size / 2))) found.lost.push(file);
    else if (inside) found.lost.push(...(now ? inside.filter((inner) => !lstatQuietly(inner)) : []));
    else if (!isSameContent(status, now)) found.written.push(file);
    if (!status && !inside && now?.isFile() && Math.min(now.birthtimeMs, now.mtimeMs) >= since) found.made.push(file);
  }
  return found;
}

/** The named files whose start is in `after` and was not in `before`. */
export const copiedFrom = (sources: readonly Source[], before: Buffer, after: Buffer): string[] =>
  sources.flatMap(({ path: file, sample }) =>
    sample && after.includes(sample, 0, 'base64') && !before.includes(sample, 0, 'base64') ? file : [],
  );

/** What a command began with, for telling whether a file came from there. */
export interface Origins {
  /** When the command began, by the disk's clock. */
  since: number;
  sources: readonly Source[];
  /** Of the scanned files that it removed or replaced. */
  inodes: ReadonlySet<number>;
  seconds: ReadonlySet<number>;
}

export const secondOf = ({ mtimeMs }: FileStatus): number => Math.floor(mtimeMs / 1000);

/** Whether a file that is new at its path came from somewhere that nothing shows. */
export function isBroughtIn(file: string, stats: fs.Stats, { since, sources, inodes, seconds }: Origins): boolean {
  // Some disks count only whole seconds.
  const isOld = (time: number) => time > 0 && time < (time % 1000 === 0 ? since - 2000 : since);
  if (inodes.has(stats.ino)) return false;
  if (isOld(stats.birthtimeMs)) return stats.nlink === 1;
  // Moving from another disk makes a new file with the old time. So do copying and unpacking.
  if (isOld(stats.mtimeMs))
    return (
      !seconds.has(secondOf(stats)) &&
      !sources.some(
        ({ path, status, inside }) => status && (inside || isArchive(path) || secondOf(status) === secondOf(stats)),
      )
    );
  // A script has packed something, and may have removed it.
  return (
    isArchive(file) &&
    inodes.size === 0 &&
    !sources.some((source) => file.startsWith(source.path) && path.dirname(file) === path.dirname(source.path))
  );
}
