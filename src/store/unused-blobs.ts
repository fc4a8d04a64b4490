import fs from 'node:fs';
import path from 'node:path';
import { type Blob, listBlobs } from './blobs';
import { CAPTURE_SUFFIX, capturesDir } from './captures';
import { namesIn, readText } from './files';
import { entryDirsOf, journalledIds } from './journal/entries';
import { listSessions, sessionRef } from './layout';
import { locksOf } from './locks';
import { statQuietly } from './stamp';

/** A file's time may be rounded down this far. */
const CLOCK_SLACK_MS = 2000;

/** The folders in which a journal entry can hold captures: those of cut turns, of a deleted session, and of a fork being made. */
function foldersOfEntry(home: string, id: string, dir: string): string[] {
  const deleted = { ...sessionRef(home, id), dir: path.join(dir, id) };
  return [dir, ...[deleted, ...listSessions(path.join(dir, 'fork'))].map(capturesDir)];
}

/** The blobs that no session needs, nor any journal entry but the `doomed` ones. */
export function unusedBlobs(home: string, doomed: ReadonlySet<string> = new Set()): Blob[] {
  const blobs = listBlobs(home);
  if (blobs.length === 0) return [];
  const used = new Set<string>();
  // Any hash counts, so that a record from a newer ctxdeck keeps its blobs too.
  const mark = (dir: string) => {
    for (const name of namesIn(dir).filter((name) => name.endsWith(CAPTURE_SUFFIX)))
      for (const [hash] of (readText(path.join(dir, name)) ?? '').matchAll(/[0-9a-f]{64}/g)) used.add(hash);
  };
  // A turn saves a blob before the record that names it, so what is newer than a running turn's lock stays.
  let sparedFrom = Number.POSITIVE_INFINITY;
  const markSessions = () => {
    for (const ref of listSessions(home).filter((ref) => fs.existsSync(capturesDir(ref)))) {
      for (const { file } of locksOf(ref).filter(({ isLive }) => isLive))
        sparedFrom = Math.min(sparedFrom, (statQuietly(file)?.mtimeMs ?? 0) - CLOCK_SLACK_MS);
      mark(capturesDir(ref));
    }
  };
  markSessions();
  for (const id of journalledIds(home))
    for (const dir of entryDirsOf(home, id)) if (!doomed.has(dir)) foldersOfEntry(home, id, dir).forEach(mark);
  // A restore may have moved something out of the journal meanwhile.
  markSessions();
  return blobs.filter(({ file }) => !used.has(path.basename(file)) && (statQuietly(file)?.mtimeMs ?? 0) < sparedFrom);
}

/** Destroys the blobs that nothing needs any more, and returns them. */
export function collectBlobs(home: string): Blob[] {
  const startedAt = Date.now();
  return unusedBlobs(home).filter(({ file }) => {
    const isDue = (statQuietly(file)?.mtimeMs ?? startedAt) < startedAt;
    if (isDue) fs.rmSync(file, { force: true });
    return isDue;
  });
}
