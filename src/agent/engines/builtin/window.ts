import { randomBytes } from 'node:crypto';
import type { CountTokens } from '../../../base/text/tokens';
import type { Entry } from '../../../events/entry';
import type { Span } from '../../../events/record';
import type { Log } from '../../../store/home/log';
import { ContextFold, REPLY_PRIMER_TOKENS } from '../../../store/index/context';
import { LogCursor } from '../../../store/index/cursor';
import { MESSAGE_TOKENS, weigh } from '../../../store/index/messages';
import { tokenFactorOf } from '../../../store/index/models';
import type { TurnThoughts } from './thoughts';

/** A request smaller than this is mostly the provider's framing, and says little about how it counts text. */
const TELLING_TOKENS = 2000;
const MAX_RATIO = 2;

export interface FixedPrompt {
  system: string;
  toolTokens: number;
}

/** The provider's count of the last request, which held the items that start before `upTo`. */
interface Counted {
  total: number;
  upTo: number;
  systemPrompt?: Span;
  toolTokens: number;
  model?: string;
  thoughts: TurnThoughts;
}

/** Follows a session's log, and says how large the next request will be. */
export class ContextWindow {
  context = new ContextFold();
  eventCount = 0;
  /** Each turn puts a new map here. */
  thoughts: TurnThoughts = new Map();
  readonly #callIds = new Set<string>();
  #cursor = new LogCursor();
  #counted?: Counted;
  #weights = new WeakMap<Span, { tokens: number; callId?: string; thinking: number }>();
  #weighedBy?: { count: CountTokens; model: string };
  /** The provider's count over ours. It outlives a compaction, which the count itself does not. */
  #ratio = 1;

  follow(log: Log): void {
    if (!this.#cursor.isValidFor(log)) {
      this.context = new ContextFold();
      this.eventCount = 0;
      this.#cursor = new LogCursor();
      this.#counted = undefined;
    }
    for (const entry of this.#cursor.advance(log)) this.#push(entry);
  }

  #push(entry: Entry): void {
    this.eventCount++;
    this.context.push(entry);
    if (entry.kind === 'reply') for (const { callId } of entry.calls) this.#callIds.add(callId);
    if (entry.agent) return;
    if (entry.kind === 'usage' && entry.isOurs && entry.isMainCall && entry.inputTokens) {
      const { systemPrompt, model } = this.context;
      this.#counted = {
        total: entry.inputTokens,
        upTo: entry.offset,
        systemPrompt,
        toolTokens: entry.toolTokens ?? 0,
        model,
        thoughts: this.thoughts,
      };
    } else if (entry.kind === 'cleared' || (entry.kind === 'compactionEnd' && entry.ok)) this.#counted = undefined;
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
    const counted = this.#counted?.model === model ? this.#counted : undefined;
    const then =
      counted && sizeOf(this.systemText(log, counted.systemPrompt), counted.toolTokens, counted.upTo, counted.thoughts);
    // Some servers count only what was not in their cache, or what was left after they cut the prompt.
    if (!counted || !then || counted.total < then / MAX_RATIO) return Math.ceil(now * this.#ratio);
    if (then >= TELLING_TOKENS) this.#ratio = Math.min(MAX_RATIO, Math.max(1, counted.total / then));
    return Math.ceil(counted.total + (now - then) * this.#ratio);
  }
}
