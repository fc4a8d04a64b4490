import type { Answer, Question } from '../../agent/engine';
import { answerLive, liveQuestion } from '../../agent/engines/live/questions';
import { fillForm } from '../../agent/form';
import { agentSessionOf, type Environment } from '../../base/environment';
import { UserError } from '../../base/errors';
import { visible, visibleLine } from '../../base/text/inert';
import { howToConnect, howToPermit } from '../../live/installed';
import { describeMissing, type Link, withLink } from '../../live/link';
import { resolveSession } from '../../store/catalog/resolve';
import { summarize } from '../../store/catalog/summarize';
import { otherHolderOf } from '../../store/home/hold';
import { shortId } from '../../store/home/layout';
import type { Invocation } from '../invocation';
import { confirm, report } from '../output';

/** A guard against accidents, and no more: an agent can change its own environment. */
export function assertNotAgent(environment: Environment): void {
  if (agentSessionOf(environment) || environment.variables.COPILOT_CLI)
    throw new UserError('This was started by an agent’s command. Copilot’s questions are for the user to answer.');
}

async function withConnected(environment: Environment, session: string, work: (link: Link) => Promise<void>) {
  const ref = await resolveSession(environment, session);
  await withLink(ref, async (link) => {
    if (link.state) return work(link);
    if (otherHolderOf(ref) === undefined) throw new UserError(`Session ${shortId(ref.id)} is not running.`);
    throw new UserError(`Session ${shortId(ref.id)} is not connected. ${howToConnect(link, 'ctxdeck ')}`);
  });
}

function describeQuestion({ title, command, diff = [], detail, fields = [] }: Question): string {
  const offered = fields.flatMap(({ title, choices }) => [title, ...choices.map(({ label }) => `- ${label}`)]);
  const lines = [command && `$ ${command}`, ...diff, detail, ...offered].flatMap((text) => (text ? visible(text) : []));
  return [visibleLine(title), ...lines].join('\n');
}

/** To the agent's own question, "yes" and "no" are words like any other. */
function readAnswer({ kind, fields = [] }: Question, text: string): [answer: Answer, meaning: string] {
  if (kind === 'ask' && fields.length > 0 && !(fields.length > 1 && /^no$/i.test(text))) {
    fillForm(fields, text);
    return [{ text }, `Answer "${text}"`];
  }
  if (/^y(?:es)?$/i.test(text)) return ['once', kind === 'plan' || kind === 'ask' ? 'Agree' : 'Allow it once'];
  if (/^no?$/i.test(text)) return ['no', 'Refuse it'];
  if (kind === 'ask') throw new UserError('This question takes yes or no.');
  return [{ text }, `Refuse it, with the reason "${text}"`];
}

export async function answer({ environment, args, flags }: Invocation<{ question?: string }>): Promise<void> {
  assertNotAgent(environment);
  const text = args.slice(1).join(' ').trim();
  if (!text) throw new UserError('The answer is empty.');
  await withConnected(environment, args[0] as string, async (link) => {
    const { ref, pending } = link;
    const open = pending.find(({ id }) => id === (flags.question ?? id));
    if (!open) {
      const hint = !link.can('reply')
        ? describeMissing(['reply'])
        : link.can('permit')
          ? ''
          : howToPermit(link, 'ctxdeck ');
      const which = flags.question ? `open question ${flags.question}` : 'question that ctxdeck can answer';
      throw new UserError(`Session ${shortId(ref.id)} has no ${which}. ${hint}`.trim());
    }
    const question = liveQuestion(open, summarize(ref).cwd || environment.cwd);
    const [given, meaning] = readAnswer(question, text);
    const json = { id: ref.id, question, answer: text };
    if (!(await confirm(flags, { text: describeQuestion(question), json, question: `${meaning}?` }))) return;
    await answerLive(link, question, given);
    await report(flags, json, 'Answered.');
  });
}

export function stop({ environment, args, flags }: Invocation): Promise<void> {
  return withConnected(environment, args[0] as string, async (link) => {
    const { id } = link.ref;
    if (!link.state?.isBusy && !link.background)
      return report(flags, { id, stopped: false }, `No turn is running in ${shortId(id)}.`);
    const text = `${link.state?.isBusy ? 'A turn' : link.background} is running in "${summarize(link.ref).name}" (${shortId(id)}).`;
    if (!(await confirm(flags, { text, json: { id }, question: 'Stop it?' }))) return;
    await report(flags, { id, stopped: true }, await link.stop());
  });
}
