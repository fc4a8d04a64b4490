import { createAnthropic } from '@ai-sdk/anthropic';
import { getModelCapabilities } from '@ai-sdk/anthropic/internal';
import { createOpenAI } from '@ai-sdk/openai';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { defaultSettingsMiddleware, type LanguageModelMiddleware, wrapLanguageModel } from 'ai';
import { UserError } from '../base/errors';
import { addressOf, type Provider } from './provider';
import { fetchFor } from './request';

export type Model = ReturnType<typeof wrapLanguageModel>;

// The SDK would print its warnings over the screen.
globalThis.AI_SDK_LOG_WARNINGS = false;

/** OpenAI's reasoning models refuse `max_tokens`, which is all that many other servers know. */
const isReasoningModel = (model: string) => /^(?:o\d|gpt-[5-9])/i.test(model);

/** What Copilot asks for. With more, a full context and the reply would not fit in the window of some models. */
const CLAUDE_OUTPUT_TOKENS = 32_000;
const UNKNOWN_OUTPUT_TOKENS = 8192;

/** By the well-known name, since the SDK would guess from the wire name. Undefined leaves it to the server. */
function outputLimitOf({ type, model, maxOutputTokens }: Provider): number | undefined {
  if (maxOutputTokens) return maxOutputTokens;
  const name = model.toLowerCase().replaceAll('.', '-');
  if (name.includes('claude-')) return Math.min(CLAUDE_OUTPUT_TOKENS, getModelCapabilities(name).maxOutputTokens);
  return type === 'anthropic' ? UNKNOWN_OUTPUT_TOKENS : undefined;
}

function wireOf(provider: Provider, onResponse?: () => void): Model {
  const send: typeof fetch = async (url, init) => {
    const response = await fetchFor(provider)(url, init);
    onResponse?.();
    return response;
  };
  // With no key of its own the SDK would look for one in the environment. `fetchFor` replaces this one.
  const settings = { baseURL: addressOf(provider), apiKey: 'unused', fetch: send };
  if (provider.type === 'anthropic') return createAnthropic(settings)(provider.wireModel);
  if (provider.wireApi === 'responses') return createOpenAI(settings).responses(provider.wireModel);
  return createOpenAICompatible({
    ...settings,
    name: 'provider',
    includeUsage: true,
    transformRequestBody: ({ max_tokens, ...body }) => ({
      ...body,
      [isReasoningModel(provider.model) ? 'max_completion_tokens' : 'max_tokens']: max_tokens,
    }),
  })(provider.wireModel);
}

/** On two of the wires, the SDK takes a stream that just stops for a whole reply. */
const requireEnding: LanguageModelMiddleware = {
  specificationVersion: 'v3',
  async wrapStream({ doStream }) {
    const { stream, ...rest } = await doStream();
    let hasEnded = false;
    const checked = stream.pipeThrough(
      new TransformStream({
        transform(part, output) {
          const hasReason = part.type === 'finish' && (part.finishReason.raw || part.finishReason.unified !== 'other');
          if (hasReason || part.type === 'error') hasEnded = true;
          output.enqueue(part);
        },
        flush(output) {
          if (!hasEnded) output.enqueue({ type: 'error', error: new Error('It ended without a finish reason.') });
        },
      }),
    );
    return { ...rest, stream: checked };
  },
};

/** The provider's model, for `streamText` and `generateText`. This module is heavy: import it dynamically. */
export function languageModel(provider: Provider, onResponse?: () => void): Model {
  if (provider.fault) throw new UserError(provider.fault);
  const openai = {
    // Unless told not to, the responses API keeps the conversation.
    store: false,
    // The SDK asks for encrypted reasoning only if the wire name shows a reasoning model.
    forceReasoning: (isReasoningModel(provider.model) && !provider.model.includes('-chat')) || undefined,
  };
  return wrapLanguageModel({
    model: wireOf(provider, onResponse),
    middleware: [
      requireEnding,
      defaultSettingsMiddleware({
        settings: { maxOutputTokens: outputLimitOf(provider), providerOptions: { openai } },
      }),
    ],
  });
}
