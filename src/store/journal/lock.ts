import fs from 'node:fs';
import { UserError } from '../../base/errors';
import { assertSoleWriter, holdSession, SessionInUse } from '../home/hold';
import { locateSession, sessionRef } from '../home/layout';
import { holdersOf, lockDir, locksOf } from '../home/locks';

/** The lock of a flat session lies outside the store, so it also serves while a folder is moving or in the trash. */
const byId = (home: string, id: string) => sessionRef(home, id, true);

/** Looks the session up anew, since the step before may have moved it. */
export function assertNoOtherWriter(home: string, id: string): void {
  const ref = locateSession(home, id);
  if (ref) assertSoleWriter(ref);
}

/** Whether a live ctxdeck is at work on this session's entries. */
export const isJournalHeld = (home: string, id: string): boolean => holdersOf(byId(home, id)).length > 0;

/** Keeps other ctxdecks off a session's entries, and returns what releases them. */
export function holdJournal(home: string, id: string): () => void {
  const ref = byId(home, id);
  let release: () => void;
  try {
    release = holdSession(ref);
  } catch (error) {
    if (error instanceof SessionInUse || !(error instanceof UserError)) throw error;
    // Another ctxdeck cleared the lock's folder away just as this one had made it.
    release = holdSession(ref);
  }
  return () => {
    release();
    try {
      for (const { file, isLive } of locksOf(ref)) if (!isLive) fs.rmSync(file);
      fs.rmdirSync(lockDir(ref));
    } catch {
      // Someone holds it by now, and will clear it away in turn.
    }
  };
}
