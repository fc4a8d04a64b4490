import type { HandoffPlan } from '../compaction/fresh-session';
import { handOff, planHandoff } from '../compaction/new-sessions';
import { tidyName } from '../sessions/names';
import type { SessionRef } from '../store/home/layout';
import type { Operator } from './operator';
import type { SummaryWishes } from './summary';
import { editSummary, summarise } from './summary';

export interface HandoffWishes extends SummaryWishes {
  name?: string;
  /** The turns whose prompts are carried, in place of the suggested ones. */
  chooseTurns?(plan: HandoffPlan): number[];
}

export interface HandoffAnswer {
  verdict: 'accept' | 'edit';
  turns: number[];
}

/** Starts a fresh session with a summary of this one, its plan and some of its prompts. The source is only read. */
export async function handOffSession(
  operator: Operator,
  source: SessionRef,
  wishes: HandoffWishes,
  review: (plan: HandoffPlan, turns: number[]) => Promise<HandoffAnswer | undefined>,
): Promise<{ ref: SessionRef; plan: HandoffPlan; turns: number[] } | undefined> {
  const name = tidyName(wishes.name ?? '') || undefined;
  const plan = await summarise(operator, source, wishes, planHandoff);
  plan.name = name ?? plan.name;
  const suggested = wishes.chooseTurns?.(plan) ?? plan.prompts.filter((it) => it.suggested).map(({ turn }) => turn);
  let answer = wishes.editsFirst ? { verdict: 'edit', turns: suggested } : await review(plan, suggested);
  while (answer) {
    const { verdict, turns } = answer;
    try {
      if (verdict === 'accept')
        return { ref: await operator.wait('Handing off', () => handOff(plan, turns)), plan, turns };
      plan.summary = (await editSummary(operator, plan.summary)).trim();
    } catch (error) {
      operator.allowRetry(error);
    }
    answer = await review(plan, turns);
  }
  return undefined;
}
