import { isFields, isTooDeep, parseJson } from '../../../base/fields';
import type { ToolCall } from '../../../events/entry';
import { classifyFailure, type ModelFailure } from '../../../model/failure';
import { languageModel } from '../../../model/language-model';
import type { Provider } from '../../../model/provider';
import type { Tool } from '../../tools/tool';
import { Thoughts } from './thoughts';
import type { WirePrompt } from './wire';

export interface Reply {
  text: string;
  reasoning: string;
  /** Arguments that are not a JSON object are kept as the string that came. */
  calls: ToolCall[];
  inputTokens?: number;
  outputTokens?: number;
  /** Why it is not whole, if the provider stopped it. */
  cutShort?: 'length' | 'content-filter';
}

/** What has come since the last one. */
export type Streamed = { kind: 'streamed'; text: string; reasoning: string };

/** A fast model sends thousands of pieces in a second, and the screen needs one for each frame. */
const BATCH_MS = 16;

function argumentsOf(input: string): ToolCall['args'] {
  const args = parseJson(input.trim() || '{}');
  return isFields(args) && !isTooDeep(args) ? args : input;
}

export async function streamReply(
  provider: Provider,
  prompt: WirePrompt,
  tools: Record<string, Tool>,
  signal: AbortSignal,
  onStreamed: (streamed: Streamed) => void,
): Promise<{ reply: Reply; thoughts: Thoughts } | { failure: ModelFailure }> {
  const reply: Reply = { text: '', reasoning: '', calls: [] };
  const thoughts = new Thoughts(provider.type === 'anthropic');
  let hasEnded = false;
  let pending: Streamed | undefined;
  const flush = () => {
    if (pending && !signal.aborted) onStreamed(pending);
    pending = undefined;
  };
  try {
    const { stream } = await languageModel(provider).doStream({
      prompt,
      tools: Object.entries(tools).map(([name, { description, parameters }]) => ({
        type: 'function',
        name,
        description,
        inputSchema: parameters,
        strict: provider.wireApi === 'responses' ? false : undefined,
      })),
      includeRawChunks: true,
      abortSignal: signal,
    });
    for await (const part of stream) {
      if (part.type === 'error') throw part.error;
      thoughts.push(part);
      if (part.type === 'text-delta' || part.type === 'reasoning-delta') {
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
        reply.inputTokens = part.usage.inputTokens.total || undefined;
        reply.outputTokens = part.usage.outputTokens.total || undefined;
      }
    }
    if (!hasEnded) throw new Error('the stream ended without a finish reason');
    return { reply, thoughts };
  } catch (error) {
    return { failure: classifyFailure(error, provider) };
  } finally {
    flush();
  }
}
