import { expect, test } from 'vitest';
import { dataOf, until, workbench } from '../agent/support';
import { eventsOf } from '../support/events';
import { startProvider } from '../support/providers';
import { schemaFaults } from '../support/schema';
import { sse, startRawModel, userOf, WIRES } from './support';

const completion = (more) => [
  { id: 'reply', choices: [{ index: 0, delta: { content: 'Hi.' }, finish_reason: 'stop' }] },
  { id: 'reply', choices: [], ...more },
];
const messageStart = (usage) => [
  { type: 'message_start', message: { id: 'reply', usage: { output_tokens: 1, ...usage } } },
  { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
  { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: 'Hi.' } },
];
const messageEnd = (usage) => [
  { type: 'content_block_stop', index: 0 },
  { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage },
  { type: 'message_stop' },
];
const CACHED = { input_tokens: 100, cache_read_input_tokens: 2000, cache_creation_input_tokens: 300 };
const CACHED_INPUT = { inputTokens: 2400, cacheReadTokens: 2000, cacheWriteTokens: 300 };

const figuresIn = (records) =>
  records.map(({ usage: { model, apiCallId, maxPromptTokens, toolTokenCount, ...figures } }) => figures);

test.each([
  [
    'completions',
    completion({
      usage: {
        prompt_tokens: 2400,
        completion_tokens: 50,
        prompt_tokens_details: { cached_tokens: 0 },
        completion_tokens_details: { reasoning_tokens: 40 },
      },
      copilot_usage: {
        total_nano_aiu: 1e9,
        token_details: [{ token_type: 'input', token_count: 2400, batch_size: 1e6, cost_per_batch: 3e11 }, {}],
      },
    }),
    {
      inputTokens: 2400,
      outputTokens: 50,
      cacheReadTokens: 0,
      reasoningTokens: 40,
      copilotUsage: {
        totalNanoAiu: 1e9,
        tokenDetails: [{ tokenType: 'input', tokenCount: 2400, batchSize: 1e6, costPerBatch: 3e11 }],
      },
    },
  ],
  [
    'completions',
    completion({ usage: { prompt_tokens: 2400, completion_tokens: 5 } }),
    { inputTokens: 2400, outputTokens: 5 },
  ],
  ['completions', completion({ usage: { prompt_tokens: 0, completion_tokens: 0 } }), {}],
  [
    'anthropic',
    [...messageStart(CACHED), ...messageEnd({ output_tokens: 50, output_tokens_details: { thinking_tokens: 40 } })],
    { ...CACHED_INPUT, outputTokens: 50, reasoningTokens: 40 },
  ],
  [
    'responses',
    [
      {
        type: 'response.completed',
        response: {
          usage: {
            input_tokens: 2400,
            output_tokens: 50,
            input_tokens_details: { cached_tokens: 2000, cache_write_tokens: 300 },
            output_tokens_details: { reasoning_tokens: 40 },
          },
        },
      },
    ],
    { ...CACHED_INPUT, outputTokens: 50, reasoningTokens: 40 },
  ],
])('%s: the log has the figures that the provider gave, and no others (%#)', async (wire, events, figures) => {
  const { ask, logged, session } = userOf(await startRawModel((response) => response.end(sse(...events))), WIRES[wire]);
  await ask('go');
  expect(figuresIn(logged('session.usage_record'))).toEqual([figures]);
  expect(schemaFaults(eventsOf(session()))).toEqual([]);
});

test('a call that broke off, and one that was cancelled, record what they had used', async () => {
  const { runner } = await workbench({
    type: 'anthropic',
    respond: [
      { text: 'One', broken: 'end', inputTokens: 2400 },
      { text: 'Two', broken: 'hang', inputTokens: 2500 },
    ],
  });
  const outcome = runner.submit('go');
  await until(() => runner.state.text === 'Two');
  await runner.release();
  expect(await outcome).toBe('cancelled');
  expect(figuresIn(dataOf(runner.ref, 'session.usage_record'))).toEqual([{ inputTokens: 2400 }, { inputTokens: 2500 }]);
  expect(dataOf(runner.ref, 'assistant.message')).toMatchObject([{ content: 'Two' }]);
});

test.each([
  ['a server that cuts the prompt to its window is noticed once', 'Some plain words. '.repeat(3500), 1],
  ['text that packs into few tokens is not taken for that', ' '.repeat(60_000), 0],
])('%s', async (_, text, warnings) => {
  const model = await startProvider(({ tokens }, index) => ({
    ...(index === 0 ? { calls: [{ name: 'glob', args: { pattern: '*' } }] } : { text: 'Done.' }),
    inputTokens: Math.min(tokens, 4096),
  }));
  const { ask, logged } = userOf(model, { COPILOT_MODEL: 'qwen3-coder' });
  const expected = Array(warnings).fill(expect.stringMatching(/counted 4\.1k of the ~1\d.*OLLAMA_CONTEXT_LENGTH/));
  expect((await ask(`Read ${text}.`)).notices).toEqual(expected);
  expect(logged('session.warning').map(({ message }) => message)).toEqual(expected);
});
