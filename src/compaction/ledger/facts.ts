import { argumentsText, commandOf, hasFailed, isLookup } from '../../events/calls';
import type { ChangedFile } from '../../store/index/chronicle';
import type { Observations, PastCall, PastMessage } from '../history';
import { AGENT_TOOLS, attemptsIn, checks, isQuestion, nameOf, onlyLooks, printsFile } from './attempts';
import { earlierFacts } from './earlier';
import { type Fact, type Pen, quoting } from './fact';
import { fileFacts } from './files';
import { PROSE_FILE } from './names';
import { findingsIn, plainProse } from './prose';
import { sightingsOf } from './sightings';
import { callFact } from './steps';

/** Each group runs from the least to the most needed, mostly from the oldest to the newest. A fact may be in several. */
export interface LedgerFacts {
  /** All messages and calls before the kept steps. */
  steps: Fact[];
  /** The last message of each turn, and the newest of those by itself. */
  closings: Fact[];
  lastClosing: Fact[];
  /** What the agent set out just before it asked the user something. */
  proposals: Fact[];
  remarks: Fact[];
  thoughts: Fact[];
  answers: Fact[];
  reports: Fact[];
  /** Searches, and commands that printed a file. */
  lookups: Fact[];
  /** Those that worked and did more than look. Builds and tests are the most needed. */
  commands: Fact[];
  /** The SQL that made the todos, where the session has no database to read them from. */
  todos: Fact[];
  failures: Fact[];
  changed: Fact[];
  reads: Fact[];
  sightings: Fact[];
  /** The calls that read or wrote a document, and the commands that hold a long text or script. */
  documents: Fact[];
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

const OUTPUT_FILTER = /\s*(?:2>&1|\|\s*(?:tail|head|select-object)\b[^|;&\n]*)/gi;
const MAX_REMARKS = 200;
const LONG_CALL = 1500;
const MAX_THOUGHTS = 4;
/** A shorter one only announces its call. */
const SHORTEST_THOUGHT = 100;

const wasLeftRunning = (past: PastCall) =>
  past.result?.exitCode === undefined && /\bis still running after\b/.test(past.output);

/** `keptFrom` is where the kept steps begin. With `hasTodos`, the SQL that made the todo list says nothing more. */
export function factsOf(material: LedgerInput, keptFrom: number, hasTodos: boolean, pen: Pen): LedgerFacts {
  const { seen, changed, additions } = material;
  const isBefore = ({ at }: { at: number }) => at < keptFrom;
  const { told, failing } = attemptsIn(seen.calls);
  const tendsTodos = (past: PastCall) => nameOf(past) === 'sql' && /\btodo(?:s|_deps)\b/.test(argumentsText(past.call));
  const calls = new Map(
    told.filter((past) => isBefore(past) && !(hasTodos && tendsTodos(past))).map((past) => [past, callFact(past, pen)]),
  );
  const callsThat = (test: (past: PastCall) => boolean) =>
    [...calls].flatMap(([past, fact]) => (test(past) ? fact : []));
  const worked = (past: PastCall) =>
    (past.result?.command && !hasFailed(past.result) && !wasLeftRunning(past) && commandOf(past.call)) || '';

  const acting = told.filter((past) => !onlyLooks(worked(past)));
  const distinct = new Set(new Map(acting.map((past) => [worked(past).replace(OUTPUT_FILTER, ''), past])).values());

  const said = (message: PastMessage) =>
    quoting(message, 'Said: ', () => (message.hasCalls ? findingsIn : plainProse)(message.text), pen);
  const closes = (at: number) => seen.messages[at + 1]?.turn !== seen.messages[at]?.turn;
  const closings = seen.messages.filter((message, at) => isBefore(message) && closes(at)).map(said);
  const between = seen.messages.filter((message, at) => isBefore(message) && !closes(at)).slice(-MAX_REMARKS);
  const remarks = between.map(said);
  const proposals = told
    .filter(isQuestion)
    .flatMap(
      (question) => remarks[between.findLastIndex(({ at, turn }) => at <= question.at && turn === question.turn)] ?? [],
    );
  // A thought comes before the message of its own reply.
  const thoughts = seen.thoughts
    .filter(({ text }, at, all) => Buffer.byteLength(text) >= SHORTEST_THOUGHT || at === all.length - 1)
    .slice(-MAX_THOUGHTS)
    .map(({ at, turn, text }) => quoting({ at: at - 0.5, turn }, 'Thought: ', () => plainProse(text), pen));

  return {
    steps: [...calls.values(), ...closings, ...remarks].sort((a, b) => a.at - b.at),
    closings,
    lastClosing: closings.slice(-1),
    proposals,
    remarks,
    thoughts,
    answers: callsThat(isQuestion),
    lookups: callsThat((past) => (!past.result?.files && isLookup(past.call)) || printsFile(worked(past))),
    reports: callsThat((past) => AGENT_TOOLS.includes(nameOf(past))),
    commands: [false, true].flatMap((isCheck) =>
      callsThat((past) => distinct.has(past) && checks(worked(past)) === isCheck),
    ),
    todos: callsThat((past) => tendsTodos(past) && /\binsert\b/i.test(argumentsText(past.call))),
    failures: callsThat((past) => failing.has(past)),
    ...fileFacts(
      changed,
      [...seen.calls, ...seen.delegated].sort((a, b) => a.at - b.at),
      pen,
    ),
    sightings: sightingsOf(seen.calls, pen),
    documents: callsThat(
      ({ result }) =>
        result?.files?.every((file) => PROSE_FILE.test(file)) ??
        ((result?.call.length ?? 0) > LONG_CALL && Boolean(result?.command)),
    ),
    userNotes: seen.summaries.flatMap((summary) => {
      const added = additions.get(summary.eventId)?.trim();
      return added ? quoting(summary, '', () => added, { ...pen, relative: String }) : [];
    }),
    earlier: earlierFacts(seen, pen),
  };
}
