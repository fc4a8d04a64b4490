import { generateText, jsonSchema, streamText } from 'ai';
import { describe, expect, test } from 'vitest';
import { classifyFailure } from '../../src/model/failure';
import { languageModel } from '../../src/model/language-model';
import { redact } from '../../src/model/secrets';
import { API_KEY, RATE_LIMITED, startProvider, TOO_LONG } from '../support/providers';

const RESPONSES = { COPILOT_PROVIDER_WIRE_API: 'responses' };
const tools = { view: { inputSchema: jsonSchema({ type: 'object', properties: { path: { type: 'string' } } }) } };
const ask = ({ provider }, options = {}) => ({
  model: languageModel(provider),
  prompt: '你好',
  maxRetries: 0,
  ...options,
});

async function failureOf(model, options = {}) {
  try {
    for await (const part of streamText(ask(model, { onError() {}, ...options })).fullStream)
      if (part.type === 'error') throw part.error;
  } catch (error) {
    return classifyFailure(error, model.provider);
  }
}

describe.each([
  ['openai', {}],
  ['openai', RESPONSES],
  ['azure', {}],
  ['azure', RESPONSES],
  ['anthropic', {}],
])('%s %o', (type, extra) => {
  test.each([streamText, generateText])('gives text, calls and usage', async (call) => {
    const reply = { text: ['一', '二'], calls: [{ name: 'view', args: { path: 'a' } }], inputTokens: 77 };
    const model = await startProvider([reply], type, extra);
    const result = await call(ask(model, { tools }));
    expect(await result.text).toBe('一二');
    expect(await result.toolCalls).toMatchObject([{ toolName: 'view', input: { path: 'a' } }]);
    expect((await result.usage).inputTokens).toBe(77);
    expect(model.requests).toMatchObject([{ text: '你好', tools: ['view'] }]);
    expect(model.requests[0].body.store).toBe(extra === RESPONSES ? false : undefined);
  });

  test.each([
    [TOO_LONG, { kind: 'contextTooLong', isRetryable: false }],
    [{ status: 400, body: { message: 'the request exceeds the available context size' } }, { kind: 'contextTooLong' }],
    [
      { ...RATE_LIMITED, headers: { 'retry-after': '7' } },
      { kind: 'rateLimit', retryAfterMs: 7000 },
    ],
    [{ status: 429, message: 'Too many tokens per minute' }, { kind: 'rateLimit' }],
    [
      { status: 429, code: 'insufficient_quota' },
      { kind: 'quota', isRetryable: false },
    ],
    [
      { status: 401, message: `Bad key ${API_KEY}` },
      { kind: 'auth', message: expect.stringMatching(/Bad key \[redacted]$/) },
    ],
    [{ status: 529 }, { kind: 'server', isRetryable: true }],
    [
      { status: 307, headers: { location: '/moved/chat/completions' } },
      { kind: 'other', status: 307 },
    ],
    [
      { text: 'half', broken: 'reset' },
      { kind: 'brokenStream', isRetryable: true },
    ],
    [{ text: 'half', broken: 'end' }, { kind: 'brokenStream' }],
  ])('classifies %j', async (reply, expected) => {
    const model = await startProvider([reply], type, extra);
    expect(await failureOf(model)).toMatchObject(expected);
    expect(model.requests).toHaveLength(1);
  });
});

test('a failure is classified through the retries around it', async () => {
  const model = await startProvider(() => RATE_LIMITED);
  expect(await failureOf(model, { maxRetries: 1 })).toMatchObject({ kind: 'rateLimit', status: 429 });
});

test('a provider that is not running is named', async () => {
  const model = await startProvider();
  model.close();
  expect(await failureOf(model)).toMatchObject({ kind: 'unreachable', message: expect.stringContaining(model.url) });
});

test('the key command runs for each request, and its key is masked from then on', async () => {
  const model = await startProvider([], 'azure', { COPILOT_PROVIDER_API_KEY_COMMAND: 'echo fresh-key-$$' });
  await generateText(ask(model));
  await generateText(ask(model));
  const keys = model.requests.map(({ headers }) => headers['api-key']);
  expect(new Set(keys).size).toBe(2);
  expect(redact(keys.join(' '), model.provider)).toBe('[redacted] [redacted]');
});

test.each(['exit 3', 'true'])('the key command "%s" sends nothing', async (command) => {
  const model = await startProvider([], 'openai', { COPILOT_PROVIDER_API_KEY_COMMAND: command });
  expect(await failureOf(model)).toMatchObject({ kind: 'auth', message: expect.stringContaining('API_KEY_COMMAND') });
  expect(model.requests).toEqual([]);
});

test.each([
  ['gpt-4.1', 'max_tokens'],
  ['gpt-5.1', 'max_completion_tokens'],
])('%s gets its output limit as %s', async (name, field) => {
  const model = await startProvider([], 'openai', { COPILOT_MODEL: name, COPILOT_PROVIDER_MAX_OUTPUT_TOKENS: '777' });
  await generateText(ask(model));
  expect(Object.entries(model.requests[0].body).filter(([key]) => key.startsWith('max_'))).toEqual([[field, 777]]);
});

test('a bad certificate is not worth another try', () => {
  const cause = Object.assign(new Error('self-signed certificate'), { code: 'DEPTH_ZERO_SELF_SIGNED_CERT' });
  expect(classifyFailure(new TypeError('fetch failed', { cause }))).toMatchObject({
    kind: 'unreachable',
    isRetryable: false,
  });
});

test.each([
  [400, 'Invalid request: Your request exceeded model token limit: 262144', 'contextTooLong'],
  [400, 'Range of input length should be [1, 129024]', 'contextTooLong'],
  [400, 'Prompt 超长', 'contextTooLong'],
  [429, '余额不足或无可用资源包,请充值。', 'quota'],
])('HTTP %d with "%s" is %s', (statusCode, message, kind) => {
  expect(classifyFailure({ statusCode, message }).kind).toBe(kind);
});
