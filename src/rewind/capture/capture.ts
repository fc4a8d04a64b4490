import type { Environment } from '../../base/environment';
import { atBestEffort, explain, UserError } from '../../base/errors';
import { startThread, type Thread } from '../../base/threads';
import { removeOwnScans } from '../../store/captures/pending';
import type { SessionRef } from '../../store/home/layout';
import { LIMITS, type Limits } from '../limits';
import type { CaptureService } from './capture.worker';

export interface CaptureOptions {
  /** The turn's `user.message`. No tool starts before it is known, since undo could not find what was saved. */
  eventId: string | (() => Promise<string>);
  /** The working folder first, then any others that the agent may work in. */
  folders: readonly string[];
  limits?: Partial<Limits>;
}

/** Call it once the tool has run, well or badly, or with `false` if it never will. `end` reports its failure. */
export type After = (hasRun?: boolean) => Promise<void>;

/** What a tool could destroy is not on the disk, so it should not run. */
export class NotSaved extends UserError {
  constructor(cause: unknown) {
    super(`Files could not be saved for undo. ${explain(cause)}`);
  }
}

/** Records what one turn changes, so that it can be undone. Hold the session while it is open. */
export interface Capture {
  /** Rejects with `NotSaved`. */
  beforeFiles(files: readonly string[]): Promise<After>;
  /** Rejects with `NotSaved`. `hasBegun` is for a command that does not wait for us, and needs `prepare`. */
  beforeCommand(command: string, options?: { hasBegun?: boolean }): Promise<After>;
  /** Scans now, before the prompt is sent. It never rejects: a command that waits finds the same fault. */
  prepare(): Promise<void>;
  /** Puts on record, if the disk allows, that this ran with no undo. */
  noteUnsaved(what: string): Promise<void>;
  /** Finishes whatever is still open. It rejects if something could not be recorded. */
  end(): Promise<void>;
}

/** One for the process, so that each folder is copied once. */
let shared: Thread<CaptureService> | undefined;
let lastTurn = 0;
const openTurns = new Map<number, SessionRef>();
const homes = new Set<string>();

process.on('exit', () => {
  for (const home of homes) atBestEffort(() => removeOwnScans(home));
});

/** Whether this process is running a turn of that session. */
export const isCapturing = ({ home, id }: SessionRef): boolean =>
  [...openTurns.values()].some((ref) => ref.home === home && ref.id === id);

export function beginCapture(environment: Environment, ref: SessionRef, options: CaptureOptions): Capture {
  const turn = ++lastTurn;
  const open = new Set<After>();
  let thread: Thread<CaptureService> | undefined;
  let failure: unknown;
  const note = (error: unknown) => {
    failure ??= error;
  };
  const eventId = async () => (typeof options.eventId === 'string' ? options.eventId : options.eventId());
  openTurns.set(turn, ref);

  /** A turn that uses no tool starts no thread. */
  function worker(): Thread<CaptureService> {
    if (thread) return thread;
    thread = shared ??= startThread<CaptureService>('capture');
    homes.add(ref.home);
    const limits = { ...LIMITS, ...options.limits };
    thread.call('begin', turn, { environment, ref, folders: [...options.folders], limits }).catch((error) => {
      // This fails only if the thread has died. The next turn starts another.
      if (shared === thread) shared = undefined;
      note(error);
    });
    return thread;
  }

  async function opened(begin: (eventId: string) => Promise<number>): Promise<After> {
    const ticket = eventId().then(begin);
    let finished: Promise<void> | undefined;
    const after: After = (hasRun = true) =>
      (finished ??= ticket
        .then(
          (id) => worker().call('after', id, hasRun).catch(note),
          () => {},
        )
        .then(() => void open.delete(after)));
    open.add(after);
    await ticket.catch((error) => Promise.reject(new NotSaved(error)));
    return after;
  }

  return {
    beforeFiles: (files) => opened((id) => worker().call('beforeFiles', turn, id, files)),
    beforeCommand: (command, { hasBegun = false } = {}) =>
      opened((id) => worker().call('beforeCommand', turn, id, command, hasBegun)),
    prepare: () =>
      worker()
        .call('prepare', turn)
        .catch(() => {}),
    noteUnsaved: (what) =>
      eventId()
        .then((id) => worker().call('noteUnsaved', turn, id, `This ran with no undo: ${what}`))
        .catch(() => {}),
    async end() {
      await Promise.all([...open].map((after) => after()));
      await thread?.call('end', turn).catch(note);
      openTurns.delete(turn);
      if (failure)
        throw new UserError(
          `A tool’s changes could not be recorded, but undo has what was saved before it. ${explain(failure)}`,
        );
    },
  };
}
