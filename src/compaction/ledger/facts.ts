import { formatLineCounts } from '../../base/text/format';
import { inert } from '../../base/text/inert';
import { argumentsText, commandOf, hasFailed, subjectOf } from '../../events/calls';
import { displayPath, pathKey } from '../../events/paths';
import { CHANGE_MARKS, type ChangedFile, turnsOf } from '../../store/index/chronicle';
import type { ReadEntry } from '../../store/index/messages';
import { citeTurns } from '../clip';
import type { Observations, PastCall, TurnText } from '../history';
import { earlierFacts } from './earlier';
import type { Fact } from './fact';

export type FactGroup =
  | 'lastMessage'
  | 'steps'
  | 'changed'
  | 'failures'
  | 'answers'
  | 'userNotes'
  | 'earlier'
  | 'closings'
  | 'reads'
  | 'commands'
  | 'reports'
  | 'remarks';

/** Each group from the least to the most needed, which is mostly from the oldest to the newest. */
export type LedgerFacts = Record<FactGroup, Fact[]>;

export interface LedgerInput {
  seen: Observations;
  cwd: string;
  changed: ChangedFile[];
  /** The lines that the user added to earlier summaries, by the id of each one's event. */
  additions: Map<string, string>;
  read: ReadEntry;
}

/** Colour codes and blank lines are common in tool output, and only cost tokens. */
const tidy = (text: string) =>
  inert(text)
    .replace(/[ \t]*\n\s*\n/g, '\n')
    .trim();

function once(make: () => string): () => string {
  let text: string | undefined;
  return () => (text ??= make());
}

const LONGEST_BODY = 100_000;
const ends = (text: string) =>
  text.length > LONGEST_BODY ? `${text.slice(0, LONGEST_BODY / 2)} … ${text.slice(-LONGEST_BODY / 2)}` : text;
const bodyOf = (text: () => string) => once(() => tidy(ends(text())));

const said = (message: TurnText): Fact => ({
  turn: message.turn,
  head: () => `Turn ${message.turn}`,
  body: bodyOf(() => message.text),
});

function stepFact({ turn, call, cwd, result }: PastCall, output: () => string): Fact {
  const subject = subjectOf(call, cwd);
  const command = commandOf(call);
  const status = !result
    ? 'no result'
    : result.exitCode
      ? `exit ${result.exitCode}`
      : hasFailed(result)
        ? 'failed'
        : 'ok';
  // The subject is one line. What was written, or the rest of a long command, is part of the step too.
  const isToldBySubject = command ? command.trim() === subject : argumentsText(call).length < subject.length + 200;
  const given = isToldBySubject ? '' : `${command ?? argumentsText(call)}\n→ `;
  return {
    turn,
    head: () => `Turn ${turn}, ${call.name} \`${isToldBySubject ? subject : subject.slice(0, 80)}\` (${status})`,
    body: bodyOf(() => given + output()),
    headShare: 0.5,
  };
}

function changedFact(file: ChangedFile, cwd: string): Fact {
  const turns = turnsOf(file);
  return {
    turn: turns.at(-1) as number,
    head: () => `${CHANGE_MARKS[file.kind]} ${displayPath(cwd, file.path)} (${citeTurns(turns, 3)})`,
    body: () => formatLineCounts(file.added, file.removed),
  };
}

const byTurn = (a: Fact, b: Fact) => a.turn - b.turn;

export function factsOf({ seen, cwd, changed, additions, read }: LedgerInput): LedgerFacts {
  const resultText = ({ result }: PastCall) => {
    const entry = result && read(result);
    return entry?.kind === 'callEnd' ? entry.text : '';
  };
  const output = (past: PastCall) => bodyOf(() => resultText(past));
  const told = (outcome: PastCall): Fact => ({
    turn: outcome.turn,
    head: () => `Turn ${outcome.turn}, "${subjectOf(outcome.call, outcome.cwd)}"`,
    body: output(outcome),
  });
  const changedKeys = new Set(changed.map((file) => pathKey(file.path)));
  return {
    lastMessage: seen.closings.slice(-1).map(said),
    steps: seen.steps.map((step) => stepFact(step, () => resultText(step))),
    changed: changed.map((file) => changedFact(file, cwd)).sort(byTurn),
    failures: Array.from(seen.failures.values(), (failure) => ({
      turn: failure.turn,
      head: () =>
        `Turn ${failure.turn}, ${failure.call.name} \`${subjectOf(failure.call, failure.cwd)}\`${failure.result?.exitCode ? ` (exit ${failure.result?.exitCode})` : ''}`,
      body: output(failure),
      headShare: failure.result?.exitCode ? 0.3 : 0.75,
    })),
    answers: seen.answers.map(told),
    userNotes: seen.summaries.flatMap(({ turn, eventId }) =>
      additions.has(eventId) ? said({ turn, text: additions.get(eventId) as string }) : [],
    ),
    earlier: earlierFacts(seen.summaries),
    closings: seen.closings.slice(0, -1).map(said),
    reads: [...seen.reads].flatMap(([key, { path, turn }]) =>
      changedKeys.has(key) ? [] : { turn, head: () => `${displayPath(cwd, path)} (turn ${turn})` },
    ),
    commands: Array.from(seen.commands.values(), (command) => ({
      turn: command.turn,
      head: () => `Turn ${command.turn}`,
      body: () => subjectOf(command.call, command.cwd),
      headShare: 1,
    })),
    reports: Array.from(seen.reports.values(), told),
    remarks: seen.remarks.map(said),
  };
}
