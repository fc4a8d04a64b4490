import { onTestFinished } from 'vitest';
import { providerOf } from '../../src/model/provider';
import { serveModel } from './loopback-model.mjs';

export { scriptedReply } from './loopback-model.mjs';

export const PROVIDER_TYPES = ['openai', 'azure', 'anthropic'] as const;
export const API_KEY = 'sk-test-0123456789abcdef';

/** The same for every wire. */
export interface ModelRequest {
  url: string;
  headers: Record<string, string>;
  body: Record<string, unknown>;
  /** `role` is system, user, assistant or tool. */
  messages: { role: string; text: string; images: number; calls: { id: string; name: string }[]; callId?: string }[];
  /** The text of all messages. */
  text: string;
  tools: string[];
  mayCallTools: boolean;
  /** The body's bytes / 4, which is what the reply reports as input tokens. */
  tokens: number;
}

/** A string is a reply's text. Undefined is the reply of `scriptedReply`. */
export type ModelReply =
  | string
  | undefined
  | {
      /** A list is streamed piece by piece. */
      text?: string | string[];
      reasoning?: string;
      /** On the completions wire. The default is `reasoning_content`. */
      reasoningField?: string;
      /** `args` as a string is sent as it is, so it may be bad JSON. */
      calls?: { name: string; args?: object | string; id?: string; signature?: string }[];
      /** It ends at the output limit. */
      isCutOff?: boolean;
      /** Null reports no usage. */
      inputTokens?: number | null;
      /** What the call costs, as Copilot's own service says it. On the completions wire. */
      credits?: number;
      delayMs?: number;
      /** The pause after each streamed event. */
      gapMs?: number;
      /** Before the stream's closing events, the socket is reset, the response ends, or nothing more comes. */
      broken?: 'reset' | 'end' | 'hang';
      /** An HTTP failure, with `message` and `code`, or with a `body` of its own. */
      status?: number;
      message?: string;
      code?: string;
      body?: unknown;
      headers?: Record<string, string>;
    };

export const TOO_LONG = { status: 400, code: 'context_length_exceeded', message: 'prompt is too long' };
export const RATE_LIMITED = { status: 429, code: 'rate_limit_error', headers: { 'retry-after': '0' } };

/**
 * A model on loopback that speaks every provider's wire, until the test ends. `respond` is the replies in order, or a
 * function, which may wait. Point a sandbox at it with `Object.assign(box.variables, model.variables)`.
 */
export async function startProvider(
  respond?: ModelReply[] | ((request: ModelRequest, index: number) => ModelReply | Promise<ModelReply>),
  type: (typeof PROVIDER_TYPES)[number] = 'openai',
  extra: Record<string, string> = {},
) {
  const server = await serveModel(respond);
  onTestFinished(server.close);
  const variables = {
    COPILOT_PROVIDER_TYPE: type,
    COPILOT_PROVIDER_BASE_URL: type === 'openai' ? server.url : server.origin,
    COPILOT_PROVIDER_API_KEY: API_KEY,
    COPILOT_MODEL: type === 'anthropic' ? 'claude-sonnet-4.6' : 'gpt-4.1',
    ...extra,
  };
  return { ...server, requests: server.requests as ModelRequest[], variables, provider: providerOf({ variables }) };
}
