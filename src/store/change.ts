import { UserError } from '../runtime/errors';
import { holdSession } from './hold';
import { type Action, entriesOf, isInterrupted } from './journal/entries';
import { type Restored, takeBack } from './journal/restore';
import { locateSession, type SessionRef } from './layout';

const queues = new Map<string, Promise<unknown>>();

function enqueue<T>(home: string, id: string, work: () => T | Promise<T>): Promise<T> {
  const key = `${home}\0${id}`;
  const result = (queues.get(key) ?? Promise.resolve()).then(work);
  const settled: Promise<unknown> = result
    .catch(() => {})
    .then(() => queues.get(key) === settled && queues.delete(key));
  queues.set(key, settled);
  return result;
}

/** Runs `work` under the session's lock, if it has a place for one, after taking back whatever a crash left half done. */
async function whileHeld<T>(home: string, id: string, work: (recovered: Restored[]) => T | Promise<T>): Promise<T> {
  const ref = locateSession(home, id);
  const release = ref && holdSession(ref);
  try {
    const interrupted = entriesOf(home, id).filter(isInterrupted).reverse();
    return await work(interrupted.map((entry) => takeBack(home, entry)));
  } finally {
    release?.();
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

/** Takes back the last thing that ctxdeck did to a session, which may be in the trash. With `action`, only if it was that. */
export function restoreSession(home: string, id: string, action?: Action): Promise<Restored> {
  return enqueue(home, id, () =>
    whileHeld(home, id, (recovered) => {
      if (recovered[0]) return recovered[0];
      const entry = entriesOf(home, id).findLast(({ state }) => state === 'applied');
      if (!entry || (action && entry.action !== action))
        throw new UserError(
          `There is nothing to ${action === 'rewind' ? 'redo' : 'restore'} in session ${id.slice(0, 8)}.`,
        );
      return takeBack(home, entry);
    }),
  );
}
