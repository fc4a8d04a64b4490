import { crc32 } from 'node:zlib';
import { flatten } from '../../base/text/fold';
import { oneLine } from '../../base/text/inert';
import { mask } from '../../base/text/mask';
import { commandOf, descriptionOf, fileOperationOf, filesNamedBy, subjectOf } from '../../events/calls';
import type { ChangeKind } from '../../events/edits';
import { countDiff, editsOf } from '../../events/edits';
import type { Entry, EntryOf, ToolCall } from '../../events/entry';
import { isConversation, startsTurn } from '../../events/entry';
import type { DamageKind, Span } from '../../events/record';
import { answerIn, saidIn } from '../../events/speech';
import { withoutSummaryTags } from '../../events/summary-text';
import { ActivityFold } from './activity';
import { ContextFold } from './context';
import type { ReadEntry } from './messages';
import type { Reading } from './readings';
import { ReadingFold } from './readings';
import type { PairedCall } from './timeline';
import { spanOf, Timeline } from './timeline';

export interface Turn extends Span {
  number: number;
  eventId: string;
  time: number;
  /** The time of the last message or call before it, which is when the turn before ended. */
  idleSince: number;
  /** The start of the prompt, on one line. */
  excerpt: string;
}

/** Where a change's diff can be read. For a copy, `null` is a file that did not exist, and undefined one that was not kept. */
export type DiffSource =
  | { call?: Span; result: Span }
  /** Paths of Copilot's copies. */
  | { before: string | null | undefined; after: string | null | undefined }
  /** Hashes of blobs, from the capture of the turn with this prompt. */
  | { eventId: string; before: string | null | undefined; after: string | null | undefined };

export interface Change {
  turn: number;
  path: string;
  kind: ChangeKind;
  added: number;
  removed: number;
  by: 'tool' | 'agent' | 'shell';
  source: DiffSource;
  /** Why it may be someone else's, as a clause. */
  doubt?: string;
}

/** A call that has ended. Its own span is that of the result. */
export interface FinishedCall extends Span {
  turn: number;
  name: string;
  /** The entry that holds its arguments. */
  call: Span;
  ok: boolean;
  exitCode?: number;
  isRefused?: true;
  isAgent?: true;
  /** The start of a shell command, on one line. */
  command?: string;
  description?: string;
  /** The files that a file tool read or changed. */
  files?: string[];
  isRead?: true;
  /** For any other call, this is equal where two calls ask for the same. */
  hash?: number;
}

/** A prompt, a reply or a summary, as search compares it. */
export interface MessageText extends Span {
  turn: number;
  /** `answer` is the user's, to a question. `aside` is a sub-agent's, or what is left of a damaged record. */
  kind: 'prompt' | 'reply' | 'answer' | 'summary' | 'aside';
  /** On one line. */
  text: string;
}

export interface Compaction extends Span {
  turn: number;
  checkpoint?: number;
  /** How many levels came before it. */
  level: number;
}

export interface Flaw extends Span {
  /** `mended` was read whole, from a line that was not valid. */
  kind: DamageKind | 'mended';
}

/** The lists of an index, by the type of their items. They only grow. */
export interface IndexItems {
  turns: Turn;
  /** The offset of each turn alone, which is quick to read. */
  starts: number;
  calls: FinishedCall;
  changes: Change;
  messages: MessageText;
  compactions: Compaction;
  flaws: Flaw;
  readings: Reading;
  /** The rough size of the context's messages after each model call. */
  levels: number;
}

export type ListName = keyof IndexItems;

/** Where the items go. Those of a list that is left out are not worked out. */
export type Sinks = { [Name in ListName]?: (item: IndexItems[Name]) => void };

export interface Facts {
  /** The kind of the first entry. */
  firstKind?: Entry['kind'];
  /** The program that began the session. */
  producer?: string;
  version?: string;
  startedAt: number;
  /** The time of the last message or call, and of the last event of any kind. */
  lastUsedAt: number;
  lastEventAt: number;
  firstPrompt?: string;
  /** When the last turn began. */
  promptedAt?: number;
  /** Something was said in it, even if no prompt can be read. */
  hasPrompt: boolean;
  events: number;
  flaws: number;
  compactions: number;
  levels: number;
  modelCalls: number;
  toolCalls: number;
  commands: number;
  /** Where the context was last cleared, and the length of all prompts, replies and results since. */
  clearedAt: number;
  characters: number;
  /** The last prompt, reply, error or cancel of the main agent. */
  lastWord?: Span;
}

const excerptOf = (text: string, length = 160) => oneLine(mask(text), length);

/** What a search looks at in a message: what people and models wrote, and never ids or keys. `call` is that of a result. */
export function wordsOf(entry: Entry, call?: ToolCall): string | undefined {
  switch (entry.kind) {
    case 'compactionEnd':
      return withoutSummaryTags(entry.summary);
    case 'reply':
      return saidIn(entry);
    case 'callEnd':
      return answerIn(entry, call);
    default:
      return entry.kind === 'prompt' || entry.kind === 'damage' ? entry.text : undefined;
  }
}

/**
 * The one fold over a log. Its public fields are plain data with offsets and no bodies, so that it can be saved and
 * taken up again. All the text that it keeps has its keys masked.
 */
export class IndexFold {
  timeline = new Timeline();
  context = new ContextFold();
  activity = new ActivityFold();
  usage = new ReadingFold();
  facts: Facts = {
    startedAt: 0,
    lastUsedAt: 0,
    lastEventAt: 0,
    hasPrompt: false,
    events: 0,
    flaws: 0,
    compactions: 0,
    levels: 0,
    modelCalls: 0,
    toolCalls: 0,
    commands: 0,
    clearedAt: 0,
    characters: 0,
  };
  readonly #sinks: Sinks;

  /** `saved` is a fold that has been through JSON. */
  constructor(sinks: Sinks = {}, saved?: Pick<IndexFold, 'timeline' | 'context' | 'activity' | 'usage' | 'facts'>) {
    this.#sinks = sinks;
    for (const part of ['timeline', 'context', 'activity', 'usage', 'facts'] as const)
      Object.assign(this[part], saved?.[part]);
  }

  push(entry: Entry, read?: ReadEntry): void {
    const { timeline, context, facts } = this;
    const paired = timeline.push(entry, read);
    if (startsTurn(entry)) this.#addTurn(entry);
    context.push(entry, timeline, paired);
    this.activity.push(entry);
    this.#count(entry);
    const reading = this.#sinks.readings && this.usage.push(entry, timeline.turn, context.model);
    if (reading) this.#sinks.readings?.(reading);
    if (this.#sinks.messages) this.#addMessage(entry, paired?.call);
    if (entry.kind === 'callEnd') this.#addResult(entry, paired);
    else if (entry.kind === 'reply' && !entry.agent) {
      facts.levels++;
      this.#sinks.levels?.(context.roughMessages);
    } else if (entry.kind === 'compactionEnd' && entry.ok && !entry.agent) {
      facts.compactions++;
      this.#sinks.compactions?.({
        ...spanOf(entry),
        turn: timeline.turn,
        checkpoint: entry.checkpoint,
        level: facts.levels,
      });
    }
    if (entry.mended || entry.kind === 'damage') {
      facts.flaws++;
      this.#sinks.flaws?.({ ...spanOf(entry), kind: entry.kind === 'damage' ? entry.damage : 'mended' });
    }
  }

  #count(entry: Entry): void {
    const { facts } = this;
    const { kind, time } = entry;
    facts.events++;
    facts.firstKind ??= kind;
    facts.startedAt ||= time;
    facts.lastEventAt = time || facts.lastEventAt;
    if (time && isConversation(entry)) facts.lastUsedAt = time;
    facts.hasPrompt ||= isConversation(entry) || kind === 'compactionEnd' || kind === 'damage';
    if (kind === 'start') {
      facts.producer ??= entry.producer;
      facts.version ??= entry.version;
    } else if (kind === 'reply') facts.modelCalls++;
    else if (kind === 'callEnd') facts.toolCalls++;
    if (entry.agent) return;
    if (kind === 'prompt') facts.characters += entry.sent.length;
    else if (kind === 'reply' || kind === 'callEnd') facts.characters += entry.text.length;
    else if (kind === 'cleared') Object.assign(facts, { clearedAt: entry.offset, characters: 0, lastWord: undefined });
    if (startsTurn(entry) || kind === 'reply' || kind === 'abort' || kind === 'error') facts.lastWord = spanOf(entry);
  }

  #addTurn({ offset, length, id: eventId, time, text }: EntryOf<'prompt'>): void {
    const { timeline, facts } = this;
    facts.firstPrompt ??= excerptOf(text, 200);
    facts.promptedAt = time;
    this.#sinks.starts?.(offset);
    this.#sinks.turns?.({
      offset,
      length,
      number: timeline.turn,
      eventId,
      time,
      idleSince: facts.lastUsedAt,
      excerpt: excerptOf(text),
    });
  }

  #addMessage(entry: Entry, call: ToolCall | undefined): void {
    const words = wordsOf(entry, call);
    if (words === undefined || (!words && entry.kind !== 'prompt')) return;
    const own =
      entry.kind === 'prompt' || entry.kind === 'reply' ? entry.kind : entry.kind === 'callEnd' ? 'answer' : 'summary';
    const kind = entry.agent || entry.kind === 'damage' ? 'aside' : own;
    const text = flatten(mask(words));
    const { offset, length } = entry;
    if (text || kind === 'prompt') this.#sinks.messages?.({ offset, length, turn: this.timeline.turn, kind, text });
  }

  #addResult(result: EntryOf<'callEnd'>, paired: PairedCall | undefined): void {
    const { calls, changes } = this.#sinks;
    const { turn, cwd } = this.timeline;
    const { offset, length, ok, exitCode, isRefused, agent } = result;
    if (changes)
      for (const { path, kind, diff } of editsOf(paired?.call, result, cwd)) {
        const source = { call: paired?.span, result: { offset, length } };
        changes({ turn, path: mask(path), kind, ...countDiff(diff), by: agent ? 'agent' : 'tool', source });
      }
    const call = paired?.call;
    if (call && commandOf(call)) this.facts.commands++;
    if (!calls || !call) return;
    const [command, files] = [commandOf(call), filesNamedBy(call, cwd)];
    const asked = command ? command.trim().replace(/\s+/g, ' ') : files.length === 0 && subjectOf(call, cwd);
    calls({
      offset,
      length,
      turn,
      name: call.name,
      call: paired.span,
      ok,
      exitCode,
      isRefused,
      isAgent: agent ? true : undefined,
      command: command ? excerptOf(command) : undefined,
      description: excerptOf(descriptionOf(call)) || undefined,
      files: files.length > 0 ? files.map((file) => mask(file)) : undefined,
      isRead: fileOperationOf(call) === 'view' || undefined,
      hash: asked === false ? undefined : crc32(asked),
    });
  }
}
