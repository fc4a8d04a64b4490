import { nextTurnOfLoop } from '../base/async';
import type { Environment } from '../base/environment';

/** Long work, as the one who does it sees it. */
export interface Task {
  signal: AbortSignal;
  /** `share` is from 0 to 1, where it is known. */
  report(step: string, share?: number): void;
}

export interface YesOrNo {
  title: string;
  text: string;
  /** What each answer does, in a few words. */
  yes: string;
  no?: string;
}

/**
 * Whoever runs an operation: the command line or the dashboard. An operation makes its plan as plain data, hands that
 * to the `review` function of its caller, and applies the answer through the journal. All else goes through this.
 */
export interface Operator {
  environment: Environment;
  /** The operation will stop at its review, and must neither write nor send anything before. */
  isDryRun: boolean;
  /** Throws if the question gets no answer. */
  confirm(question: YesOrNo): Promise<boolean>;
  edit(text: string, fileName: string): Promise<string>;
  warn(text: string): void;
  /** Tells of a failure that another answer may get past. Throws it if no one is answering. */
  allowRetry(error: unknown): void;
  /** Closes a session in the engine that runs it here. Throws while a turn is running. */
  release(id: string): Promise<void>;
  /** Runs work that changes no session, and so can be abandoned. */
  wait<T>(
    label: string,
    work: (task: Task) => Promise<T>,
    options?: { /** What is typed meanwhile is meant for the result. */ holdsKeys?: boolean },
  ): Promise<T>;
  /** Runs work that changes these sessions, and waits for its end. Afterwards no cache holds one that it deleted. */
  change<T>(ids: readonly string[], label: string, work: (task: Task) => Promise<T>): Promise<T>;
}

export interface Failure {
  id: string;
  error: unknown;
}

/** Changes sessions one at a time, and goes on past one that fails. Throws if all that were tried have failed. */
export async function changeEach<Session extends { id: string }>(
  operator: Operator,
  label: string,
  sessions: readonly Session[],
  change: (session: Session) => Promise<unknown>,
): Promise<{ done: Session[]; failures: Failure[] }> {
  const done: Session[] = [];
  const failures: Failure[] = [];
  const ids = sessions.map(({ id }) => id);
  await operator.change(ids, label, async ({ signal, report }) => {
    for (const session of sessions) {
      if (signal.aborted) break;
      await change(session).then(
        () => done.push(session),
        (error) => failures.push({ id: session.id, error }),
      );
      report(`${done.length + failures.length} of ${sessions.length}`);
      await nextTurnOfLoop();
    }
  });
  if (done.length === 0 && failures[0]) throw failures[0].error;
  return { done, failures };
}
