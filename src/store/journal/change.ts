import type { Queue } from '../../base/async';
import { serialQueue } from '../../base/async';
import { UserError } from '../../base/errors';
import { holdSession } from '../home/hold';
import { recordLastUse } from '../home/last-use';
import { locateSession, type SessionRef, shortId } from '../home/layout';
import { type Action, entriesOf, interruptedEntriesOf, isInterrupted, type JournalEntry } from './entries';
import { assertNoOtherWriter, holdJournal } from './lock';
import { type Restored, takeBack } from './restore';

const queues = new Map<string, Queue>();

function enqueue<T>(home: string, id: string, work: () => T | Promise<T>): Promise<T> {
  const key = `${home}\0${id}`;
  return (queues.get(key) ?? (queues.set(key, serialQueue()).get(key) as Queue))(work);
}

/** `takeBack`, or a call that runs it on another thread. */
type TakeBack = (home: string, entry: JournalEntry) => Restored | Promise<Restored>;

async function recover(home: string, id: string, back: TakeBack): Promise<Restored[]> {
  const recovered: Restored[] = [];
  for (const entry of interruptedEntriesOf(home, id)) {
    try {
      recovered.push(await back(home, entry));
    } catch (error) {
      // An entry whose saved copies are gone is no longer listed as interrupted, so its failure can be passed over.
      if (interruptedEntriesOf(home, id).some(({ dir }) => dir === entry.dir)) throw error;
    }
  }
  return recovered;
}

/** Runs `work` under the session's locks, after taking back whatever a crash left half done. */
async function whileHeld<T>(
  home: string,
  id: string,
  work: (recovered: Restored[]) => T | Promise<T>,
  back: TakeBack = takeBack,
): Promise<T> {
  assertNoOtherWriter(home, id);
  const releases = [holdJournal(home, id)];
  const hold = () => {
    const ref = locateSession(home, id);
    if (ref) releases.unshift(holdSession(ref));
  };
  try {
    hold();
    const recovered = await recover(home, id, back);
    // That may have brought the session back from the trash.
    if (recovered.length > 0) hold();
    return await work(recovered);
  } finally {
    for (const release of releases) release();
  }
}

/**
 * Every change to a session goes through here: one at a time, under its lock, and never while another process has it.
 * `work` gets the session as it is stored by then. It must not call `changeSession` on the same session.
 */
export function changeSession<T>({ home, id }: SessionRef, work: (ref: SessionRef) => T | Promise<T>): Promise<T> {
  return enqueue(home, id, () =>
    whileHeld(home, id, () => {
      const ref = locateSession(home, id);
      if (!ref) throw new UserError(`Session ${id} no longer exists.`);
      return work(ref);
    }),
  );
}

/** The entry that `restoreSession` would take back. */
export const nextToRestore = (home: string, id: string, action?: Action): JournalEntry | undefined => {
  const entries = entriesOf(home, id).filter((entry) => entry.state !== 'restored');
  const fitting = entries.filter((entry) => !action || entry.action === action);
  const entry = fitting.findLast(isInterrupted) ?? fitting.at(-1);
  return action === 'rewind' || entry === entries.at(-1) || (entry && isInterrupted(entry)) ? entry : undefined;
};

export const nothingToRestore = (id: string, action?: Action): UserError =>
  new UserError(`There is nothing to ${action === 'rewind' ? 'redo' : 'restore'} in session ${shortId(id)}.`);

/**
 * Takes back the last thing that ctxdeck did to a session, which may be in the trash. With `action`, only if it was
 * that. A rewind is the exception: the last one is taken back whatever came after it.
 */
export function restoreSession(
  home: string,
  id: string,
  action?: Action,
  back: TakeBack = takeBack,
): Promise<Restored> {
  const restore = (recovered: Restored[]) => {
    const finished = recovered.find(({ entry }) => !action || entry.action === action);
    if (finished) return finished;
    const entry = nextToRestore(home, id, action);
    if (!entry) throw nothingToRestore(id, action);
    if (entry.action !== 'delete' && nextToRestore(home, id, 'delete'))
      throw new UserError(`Session ${shortId(id)} is in the trash. Restore it first.`);
    return back(home, entry);
  };
  return enqueue(home, id, async () => {
    const restored = await whileHeld(home, id, restore, back);
    recordLastUse(home, id);
    return restored;
  });
}

/** Finishes or takes back whatever a crash left half done, and nothing else. Every other change begins with this too. */
export const recoverSession = ({ home, id }: Pick<SessionRef, 'home' | 'id'>): Promise<Restored[]> =>
  enqueue(home, id, () => whileHeld(home, id, (recovered) => recovered));
