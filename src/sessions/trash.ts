import fs from 'node:fs';
import path from 'node:path';
import { codeOf, explain, ifExists, UserError } from '../base/errors';
import { draftDirs } from '../store/home/create';
import { dropStaleMarks, recordLastUse, usedAt } from '../store/home/last-use';
import { locateSession, type SessionRef, shortId } from '../store/home/layout';
import { statQuietly } from '../store/home/stamp';
import { changeSession } from '../store/journal/change';
import { commit } from '../store/journal/commit';
import {
  entriesOf,
  entryDirsOf,
  isInterrupted,
  type JournalEntry,
  journalledIds,
  removeEntry,
} from '../store/journal/entries';
import { isJournalHeld } from '../store/journal/lock';

/** Moves a session to the trash. Its text stays in the caches until `forgetSessions`. */
export async function trashSession(session: SessionRef): Promise<JournalEntry> {
  try {
    return await changeSession(session, (ref) =>
      commit(ref, 'delete', 'deleted', [{ kind: 'move', from: ref.flat ? ref.log : ref.dir }]),
    );
  } catch (error) {
    if (codeOf(error) !== 'ENOSPC' && codeOf(error) !== 'EDQUOT') throw error;
    throw new UserError(
      `${explain(error)} Session ${shortId(session.id)} stays, since a move to the trash takes a few KB. Free that much first: \`ctxdeck trash --empty\` needs no room.`,
    );
  }
}

export function diskUse(file: string): number {
  const stats = ifExists(() => fs.lstatSync(file));
  return stats?.isDirectory()
    ? fs.readdirSync(file).reduce((sum, name) => sum + diskUse(path.join(file, name)), 0)
    : (stats?.size ?? 0);
}

/** All that the journal keeps, newest first. */
export const listTrash = (home: string): JournalEntry[] =>
  journalledIds(home)
    .flatMap((id) => entriesOf(home, id))
    .sort((a, b) => b.time - a.time);

const ABANDONED_AFTER_MS = 3_600_000;
const isAbandoned = (dir: string) => Date.now() - (statQuietly(dir)?.mtimeMs ?? Date.now()) > ABANDONED_AFTER_MS;

/** Destroys these entries for good. One that is half done stays, since its copies are still needed. */
export function destroyEntries(home: string, entries: readonly JournalEntry[]): void {
  // A killed fork leaves a copy of a session, whose text must not outlive the original.
  for (const dir of draftDirs(home).filter(isAbandoned)) fs.rmSync(dir, { recursive: true, force: true });
  for (const id of journalledIds(home)) {
    // Another ctxdeck may be restoring one of them just now.
    if (isJournalHeld(home, id)) continue;
    const current = new Map(entriesOf(home, id).map((entry) => [entry.dir, entry]));
    const confirmed = new Set(
      entries.filter((entry) => entry.sessionId === id).map(({ dir, time }) => `${dir}:${time}`),
    );
    for (const dir of entryDirsOf(home, id)) {
      const entry = current.get(dir);
      const isDue = entry ? confirmed.has(`${dir}:${entry.time}`) && !isInterrupted(entry) : isAbandoned(dir);
      if (isDue) removeEntry(dir);
    }
    if (locateSession(home, id)) recordLastUse(home, id, Math.max(0, ...[...current.values()].map(usedAt)));
  }
  dropStaleMarks(home);
}
