import { plural } from '../../base/text/format';
import { oneLine } from '../../base/text/inert';
import type { CountTokens } from '../../base/text/tokens';
import { requestIn, withoutGreeting } from '../../sessions/title';
import type { Todo } from '../../store/home/notes';
import { citeTurns, clip, section } from '../clip';
import type { Observations, PastPrompt } from '../history';
import type { Kept } from '../kept';
import { allot } from './allot';
import { LEDGER_MARK, NARRATIVE_TAG } from './earlier';
import { ELSEWHERE, type Fact, type Pen, penFor } from './fact';
import { factsOf, type LedgerFacts, type LedgerInput } from './facts';
import { spokenNames } from './names';

export interface LedgerOptions {
  budget: number;
  /** The most that the list of changed files may take. */
  changed: number;
  focus: string;
  branch?: string;
  todos: Todo[];
  narrative?: string;
  kept?: Kept;
  /** The id of the session, if the ledger is for a fresh one. It then quotes no prompt. */
  handoffFrom?: string;
}

/** Tags, the headings of lists, and the count of what was left out. */
const FRAME_TOKENS = 170;
const HEADING_TOKENS = 20;

const quote = (text: string, tokens: number, pen: Pen) =>
  oneLine(clip(pen.relative(text.slice(0, 2000).trim()).replace(/`{3,}|~{3,}/g, ''), tokens, pen.count), 2000);

function standing({ ending, prompts }: Observations, { todos, kept }: LedgerOptions): string {
  const { turn = 0, attached = [] } = prompts.findLast((prompt) => prompt.human) ?? {};
  const states = {
    prompt: 'has no answer yet. Answer it now',
    calls: 'is in progress. Carry on from the last tool call, and do not repeat what is done',
    reply: "has been answered. Go on from the user's next message",
    abort: 'was stopped by the user before it was finished',
    error: `ended in an error: ${oneLine(ending.text ?? '')}`,
  };
  const open = todos.filter(({ status }) => status !== 'done').length;
  return [
    kept?.events && 'The conversation goes on after this summary with its last messages, word for word. At their end:',
    `The request of turn ${turn} ${states[ending.kind]}.`,
    attached.length > 0 && ending.kind !== 'reply' && `It had attached: ${oneLine(attached.join(', '))}.`,
    open > 0 && `The todo list has ${plural(open, 'open item')}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function overviewOf(typed: PastPrompt[], { branch, focus, handoffFrom, budget }: LedgerOptions, pen: Pen): string {
  const asksForWork = ({ text }: PastPrompt) => requestIn(text) !== undefined;
  const [goal, task, last] = [typed.find(asksForWork), typed.findLast(asksForWork), typed.at(-1)];
  const tokens = Math.min(100, Math.max(30, budget / 40));
  const cite = (label: string, prompt: PastPrompt | undefined) =>
    prompt &&
    `${label} (turn ${prompt.turn}): ${quote(asksForWork(prompt) ? withoutGreeting(prompt.text) : prompt.text, tokens, pen)}`;
  const place = `${plural(typed.length, 'turn')}${pen.cwd ? ` in ${pen.cwd}` : ''}${branch ? ` on branch ${branch}` : ''}`;
  const lines = handoffFrom
    ? [`This session takes over from session ${handoffFrom}, which had ${place}. Turn numbers here are that session's.`]
    : [
        `${LEDGER_MARK} It covers ${place}. Paths are relative to that folder, and […] marks a cut.`,
        cite('Goal, as first asked', goal),
        task !== goal && task !== last && cite('Latest task', task),
        last !== goal && cite('Latest request', last),
      ];
  return [
    ...lines,
    pen.elsewhere && `${ELSEWHERE} stands for ${pen.elsewhere}`,
    focus && `The user asked to focus on: ${focus}`,
  ]
    .filter(Boolean)
    .join('\n');
}

function leftOut(facts: LedgerFacts, lines: Map<Fact, string>): string {
  const lists = [
    [facts.changed, 'changed file'],
    [facts.reads, 'file read', 'files read'],
    [facts.closings, 'closing message'],
    [facts.answers, "user's answer"],
    [facts.failures, 'failure'],
    [facts.userNotes, "user's note"],
  ] as const;
  const omissions = lists.flatMap(([group, noun, nouns]) => {
    const turns = group.filter((fact) => !lines.has(fact)).map(({ turn }) => turn);
    return turns.length > 0 ? `${plural(turns.length, noun, nouns)} (${citeTurns(turns, 2)})` : [];
  });
  return `${['File contents, most tool output, and calls that were repeated or got past', ...omissions].join('; ')}.`;
}

/** The five sections, from the log alone. The same events and options always give the same text. */
export function writeLedger(material: LedgerInput, options: LedgerOptions, count: CountTokens): string {
  const { seen, cwd } = material;
  const files = [
    ...material.changed.map(({ path }) => path),
    ...seen.calls.flatMap(({ result }) => result?.files ?? []),
  ];
  const pen = penFor(cwd, files, spokenNames(seen), count);
  const keptFrom = options.kept?.offset ?? Number.POSITIVE_INFINITY;
  const facts = factsOf(material, keptFrom, options.todos.length > 0, pen);
  const typed = seen.prompts.filter((prompt) => prompt.human);
  const asked = new Map(options.handoffFrom ? [] : typed.map(({ turn, text }) => [turn, text]));
  const heading = (turn: number) =>
    `Turn ${turn}${asked.get(turn) ? `, "${quote(asked.get(turn) as string, HEADING_TOKENS, pen)}"` : ''}:`;
  const [overview, stands] = [overviewOf(typed, options, pen), standing(seen, options)];
  const budget = options.budget - FRAME_TOKENS - count(overview + stands);
  const headingOf = (turn: number) => pen.count(heading(turn)) + 1;
  const lines = allot(facts, { budget, changed: options.changed, headingOf }, options.focus, pen.count);

  const list = (title: string, group: Fact[]) => {
    const given = group.flatMap((fact) => lines.get(fact) || []);
    return given.length > 0 && `${title}\n${given.join('\n')}`;
  };
  // Before the last unbroken run of steps, commands are easier to find in a list of their own.
  const gapAt = facts.steps.findLast((fact) => !lines.has(fact))?.at ?? -1;
  const commands = facts.commands.filter(({ at }) => at < gapAt).sort((a, b) => a.at - b.at);
  const listed = new Set([...commands, ...facts.failures.filter(({ at }) => at < gapAt)]);
  const story = [...facts.steps, ...facts.thoughts]
    .filter((fact) => lines.get(fact) && !listed.has(fact) && fact.at < keptFrom - 1)
    .sort((a, b) => a.at - b.at);
  const turns = [...new Set(story.map(({ turn }) => turn))].map((turn) =>
    list(
      heading(turn),
      story.filter((fact) => fact.turn === turn),
    ),
  );
  const failures = facts.failures.flatMap((fact) => {
    const line = lines.get(fact);
    return !line || listed.has(fact) ? (line ?? []) : `${line.split(' → ')[0]}: see turn ${fact.turn}`;
  });
  const filled = (tag: string, ...blocks: (string | false)[]) =>
    section(tag, ...blocks) || section(tag, 'None recorded.');
  return [
    section('overview', overview),
    section(NARRATIVE_TAG, options.narrative),
    filled('work_done', ...turns),
    filled(
      'technical_details',
      list('What the user added to earlier summaries:', facts.userNotes),
      list(
        'From earlier summaries, newest first. Where the work above differs, it is newer:',
        facts.earlier.toReversed(),
      ),
      list('Earlier commands that worked, oldest first:', commands),
      failures.length > 0 && `Failed, and not seen to work since:\n${failures.join('\n')}`,
    ),
    filled(
      'important_files',
      list(
        'Changed (A added, M modified, D deleted), with names in each. Commands may have changed more:',
        facts.changed,
      ),
      list('Read, with names in each:', facts.reads),
      list('Other files that commands, searches and reports named:', facts.sightings),
    ),
    section(
      'next_steps',
      list(
        'Your reasoning during the messages that follow this summary:',
        facts.thoughts.filter(({ at }) => at > keptFrom - 1),
      ),
      stands,
    ),
    section('left_out', leftOut(facts, lines)),
  ]
    .filter(Boolean)
    .join('\n\n');
}
