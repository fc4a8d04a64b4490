import { z } from 'zod';
import { type Fields, fieldsOf, listOf, optionalText, textOf } from '../../../base/fields';
import { decodeRecords } from '../../../events/decode';
import { PRODUCER } from '../../../events/entry';
import { endOf, type Span } from '../../../events/record';
import type { Model } from '../../../model/language-model';
import type { Log } from '../../../store/home/log';

type StreamPart = Awaited<ReturnType<Model['doStream']>>['stream'] extends ReadableStream<infer Part> ? Part : never;

const PART = z.object({
  type: z.enum(['reasoning', 'text', 'call']),
  /** How much of the reply's text or reasoning it takes up. */
  length: z.number(),
  /** Anthropic's, of a thinking block, or Gemini's, of a call. */
  signature: z.string().optional(),
  redactedData: z.string().optional(),
  /** These three are of the responses API. */
  itemId: z.string().optional(),
  encryptedContent: z.string().optional(),
  phase: z.string().optional(),
});

const THOUGHTS = z.object({
  version: z.literal(1),
  /** A digest of the address and the model that gave them. No other gets them. */
  origin: z.string(),
  /** A digest of all that came before the reply, if its thinking is valid only after exactly that. */
  prefix: z.string().optional(),
  /** The reasoning came as `reasoning_content`, as DeepSeek and Kimi give it. */
  isReasoningContent: z.boolean().optional(),
  /** In the order that they came. */
  parts: z.array(PART),
});

/**
 * What a provider wants back with a reply, beside its text and calls. Each form goes back only as it came, because a
 * server that does not give a field may refuse it. It is logged with the reply, so that a resumed session sends the same.
 */
export type Thoughts = z.infer<typeof THOUGHTS>;
export type ReplyPart = z.infer<typeof PART>;

/** The reasoning that goes with a request, by the id of each reply's first call. */
export type TurnThoughts = Map<string | undefined, { text: string }>;

/** Whether it is reasoning that only its provider can read or vouch for. */
export const isSealed = (part: ReplyPart): boolean =>
  part.type === 'reasoning' && (part.signature ?? part.redactedData ?? part.encryptedContent) !== undefined;

export const holdsReasoning = (thoughts: Thoughts | undefined): boolean =>
  Boolean(thoughts?.isReasoningContent || thoughts?.parts.some(isSealed));

/** Gathers the thoughts of one reply from its stream. */
export class ThoughtCollector {
  readonly #parts: ReplyPart[] = [];
  readonly #open = new Map<string, ReplyPart>();
  #isReasoningContent?: boolean;

  constructor(private readonly isAnthropic: boolean) {}

  push(event: StreamPart): void {
    if (event.type === 'raw') {
      // The SDK's own parts do not tell this field from `reasoning`.
      const delta = fieldsOf(fieldsOf(listOf(fieldsOf(event.rawValue).choices)[0]).delta);
      if (textOf(delta.reasoning_content)) this.#isReasoningContent = true;
      return;
    }
    const part = this.#partOf(event);
    if (!part) return;
    if ('delta' in event) part.length += event.delta.length;
    const {
      anthropic = {},
      openai = {},
      provider = {},
    } = ('providerMetadata' in event && event.providerMetadata) || {};
    if (this.isAnthropic && part.type === 'reasoning') {
      part.redactedData ??= optionalText(anthropic.redactedData);
      if (!part.redactedData) part.signature = (part.signature ?? '') + textOf(anthropic.signature);
    }
    part.signature ??= optionalText(provider.thoughtSignature);
    part.itemId ??= optionalText(openai.itemId);
    part.phase ??= optionalText(openai.phase);
    // The one at the item's start may be incomplete.
    if (event.type === 'reasoning-end') part.encryptedContent = optionalText(openai.reasoningEncryptedContent);
  }

  #partOf(event: StreamPart): ReplyPart | undefined {
    const add = (type: ReplyPart['type']) => this.#parts[this.#parts.push({ type, length: 0 }) - 1] as ReplyPart;
    if (event.type === 'tool-call') return add('call');
    const [type, stage] = event.type.split('-');
    if ((type !== 'text' && type !== 'reasoning') || !('id' in event)) return undefined;
    const key = `${type} ${event.id}`;
    if (stage === 'start' || !this.#open.has(key)) this.#open.set(key, add(type));
    return this.#open.get(key);
  }

  /** Undefined if the text and the calls are all there is to send back. */
  thoughts(binding: Pick<Thoughts, 'origin' | 'prefix'>): Thoughts | undefined {
    const [parts, isReasoningContent] = [this.#parts, this.#isReasoningContent];
    const isWanted = isReasoningContent || parts.some((part) => isSealed(part) || part.signature || part.phase);
    return isWanted ? { version: 1, ...binding, isReasoningContent, parts } : undefined;
  }
}

/** For `assistant.message`. Copilot sends only the blocks that are tagged with its own provider's name. */
export const reasoningBlocksOf = (thoughts: Thoughts): Fields => ({ provider: PRODUCER, blocks: [thoughts] });

/** Those that ctxdeck logged with a reply. */
export function readThoughts(log: Log, reply: Span): Thoughts | undefined {
  if (!log.read(reply.offset, reply.length).includes('"reasoningBlocks"')) return undefined;
  const [record] = decodeRecords(log, reply.offset, endOf(reply));
  const { provider, blocks } = fieldsOf(fieldsOf(record?.event?.data).reasoningBlocks);
  return provider === PRODUCER ? THOUGHTS.safeParse(listOf(blocks)[0]).data : undefined;
}
