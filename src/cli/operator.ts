import { explain, isExpected, UserError } from '../base/errors';
import type { Failure, Operator, Task } from '../operations/operator';
import { locateSession } from '../store/home/layout';
import type { Invocation } from './invocation';
import { answerTo, isYes, warn } from './output';

const PROGRESS_AFTER_MS = 300;

/** Runs work with its progress on one line of standard error, if that is a terminal and the work is slow. */
export async function withProgress<T>(label: string, work: (task: Task) => Promise<T>): Promise<T> {
  let [line, isShown] = [label, false];
  const show = (text: string) => isShown && process.stderr.write(`\r\x1b[K${text}`);
  const timer = setTimeout(() => {
    isShown = process.stderr.isTTY;
    show(line);
  }, PROGRESS_AFTER_MS);
  try {
    return await work({ signal: new AbortController().signal, report: (step) => show((line = `${label}: ${step}`)) });
  } finally {
    clearTimeout(timer);
    show('');
  }
}

/** Runs operations for a subcommand. `--yes` answers each of their questions. */
export function commandLineOperator({ environment, flags }: Pick<Invocation, 'environment' | 'flags'>): Operator {
  return {
    environment,
    isDryRun: Boolean(flags.dryRun),
    confirm: async ({ text }) => flags.yes || isYes(await answerTo(`${text} [y/N]`)),
    edit: async (text, fileName) => (await import('../base/editor')).editInEditor(environment, text, fileName),
    warn,
    allowRetry(error) {
      if (flags.yes || flags.dryRun || !(error instanceof UserError)) throw error;
      warn(error.message);
    },
    release: async () => {},
    wait: withProgress,
    async change(ids, label, work) {
      try {
        return await withProgress(label, work);
      } finally {
        const gone = ids.filter((id) => !locateSession(environment.home, id));
        if (gone.length > 0) (await import('../store/catalog/forget')).forgetSessions(environment, gone);
      }
    },
  };
}

/** One session's failure does not stop the others, but the status tells of it. */
export function reportFailures(failures: readonly Failure[]): void {
  for (const { id, error } of failures) {
    warn(`ctxdeck: session ${id}: ${isExpected(error) ? explain(error) : (error as Error).stack}`);
    process.exitCode = 1;
  }
}
