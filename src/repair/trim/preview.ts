/** A trim's plan in words, for the command line and the dashboard alike. */
import { formatTokens, plural } from '../../base/text/format';
import { KEPT_RESULTS } from '../../store/index/old-results';
import type { TrimPlan } from './plan';

export const WHAT_STAYS = `Every prompt, reply and call stays, and so do the last ${KEPT_RESULTS} results, your answers, sub-agents' reports and skills. The model gets a short note for each cleared result, and the log keeps the text.`;

export const NOTHING_TO_TRIM = `There is nothing to trim: the window has no long result before its last ${KEPT_RESULTS}.`;

export const describeTrim = ({ before, after }: TrimPlan): string =>
  `~${formatTokens(before)} → ~${formatTokens(after)} tokens`;

/** A row for each tool, with its count and its tokens. The largest is first. */
export function trimmedByTool({ cleared }: TrimPlan): [tool: string, count: string, tokens: string][] {
  const tools = new Map<string, { count: number; tokens: number }>();
  for (const { tool = 'prompts', tokens } of cleared) {
    const known = tools.get(tool) ?? { count: 0, tokens: 0 };
    tools.set(tool, { count: known.count + 1, tokens: known.tokens + tokens });
  }
  return [...tools]
    .sort(([, a], [, b]) => b.tokens - a.tokens)
    .map(([tool, { count, tokens }]) => [tool, plural(count, 'result'), `~${formatTokens(tokens)}`]);
}
