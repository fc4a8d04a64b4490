import type { SessionRef } from '../home/layout';
import type { Action, JournalEntry } from './entries';
import { interruptedEntriesOf } from './entries';
import { isJournalHeld } from './lock';

export interface InterruptedChange {
  action: Action;
  /** What happened and what comes next, for the user. */
  text: string;
}

/** A change that a crash left half done. For a session with no entries this is one failed look at a folder. It never throws. */
export function interruptedChange({ home, id }: Pick<SessionRef, 'home' | 'id'>): InterruptedChange | undefined {
  let entry: JournalEntry | undefined;
  try {
    [entry] = interruptedEntriesOf(home, id);
    if (!entry || isJournalHeld(home, id)) return undefined;
  } catch {
    return undefined;
  }
  const { action, state } = entry;
  const what = state === 'applying' ? action : action === 'rewind' ? 'redo' : 'restore';
  const next = state === 'applying' ? 'takes it back' : 'finishes it';
  return { action, text: `A ${what} was interrupted. A restore, or the next change to this session, ${next}.` };
}
