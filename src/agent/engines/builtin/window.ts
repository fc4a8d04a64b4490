import { randomBytes } from 'node:crypto';
import type { CountTokens } from '../../../base/text/tokens';
import type { Span } from '../../../events/record';
import type { Log } from '../../../store/home/log';
import { type ContextFold, REPLY_PRIMER_TOKENS } from '../../../store/index/context';
import type { Message } from '../../../store/index/messages';
import { MESSAGE_TOKENS, weigh } from '../../../store/index/messages';
import { tokenFactorOf } from '../../../store/index/models';
import type { SessionIndex } from '../../../store/index/session-index';
import type { TurnThoughts } from './thoughts';

/** A request smaller than this is mostly the provider's framing, and says little about how it counts text. */
const TELLING_TOKENS = 2000;
const MAX_RATIO = 2;

export interface FixedPrompt {
  system: string;
  toolTokens: number;
}

/** Says how large the next request will be. That is not the session's gauge: it has this engine's own prompt and tools. */
export class ContextWindow {
  /** Each request puts a new map here. */
  thoughts: TurnThoughts = new Map();
  readonly #callIds = new Set<string>();
  /** The thoughts that went with the last request that the provider counted. */
  #counted?: { upTo: number; thoughts: TurnThoughts };
  #weights = new WeakMap<Span, { tokens: number; callId?: string; thinking: number }>();
  #weighedBy?: { count: CountTokens; model: string };
  /** The provider's count over ours. It is kept after a compaction, when the count itself no longer applies. */
  #ratio = 1;

  constructor(readonly index: SessionIndex) {}

  get context(): ContextFold {
    return this.index.context;
  }

  follow(log: Log): void {
    this.index.update(log);
    const upTo = this.context.ownCount?.upTo;
    if (upTo !== this.#counted?.upTo)
      this.#counted = upTo === undefined ? undefined : { upTo, thoughts: this.thoughts };
  }

  messages(log: Log): Message[] {
    const messages = this.context.messages(log.entryAt);
    for (const message of messages) if (message.role === 'tool') this.#callIds.add(message.callId);
    return messages;
  }

  /** Some servers give no id, or the same one each time, and the log joins a result to its call by id. */
  unusedCallId(given: string): string {
    const id = given && !this.#callIds.has(given) ? given : `call_${randomBytes(12).toString('hex')}`;
    this.#callIds.add(id);
    return id;
  }

  systemText(log: Log, span: Span | undefined): string {
    const entry = span && log.entryAt(span);
    return entry?.kind === 'system' ? entry.text : '';
  }

  /** The provider's last count, and ours for what has changed since. Copilot's figures hold its own, larger, overhead. */
  measure(log: Log, { system, toolTokens }: FixedPrompt, model: string, count: CountTokens): number {
    if (this.#weighedBy?.count !== count || this.#weighedBy.model !== model) this.#weights = new WeakMap();
    this.#weighedBy = { count, model };
    const factor = tokenFactorOf(model);
    const weightOf = (item: ContextFold['items'][number]) => {
      const message = this.context.message(item, log.entryAt);
      const callId = message?.role === 'assistant' ? message.calls[0]?.callId : undefined;
      // With no model named, a reply weighs what its text does.
      const tokens = message ? weigh(message, { count, factor, model: undefined }) : 0;
      return { tokens, callId, thinking: factor * count(this.thoughts.get(callId)?.text ?? '') };
    };
    const sizeOf = (systemText: string, tools: number, upTo: number, thoughts: TurnThoughts) => {
      let total = factor * (count(systemText) + MESSAGE_TOKENS) + tools + REPLY_PRIMER_TOKENS;
      for (const item of this.context.items) {
        if (item.offset >= upTo) break;
        const weight = this.#weights.get(item) ?? weightOf(item);
        this.#weights.set(item, weight);
        total += weight.tokens + (thoughts.has(weight.callId) ? weight.thinking : 0);
      }
      return total;
    };
    const now = sizeOf(system, toolTokens, Number.POSITIVE_INFINITY, this.thoughts);
    const counted =
      this.#counted && this.context.ownCount?.model === model
        ? { ...this.context.ownCount, ...this.#counted }
        : undefined;
    const then =
      counted && sizeOf(this.systemText(log, counted.systemPrompt), counted.toolTokens, counted.upTo, counted.thoughts);
    // Some servers count only what was not in their cache, or what was left after they cut the prompt.
    if (!counted || !then || counted.total < then / MAX_RATIO) return Math.ceil(now * this.#ratio);
    if (then >= TELLING_TOKENS) this.#ratio = Math.min(MAX_RATIO, Math.max(1, counted.total / then));
    return Math.ceil(counted.total + (now - then) * this.#ratio);
  }
}
