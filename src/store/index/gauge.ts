import { oneLine } from '../../base/text/inert';
import type { CountTokens } from '../../base/text/tokens';
import { subjectOf } from '../../events/calls';
import type { Span } from '../../events/record';
import { type ContextFold, type ContextItem, REPLY_PRIMER_TOKENS } from './context';
import { MESSAGE_TOKENS, type ReadEntry, type Scale, weigh } from './messages';
import { isClaude, tokenFactorOf } from './models';

export interface ContextUse {
  used: number;
  system: number;
  tools: number;
  messages: number;
  /** False only if `used` is a figure from the log, with nothing after it. */
  estimated: boolean;
  model?: string;
  loggedLimit?: number;
}

export interface HeavyItem extends Span {
  kind: ContextItem['kind'];
  turn: number;
  tokens: number;
  label: string;
}

/** The last share of the limit, which is kept free. */
export const BUFFER_SHARE = 0.05;

export const spaceOf = (used: number, limit: number): { free: number; buffer: number } => ({
  free: Math.max(0, Math.round((1 - BUFFER_SHARE) * limit - used)),
  buffer: Math.round(BUFFER_SHARE * limit),
});

/** Several real windows. A log that was never compacted can hold far more, and its older items keep their estimates. */
const MAX_COUNTED_TOKENS = 1_500_000;

/** Counts a context. It remembers what it has counted, so that measuring a growing log again is cheap. */
export class ContextMeter {
  readonly #counted = new WeakMap<Span, number>();

  constructor(
    private readonly context: ContextFold,
    private readonly count: CountTokens,
  ) {}

  /** Whether the log holds the whole figure, so that `measure` will count nothing. */
  static isRecorded({ anchor, items, system, tools, systemPrompt }: ContextFold): boolean {
    return (
      (!anchor && items.length === 0) ||
      Boolean(
        anchor &&
          system &&
          tools &&
          anchor.systemPrompt === systemPrompt &&
          items.every((item) => item.offset < anchor.upTo),
      )
    );
  }

  measure(read: ReadEntry): ContextUse {
    const { anchor, items, model, limit, systemPrompt } = this.context;
    const upTo = anchor?.upTo ?? 0;
    const added = this.#sum(
      items.filter((item) => item.offset >= upTo),
      read,
    );
    const tools = this.context.tools ?? this.context.typical.tools;
    const base = { model, loggedLimit: limit };
    // A session that has sent nothing has no context, and which engine will fill it is not known.
    if (!anchor && items.length === 0) return { ...base, used: 0, system: 0, tools: 0, messages: 0, estimated: false };
    if (!anchor) {
      const system = this.#systemTokens(read) ?? this.context.typical.system;
      return {
        ...base,
        used: system + tools + added + REPLY_PRIMER_TOKENS,
        system,
        tools,
        messages: added,
        estimated: true,
      };
    }
    const drift = this.#drift(anchor.systemPrompt, read);
    const used = anchor.total + added + drift;
    const estimated = anchor.source !== 'recorded' || added > 0 || anchor.systemPrompt !== systemPrompt;
    const rest = used - REPLY_PRIMER_TOKENS;
    // With no recorded split, System/Tools is whatever the messages do not explain.
    const overhead = Math.max(
      0,
      this.context.system
        ? Math.min(rest, (this.#systemTokens(read) as number) + tools)
        : rest - this.#sum(items, read),
    );
    return {
      ...base,
      used,
      system: Math.max(0, overhead - tools),
      tools: Math.min(tools, overhead),
      messages: rest - overhead,
      estimated,
    };
  }

  heaviest(read: ReadEntry, count: number, cwd: string): HeavyItem[] {
    this.#sum(this.context.items, read);
    return this.context.items
      .map((item) => ({ item, tokens: this.#counted.get(item) ?? item.estimate }))
      .sort((a, b) => b.tokens - a.tokens)
      .slice(0, count)
      .map(({ item, tokens }) => ({
        offset: item.offset,
        length: item.length,
        kind: item.kind,
        turn: item.turn,
        tokens,
        label: labelOf(item, read, cwd),
      }));
  }

  /** How this session's model counts. A log that holds both the system prompt and its figure gives its own factor. */
  scale(read: ReadEntry): Scale {
    const { model, system } = this.context;
    const own = isClaude(model) && system?.prompt ? system.tokens / this.#plainTokens(system.prompt, read) : 0;
    return { count: this.count, model, factor: own > 0.95 && own < 1.6 ? own : tokenFactorOf(model) };
  }

  #sum(items: ContextItem[], read: ReadEntry): number {
    let scale: Scale | undefined;
    let total = 0;
    for (const item of items.toReversed()) {
      if (!this.#counted.has(item) && total < MAX_COUNTED_TOKENS) {
        const message = this.context.message(item, read);
        scale ??= this.scale(read);
        this.#counted.set(item, message ? weigh(message, scale) : 0);
      }
      total += this.#counted.get(item) ?? item.estimate;
    }
    return total;
  }

  #systemTokens(read: ReadEntry): number | undefined {
    const { system, systemPrompt } = this.context;
    if (system) return system.tokens + this.#drift(system.prompt, read);
    if (systemPrompt?.estimate === undefined) return undefined;
    return Math.round(this.scale(read).factor * this.#plainTokens(systemPrompt, read));
  }

  /** How much the system prompt has grown since `earlier`. */
  #drift(earlier: Span | undefined, read: ReadEntry): number {
    const { systemPrompt } = this.context;
    if (!earlier || !systemPrompt || earlier === systemPrompt) return 0;
    return Math.round(
      this.scale(read).factor * (this.#plainTokens(systemPrompt, read) - this.#plainTokens(earlier, read)),
    );
  }

  #plainTokens(systemPrompt: Span, read: ReadEntry): number {
    if (!this.#counted.has(systemPrompt)) {
      const entry = read(systemPrompt);
      this.#counted.set(systemPrompt, MESSAGE_TOKENS + (entry?.kind === 'system' ? this.count(entry.text) : 0));
    }
    return this.#counted.get(systemPrompt) as number;
  }
}

function labelOf(item: ContextItem, read: ReadEntry, cwd: string): string {
  if (item.kind === 'summary') return 'summary of earlier turns';
  const entry = read(item);
  if (entry?.kind === 'prompt') return oneLine(entry.text || entry.sent);
  const reply = item.caller ? read(item.caller) : entry;
  if (reply?.kind !== 'reply') return 'shell command';
  const call = reply.calls.find(({ callId }) => entry?.kind !== 'callEnd' || callId === entry.callId);
  return call ? `${oneLine(call.name)} ${subjectOf(call, cwd)}` : oneLine(reply.text);
}

const RATE_TURNS = 5;

/** Turns until the context reaches `threshold`, at the growth of the last few turns. Unknown if it has not grown. */
export function turnsUntil(
  threshold: number,
  used: number,
  turns: readonly { tokensBefore: number }[],
): number | undefined {
  if (used >= threshold) return 0;
  const levels = [...turns.slice(-RATE_TURNS).map((turn) => turn.tokensBefore), used];
  const growths = levels
    .slice(1)
    .map((level, index) => level - (levels[index] as number))
    .filter((growth) => growth > 0);
  return growths.length > 0
    ? Math.ceil((threshold - used) / (growths.reduce((a, b) => a + b) / growths.length))
    : undefined;
}
