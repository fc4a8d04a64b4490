import { type CountTokens, estimateTokens } from '../base/text/tokens';
import type { Todo } from '../store/home/notes';
import { replayOf } from '../store/index/replay';
import { citeTurns, clip, clipMiddle, section } from './clip';
import type { Observations, PastPrompt, TurnText } from './history';

const RULES_TAG = 'folder_instructions';
export const VERBATIM_TAGS = ['earlier_prompts', 'session_plan', 'todo_list', RULES_TAG] as const;

/** A prompt up to this size counts as typed, and is dropped whole before it is clipped. */
const TYPED_TOKENS = 150;
const HEADING = "The user's messages that are not repeated whole above, word for word. They still apply.";
const HEADING_TOKENS = 60;
const LABEL_TOKENS = 8;

/** `isFlawed` is for a damaged line, which Copilot may drop. */
type Prompt = TurnText & Pick<PastPrompt, 'content' | 'human' | 'replayable'> & { isFlawed?: boolean };

export interface CarriedPrompt extends TurnText {
  /** Copilot repeats its start, so a clipped copy gives only its end. */
  isBegun?: boolean;
}

const replayedLengths = (prompts: readonly Prompt[]) =>
  new Map(replayOf(prompts.map(({ content }) => content.length)).map(({ index, length }) => [prompts[index], length]));

/**
 * The prompts of a person that a replay drops or shortens, of the first `count`. The rest are among the kept steps.
 * Copilot counts those in its replay and the built-in agent does not, and the log may or may not be repaired.
 */
export function promptsToCarry(prompts: readonly Prompt[], count = prompts.length): CarriedPrompt[] {
  const summarised = prompts.slice(0, count);
  const replays = [prompts, summarised]
    .map((some) => some.filter((prompt) => prompt.replayable))
    .flatMap((some) => [some, some.filter((prompt) => !prompt.isFlawed)])
    .map(replayedLengths);
  return summarised.flatMap((prompt) => {
    const { turn, text, content, human } = prompt;
    const replayed = Math.min(...replays.map((lengths) => lengths.get(prompt) ?? -1));
    return human && text.trim() && replayed < content.length
      ? { turn, text, isBegun: replayed > 0 && text === content }
      : [];
  });
}

/** About how many tokens the prompts take whole, and with only long pasted material clipped. */
export function sizesOf(prompts: readonly TurnText[]): { whole: number; typed: number } {
  const sizes = prompts.map(({ text }) => estimateTokens(text));
  const sumUpTo = (cap: number) =>
    sizes.reduce((sum, size) => sum + Math.min(size, cap) + LABEL_TOKENS, sizes.length > 0 ? HEADING_TOKENS : 0);
  return { whole: sumUpTo(Number.POSITIVE_INFINITY), typed: sumUpTo(2 * TYPED_TOKENS) };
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
export function promptsSection(prompts: readonly CarriedPrompt[], budget: number, count: CountTokens): string {
  const kept: (CarriedPrompt & { size: number })[] = [];
  let room = budget - HEADING_TOKENS;
  let least = 0;
  for (const prompt of prompts.toReversed()) {
    // Past the budget, the exact size makes no difference.
    const size = prompt.text.length > 12 * budget ? Number.POSITIVE_INFINITY : count(`${prompt.text}\n`);
    const label = count(`[turn ${prompt.turn}]`);
    if (least + Math.min(size, TYPED_TOKENS) > room - label) break;
    least += Math.min(size, TYPED_TOKENS);
    room -= label;
    kept.push({ ...prompt, size });
  }
  const cap = capFor(
    kept.map(({ size }) => size),
    room,
  );
  const dropped = prompts.slice(0, prompts.length - kept.length).map(({ turn }) => turn);
  const lines = kept.reverse().map(({ turn, text, size, isBegun }) => {
    const given = size > cap ? clipMiddle(text, cap - 1, count, isBegun ? 0 : undefined) : text;
    return `[turn ${turn}]${/^\s*(?:```|~~~)/.test(given) ? '\n' : ' '}${given}`;
  });
  if (dropped.length > 0) lines.unshift(`[No room for the prompt of ${citeTurns(dropped, 4)}. The log has them.]`);
  return lines.length > 0 ? section('earlier_prompts', HEADING, lines.join('\n')) : '';
}

const RULES_HEADING = 'From the instruction files of folders that you worked in. They still apply there.';
const RULE_BREAK = '\n\n* * *\n\n';
const HANDED_RULES = new RegExp(`^<${RULES_TAG}>\\n.*\\n\\n([^]*?)\\n</${RULES_TAG}>$`, 'm');

/** The rules given before `offset`, each once. A session that began with a handoff has its first ones in that summary. */
export function rulesToCarry({ rules, summaries: [first], messages }: Observations, offset: number): string[] {
  const isHandoff = first && first.at < (messages[0]?.at ?? Number.POSITIVE_INFINITY);
  const handed = isHandoff ? (HANDED_RULES.exec(first.text)?.[1]?.split(RULE_BREAK) ?? []) : [];
  const given = rules.flatMap(({ at, text }) => (at < offset ? text.replace(/<\/?system_\w+>/g, '').trim() : []));
  return [...new Set([...handed, ...given])].filter(Boolean);
}

export interface Notes {
  plan: string;
  todos: Todo[];
}

/** Open todos whole, with the ids that the agent's SQL uses. Finished ones are only named. */
function todoLines(todos: readonly Todo[]): string {
  const done = todos.filter(({ status }) => status === 'done').map(({ id, title }) => id || title);
  const open = todos
    .filter(({ status }) => status !== 'done')
    .map(({ id, title, description, status }) =>
      [`- [${status}] ${id ? `\`${id}\` ` : ''}${title}`, description].filter(Boolean).join(': '),
    );
  return [...open, ...(done.length > 0 ? [`- Done: ${done.join(', ')}`] : [])].join('\n');
}

/** The rules of folders, the plan and the todo list. Only what would crowd out all else is clipped. */
export function notesSections({ plan, todos }: Notes, rules: string[], budget: number, count: CountTokens): string {
  const texts = [plan.trim(), todoLines(todos), ...rules];
  const cap = capFor(
    texts.map((text) => count(text)),
    budget,
  );
  const fit = (text: string, source: string) =>
    count(text) > cap ? `${clip(text, Math.max(40, cap - 20), count)}\n[The whole is in ${source}.]` : text;
  const fitted = rules.map((rule) => fit(rule, 'that file')).join(RULE_BREAK);
  return [
    fitted && section(RULES_TAG, RULES_HEADING, fitted),
    section('session_plan', fit(texts[0] as string, "the session's plan.md")),
    section('todo_list', fit(texts[1] as string, "the session's todos table")),
  ]
    .filter(Boolean)
    .join('\n\n');
}
