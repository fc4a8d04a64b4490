import { mask } from '../../base/text/mask';
import { estimateTokens } from '../../base/text/tokens';
import { fileOperationOf, filesNamedBy } from '../../events/calls';
import type { NewEvent } from '../../events/encode';
import { type Entry, type EntryOf, type Figure, startsTurn } from '../../events/entry';
import type { Span } from '../../events/record';
import type { Saving } from '../../events/trimmed';
import { imagesIn, MESSAGE_TOKENS, type Message, modelMessageOf, type ReadEntry, weigh } from './messages';
import { ModelFold } from './model-fold';
import { isClaude, tokenFactorOf } from './models';
import { replayMessage } from './replay';
import type { PairedCall } from './timeline';
import { spanOf, type Timeline } from './timeline';

/** One message of the window. Its text stays in the log. */
export interface ContextItem extends Span {
  kind: 'summary' | 'prompt' | 'reply' | 'result';
  turn: number;
  /** An instant figure, from its size. */
  estimate: number;
  /** For a result, the reply that called for it. */
  caller?: Span;
  /** For a summary, how many of the replayable prompts came before its cut. */
  promptCount?: number;
  /** For a result, its tool, and the file that it shows. */
  tool?: string;
  file?: string;
  images?: number;
  /** For a reply, the part of the estimate that is reasoning. */
  reasoning?: number;
  /** Set once it has been trimmed. */
  savings?: Saving[];
}

interface CompactionCut {
  offset: number;
  turn: number;
  promptCount: number;
}

/** The last count in the log. It covers the items that start before `upTo`. */
export interface Anchor {
  total: number;
  upTo: number;
  time: number;
  /** The system prompt at that time. */
  systemPrompt?: Span;
  /** `provider` is the provider's count for a call by Copilot, which Copilot's own gauge ignores. */
  source: 'recorded' | 'patched' | 'provider';
}

export interface Overhead {
  system: number;
  tools: number;
}

const RESTORED = 'ctxdeck_compaction_restored:';

/** What a restore logs when it takes out a compaction or a trim: the counts from the time `since` up to here were of another context. */
export const compactionRestored = (since: number, what = 'compaction'): NewEvent => ({
  type: 'session.info',
  data: { infoType: RESTORED + since, message: `A ${what} was taken back.` },
});

export const REPLY_PRIMER_TOKENS = 3;
/** A shorter text stands in for a prompt that was taken out, as when a log is shared. It says nothing of the real size. */
const SHORTEST_SYSTEM_PROMPT = 200;
/** The medians of signed-in sessions in public logs. */
const TYPICAL: Overhead = { system: 10_200, tools: 11_400 };
const RECENT_TURNS = 5;

/** The model's context as a function of the log: what the agent sends, the gauge counts and a compaction cuts. It is plain data. */
export class ContextFold extends ModelFold {
  items: ContextItem[] = [];
  /** The prompts from which a compaction's replay chooses. */
  replayable: (Span & { textLength: number })[] = [];
  /** A result whose reply lies before this offset is not sent: the reply was compacted, cleared or cancelled. */
  floor = 0;
  /** Where the running compaction cuts, if one has started and not completed. */
  pendingCut?: CompactionCut;
  /** Where the last compaction cut. */
  compactedTo?: number;
  anchor?: Anchor;
  /** Every count of this window, so that an earlier one can stand in for those that a restore makes void. */
  anchors: Anchor[] = [];
  /** The last recorded system prompt figure, with the text that it counted. */
  system?: { tokens: number; prompt?: Span };
  tools?: number;
  systemPrompt?: Span & { estimate?: number };
  /** What the trims of this window took off the items so far. */
  savings: Saving[] = [];
  /** The reasoning of the replies before this offset is no longer counted. */
  reasoningFrom = 0;
  /** The estimates of all that each of the last few turns added. */
  growths: number[] = [];
  /** The errors since the last reply. */
  errors: Span[] = [];
  /** What the system prompt and the tools are taken to be while the log does not say. */
  typical = TYPICAL;
  /** The provider's count of the last request that ctxdeck itself made in this window. */
  ownCount?: { total: number; upTo: number; toolTokens: number; systemPrompt?: Span; model?: string };
  sinceAnchor = 0;
  #turn = 0;

  get #roughOverhead(): number {
    return (
      (this.system?.tokens ?? this.systemPrompt?.estimate ?? this.typical.system) + (this.tools ?? this.typical.tools)
    );
  }

  /** The size of the context with no tokenizer: the last count, and an estimate of what followed. */
  get roughTokens(): number {
    return (this.anchor?.total ?? this.#roughOverhead) + this.sinceAnchor;
  }

  /** The messages' part of that. It does not jump when a first count shows how large the tools really are. */
  get roughMessages(): number {
    return Math.max(0, this.roughTokens - this.#roughOverhead);
  }

  /** `paired` is the call of a result. */
  push(entry: Entry, { turn, cwd }: Pick<Timeline, 'turn' | 'cwd'>, paired?: PairedCall): void {
    if (entry.agent) return;
    this.#turn = turn;
    switch (entry.kind) {
      case 'start':
      case 'model':
        this.choose(entry);
        if (entry.kind === 'start' || !entry.isRouted) this.#dropReasoning(entry);
        break;
      case 'system': {
        this.noteLimit(entry, true);
        if (!this.anchor) this.tools = entry.toolTokens ?? this.tools;
        const isWhole = entry.text.length >= SHORTEST_SYSTEM_PROMPT;
        this.systemPrompt = {
          ...spanOf(entry),
          estimate: isWhole ? estimateTokens(entry.text) + MESSAGE_TOKENS : undefined,
        };
        break;
      }
      case 'prompt':
        if (entry.replayable) this.replayable.push({ ...spanOf(entry), textLength: entry.content.length });
        if (startsTurn(entry)) this.growths = [...this.growths.slice(1 - RECENT_TURNS), 0];
        this.#add(entry, 'prompt');
        break;
      case 'reply':
        this.useModel(entry.model);
        this.#add(entry, 'reply');
        if (this.errors.length > 0) this.errors = [];
        break;
      case 'error':
        this.errors.push(spanOf(entry));
        break;
      case 'callEnd': {
        const { reply, call } = paired ?? {};
        this.useModel(entry.model);
        const item = this.#addResult(entry, reply && this.#holds(reply) ? reply : undefined);
        if (item && call && !entry.byUser) item.tool = call.name;
        if (item && call && entry.ok && fileOperationOf(call) === 'view')
          item.file = mask(filesNamedBy(call, cwd).join());
        break;
      }
      case 'usage':
        this.#noteUsage(entry);
        break;
      case 'compactionStart':
        this.pendingCut = this.#cutAt(entry);
        this.#record(entry.figure, entry);
        break;
      case 'compactionEnd':
        if (entry.ok && entry.summary) this.#compact(entry);
        this.pendingCut = undefined;
        break;
      case 'cleared':
        this.replayable = [];
        this.floor = entry.offset;
        this.#restart([]);
        break;
      case 'notice':
        this.noteLimit(entry);
        if (entry.topic.startsWith(RESTORED)) this.#dropAnchorsSince(Number(entry.topic.slice(RESTORED.length)));
        break;
      case 'abort':
        this.floor = entry.offset;
        this.#dropReasoning(entry);
        break;
      case 'shutdown':
        if (!this.model || this.model === 'auto') this.useModel(entry.model);
        this.#record(entry.figure, entry);
        break;
    }
  }

  /** Copilot forgets the reasoning so far at a resume, a cancel and a change of model. */
  #dropReasoning({ offset }: Span): void {
    if (isClaude(this.countedModel)) return;
    const replies = this.items.slice(this.items.findLastIndex((item) => item.offset < this.reasoningFrom) + 1);
    for (const item of replies.filter(({ reasoning }) => reasoning)) {
      const { anchor } = this;
      const tokens = item.reasoning as number;
      // A provider's own count never held it.
      if (anchor && item.offset < anchor.upTo && anchor.source !== 'provider' && !this.ownCount)
        Object.assign(anchor, { total: anchor.total - tokens, source: 'patched' });
      Object.assign(item, { estimate: item.estimate - tokens, reasoning: undefined });
      this.reasoningFrom = offset;
    }
    if (this.reasoningFrom === offset) this.#useLastAnchor();
  }

  #add(entry: EntryOf<'prompt' | 'reply' | 'callEnd'>, kind: ContextItem['kind'], caller?: Span): ContextItem {
    const message = modelMessageOf(entry) as Message;
    const model = this.countedModel;
    const scale = { count: estimateTokens, model, factor: tokenFactorOf(model) };
    const estimate = weigh(message, scale);
    const item: ContextItem = { offset: entry.offset, length: entry.length, kind, turn: this.#turn, estimate, caller };
    if (message.role !== 'assistant') item.images = imagesIn(message) || undefined;
    else if (message.reasoning)
      item.reasoning = Math.max(0, estimate - weigh({ ...message, reasoning: '', outputTokens: undefined }, scale));
    if (entry.kind !== 'reply' && entry.trimmed) item.savings = entry.trimmed.savings;
    this.items.push(item);
    this.#addSavings(item);
    this.sinceAnchor += estimate;
    if (this.growths.length > 0) this.growths.push((this.growths.pop() as number) + estimate);
    return item;
  }

  #addSavings({ savings = [] }: ContextItem): void {
    for (const { until, tokens } of savings) {
      const known = this.savings.find((saving) => saving.until === until);
      if (known) known.tokens += tokens;
      else this.savings.push({ until, tokens });
    }
  }

  /** What has since been trimmed off the items before `upTo`, of a figure that was logged at `time`. */
  #savedSince(time: number, upTo: number): number {
    const sum = (savings: Saving[] = []) => savings.reduce((all, it) => all + (time <= it.until ? it.tokens : 0), 0);
    const later = this.items.slice(this.items.findLastIndex(({ offset }) => offset < upTo) + 1);
    return later.reduce((all, item) => all - sum(item.savings), sum(this.savings));
  }

  #holds({ offset }: Span): boolean {
    return offset >= this.floor && this.items.findLast((item) => item.offset <= offset)?.offset === offset;
  }

  #addResult(entry: EntryOf<'callEnd'>, caller: Span | undefined): ContextItem | undefined {
    this.noteLimit(entry);
    if (caller && entry.contextTokens && (this.anchor?.upTo ?? 0) <= caller.offset) {
      this.#moveAnchor(entry, entry.contextTokens, caller.offset, 'recorded');
    }
    return caller || entry.byUser ? this.#add(entry, 'result', caller) : undefined;
  }

  #noteUsage(entry: EntryOf<'usage'>): void {
    if (!entry.isMainCall) return;
    this.noteLimit(entry, entry.isOurs);
    this.tools = entry.toolTokens ?? this.tools;
    if (!entry.inputTokens) return;
    if (entry.isOurs) {
      const { systemPrompt, model } = this;
      if (this.system?.prompt?.offset !== systemPrompt?.offset) this.system = undefined;
      this.ownCount = {
        total: entry.inputTokens - this.#savedSince(entry.time, entry.offset),
        upTo: entry.offset,
        toolTokens: entry.toolTokens ?? 0,
        systemPrompt,
        model,
      };
      this.#moveAnchor(entry, entry.inputTokens, entry.offset, 'recorded');
    } else if (!this.anchor || this.anchor.source === 'provider')
      this.#moveAnchor(entry, entry.inputTokens, entry.offset, 'provider');
  }

  #record({ total, system, tools, messages }: Figure, entry: Entry & { limit?: number }): void {
    this.noteLimit(entry);
    this.tools = tools ?? this.tools;
    if (system) this.system = { tokens: system, prompt: this.systemPrompt };
    if (system && messages !== undefined) {
      const sum = system + (this.tools ?? this.typical.tools) + messages + REPLY_PRIMER_TOKENS;
      this.#moveAnchor(entry, tools ? (total ?? sum) : sum, entry.offset + 1, tools ? 'recorded' : 'patched');
    } else if (total) this.#moveAnchor(entry, total, entry.offset + 1, 'recorded');
  }

  #moveAnchor({ time }: Entry, total: number, upTo: number, source: Anchor['source']): void {
    const saved = this.#savedSince(time, upTo);
    const { systemPrompt } = this;
    const isPatched = saved > 0 && source === 'recorded';
    this.anchors.push({
      total: Math.max(0, total - saved),
      upTo,
      time,
      source: isPatched ? 'patched' : source,
      systemPrompt,
    });
    this.#useLastAnchor();
  }

  #dropAnchorsSince(since: number): void {
    this.anchors = this.anchors.filter(({ time }) => time < since);
    this.#useLastAnchor();
  }

  #useLastAnchor(): void {
    this.anchor = this.anchors.at(-1);
    const upTo = this.anchor?.upTo ?? 0;
    this.sinceAnchor = 0;
    for (let index = this.items.length - 1; index >= 0; index--) {
      const item = this.items[index] as ContextItem;
      if (item.offset < upTo) break;
      this.sinceAnchor += item.estimate;
    }
  }

  #cutAt({ offset }: Span): CompactionCut {
    return { offset, turn: this.#turn, promptCount: this.replayable.length };
  }

  #compact(entry: EntryOf<'compactionEnd'>): void {
    const { offset: cut, turn, promptCount } = this.pendingCut ?? this.#cutAt(entry);
    const summary: ContextItem = {
      ...spanOf(entry),
      kind: 'summary',
      turn,
      estimate: estimateTokens(entry.summary),
      promptCount,
    };
    this.floor = Math.max(this.floor, cut);
    this.compactedTo = cut;
    this.#restart([
      summary,
      ...this.items.filter((item) => item.kind !== 'summary' && (item.caller ?? item).offset > cut),
    ]);
    this.#record(entry.figure, entry);
  }

  #restart(items: ContextItem[]): void {
    this.items = items;
    this.anchor = this.ownCount = undefined;
    this.anchors = [];
    this.savings = [];
    for (const item of items) this.#addSavings(item);
    this.sinceAnchor = items.reduce((sum, item) => sum + item.estimate, 0);
  }

  /** The message of one item, read from the log. */
  message(item: ContextItem, read: ReadEntry): Message | undefined {
    const entry = read(item);
    if (entry?.kind !== 'compactionEnd') return entry && modelMessageOf(entry);
    return this.replay(entry.summary, read, item.promptCount);
  }

  /** The message that a compaction with this summary leaves in place of the first `promptCount` prompts and their turns. */
  replay(summary: string, read: ReadEntry, promptCount = this.replayable.length): Message {
    const lengths = this.replayable.slice(0, promptCount).map((prompt) => prompt.textLength);
    const promptAt = (index: number) => {
      const prompt = read(this.replayable[index] as Span);
      return prompt?.kind === 'prompt' ? prompt.content : '';
    };
    return { role: 'user', text: replayMessage(lengths, promptAt, summary), attachments: [] };
  }

  /** The whole window, with exactly one result straight after each call, as providers demand. */
  messages(read: ReadEntry): Message[] {
    const results = new Map<number, Message[]>();
    for (const item of this.items) {
      const result = item.caller && this.message(item, read);
      if (item.caller && result) results.set(item.caller.offset, [...(results.get(item.caller.offset) ?? []), result]);
    }
    return this.items.flatMap((item): Message[] => {
      const message = item.caller ? undefined : this.message(item, read);
      if (message?.role !== 'assistant') return message ? [message] : [];
      const answers = message.calls.map(
        ({ callId }): Message =>
          results.get(item.offset)?.find((result) => result.role === 'tool' && result.callId === callId) ?? {
            role: 'tool',
            callId,
            text: 'The call was interrupted before it gave a result.',
            ok: false,
            attachments: [],
          },
      );
      return [message, ...answers];
    });
  }
}
