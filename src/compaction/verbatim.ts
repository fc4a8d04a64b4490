import type { CountTokens } from '../base/text/tokens';
import type { Todo } from '../store/home/notes';
import { replayOf } from '../store/index/replay';
import { citeTurns, clip, section } from './clip';
import type { TurnText } from './history';

export const VERBATIM_TAGS = ['earlier_prompts', 'session_plan', 'todo_list'] as const;

/** A prompt up to this size counts as typed, and is dropped whole before it is clipped. */
const TYPED_TOKENS = 150;
const HEADING = "The user's messages that are not repeated whole above, word for word. They still apply.";
const HEADING_TOKENS = 60;

interface Prompt extends TurnText {
  human: boolean;
  replayable: boolean;
  /** Its line is damaged, so Copilot may drop it. */
  isFlawed?: boolean;
}

const replayedWhole = (prompts: readonly Prompt[]) =>
  new Set(
    replayOf(prompts.map(({ text }) => text.length)).map(({ index, length }) =>
      length === prompts[index]?.text.length ? prompts[index] : undefined,
    ),
  );

/** The prompts of a person that Copilot's replay drops or shortens, whether or not the log is repaired. */
export function promptsToCarry(prompts: readonly Prompt[]): TurnText[] {
  const replayable = prompts.filter((prompt) => prompt.replayable);
  const replays = [replayable, replayable.filter((prompt) => !prompt.isFlawed)].map(replayedWhole);
  return replayable.filter((prompt) => prompt.human && !replays.every((whole) => whole.has(prompt)));
}

/** The highest cap at which these sizes, each cut down to it, fit the budget. */
function capFor(sizes: readonly number[], budget: number): number {
  let left = budget;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = left / (sizes.length - index);
    if (size > share) return Math.floor(share);
    left -= size;
  }
  return Number.POSITIVE_INFINITY;
}

/** Within the budget: long pasted material is clipped first, and the oldest prompts are dropped next. */
export function promptsSection(prompts: readonly TurnText[], budget: number, count: CountTokens): string {
  const kept: (TurnText & { size: number })[] = [];
  let room = budget - HEADING_TOKENS;
  let least = 0;
  for (const { turn, text } of prompts.toReversed()) {
    // Past the budget, the exact size makes no difference.
    const size = text.length > 12 * budget ? Number.POSITIVE_INFINITY : count(`${text}\n`);
    const label = count(`[turn ${turn}]`);
    if (least + Math.min(size, TYPED_TOKENS) > room - label) break;
    least += Math.min(size, TYPED_TOKENS);
    room -= label;
    kept.push({ turn, text, size });
  }
  const cap = capFor(
    kept.map(({ size }) => size),
    room,
  );
  const dropped = prompts.slice(0, prompts.length - kept.length).map(({ turn }) => turn);
  const lines = kept
    .reverse()
    .map(({ turn, text, size }) => `[turn ${turn}] ${size > cap ? clip(text, cap - 1, count, 0.6) : text}`);
  if (dropped.length > 0) lines.unshift(`[No room for the prompt of ${citeTurns(dropped, 4)}. The log has them.]`);
  return lines.length > 0 ? section('earlier_prompts', HEADING, lines.join('\n')) : '';
}

const todoLine = ({ title, description, status }: Todo): string =>
  `- [${status}] ${title}${description ? `: ${description}` : ''}`;

export interface Notes {
  plan: string;
  todos: Todo[];
}

/** The plan and the todo list. Only what would crowd out all else is clipped. */
export function notesSections({ plan, todos }: Notes, budget: number, count: CountTokens): string {
  const texts = [plan.trim(), todos.map(todoLine).join('\n')];
  const cap = capFor(
    texts.map((text) => count(text)),
    budget,
  );
  const fit = (text: string, source: string) =>
    count(text) > cap ? `${clip(text, Math.max(20, cap - 20), count)}\n[The whole is in ${source}.]` : text;
  return [
    section('session_plan', fit(texts[0] as string, "the session's plan.md")),
    section('todo_list', fit(texts[1] as string, "the session's todos table")),
  ]
    .filter(Boolean)
    .join('\n\n');
}
