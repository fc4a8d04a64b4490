import { formatTokens } from '../../../base/text/format';
import { type CountTokens, estimateTokens, loadTokenizer } from '../../../base/text/tokens';
import { argumentsText } from '../../../events/calls';
import type { Span } from '../../../events/record';
import type { ModelFailure } from '../../../model/failure';
import { addressOf, type Provider } from '../../../model/provider';
import { type Log, withLog } from '../../../store/home/log';
import type { Message } from '../../../store/index/messages';
import { digestOf } from '../../references/content';
import { toolsFor } from '../../tools/table';
import type { ToolContext } from '../../tools/tool';
import { HistoryImages } from './images';
import { Instructions } from './instructions';
import type { MaskGuard } from './mask-guard';
import { type Outcome, type StreamNotice, streamReply } from './stream';
import { holdsReasoning, isSealed, readThoughts, type Thoughts } from './thoughts';
import type { ContextWindow } from './window';
import { type AssistantMessage, type Conversation, type WireRequest, wireRequest } from './wire';

export type RequestOutcome = Outcome & { warnings: string[] };

/** Tokenizers differ, but not by this much. */
const LOWEST_SHARE = 0.6;
/** Below this, no server is short of room. */
const SMALLEST_WINDOW = 2048;
const REFUSED_THOUGHTS = /signature|thinking.{0,20}block|encrypted[_ ]content|item.{0,80}reasoning|'rs_/i;
const REFUSED_IMAGE = /\bimages?(?:\b|_url)|\bvision\b|multi-?modal/i;

const originOf = (provider: Provider) =>
  digestOf([addressOf(provider), provider.type, provider.wireApi, provider.wireModel].join(' ')).slice(0, 16);

/** Makes a session's requests to one model, and learns from its refusals what to leave out. */
export class Requester {
  readonly #origin: string;
  readonly #images: HistoryImages;
  /** By reply, so that each is read once. */
  readonly #thoughts = new WeakMap<Span, Thoughts | undefined>();
  readonly #refused = new WeakSet<Thoughts>();
  readonly #warnings: string[] = [];
  #demandsReasoning = false;
  #hasWarnedOfLoss = false;

  constructor(
    readonly window: ContextWindow,
    private readonly guard: MaskGuard,
    readonly provider: Provider,
  ) {
    const { ref } = window.index;
    this.#origin = originOf(provider);
    this.#images = new HistoryImages(ref, provider, (text) => this.#warnings.push(text));
    withLog(ref.log, (log) => {
      window.index.update(log);
      const replies = this.#replies().flatMap((reply) => {
        const thoughts = this.#thoughtsOf(log, reply);
        return thoughts ? [[window.context.message(reply, log.entryAt) as AssistantMessage, thoughts] as const] : [];
      });
      this.#countThoughts(replies);
    });
  }

  #replies() {
    return this.window.context.items.filter(({ kind }) => kind === 'reply');
  }

  #thoughtsOf(log: Log, reply: Span): Thoughts | undefined {
    if (!this.#thoughts.has(reply)) this.#thoughts.set(reply, readThoughts(log, reply));
    const thoughts = this.#thoughts.get(reply);
    return thoughts?.origin === this.#origin && !this.#refused.has(thoughts) ? thoughts : undefined;
  }

  /** Tells the window which reasoning takes up room. */
  #countThoughts(replies: (readonly [Pick<AssistantMessage, 'calls' | 'reasoning'>, Thoughts | undefined])[]): void {
    this.window.thoughts = new Map(
      replies.flatMap(([{ calls, reasoning = '' }, thoughts]) =>
        calls[0] && holdsReasoning(thoughts) ? [[calls[0].callId, { text: reasoning }] as const] : [],
      ),
    );
  }

  #conversation(log: Log, place: ToolContext, system: string): Conversation {
    this.window.follow(log);
    // Copilot may have logged the key.
    const messages = this.guard.hide(new Instructions(place).addTo(this.window.messages(log)));
    const replies = this.#replies();
    const thoughts = messages
      .filter(({ role }) => role === 'assistant')
      .map((message, index) => [message, this.#thoughtsOf(log, replies[index] as Span)] as const);
    return {
      provider: this.provider,
      system,
      tools: toolsFor(place.isPlanMode),
      messages,
      thoughts: new Map(thoughts),
      imageOf: (attachment) => this.#images.get(log, attachment),
      demandsReasoning: this.#demandsReasoning,
    };
  }

  /** Sends the window as it is now. */
  async send(
    place: ToolContext,
    system: string,
    listening: { signal: AbortSignal; notify(notice: StreamNotice): void },
  ): Promise<RequestOutcome> {
    const { provider, window } = this;
    for (;;) {
      const [conversation, request] = withLog(place.ref.log, (log) => {
        const conversation = this.#conversation(log, place, system);
        return [conversation, wireRequest(conversation)] as const;
      });
      const promptCacheKey = digestOf(place.ref.id).slice(0, 32);
      const outcome = await streamReply(request, { provider, origin: this.#origin, promptCacheKey, ...listening });
      const { reply, failure, usage } = outcome;
      const isRefusal = failure && !usage && !outcome.hasSpoken;
      if (isRefusal && this.#adaptTo(failure, conversation.messages, request)) continue;
      for (const call of reply.calls) call.callId = window.unusedCallId(call.callId);
      this.#countThoughts([...request.thoughts, [reply, reply.thoughts]]);
      if (!failure && usage?.inputTokens) await this.#checkCount(conversation, usage.inputTokens);
      return { ...outcome, warnings: this.#warnings.splice(0) };
    }
  }

  /** Whether the next request will be without what this one was refused for. */
  #adaptTo({ kind, message }: ModelFailure, messages: readonly Message[], { thoughts }: WireRequest): boolean {
    // Some local servers refuse with HTTP 500.
    if (kind !== 'other' && kind !== 'server') return false;
    if (!this.#demandsReasoning && message.includes('reasoning_content')) return (this.#demandsReasoning = true);
    const sealed = [...thoughts.values()].filter(({ parts }) => parts.some(isSealed));
    if (sealed.length > 0 && REFUSED_THOUGHTS.test(message)) {
      for (const refused of sealed) this.#refused.add(refused);
      return true;
    }
    const prompts = messages.flatMap((it) => (it.role === 'user' && it.attachments.length > 0 ? [it.attachments] : []));
    return (
      REFUSED_IMAGE.test(message.replaceAll(this.provider.wireModel, '')) && this.#images.leaveOut(prompts, message)
    );
  }

  /** Ollama drops what does not fit its window, and the only sign of that is its count. */
  async #checkCount({ system, tools, messages }: Conversation, counted: number): Promise<void> {
    if (this.#hasWarnedOfLoss) return;
    const texts = messages.flatMap((it) => [it.text, ...(it.role === 'assistant' ? it.calls.map(argumentsText) : [])]);
    const sizeBy = (count: CountTokens) =>
      [system, JSON.stringify(tools), ...texts].reduce((sum, text) => sum + count(text), 0);
    const isShort = (sent: number) => sent > SMALLEST_WINDOW && counted < LOWEST_SHARE * sent;
    if (!isShort(sizeBy(estimateTokens))) return;
    const sent = sizeBy(await loadTokenizer());
    if (!isShort(sent)) return;
    this.#hasWarnedOfLoss = true;
    this.#warnings.push(
      `The server counted ${formatTokens(counted)} of the ~${formatTokens(sent)} tokens that were sent, so it has probably dropped the rest. Raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH), and set COPILOT_PROVIDER_MAX_PROMPT_TOKENS below that.`,
    );
  }
}
