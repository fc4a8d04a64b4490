import { plural } from '../../base/text/format';
import { oneLine } from '../../base/text/inert';
import type { CountTokens } from '../../base/text/tokens';
import { textWidth } from '../../base/text/width';
import { nameFromPrompt } from '../../sessions/names';
import type { Todo } from '../../store/home/notes';
import { citeTurns, clip, section } from '../clip';
import type { Observations } from '../history';
import { allot } from './allot';
import { LEDGER_MARK, NARRATIVE_TAG } from './earlier';
import { type FactGroup, factsOf, type LedgerInput } from './facts';

export interface LedgerOptions {
  budget: number;
  focus: string;
  branch?: string;
  todos: Todo[];
  narrative?: string;
  /** The id of the session, if the ledger is for a fresh one. It then quotes no prompt. */
  handoffFrom?: string;
}

/** The heading of each group, and its name in the list of what was left out. */
const NAMES: Record<FactGroup, [heading: string, noun: string]> = {
  lastMessage: ['Your last message', 'last message'],
  steps: ['The last tool calls, oldest first', 'recent tool call'],
  changed: ['Changed (A added, M modified, D deleted). Commands may have changed more', 'changed file'],
  failures: ['Failed, and the same call has not succeeded since', 'failure'],
  answers: ["The user's answers to questions", 'answer'],
  userNotes: ['What the user added to earlier summaries', "user's note"],
  earlier: ['From earlier summaries, newest first', 'earlier summary section'],
  closings: ['The closing message of each earlier turn', 'closing message'],
  reads: ['Read', 'file read'],
  commands: ['Commands that succeeded', 'command'],
  reports: ['What sub-agents reported', 'sub-agent report'],
  remarks: ['Messages along the way', 'other message'],
};
/** Tags, headings and the list of what was left out. */
const FRAME_TOKENS = 200;
const TITLE_TURNS = 50;

function standing({ ending, prompts }: Observations): string {
  const { turn = 0, attached = [] } = prompts.findLast((prompt) => prompt.human) ?? {};
  const states = {
    prompt: 'has no answer yet. Answer it now',
    calls: 'is in progress. Carry on from the last tool call, and do not repeat what is done',
    reply: "has been answered. Go on from the user's next message",
    abort: 'was stopped by the user before it was finished',
    error: `ended in an error: ${oneLine(ending.text ?? '')}`,
  };
  const files =
    attached.length > 0 && ending.kind !== 'reply' ? ` It had attached: ${oneLine(attached.join(', '))}.` : '';
  return `The request of turn ${turn} ${states[ending.kind]}.${files}`;
}

/** The prompt that led to the most work since the previous summary. A short one such as "yes" tells less, so it counts for less. */
export function titleFor({ prompts, summaries }: Observations): string {
  const typed = prompts.filter((prompt) => prompt.human);
  const fresh = typed.filter(({ turn }) => turn > (summaries.at(-1)?.turn ?? 0));
  const candidates = (fresh.length > 0 ? fresh : typed.slice(-1)).slice(-TITLE_TURNS).map(({ text, calls }) => {
    const name = nameFromPrompt(text, '…');
    return { name, weight: textWidth(name) ** 2 * (1 + calls) };
  });
  return candidates.sort((a, b) => a.weight - b.weight).at(-1)?.name || 'Earlier turns';
}

function overviewOf({ seen, cwd }: LedgerInput, options: LedgerOptions, count: CountTokens): string {
  const { branch, focus, handoffFrom, budget } = options;
  const typed = seen.prompts.filter((prompt) => prompt.human);
  const [first, last] = [typed[0], typed.at(-1)];
  const quote = (text: string) =>
    clip(text.trim(), Math.min(100, Math.max(30, budget / 30)), count).replace(/\s+/g, ' ');
  const place = `${plural(typed.length, 'turn')}${cwd ? ` in ${cwd}` : ''}${branch ? ` on branch ${branch}` : ''}`;
  const lines = handoffFrom
    ? [`This session takes over from session ${handoffFrom}, which had ${place}. Turn numbers here are that session's.`]
    : [
        `${LEDGER_MARK} It covers ${place}.`,
        first && `Goal, as first asked (turn ${first.turn}): ${quote(first.text)}`,
        last && last !== first && `Latest request (turn ${last.turn}): ${quote(last.text)}`,
      ];
  return [...lines, focus && `The user asked to focus on: ${focus}`].filter(Boolean).join('\n');
}

/** The five sections, from the log alone. The same events and options always give the same text. */
export function writeLedger(material: LedgerInput, options: LedgerOptions, count: CountTokens): string {
  const facts = factsOf(material);
  const overview = overviewOf(material, options, count);
  const open = options.todos.filter(({ status }) => status !== 'done').length;
  const stands = standing(material.seen) + (open > 0 ? ` The todo list has ${plural(open, 'open item')}.` : '');
  const lines = allot(facts, options.budget - FRAME_TOKENS - count(overview + stands), options.focus, count);
  const list = (group: FactGroup) => {
    const given = facts[group].flatMap((fact) => lines.get(fact) ?? []);
    if (group === 'earlier') given.reverse();
    return given.length > 0 && `${NAMES[group][0]}:\n${given.join('\n')}`;
  };
  const lists = (otherwise: string, ...groups: FactGroup[]) =>
    groups.map(list).filter(Boolean).join('\n\n') || otherwise;
  const omissions = (Object.keys(NAMES) as FactGroup[]).flatMap((group) => {
    const turns = facts[group].filter((fact) => !lines.has(fact)).map(({ turn }) => turn);
    const noun = NAMES[group][1];
    const counted = plural(turns.length, noun, group === 'reads' ? 'files read' : undefined);
    return turns.length > 0 ? `${counted} (${citeTurns(turns, 2)})` : [];
  });
  return [
    section('overview', overview),
    section(NARRATIVE_TAG, options.narrative),
    section('work_done', lists('See the last message, under next steps.', 'closings', 'reports', 'remarks')),
    section('technical_details', lists('None recorded.', 'userNotes', 'answers', 'failures', 'earlier', 'commands')),
    section('important_files', lists('None recorded.', 'changed', 'reads')),
    section('next_steps', list('steps'), list('lastMessage'), stands),
    section('left_out', `${['File contents and older tool output', ...omissions].join('; ')}.`),
  ]
    .filter(Boolean)
    .join('\n\n');
}
