import { createAnthropic } from '@ai-sdk/anthropic';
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

function wireOf(provider: Provider): Model {
  // With no key of its own the SDK would look for one in the environment. `fetchFor` replaces this one.
  const settings = { baseURL: addressOf(provider), apiKey: 'unused', fetch: fetchFor(provider) };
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
export function languageModel(provider: Provider): Model {
  if (provider.fault) throw new UserError(provider.fault);
  return wrapLanguageModel({
    model: wireOf(provider),
    middleware: [
      requireEnding,
      defaultSettingsMiddleware({
        // Unless told not to, the responses API keeps the conversation.
        settings: { maxOutputTokens: provider.maxOutputTokens, providerOptions: { openai: { store: false } } },
      }),
    ],
  });
}
