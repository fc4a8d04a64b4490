import fs from 'node:fs';
import path from 'node:path';
import { namesIn, readText } from '../../base/files';
import { CAPTURE_SUFFIX, capturesDir, listSessions, sessionRef } from '../home/layout';
import { locksOf } from '../home/locks';
import { statQuietly } from '../home/stamp';
import { entryDirsOf, journalledIds } from '../journal/entries';
import { type Blob, chunkHashesOf, listBlobs } from './blobs';
import { listPending, type PendingFile, removePendingDrafts, removeScans } from './pending';

/** A file's time may be rounded down this far. */
const CLOCK_SLACK_MS = 2000;
const DRAFT_LIFE_MS = 60_000;

/** The folders in which a journal entry can hold captures: those of cut turns, of a deleted session, and of a fork being made. */
function foldersOfEntry(home: string, id: string, dir: string): string[] {
  const deleted = { ...sessionRef(home, id), dir: path.join(dir, id) };
  return [dir, ...[deleted, ...listSessions(path.join(dir, 'fork'))].map(capturesDir)];
}

/** The blobs and pending calls that no session needs, nor any journal entry but the `doomed` ones. */
function findUnused(home: string, doomed: ReadonlySet<string>): { blobs: Blob[]; calls: PendingFile[] } {
  const blobs = listBlobs(home);
  if (blobs.length === 0 && listPending(home).length === 0) return { blobs, calls: [] };
  const hashes = new Set<string>();
  const turnKeys = new Set<string>();
  // Any hash counts, so that a record from a newer ctxdeck keeps its blobs too.
  const markFile = (file: string) => {
    for (const [hash] of (readText(file) ?? '').matchAll(/[0-9a-f]{64}/g)) hashes.add(hash);
  };
  const mark = (dir: string) => {
    for (const name of namesIn(dir).filter((name) => name.endsWith(CAPTURE_SUFFIX))) {
      turnKeys.add(path.basename(name, CAPTURE_SUFFIX));
      markFile(path.join(dir, name));
    }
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
  const calls = listPending(home).filter(({ state }) => state !== 'running');
  for (const { file, turnKey, state } of calls) if (state === 'settled' && turnKeys.has(turnKey)) markFile(file);
  for (const hash of [...hashes]) for (const chunk of chunkHashesOf(home, hash)) hashes.add(chunk);
  return {
    blobs: blobs.filter(({ file, hash }) => !hashes.has(hash) && (statQuietly(file)?.mtimeMs ?? 0) < sparedFrom),
    calls: calls.filter(({ turnKey }) => !turnKeys.has(turnKey)),
  };
}

export const unusedBlobs = (home: string, doomed: ReadonlySet<string> = new Set()): Blob[] =>
  findUnused(home, doomed).blobs;

/** Destroys the saved files that nothing needs any more, and returns the blobs among them. */
export function collectBlobs(home: string): Blob[] {
  const startedAt = Date.now();
  const { blobs, calls } = findUnused(home, new Set());
  for (const { file } of calls) fs.rmSync(file, { force: true });
  removePendingDrafts(home, startedAt - DRAFT_LIFE_MS);
  // An open dashboard's copy of a folder may hold undone text. Its next command makes a new one.
  removeScans(home, () => true);
  return blobs.filter(({ file }) => {
    const isDue = (statQuietly(file)?.mtimeMs ?? startedAt) < startedAt;
    if (isDue) fs.rmSync(file, { force: true });
    return isDue;
  });
}
