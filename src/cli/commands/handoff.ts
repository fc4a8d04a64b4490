import { UserError } from '../../base/errors';
import { formatTokens } from '../../base/text/format';
import { oneLine } from '../../base/text/inert';
import type { HandoffPlan } from '../../compaction/fresh-session';
import { handOff, planHandoff } from '../../compaction/new-sessions';
import { summaryMarkdown } from '../../events/summary-text';
import { chooseName } from '../../sessions/housekeeping';
import { resolveSession } from '../../store/catalog/resolve';
import { report, table, warn } from '../output';
import type { Invocation } from '../subcommands';
import { reportNewSession } from './fork';
import { answerTo, declined, edit, isEdit, isYes, type SummaryFlags, show, summaryOptions } from './summary';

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

export async function handoff(
  invocation: Invocation<SummaryFlags & { prompts?: string; name?: string }>,
): Promise<void> {
  const { environment, args, flags } = invocation;
  const ref = await resolveSession(environment, args[0] as string);
  const name = flags.name === undefined ? undefined : chooseName(ref, flags.name);
  const plan = await planHandoff(environment, ref, await summaryOptions(invocation, ref));
  let turns =
    flags.prompts === undefined
      ? plan.prompts.filter((prompt) => prompt.suggested).map(({ turn }) => turn)
      : parseTurns(flags.prompts, plan);
  if (flags.edit) plan.summary = (await edit(environment, plan.summary)).trim();
  const json = () => ({ handedOffFrom: ref.id, summary: plan.summary, prompts: turns, notice: plan.notice ?? null });
  if (flags.dryRun) await report(flags, { dryRun: true, ...json() }, textOf(plan, turns));
  else await show(flags, textOf(plan, turns));
  if (plan.notice) warn(plan.notice);
  if (flags.dryRun) return;
  while (!flags.yes) {
    const answer = await answerTo('Hand off? [y]es, [e]dit the summary, turns to carry such as 1,4-6, [N]o');
    if (isYes(answer)) break;
    if (/^(?:no?)?$/.test(answer)) throw declined();
    try {
      if (isEdit(answer)) plan.summary = (await edit(environment, plan.summary)).trim();
      else turns = parseTurns(answer, plan);
      await show(flags, textOf(plan, turns));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      warn(error.message);
    }
  }
  await reportNewSession(flags, await handOff({ ...plan, name: name ?? plan.name }, turns), json());
}
