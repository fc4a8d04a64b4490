import fs from 'node:fs';
import path from 'node:path';
import { atBestEffort } from '../../base/errors';
import { namesIn, readVersioned, writeVersioned } from '../../base/files';
import type { SessionSummary } from '../catalog/summary';
import { entriesOf, type JournalEntry } from '../journal/entries';
import { dataDir, locateSession } from './layout';

const MARK_VERSION = 1;
const SUFFIX = '.json';

const marksDir = (home: string) => path.join(dataDir(home), 'used');
const markFile = (home: string, id: string) => path.join(marksDir(home), id + SUFFIX);

const markedAt = (home: string, id: string): number =>
  atBestEffort(() => readVersioned<{ time?: number }>(markFile(home, id), MARK_VERSION)?.time) ?? 0;

/** Records a use that leaves no trace in the session. What was done stands even if this fails. */
export function recordLastUse(home: string, id: string, time = Date.now()): void {
  if (time > markedAt(home, id)) atBestEffort(() => writeVersioned(markFile(home, id), MARK_VERSION, { time }));
}

export function dropStaleMarks(home: string): void {
  for (const id of namesIn(marksDir(home)).map((name) => path.basename(name, SUFFIX)))
    if (!locateSession(home, id)) fs.rmSync(markFile(home, id), { force: true });
}

/** One run of doctor may repair the whole store, so a repair is no sign that a session is wanted. */
export const usedAt = ({ action, time }: JournalEntry): number => (action === 'repair' ? 0 : time);

/**
 * When someone last showed that they want a session. Its last message may be much older: in a new fork, in one that
 * was restored, or after an undo of the only recent turn.
 */
export const lastUseOf = (home: string, { id, updatedAt, createdAt }: SessionSummary): number =>
  Math.max(updatedAt, createdAt, markedAt(home, id), ...(atBestEffort(() => entriesOf(home, id)) ?? []).map(usedAt));
