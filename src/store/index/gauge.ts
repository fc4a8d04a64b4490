import { oneLine } from '../../base/text/inert';
import type { CountTokens } from '../../base/text/tokens';
import { countAll, estimateTokens } from '../../base/text/tokens';
import { labelOf } from '../../events/calls';
import type { Span } from '../../events/record';
import { type ContextFold, type ContextItem, REPLY_PRIMER_TOKENS } from './context';
import { MESSAGE_TOKENS, type Message, type ReadEntry, type Scale, weigh } from './messages';
import { isClaude, type Limit, tokenFactorOf } from './models';
import { spanOf } from './timeline';

export interface ContextUse {
  used: number;
  system: number;
  tools: number;
  messages: number;
  /** False only if `used` is a figure from the log, with nothing after it. */
  estimated: boolean;
  model?: string;
  loggedLimit?: Limit;
}

export interface HeavyItem extends Span {
  eventId: string;
  kind: ContextItem['kind'];
  turn: number;
  tokens: number;
  label: string;
  images: number;
  isTrimmed: boolean;
}

/** The last share of the limit, which is kept free. */
export const BUFFER_SHARE = 0.05;

export const spaceOf = (used: number, limit: number): { free: number; buffer: number } => ({
  free: Math.max(0, Math.round((1 - BUFFER_SHARE) * limit - used)),
  buffer: Math.round(BUFFER_SHARE * limit),
});

/** Several real windows. A log that was never compacted can hold far more, and its older items keep their estimates. */
const MAX_COUNTED_TOKENS = 1_000_000;

/** Gives an item's tokens, or those of a system prompt's text. */
type Counter = { item(item: ContextItem): number; system(prompt: Span): number; scale: Scale };

/** Counts a context, and remembers the counts by offset. It is plain data, so each message is counted once for all runs. */
export class ContextMeter {
  /** The last result, and how far the log had been read. */
  measured?: { offset: number; use: ContextUse };
  /** The model and the factor that `counts` are for. */
  countedAs = '';
  counts: Record<number, number> = {};
  systemCounts: Record<number, number> = {};

  /** Runs `work` to learn which texts it counts, and then again with their real counts. Most often there are none. */
  async counting<T>(context: ContextFold, work: (count: CountTokens) => T): Promise<T> {
    const real = new Map([['', 0]]);
    for (;;) {
      const { countedAs, counts, systemCounts } = this;
      const current = context.items.flatMap(({ offset }) => (offset in counts ? [[offset, counts[offset]]] : []));
      Object.assign(this, { counts: Object.fromEntries(current), systemCounts: { ...systemCounts } });
      const missing = new Set<string>();
      const result = work((text) => real.get(text) ?? (missing.add(text) && estimateTokens(text)));
      if (missing.size === 0) return result;
      Object.assign(this, { countedAs, counts, systemCounts });
      for (const [text, tokens] of await countAll([...missing])) real.set(text, tokens);
    }
  }

  /** `typical` is what the system prompt and the tools are taken to be where the log does not say. */
  measure(context: ContextFold, read: ReadEntry, count: CountTokens, typical = context.typical): ContextUse {
    const { anchor, items, model, limit, systemPrompt } = context;
    const base = { model, loggedLimit: limit };
    // A session that has sent nothing has no context, and which engine will fill it is not known.
    if (!anchor && items.length === 0) return { ...base, used: 0, system: 0, tools: 0, messages: 0, estimated: false };
    const counter = this.#counter(context, read, count);
    /** How much the system prompt has grown since `earlier`. */
    const drift = (earlier: Span | undefined) =>
      !earlier || !systemPrompt || earlier.offset === systemPrompt.offset
        ? 0
        : Math.round(counter.scale.factor * (counter.system(systemPrompt) - counter.system(earlier)));
    const recordedSystem = context.system && context.system.tokens + drift(context.system.prompt);
    const added = sumOf(
      items.filter((item) => item.offset >= (anchor?.upTo ?? 0)),
      counter,
    );
    const tools = context.tools ?? typical.tools;
    if (!anchor) {
      const isLogged = systemPrompt?.estimate !== undefined;
      const system =
        recordedSystem ?? (isLogged ? Math.round(counter.scale.factor * counter.system(systemPrompt)) : typical.system);
      return {
        ...base,
        used: system + tools + added + REPLY_PRIMER_TOKENS,
        system,
        tools,
        messages: added,
        estimated: true,
      };
    }
    const used = anchor.total + added + drift(anchor.systemPrompt);
    const rest = used - REPLY_PRIMER_TOKENS;
    // With no recorded split, System/Tools is whatever the messages do not explain.
    const overhead = Math.max(
      0,
      recordedSystem ? Math.min(rest, recordedSystem + tools) : rest - sumOf(items, counter),
    );
    return {
      ...base,
      used,
      system: Math.max(0, overhead - tools),
      tools: Math.min(tools, overhead),
      messages: rest - overhead,
      estimated: anchor.source !== 'recorded' || added > 0 || anchor.systemPrompt?.offset !== systemPrompt?.offset,
    };
  }

  heaviest(context: ContextFold, read: ReadEntry, count: CountTokens, most: number, cwd: string): HeavyItem[] {
    return weightsOf(context.items, this.#counter(context, read, count))
      .sort((a, b) => b.tokens - a.tokens || a.item.offset - b.item.offset)
      .slice(0, most)
      .map(({ item, tokens }) => ({
        ...spanOf(item),
        kind: item.kind,
        turn: item.turn,
        tokens,
        eventId: read(item)?.id ?? '',
        label: itemLabel(item, read, cwd),
        images: item.images ?? 0,
        isTrimmed: item.savings !== undefined,
      }));
  }

  /** The tokens that it would save to send these messages in place of the items at their offsets. */
  savings(
    context: ContextFold,
    read: ReadEntry,
    count: CountTokens,
    messages: Map<number, Message>,
  ): Map<number, number> {
    const counter = this.#counter(context, read, count);
    return new Map(
      weightsOf(context.items, counter).flatMap(({ item: { offset }, tokens }) => {
        const message = messages.get(offset);
        return message ? [[offset, tokens - weigh(message, counter.scale)]] : [];
      }),
    );
  }

  /** How this session's model counts. */
  scale(context: ContextFold, read: ReadEntry, count: CountTokens): Scale {
    return this.#counter(context, read, count).scale;
  }

  #counter(context: ContextFold, read: ReadEntry, count: CountTokens): Counter {
    const system = (prompt: Span) => {
      const entry = prompt.offset in this.systemCounts ? undefined : read(prompt);
      return (this.systemCounts[prompt.offset] ??= count(entry?.kind === 'system' ? entry.text : '') + MESSAGE_TOKENS);
    };
    let known: Scale | undefined;
    const scaleOf = () => {
      if (known) return known;
      const { countedModel: model, system: recorded, reasoningFrom } = context;
      // A log that holds both the system prompt and its figure gives its own factor.
      const own =
        isClaude(model) && recorded?.prompt ? Number((recorded.tokens / system(recorded.prompt)).toFixed(2)) : 0;
      known = { count, model, factor: own > 0.95 && own < 1.6 ? own : tokenFactorOf(model) };
      const countedAs = `${model} ${known.factor} ${reasoningFrom}`;
      if (this.countedAs !== countedAs) Object.assign(this, { countedAs, counts: {} });
      return known;
    };
    const item = (it: ContextItem) => {
      const scale = scaleOf();
      const message = it.offset in this.counts ? undefined : context.message(it, read);
      if (message?.role === 'assistant' && it.offset < context.reasoningFrom) message.reasoning = '';
      return (this.counts[it.offset] ??= message ? weigh(message, scale) : 0);
    };
    return {
      item,
      system,
      get scale() {
        return scaleOf();
      },
    };
  }
}

/** Newest first. Which items are counted goes by their estimates, so that it never depends on what was counted before. */
function weightsOf(items: readonly ContextItem[], counter: Counter): { item: ContextItem; tokens: number }[] {
  let newer = 0;
  return items.toReversed().map((item) => {
    newer += item.estimate;
    const isCounted = newer <= MAX_COUNTED_TOKENS;
    return { item, tokens: isCounted ? counter.item(item) : item.estimate };
  });
}

const sumOf = (items: readonly ContextItem[], counter: Counter) =>
  weightsOf(items, counter).reduce((sum, { tokens }) => sum + tokens, 0);

export function itemLabel(item: ContextItem, read: ReadEntry, cwd: string): string {
  if (item.kind === 'summary') return 'summary of earlier turns';
  const entry = read(item);
  if (entry?.kind === 'prompt') return oneLine(entry.text || entry.sent);
  const reply = item.caller ? read(item.caller) : entry;
  if (reply?.kind !== 'reply') return 'shell command';
  const call = reply.calls.find(({ callId }) => entry?.kind !== 'callEnd' || callId === entry.callId);
  return call ? labelOf(call, cwd) : oneLine(reply.text);
}

const FORECAST_TURNS = 20;

/**
 * Turns until the context reaches `threshold`, if each adds what the last few did. Unknown if that is too far off to
 * tell. It goes by what was added and not by the figure, which also jumps when a count corrects an estimate.
 */
export function turnsUntil(threshold: number, { used }: ContextUse, growths: readonly number[]): number | undefined {
  if (used >= threshold) return 0;
  const turns = Math.ceil((threshold - used) / (growths.reduce((a, b) => a + b, 0) / growths.length));
  return turns < FORECAST_TURNS ? turns : undefined;
}

/** The peak of each of `count` stretches, so that a long session keeps its compactions in a chart. */
export const peaksOf = (levels: readonly number[], count: number): number[] =>
  Array.from({ length: count }, (_, at) => {
    const [from, to] = [at, at + 1].map((edge) => Math.floor((edge * levels.length) / count)) as [number, number];
    return Math.max(...levels.slice(from, Math.max(to, from + 1)));
  });
