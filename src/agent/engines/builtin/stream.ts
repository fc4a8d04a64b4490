import { isFields, isTooDeep, parseJson } from '../../../base/fields';
import type { ToolCall } from '../../../events/entry';
import { classifyFailure, type ModelFailure } from '../../../model/failure';
import { languageModel } from '../../../model/language-model';
import type { Provider } from '../../../model/provider';
import { type Usage, UsageMeter } from '../../../model/usage';
import { Watchdog } from '../../../model/watchdog';
import { ThoughtCollector, type Thoughts } from './thoughts';
import type { WireRequest } from './wire';

export interface Reply {
  text: string;
  reasoning: string;
  /** Arguments that are not a JSON object are kept as the string that came. */
  calls: ToolCall[];
  thoughts?: Thoughts;
  /** Why it is not whole, if the provider stopped it. */
  cutShort?: 'length' | 'content-filter';
}

export interface Outcome {
  /** After a failure, what was said before it, with no calls. */
  reply: Reply;
  usage?: Usage;
  failure?: ModelFailure;
  /** Output had come before the failure, if only of a call. */
  hasSpoken?: boolean;
}

/** What has come since the last one. */
type Streamed = { kind: 'streamed'; text: string; reasoning: string };
export type StreamNotice = Streamed | { kind: 'status'; status: string | undefined };

interface StreamOptions {
  provider: Provider;
  /** For the reply's thoughts. */
  origin: string;
  /** The responses API sends requests with the same key to the same cache. */
  promptCacheKey: string;
  signal: AbortSignal;
  notify(notice: StreamNotice): void;
}

/** A fast model sends thousands of pieces in a second, and the screen needs one for each frame. */
const BATCH_MS = 16;
/** What a call or a block of reasoning counts as towards the limit of a reply's size, beside its text. */
const FRAME_CHARACTERS = 100;

function argumentsOf(input: string): ToolCall['args'] {
  const args = parseJson(input.trim() || '{}');
  return isFields(args) && !isTooDeep(args) ? args : input;
}

/** One call of the model. It does not throw. */
export async function streamReply(
  { prompt, tools, prefix }: WireRequest,
  { provider, origin, promptCacheKey, signal, notify }: StreamOptions,
): Promise<Outcome> {
  const reply: Reply = { text: '', reasoning: '', calls: [] };
  const collector = new ThoughtCollector(provider.type === 'anthropic');
  const meter = new UsageMeter(provider.type === 'anthropic');
  const watchdog = new Watchdog(provider, (status) => notify({ kind: 'status', status }));
  let hasEnded = false;
  let pending: Streamed | undefined;
  const flush = () => {
    if (pending && !signal.aborted) notify(pending);
    pending = undefined;
  };
  try {
    const { stream } = await languageModel(provider, () => watchdog.noteResponse()).doStream({
      prompt,
      tools,
      providerOptions: { openai: { promptCacheKey } },
      includeRawChunks: true,
      abortSignal: AbortSignal.any([signal, watchdog.signal]),
    });
    for await (const part of stream) {
      if (part.type === 'error') throw part.error;
      if ('delta' in part) watchdog.noteOutput(part.delta);
      else if (/^(?:tool-input|reasoning)-start$/.test(part.type)) watchdog.noteOutput(part.type, FRAME_CHARACTERS);
      watchdog.signal.throwIfAborted();
      collector.push(part);
      if (part.type === 'raw') meter.push(part.rawValue);
      else if (part.type === 'text-delta' || part.type === 'reasoning-delta') {
        const kind = part.type === 'text-delta' ? 'text' : 'reasoning';
        reply[kind] += part.delta;
        if (!pending) setTimeout(flush, BATCH_MS);
        pending ??= { kind: 'streamed', text: '', reasoning: '' };
        pending[kind] += part.delta;
      } else if (part.type === 'tool-call')
        reply.calls.push({ callId: part.toolCallId, name: part.toolName, args: argumentsOf(part.input) });
      else if (part.type === 'finish') {
        const { unified, raw } = part.finishReason;
        hasEnded = unified !== 'error' && (unified !== 'other' || Boolean(raw));
        reply.cutShort = unified === 'length' || unified === 'content-filter' ? unified : undefined;
      }
    }
    if (!hasEnded) throw new Error('the stream ended without a finish reason');
    return { reply: { ...reply, thoughts: collector.thoughts({ origin, prefix }) }, usage: meter.usage };
  } catch (error) {
    const failure = classifyFailure(watchdog.signal.reason ?? error, provider);
    return { reply: { ...reply, calls: [] }, usage: meter.usage, failure, hasSpoken: watchdog.hasSpoken };
  } finally {
    watchdog.end();
    flush();
  }
}
