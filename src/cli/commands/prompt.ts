import os from 'node:os';
import { chooseEngine } from '../../agent/choose';
import type { EngineName, Question } from '../../agent/engine';
import { type LaunchFlags, sessionToOpen, startSession } from '../../agent/launch';
import type { RunnerState } from '../../agent/runner';
import { Runner } from '../../agent/runner';
import { UserError } from '../../base/errors';
import { visibleLine } from '../../base/text/inert';
import type { Invocation } from '../invocation';
import { print, printJson, warn } from '../output';

interface PromptFlags extends LaunchFlags {
  prompt: string;
  allowAll?: boolean;
  allowUnsaved?: boolean;
  engine?: EngineName;
}

const NEEDED_FLAGS: Partial<Record<Question['kind'], string>> = { send: '--yes', unsaved: '--allow-unsaved' };
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

const described = ({ title, command }: Question) => visibleLine(command ? `${title}: ${command}` : title);

/** Tells standard error each notice, wait and compaction once. */
function progressTeller(): (state: RunnerState) => void {
  let told: Pick<RunnerState, 'notices' | 'status' | 'compaction'> = { notices: [] };
  return (state) => {
    for (const notice of state.notices.slice(told.notices.length)) warn(notice);
    if (state.status && state.status !== told.status) warn(state.status);
    if (state.compaction && !told.compaction) warn('Compacting the context.');
    told = state;
  };
}

/** `-p`: one turn. Replies go to standard output, and all else to standard error. */
export async function runPrompt({ environment, flags }: Invocation<PromptFlags>): Promise<void> {
  if (!flags.prompt.trim()) throw new UserError('The prompt is empty.');
  // So that no session is made for a turn that cannot run.
  const problem =
    flags.resume || flags.continue === true ? undefined : chooseEngine(environment, undefined, flags.engine).problem;
  if (problem) throw new UserError(problem);
  const named = await sessionToOpen(environment, flags, ({ id, name, cwd }) => {
    const flag = flags.continue === true ? `--resume=${id}` : `--continue ${id}:${String(flags.continue).trim()}`;
    throw new UserError(
      `There is no session to continue in ${environment.cwd}. The latest of all is "${name}", in ${cwd || 'an unknown folder'}.\nTo run the prompt there, give ${flag}. To start a session here, leave --continue out.`,
    );
  });
  if (!named && flags.resume) throw new UserError('There is no session to resume.');

  const replies: string[] = [];
  const refused: string[] = [];
  const tell = progressTeller();
  const runner = new Runner(environment, named ?? startSession(environment), {
    engine: flags.engine,
    allowAll: flags.allowAll,
    onReply(text) {
      replies.push(text);
      if (!flags.json) void print(text.trimEnd());
    },
    onChange({ state }) {
      tell(state);
      const { question } = state;
      if (!question) return;
      const { kind, detail } = question;
      if ((kind === 'send' && flags.yes) || (kind === 'unsaved' && flags.allowUnsaved)) return runner.answer('once');
      refused.push(described(question));
      warn(`Refused without ${NEEDED_FLAGS[kind] ?? '--allow-all'}: ${refused.at(-1)}`);
      if (kind === 'unsaved' && detail) warn(detail);
      runner.answer('no');
    },
  });
  for (const signal of SIGNALS)
    process.once(signal, () => {
      process.exitCode = 128 + os.constants.signals[signal];
      void runner.release();
    });

  const status = await runner.submit(flags.prompt);
  await runner.settle().finally(() => runner.close());
  const { engine, failure, notices } = runner.state;
  if (flags.json)
    await printJson({
      id: runner.ref.id,
      engine,
      status,
      reply: replies.at(-1) ?? '',
      refused,
      notices,
      error: failure,
    });
  if (failure) throw new UserError(failure);
  if (status === 'cancelled') warn('Cancelled.');
}
