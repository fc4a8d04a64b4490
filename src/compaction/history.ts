import { fieldsOf, textOf } from '../base/fields';
import { hasFailed } from '../events/calls';
import type { Entry, ToolCall } from '../events/entry';
import { pathKey } from '../events/paths';
import type { Span } from '../events/record';
import type { FinishedCall } from '../store/index/fold';
import { wordsOf } from '../store/index/fold';
import { messageSpansIn } from '../store/index/index-file';
import type { ReadEntry } from '../store/index/messages';
import type { SessionIndex } from '../store/index/session-index';
import { callIn } from '../store/index/timeline';

export interface TurnText {
  turn: number;
  text: string;
}

/** A call of the main agent. Its arguments are read from the log only when they are asked for. */
export interface PastCall {
  turn: number;
  cwd: string;
  readonly call: ToolCall;
  /** Undefined while it has no result. */
  result?: FinishedCall;
}

export interface PastPrompt extends TurnText {
  human: boolean;
  replayable: boolean;
  isFlawed: boolean;
  attached: string[];
  /** How many calls it led to. */
  calls: number;
}

export interface EarlierSummary extends TurnText {
  eventId: string;
}

/** What the model has seen since the session began, or since its context was last cleared, whatever was compacted. */
export interface Observations {
  prompts: PastPrompt[];
  /** The last message of each turn. */
  closings: TurnText[];
  /** The newest of the messages before those. */
  remarks: TurnText[];
  /** These three are in the order of last use. */
  failures: Map<string, PastCall>;
  commands: Map<string, PastCall>;
  reads: Map<string, { path: string; turn: number }>;
  /** The user's answers to the model's questions. */
  answers: PastCall[];
  /** What sub-agents handed back. */
  reports: Map<string, PastCall>;
  summaries: EarlierSummary[];
  steps: PastCall[];
  /** How the conversation ends. */
  ending: { kind: 'prompt' | 'calls' | 'reply' | 'abort' | 'error'; text?: string };
}

const RECENT_STEPS = 6;
const KEPT_REMARKS = 200;
const NO_STEPS = ['task_complete', 'report_intent'];

/** Calls with a key in common try the same thing, so the success of one resolves the failure of another. */
const attemptKeys = ({ name, command, files, isRead, hash }: FinishedCall) =>
  files?.map((file) => `${isRead ? 'read' : 'change'} ${pathKey(file)}`) ?? [`${command ? 'run' : name} ${hash}`];

/** A task in the background only says that it has begun. Its report is read later. */
const isReport = (name: string, past: PastCall) =>
  name === 'read_agent' || (name === 'task' && fieldsOf(past.call.args).mode !== 'background');

/** Moves the key to the end, so that the map stays in the order of last use. */
function setLast<V>(map: Map<string, V>, key: string, value: V): void {
  map.delete(key);
  map.set(key, value);
}

class LoggedCall implements PastCall {
  constructor(
    private readonly index: SessionIndex,
    private readonly read: ReadEntry,
    readonly result: FinishedCall,
  ) {}

  get turn(): number {
    return this.result.turn;
  }

  get cwd(): string {
    return this.index.timeline.placeAt(this.result.offset)?.cwd ?? '';
  }

  get call(): ToolCall {
    const ended = this.read(this.result);
    const callId = ended?.kind === 'callEnd' ? ended.callId : '';
    return callIn(this.read(this.result.call), callId) ?? { callId, name: this.result.name, args: {} };
  }
}

/** Few of a long session's replies fit in a ledger, so each is read only when it is asked for. */
class LoggedReply implements TurnText {
  readonly at: number;
  readonly turn: number;

  constructor(
    private readonly read: ReadEntry,
    private readonly message: Span & { turn: number },
  ) {
    [this.at, this.turn] = [message.offset, message.turn];
  }

  get text(): string {
    return wordsOf(this.read(this.message) as Entry) ?? '';
  }
}

function callsIn(
  calls: readonly LoggedCall[],
): Pick<Observations, 'failures' | 'commands' | 'reads' | 'answers' | 'reports'> {
  const found: ReturnType<typeof callsIn> = {
    failures: new Map(),
    commands: new Map(),
    reads: new Map(),
    answers: [],
    reports: new Map(),
  };
  for (const past of calls) {
    const { turn, name, command, files, isRead } = past.result;
    const keys = attemptKeys(past.result);
    const key = keys[0] as string;
    if (hasFailed(past.result)) {
      found.commands.delete(key);
      setLast(found.failures, key, past);
      continue;
    }
    for (const each of keys) found.failures.delete(each);
    if (name === 'ask_user') found.answers.push(past);
    else if (isReport(name, past)) setLast(found.reports, `${turn} ${key}`, past);
    else if (command) setLast(found.commands, key, past);
    else if (isRead && files?.[0]) setLast(found.reads, pathKey(files[0]), { path: files[0], turn });
  }
  return found;
}

function endingOf(last: Entry | undefined, calls: readonly LoggedCall[]): Observations['ending'] {
  if (last?.kind === 'error') return { kind: 'error', text: last.text };
  if (last?.kind === 'prompt' || last?.kind === 'abort') return { kind: last.kind };
  const isClosed = calls.some(
    ({ result }) => result.name === 'task_complete' && result.ok && result.offset > (last?.offset ?? 0),
  );
  return { kind: last?.kind === 'reply' && last.calls.length > 0 && !isClosed ? 'calls' : 'reply' };
}

/** The material of a ledger. The index says where each thing is, and only what is quoted is read from the log. */
export function observationsOf(index: SessionIndex, read: ReadEntry): Observations {
  const { timeline, facts } = index;
  const isSeen = ({ offset }: Span) => offset >= facts.clearedAt;
  const messages = messageSpansIn(index.bytesOf('messages')).filter(isSeen);
  const flawed = new Set(index.read('flaws').map(({ offset }) => offset));
  const finished = index
    .read('calls')
    .flatMap((it) => (it.isAgent || !isSeen(it.call) ? [] : new LoggedCall(index, read, it)));
  const open = timeline.open.flatMap((it) => {
    const call = it.isAgent || !isSeen(it.span) ? undefined : timeline.callOf(it, read);
    return call ? { at: it.span.offset, name: call.name, past: { turn: it.turn, cwd: timeline.cwd, call } } : [];
  });
  const asked = [
    ...finished.map((past) => ({ at: past.result.call.offset, name: past.result.name, past })),
    ...open,
  ].sort((a, b) => a.at - b.at);
  const callCounts: number[] = [];
  for (const { past } of asked) callCounts[past.turn] = (callCounts[past.turn] ?? 0) + 1;

  const said = [
    ...messages.flatMap((message) => (message.kind === 'reply' ? new LoggedReply(read, message) : [])),
    // Autopilot gives its closing message to a tool.
    ...asked.flatMap(({ at, name, past }) => {
      const text = name === 'task_complete' ? textOf(fieldsOf(past.call.args).summary) : '';
      return text.trim() ? { at, turn: past.turn, text } : [];
    }),
  ].sort((a, b) => a.at - b.at);
  const isClosing = (_: unknown, at: number) => said[at + 1]?.turn !== said[at]?.turn;

  return {
    prompts: messages.flatMap((message) => {
      const entry = message.kind === 'prompt' ? read(message) : undefined;
      if (entry?.kind !== 'prompt' || !(entry.human || entry.replayable)) return [];
      const { text, human, replayable = false, attachments } = entry;
      const attached = attachments.map((attachment) => attachment.path ?? attachment.name);
      const calls = human ? (callCounts[message.turn] ?? 0) : 0;
      return {
        turn: message.turn,
        text,
        human,
        replayable,
        isFlawed: flawed.has(message.offset) || text.includes('\ufffd'),
        attached,
        calls,
      };
    }),
    closings: said.filter(isClosing),
    remarks: said.filter((it, at) => !isClosing(it, at)).slice(-KEPT_REMARKS),
    ...callsIn(finished),
    summaries: index.read('compactions').flatMap((compaction) => {
      const entry = isSeen(compaction) ? read(compaction) : undefined;
      return entry?.kind === 'compactionEnd' && entry.summary
        ? { turn: compaction.turn, text: entry.summary, eventId: entry.id }
        : [];
    }),
    steps: asked
      .filter(({ name }) => !NO_STEPS.includes(name))
      .slice(-RECENT_STEPS)
      .map(({ past }) => past),
    ending: endingOf(facts.lastWord && read(facts.lastWord), finished),
  };
}
