import { fieldsOf } from '../base/fields';
import { decodeRecords } from '../events/decode';
import { editsOf, type FileEdit } from '../events/edits';
import type { Entry, EntryOf, ToolCall } from '../events/entry';
import { endOf, type Span } from '../events/record';
import { asksUser, saidIn, speaks } from '../events/speech';
import type { Log } from '../store/home/log';
import type { FinishedCall } from '../store/index/fold';
import { messageSpansIn } from '../store/index/index-file';
import type { ReadEntry } from '../store/index/messages';
import type { SessionIndex } from '../store/index/session-index';
import { callIn } from '../store/index/timeline';

export interface TurnText {
  turn: number;
  text: string;
}

/** Something that was said or thought, and its offset in the log. */
export interface PastText extends TurnText {
  at: number;
}

export interface PastMessage extends PastText {
  /** More work followed it in the same reply. */
  readonly hasCalls: boolean;
}

/** A call. Its arguments and its output are read from the log only when they are asked for. */
export interface PastCall {
  at: number;
  turn: number;
  cwd: string;
  readonly call: ToolCall;
  readonly output: string;
  readonly edits: FileEdit[];
  /** Undefined while it has no result. */
  result?: FinishedCall;
}

export interface PastPrompt extends PastText, Pick<EntryOf<'prompt'>, 'content' | 'human' | 'replayable'> {
  isFlawed: boolean;
  attached: string[];
}

export interface EarlierSummary extends PastText {
  eventId: string;
}

/** What the model has seen since the session began, or since its context was last cleared, whatever was compacted. */
export interface Observations {
  prompts: PastPrompt[];
  messages: PastMessage[];
  /** The newest reasoning in the window. */
  thoughts: PastText[];
  /** The main agent's, and the changes that sub-agents made to files. */
  calls: PastCall[];
  delegated: PastCall[];
  /** What Copilot found in the instruction files of folders that the agent went into. It tells the model only once. */
  rules: PastText[];
  summaries: EarlierSummary[];
  /** How the conversation ends. */
  ending: { kind: 'prompt' | 'calls' | 'reply' | 'abort' | 'error'; text?: string };
}

const THOUGHT_REPLIES = 30;

class LoggedCall implements PastCall {
  readonly at: number;
  readonly turn: number;
  #call?: ToolCall;

  constructor(
    private readonly index: SessionIndex,
    private readonly read: ReadEntry,
    readonly result: FinishedCall,
  ) {
    [this.at, this.turn] = [result.call.offset, result.turn];
  }

  get cwd(): string {
    return this.index.timeline.placeAt(this.result.offset)?.cwd ?? '';
  }

  get call(): ToolCall {
    if (this.#call) return this.#call;
    const asking = this.read(this.result.call);
    const ended = asking?.kind === 'callStart' ? undefined : this.read(this.result);
    const callId = ended?.kind === 'callEnd' ? ended.callId : '';
    return (this.#call = callIn(asking, callId) ?? { callId, name: this.result.name, args: {} });
  }

  get output(): string {
    const ended = this.read(this.result);
    return ended?.kind === 'callEnd' ? ended.text : '';
  }

  get edits(): FileEdit[] {
    const ended = this.read(this.result);
    return ended?.kind === 'callEnd' ? editsOf(this.call, ended, this.cwd) : [];
  }
}

/** Few of a long session's replies fit in a ledger, so each is read only when it is asked for. */
class LoggedReply implements PastMessage {
  readonly at: number;
  readonly turn: number;

  constructor(
    private readonly read: ReadEntry,
    private readonly message: Span & { turn: number },
  ) {
    [this.at, this.turn] = [message.offset, message.turn];
  }

  get hasCalls(): boolean {
    const entry = this.read(this.message);
    return entry?.kind === 'reply' && !entry.calls.every(speaks);
  }

  /** A question is told with its answer, as a call. */
  get text(): string {
    const entry = this.read(this.message);
    return entry?.kind === 'reply' ? saidIn({ ...entry, calls: entry.calls.filter((call) => !asksUser(call)) }) : '';
  }
}

function givesRules(log: Log, prompt: Span): boolean {
  const [record] = decodeRecords(log, prompt.offset, endOf(prompt));
  const { source, kind } = fieldsOf(record?.event?.data);
  return source === 'instruction-discovery' || fieldsOf(kind).type === 'instruction_discovered';
}

function endingOf(last: Entry | undefined, calls: readonly PastCall[]): Observations['ending'] {
  if (last?.kind === 'error') return { kind: 'error', text: last.text };
  if (last?.kind === 'prompt' || last?.kind === 'abort') return { kind: last.kind };
  const isClosed = calls.some(
    ({ result }) => result?.name === 'task_complete' && result.ok && result.offset > (last?.offset ?? 0),
  );
  return { kind: last?.kind === 'reply' && last.calls.length > 0 && !isClosed ? 'calls' : 'reply' };
}

function callsOf(index: SessionIndex, read: ReadEntry): PastCall[] {
  const { timeline, facts } = index;
  const calls: PastCall[] = [];
  for (const finished of index.list('calls'))
    if (!finished.isAgent || (finished.files && !finished.isRead)) calls.push(new LoggedCall(index, read, finished));
  for (const open of timeline.open) {
    const call = open.isAgent ? undefined : timeline.callOf(open, read);
    if (call) calls.push({ at: open.span.offset, turn: open.turn, cwd: timeline.cwd, call, output: '', edits: [] });
  }
  return calls.filter(({ at }) => at >= facts.clearedAt).sort((a, b) => a.at - b.at);
}

/** The material of a ledger, oldest first. The index says where each thing is, and only what is quoted is read from the log. */
export function observationsOf(index: SessionIndex, log: Log): Observations {
  const { context, facts } = index;
  const read = log.entryAt;
  const isSeen = ({ offset }: Span) => offset >= facts.clearedAt;
  const spans = messageSpansIn(index.bytesOf('messages')).filter(isSeen);
  const flawed = new Set(index.read('flaws').map(({ offset }) => offset));
  const all = callsOf(index, read);
  const calls = all.filter(({ result }) => !result?.isAgent);
  const prompts: PastPrompt[] = [];
  const rules: PastText[] = [];
  for (const { offset: at, length, turn, kind } of spans) {
    const entry = kind === 'prompt' ? read({ offset: at, length }) : undefined;
    if (entry?.kind !== 'prompt') continue;
    const { text, content, human, replayable, attachments } = entry;
    const attached = attachments.map((attachment) => attachment.path ?? attachment.name);
    const isFlawed = flawed.has(at) || text.includes('\ufffd');
    if (human || replayable) prompts.push({ at, turn, text, content, human, replayable, isFlawed, attached });
    else if (givesRules(log, entry)) rules.push({ at, turn, text: content || entry.sent });
  }
  return {
    prompts,
    rules,
    calls,
    delegated: all.filter(({ result }) => result?.isAgent),
    messages: spans.flatMap((message) => (message.kind === 'reply' ? new LoggedReply(read, message) : [])),
    thoughts: context.items
      .filter(({ kind }) => kind === 'reply')
      .slice(-THOUGHT_REPLIES)
      .flatMap((item) => {
        const entry = read(item);
        const text = entry?.kind === 'reply' ? entry.reasoning.trim() : '';
        return text ? { at: item.offset, turn: item.turn, text } : [];
      }),
    summaries: index.read('compactions').flatMap((compaction) => {
      const entry = isSeen(compaction) ? read(compaction) : undefined;
      return entry?.kind === 'compactionEnd' && entry.summary
        ? { at: entry.offset, turn: compaction.turn, text: entry.summary, eventId: entry.id }
        : [];
    }),
    ending: endingOf(facts.lastWord && read(facts.lastWord), calls),
  };
}
