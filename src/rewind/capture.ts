import type { Environment } from '../runtime/environment';
import { explain, UserError } from '../runtime/errors';
import { startThread, type Thread } from '../runtime/threads';
import type { SessionRef } from '../store/layout';
import type { CaptureService } from './capture.worker';
import { LIMITS, type Limits } from './limits';

export interface CaptureOptions {
  /** The turn's `user.message`. If it is not known yet, give it to `setEventId` before `end`. */
  eventId?: string;
  /** The working folder first, then any others that the agent may work in. */
  folders: readonly string[];
  limits?: Partial<Limits>;
}

/** Call it once the tool has run, whether or not that succeeded. It never rejects: `end` reports its failure. */
export type After = () => Promise<void>;

/**
 * Records what one turn changes, so that it can be undone. Hold the session while it is open.
 * If a state cannot be saved beforehand, as on a full disk, the call rejects and the tool should not run.
 */
export interface Capture {
  aroundFile<T>(file: string, work: () => T | Promise<T>): Promise<T>;
  aroundShell<T>(work: () => T | Promise<T>): Promise<T>;
  beforeFile(file: string): Promise<After>;
  /** With `hasBegun`, for a command that does not wait for us, all that changed since the last scan counts as its work. */
  beforeShell(options?: { hasBegun?: boolean }): Promise<After>;
  /** Scans now. An engine that uses `hasBegun` awaits this before it sends the prompt. */
  prepare(): Promise<void>;
  setEventId(eventId: string): void;
  /** Finishes whatever is still open. It rejects if something could not be recorded. */
  end(): Promise<void>;
}

/** One for the process, so that each folder is copied once. */
let shared: Thread<CaptureService> | undefined;
let lastTurn = 0;
const openTurns = new Map<number, SessionRef>();

/** Whether this process is running a turn of that session. */
export const isCapturing = ({ home, id }: SessionRef): boolean =>
  [...openTurns.values()].some((ref) => ref.home === home && ref.id === id);

const notSaved = (error: unknown) => new UserError(`Files could not be saved for undo. ${explain(error)}`);

export function beginCapture(environment: Environment, ref: SessionRef, options: CaptureOptions): Capture {
  const turn = ++lastTurn;
  const open = new Set<After>();
  let { eventId } = options;
  let thread: Thread<CaptureService> | undefined;
  let failure: unknown;
  const note = (error: unknown) => {
    failure ??= error;
  };
  openTurns.set(turn, ref);

  /** A turn that uses no tool starts no thread. */
  function worker(): Thread<CaptureService> {
    if (thread) return thread;
    thread = shared ??= startThread<CaptureService>('capture');
    const limits = { ...LIMITS, ...options.limits };
    thread.call('begin', turn, { environment, ref, folders: [...options.folders], limits }).catch((error) => {
      // This fails only if the thread has died. The next turn starts another.
      if (shared === thread) shared = undefined;
      note(error);
    });
    if (eventId) thread.call('nameTurn', turn, eventId).catch(note);
    return thread;
  }

  async function opened(ticket: Promise<number>): Promise<After> {
    let finished: Promise<void> | undefined;
    const finish = (id: number) => worker().call('after', id).catch(note);
    const after: After = () => (finished ??= ticket.then(finish, () => {}).then(() => void open.delete(after)));
    open.add(after);
    await ticket.catch((error) => Promise.reject(notSaved(error)));
    return after;
  }

  async function around<T>(before: Promise<After>, work: () => T | Promise<T>): Promise<T> {
    const after = await before;
    try {
      return await work();
    } finally {
      await after();
    }
  }

  const beforeFile = (file: string) => opened(worker().call('beforeFile', turn, file));
  const beforeShell = ({ hasBegun = false } = {}) => opened(worker().call('beforeShell', turn, hasBegun));
  return {
    beforeFile,
    beforeShell,
    aroundFile: (file, work) => around(beforeFile(file), work),
    aroundShell: (work) => around(beforeShell(), work),
    prepare: () =>
      worker()
        .call('prepare', turn)
        .catch((error) => Promise.reject(notSaved(error))),
    setEventId(id) {
      eventId = id;
      if (openTurns.has(turn)) thread?.call('nameTurn', turn, id).catch(note);
    },
    async end() {
      await Promise.all([...open].map((after) => after()));
      await thread?.call('end', turn).catch(note);
      openTurns.delete(turn);
      if (failure) throw notSaved(failure);
    },
  };
}
