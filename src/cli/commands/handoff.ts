import { explain, UserError } from '../../base/errors';
import { formatTokens } from '../../base/text/format';
import { oneLine } from '../../base/text/inert';
import type { HandoffPlan } from '../../compaction/fresh-session';
import { summaryMarkdown } from '../../events/summary-text';
import { handOffSession } from '../../operations/handoff';
import { resolveSession } from '../../store/catalog/resolve';
import type { Invocation } from '../invocation';
import { commandLineOperator } from '../operator';
import { answerTo, declined, isYes, showPreview, table, warn } from '../output';
import { reportNewSession } from './fork';

/** The turns that `1,4-6`, `all` or `none` stand for. */
function parseTurns(given: string, { prompts }: HandoffPlan): number[] {
  const turns = prompts.map(({ turn }) => turn);
  const text = given.trim().toLowerCase();
  if (text === 'all' || text === 'none') return text === 'all' ? turns : [];
  const ranges = text.split(/[\s,，]+/).map((part) => {
    const [, from, to = from] = /^(\d+)(?:-(\d+))?$/.exec(part) ?? [];
    if (!from || Number(to) < Number(from))
      throw new UserError(`"${given}" is not a list of turns. Give one such as 1,4-6, or all, or none.`);
    const missing = [from, to].find((end) => !turns.includes(Number(end)));
    if (missing) throw new UserError(`This session has no prompt at turn ${missing}.`);
    return [Number(from), Number(to)] as const;
  });
  return turns.filter((turn) => ranges.some(([from, to]) => from <= turn && turn <= to));
}

function textOf({ summary, prompts, before, after }: HandoffPlan, turns: number[]): string {
  const ticked = new Set(turns);
  const rows = prompts.map(({ turn, text }) => [ticked.has(turn) ? '[x]' : '[ ]', String(turn), oneLine(text, 70)]);
  const tokens = prompts.reduce((sum, prompt) => sum + (ticked.has(prompt.turn) ? prompt.tokens : 0), after);
  return `${summaryMarkdown(summary)}\n\n## Prompts to carry\n\n${table(rows, [1])}\n\n~${formatTokens(before)} → ~${formatTokens(tokens)} tokens`;
}

const QUESTION = 'Hand off? [y]es, [e]dit the summary, turns to carry such as 1,4-6, [N]o';

export async function handoff(
  invocation: Invocation<{ edit?: boolean; model: boolean; prompts?: string; name?: string }>,
): Promise<void> {
  const { environment, args, flags } = invocation;
  const ref = await resolveSession(environment, args[0] as string);
  const jsonOf = ({ summary, notice }: HandoffPlan, prompts: number[]) => ({
    handedOffFrom: ref.id,
    summary,
    prompts,
    notice: notice ?? null,
  });
  const { prompts, name } = flags;
  const request = {
    focus: args.slice(1).join(' '),
    useModel: flags.model,
    editsFirst: flags.edit,
    name,
    chooseTurns: prompts === undefined ? undefined : (plan: HandoffPlan) => parseTurns(prompts, plan),
  };
  const done = await handOffSession(commandLineOperator(invocation), ref, request, async (plan, suggested) => {
    for (let turns = suggested; ; ) {
      await showPreview(flags, { text: textOf(plan, turns), json: jsonOf(plan, turns) });
      if (plan.notice) warn(plan.notice);
      if (flags.dryRun) return undefined;
      const answer = flags.yes ? 'y' : await answerTo(QUESTION);
      if (isYes(answer)) return { verdict: 'accept', turns };
      if (/^e(?:dit)?$/.test(answer)) return { verdict: 'edit', turns };
      if (/^(?:no?)?$/.test(answer)) throw declined();
      try {
        turns = parseTurns(answer, plan);
      } catch (error) {
        warn(explain(error));
      }
    }
  });
  if (done) await reportNewSession(flags, done.ref, jsonOf(done.plan, done.turns));
}
