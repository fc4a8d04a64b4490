import os from 'node:os';
import { chooseEngine } from '../../agent/choose';
import { type EngineName, isCoveredByAllowAll, type Question, summaryOf } from '../../agent/engine';
import { type LaunchFlags, sessionToOpen, startSession } from '../../agent/launch';
import { Runner } from '../../agent/runner';
import type { RunnerState } from '../../agent/runner-state';
import { agentSessionOf } from '../../base/environment';
import { UserError } from '../../base/errors';
import { visibleLine } from '../../base/text/inert';
import { howToConnect, howToPermit, mayBeCopilot } from '../../live/installed';
import { type Link, withLink } from '../../live/link';
import { otherHolderOf, SessionInUse } from '../../store/home/hold';
import { shortId } from '../../store/home/layout';
import type { Invocation } from '../invocation';
import { print, printJson, warn } from '../output';
import { readPiped } from '../piped';
import { assertNotAgent } from './answer';

interface PromptFlags extends LaunchFlags {
  prompt: string;
  allowAll?: boolean;
  allowUnsaved?: boolean;
  engine?: EngineName;
  model?: string;
  steer?: boolean;
}

const NEEDED_FLAGS: Partial<Record<Question['kind'], string>> = { send: '--yes', unsaved: '--allow-unsaved' };
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

const described = (question: Question) => visibleLine(summaryOf(question));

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
export async function runPrompt(invocation: Invocation<PromptFlags>): Promise<void> {
  const { environment, flags } = invocation;
  if (!flags.prompt.trim()) throw new UserError('The prompt is empty.');
  // So that no session is made for a turn that cannot run.
  const problem =
    flags.resume || flags.continue === true ? undefined : chooseEngine(environment, undefined, flags.engine).problem;
  if (problem) throw new UserError(problem);
  const piped = await readPiped(flags.prompt);
  const named = await sessionToOpen(environment, flags, ({ id, name, cwd }) => {
    const flag = flags.continue === true ? `--resume=${id}` : `--continue ${id}:${String(flags.continue).trim()}`;
    throw new UserError(
      `There is no session to continue in ${environment.cwd}. The latest of all is "${name}", in ${cwd || 'an unknown folder'}.\nTo run the prompt there, give ${flag}. To start a session here, leave --continue out.`,
    );
  });
  if (!named && flags.resume) throw new UserError('There is no session to resume.');
  await withLink(named ?? startSession(environment), (link) => runTurn(invocation, link, piped));
}

/** Whether the turn goes through a connected Copilot. It throws if a Copilot has the session and it cannot. */
function isLiveTurn({ environment, flags }: Invocation<PromptFlags>, link: Link): boolean {
  const { ref } = link;
  if (flags.engine === 'builtin') return false;
  if (!link.can('send')) {
    const pid = otherHolderOf(ref);
    if (pid !== undefined && mayBeCopilot(pid))
      throw new UserError(`${new SessionInUse(ref, pid).message} ${howToConnect(link, 'ctxdeck ')}`);
    return false;
  }
  if (agentSessionOf(environment) === ref.id)
    throw new UserError('This was started from that very session, whose turn would wait for itself.');
  if (flags.allowAll) assertNotAgent(environment);
  return true;
}

/** Someone may be at that Copilot's terminal, so a question is never refused for them. */
function liveAnswerer({ allowAll }: PromptFlags): (runner: Runner, question: Question) => void {
  let last: Question | undefined;
  return (runner, question) => {
    if (question === last) return;
    last = question;
    if (allowAll && isCoveredByAllowAll(question) && runner.live?.isInOwnTurn) runner.answer('once', question);
    else
      warn(
        `Waiting for an answer, in Copilot or by \`ctxdeck answer ${shortId(runner.ref.id)}\`. ${described(question)}`,
      );
  };
}

async function runTurn(invocation: Invocation<PromptFlags>, link: Link, piped?: string): Promise<void> {
  const { environment, flags } = invocation;
  const isLive = isLiveTurn(invocation, link);
  if (isLive && flags.model)
    throw new UserError('This session is open in Copilot, so choose its model there, with /model.');
  if (isLive && flags.allowAll && !link.can('permit')) warn(howToPermit(link, 'ctxdeck '));
  const answerLive = liveAnswerer(flags);
  const replies: string[] = [];
  const refused: string[] = [];
  const tell = progressTeller();
  const runner = new Runner(environment, link.ref, {
    link: isLive ? link : undefined,
    engine: flags.engine,
    model: flags.model,
    piped,
    allowAll: flags.allowAll,
    onReply(text) {
      replies.push(text);
      if (!flags.json) void print(text.trimEnd());
    },
    onChange({ state }) {
      tell(state);
      const { question } = state;
      if (!question) return;
      if (question.id) return answerLive(runner, question);
      const { kind, detail } = question;
      if (kind === 'ask') {
        warn(`No one is here to answer: ${visibleLine(detail ?? '')}`);
        return runner.answer('no');
      }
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

  const status = await (flags.steer ? runner.steer(flags.prompt) : runner.submit(flags.prompt));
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
