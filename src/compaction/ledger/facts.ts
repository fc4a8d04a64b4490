import { argumentsText, hasFailed } from '../../events/calls';
import { asksUser } from '../../events/speech';
import type { ChangedFile } from '../../store/index/chronicle';
import type { Observations, PastCall, PastText } from '../history';
import { attemptsIn, checks, onlyLooks } from './attempts';
import { earlierFacts } from './earlier';
import { type Fact, type Pen, quoting } from './fact';
import { fileFacts, namesIn } from './files';
import { findingsIn, plainProse } from './prose';
import { AGENT_TOOLS, callFact } from './steps';

/** Each group runs from the least to the most needed, mostly from the oldest to the newest. A fact may be in several. */
export interface LedgerFacts {
  /** All messages and calls before the kept steps. */
  steps: Fact[];
  /** The last message of each turn, and the newest of those by itself. */
  closings: Fact[];
  lastClosing: Fact[];
  remarks: Fact[];
  thoughts: Fact[];
  answers: Fact[];
  reports: Fact[];
  /** Those that worked and did more than look. Builds and tests are the most needed. */
  commands: Fact[];
  failures: Fact[];
  changed: Fact[];
  reads: Fact[];
  userNotes: Fact[];
  earlier: Fact[];
}

export interface LedgerInput {
  seen: Observations;
  cwd: string;
  changed: ChangedFile[];
  /** The lines that the user added to earlier summaries, by the id of each one's event. */
  additions: Map<string, string>;
}

const MAX_REMARKS = 200;
const MAX_THOUGHTS = 4;
/** How far back the names that the agent cares about are gathered. */
const SPOKEN_STEPS = 40;
const NO_STEPS = ['task_complete', 'report_intent', 'stop_bash', 'stop_powershell', 'list_bash', 'list_agents'];

const nameOf = (past: PastCall): string => past.result?.name ?? past.call.name;

/** `keptFrom` is where the kept steps begin. With `hasTodos`, the SQL that made the todo list says nothing more. */
export function factsOf(material: LedgerInput, keptFrom: number, hasTodos: boolean, pen: Pen): LedgerFacts {
  const { seen, changed, additions } = material;
  const isBefore = ({ at }: { at: number }) => at < keptFrom;
  const { told, failing } = attemptsIn(seen.calls.filter((past) => !NO_STEPS.includes(nameOf(past))));
  const tendsTodos = (past: PastCall) => nameOf(past) === 'sql' && /\btodo(?:s|_deps)\b/.test(argumentsText(past.call));
  const calls = new Map(
    told.filter((past) => isBefore(past) && !(hasTodos && tendsTodos(past))).map((past) => [past, callFact(past, pen)]),
  );
  const callsThat = (test: (past: PastCall) => boolean) =>
    [...calls].flatMap(([past, fact]) => (test(past) ? fact : []));
  const worked = ({ result }: PastCall) => (result && !hasFailed(result) && result.command) || '';

  // The last message of a turn that is still going on announces a call, like any other.
  const closes = ({ turn }: PastText, at: number) =>
    at + 1 < seen.messages.length ? seen.messages[at + 1]?.turn !== turn : seen.ending.kind !== 'calls';
  const closings = seen.messages
    .filter((message, at) => isBefore(message) && closes(message, at))
    .map((message) => quoting(message, 'Answered: ', () => plainProse(message.text), pen));
  const remarks = seen.messages
    .filter((message, at) => isBefore(message) && !closes(message, at))
    .slice(-MAX_REMARKS)
    .map((message) => quoting(message, 'Said: ', () => findingsIn(message.text), pen));
  // A thought comes before the message of its own reply.
  const thoughts = seen.thoughts
    .slice(-MAX_THOUGHTS)
    .map(({ at, turn, text }) => quoting({ at: at - 0.5, turn }, 'Thought: ', () => plainProse(text), pen));

  const words = [
    ...[...seen.prompts, ...seen.messages].sort((a, b) => a.at - b.at).slice(-SPOKEN_STEPS),
    ...seen.thoughts,
  ].map(({ text }) => text);
  const aims = told.slice(-SPOKEN_STEPS).flatMap((past) => (past.result?.files ? [] : argumentsText(past.call)));
  const spoken = new Set([...words, ...aims].flatMap((text) => namesIn(text.slice(0, 4000))));

  return {
    steps: [...calls.values(), ...closings, ...remarks].sort((a, b) => a.at - b.at),
    closings,
    lastClosing: closings.slice(-1),
    remarks,
    thoughts,
    answers: callsThat((past) => !past.result?.files && !past.result?.command && asksUser(past.call)),
    reports: callsThat((past) => AGENT_TOOLS.includes(nameOf(past))),
    commands: [
      ...callsThat((past) => !onlyLooks(worked(past)) && !checks(worked(past))),
      ...callsThat((past) => checks(worked(past))),
    ],
    failures: callsThat((past) => failing.has(past)),
    ...fileFacts(changed, seen.calls, spoken, pen),
    userNotes: seen.summaries.flatMap((summary) => {
      const added = additions.get(summary.eventId)?.trim();
      return added ? quoting(summary, '', () => added, { ...pen, relative: String }) : [];
    }),
    earlier: earlierFacts(seen.summaries, pen),
  };
}
