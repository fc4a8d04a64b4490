import type { Environment } from '../base/environment';
import { UserError } from '../base/errors';
import { type Thread, withThread } from '../base/threads';
import { assertSoleWriter } from '../store/home/hold';
import { locateSession, type SessionRef } from '../store/home/layout';
import { holdersOf } from '../store/home/locks';
import { changeSession, restoreSession } from '../store/journal/change';
import type { JournalEntry } from '../store/journal/entries';
import { interruptedChange } from '../store/journal/interrupted';
import { type Restored, takeBack } from '../store/journal/restore';
import { isCapturing } from './capture/capture';
import { type RewindChoice, type RewindPlan, type Rewound, scopeOf } from './plan';
import type { PreviewOptions } from './preview';
import type { RewindService } from './rewind.worker';

const inWorker = <T>(use: (thread: Thread<RewindService>) => Promise<T>, signal?: AbortSignal) =>
  withThread<RewindService, T>('rewind', use, { signal });

/** Throws unless the session may be rewound now. */
export function assertIdle(ref: SessionRef): void {
  if (isCapturing(ref)) throw new UserError('A turn is running in this session. Stop it, or wait for its end.');
  assertSoleWriter(ref);
}

/** A running Copilot never reads the log again, so it would go on from the turns that were cut. */
function assertNoCopilot(ref: SessionRef): void {
  if (holdersOf(ref).some((pid) => pid !== process.pid))
    throw new UserError('The Copilot process that ctxdeck started still has this session open.');
}

/** What going back to just before a turn would do. It writes nothing, and runs on a thread of its own. */
export async function planRewind(
  environment: Environment,
  session: SessionRef,
  turn: number | 'last',
  { signal, ...options }: PreviewOptions & { signal?: AbortSignal } = {},
): Promise<RewindPlan> {
  const ref = locateSession(session.home, session.id);
  if (!ref) throw new UserError(`Session ${session.id} no longer exists.`);
  const interrupted = interruptedChange(ref);
  return {
    ...(await inWorker((thread) => thread.call('preview', environment, ref, turn, options), signal)),
    interrupted,
  };
}

/** Does what the plan showed, whole or not at all. `redo` takes it back. */
export async function applyRewind(
  environment: Environment,
  session: SessionRef,
  plan: RewindPlan,
  choice: RewindChoice = {},
): Promise<Rewound> {
  assertIdle(session);
  return changeSession(session, (ref) => {
    assertIdle(ref);
    if (scopeOf(plan, choice) !== 'files') assertNoCopilot(ref);
    return inWorker(async (thread) => {
      await thread.call('adopt', holdersOf(ref));
      return thread.call('apply', environment, ref, plan, choice);
    });
  });
}

/** For `restoreSession`. What may be a whole log, or many files, goes back on a thread of its own. */
export const restoreInWorker = (home: string, entry: JournalEntry): Restored | Promise<Restored> =>
  entry.action === 'delete' || entry.action === 'rename'
    ? takeBack(home, entry)
    : inWorker((thread) => thread.call('takeBack', home, entry));

/** Takes back the last rewind that has not been taken back. If the session has moved on, the result names a fork. */
export async function redo(ref: SessionRef): Promise<Restored> {
  assertIdle(ref);
  assertNoCopilot(ref);
  return restoreSession(ref.home, ref.id, 'rewind', restoreInWorker);
}
