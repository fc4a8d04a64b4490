import { expect, test } from 'vitest';
import { recordConsent } from '../../src/model/consent';
import { readCheckpoints } from '../../src/store/home/checkpoints';
import { eventsOf, prompt, reply } from '../support/events';
import { API_KEY, TOO_LONG } from '../support/providers';
import { schemaFaults } from '../support/schema';
import { dataOf, typesIn, until, workbench } from './support';

const LIMIT = 20_000;
const variables = { COPILOT_PROVIDER_MAX_PROMPT_TOKENS: String(LIMIT) };
/** About this many tokens, by the tokenizer and by the loopback model's count alike. */
const words = (tokens: number) => 'the '.repeat(tokens);
const largest = ({ requests }) => Math.max(...requests.map(({ tokens }) => tokens));

test('200 prompts in a 20,000-token window, with a slow summariser, stay within it and keep their rules', async () => {
  const rules = { 1: 'Rule: never touch vendor/.', 50: '规则：提交信息一律用中文。' };
  const { model, runner, results } = await workbench({
    variables,
    async respond({ mayCallTools, messages }) {
      if (mayCallTools) return messages.at(-1).text.startsWith('Prompt') ? `Reply. ${words(300)}` : undefined;
      // As slow as can be: it answers only once the work has had to stop for it.
      await until(() => runner.state.compaction?.isBlocking || !runner.state.isRunning);
      return undefined;
    },
  });
  for (let number = 1; number <= 200; number++) runner.submit(`Prompt ${number}. ${rules[number] ?? 'Go on.'}`);
  expect([await runner.submit('Prompt: what were the rules?'), runner.state.failure]).toEqual(['done', undefined]);

  expect(largest(model)).toBeLessThanOrEqual(LIMIT * 0.96);
  const types = typesIn(runner.ref).join(' ');
  const during = [...types.matchAll(/compaction_start(.*?)compaction_complete/g)].map(
    ([, run]) => run.split('assistant.message').length - 1,
  );
  expect(during.length).toBeGreaterThanOrEqual(4);
  expect(Math.min(...during)).toBeGreaterThanOrEqual(5);
  expect(model.requests.filter(({ tokens }) => tokens > LIMIT * 0.9).length).toBeGreaterThanOrEqual(during.length);
  const last = model.requests.findLast(({ mayCallTools }) => mayCallTools);
  for (const rule of Object.values(rules)) expect(last.text).toContain(rule);
  expect(schemaFaults(eventsOf(runner.ref))).toEqual([]);

  const [byWords, byTurn] = await results(['recall', { query: '"提交信息" 规则' }], ['recall', { turn: 2 }]);
  expect(byWords).toContain(`[turn 50, user]\nPrompt 50. ${rules[50]}`);
  expect(byTurn).toContain(`[turn 2, assistant]\nReply. ${words(300).trim()}`);
});

test('one long turn is compacted between its calls', async () => {
  let steps = 0;
  const view = { calls: [{ name: 'view', args: { path: 'a.txt' } }] };
  const { box, model, runner } = await workbench({
    variables,
    respond: ({ mayCallTools }) => (mayCallTools ? (++steps <= 25 ? view : 'Done.') : undefined),
  });
  box.write('a.txt', words(1800));
  expect([await runner.submit('Read it again and again. apricot'), runner.state.failure]).toEqual(['done', undefined]);
  expect(largest(model)).toBeLessThanOrEqual(LIMIT);
  expect(readCheckpoints(runner.ref).length).toBeGreaterThanOrEqual(2);
  expect(model.requests.findLast(({ mayCallTools }) => mayCallTools).text).toContain('apricot');
});

test('the results of many calls in one reply share the window, and all reach the model', async () => {
  const calls = Array(12).fill({ name: 'view', args: { path: 'a.txt' } });
  const { box, model, runner } = await workbench({ variables, respond: [{ calls }, 'Done.'] });
  box.write('a.txt', `${words(10)}\n`.repeat(500));
  await runner.submit('Read');
  const results = model.requests[1].messages.filter(({ role }) => role === 'tool');
  expect(results.map(({ text }) => text)).toEqual(Array(12).fill(expect.stringContaining('view_range for the rest')));
  expect(largest(model)).toBeLessThan(LIMIT / 2 + 2000);
});

test('the provider’s count decides, and a summary that is ready after the turn is written then', async () => {
  const { model, runner } = await workbench({
    variables,
    respond: [words(9000), { text: 'ok', inputTokens: 16_500 }, 'ok'],
  });
  for (const prompt of ['one', 'two']) await runner.submit(prompt);
  expect(typesIn(runner.ref)).not.toContain('session.compaction_start');
  await runner.submit('three');
  await until(() => readCheckpoints(runner.ref).length > 0 && !runner.state.compaction);
  await runner.submit('four');
  expect(model.requests.at(-1).tokens).toBeLessThan(6000);
  expect(
    model.requests
      .at(-1)
      .messages.slice(2)
      .map(({ text }) => text),
  ).toEqual(['two', 'ok', 'three', 'ok', 'four']);
});

test('the history makes way for a large prompt, which arrives whole', async () => {
  const { box, model, runner } = await workbench({ variables, respond: [words(12_000)] });
  box.write('a.txt', `${words(10_000)}apricot`);
  await runner.submit('one');
  expect([await runner.submit('Read @a.txt'), runner.state.failure]).toEqual(['done', undefined]);
  expect(largest(model)).toBeLessThanOrEqual(LIMIT);
  expect(model.requests.at(-1).messages.at(-1).text).toContain(`${words(10_000)}apricot`);
});

test.each([
  ['pasted text', words(30_000), /has ~30\.\dk tokens/],
  ['a huge paste', 'x'.repeat(20e6), /It was not sent/],
  ['a reference', 'Read @big.txt', /The largest: big\.txt/],
])('%s that cannot fit is refused and handed back', async (_, typed, cause) => {
  const { box, model, runner } = await workbench({ variables });
  box.write('big.txt', words(30_000));
  expect(await runner.submit(typed)).toBe('failed');
  expect([runner.state.failure, runner.state.unsent[0] === typed]).toEqual([expect.stringMatching(cause), true]);
  expect([model.requests, dataOf(runner.ref, 'user.message')]).toEqual([[], []]);
});

test('an automatic compaction masks a key that Copilot logged', async () => {
  const { box, model, runners } = await workbench({ variables, engine: 'builtin' });
  const ref = box.addSession([prompt(`Use ${API_KEY} here`), reply(`It is ${API_KEY}. ${words(LIMIT)}`)]);
  recordConsent(ref, model.provider);
  expect(await runners.open(ref).submit('Go on')).toBe('done');
  const [{ summaryContent }] = dataOf(ref, 'session.compaction_complete');
  expect(summaryContent).toContain('[redacted]');
  expect(summaryContent).not.toContain(API_KEY);
});

test('instructions that fill the window are named as the cause', async () => {
  const { box, runner } = await workbench({ variables });
  box.write('AGENTS.md', words(LIMIT));
  await runner.submit('one');
  expect(runner.state.failure).toContain('instructions alone');
});

test.each([
  [1, 'done'],
  [9, 'failed'],
])('a provider that says "too long" %i times gets one compaction and one retry', async (times, outcome) => {
  let refusals = 0;
  const { model, runner } = await workbench({
    variables: { COPILOT_MODEL: 'unknown-model' },
    respond: ({ mayCallTools }, index) =>
      index === 0 ? words(12_000) : mayCallTools && refusals++ < times ? TOO_LONG : undefined,
  });
  await runner.submit('one');
  expect(await runner.submit('apricot')).toBe(outcome);
  const [, refused, retried, ...more] = model.requests.filter(({ mayCallTools }) => mayCallTools);
  expect([more, readCheckpoints(runner.ref).length]).toEqual([[], 1]);
  expect(retried.tokens).toBeLessThan(refused.tokens / 2);
  expect(retried.text).toContain('apricot');
});

test('a cancel ends the wait for a summary, and the prompt comes back', async () => {
  const { runner } = await workbench({ variables, respond: [words(19_000), { delayMs: 600_000 }] });
  await runner.submit('one');
  runner.submit('two');
  await until(() => runner.state.compaction?.isBlocking);
  await runner.cancel();
  await until(() => !runner.state.compaction);
  expect([runner.state.unsent, dataOf(runner.ref, 'session.compaction_complete')]).toMatchObject([
    ['two'],
    [{ success: false }],
  ]);
});

test('-p finishes the compaction that it starts at 80%', async () => {
  const { box, model, runner } = await workbench({ variables, respond: [words(15_200)] });
  await runner.submit('one');
  await runner.release();
  for (const prompt of ['two', 'three']) await box.json(['--continue', '-p', prompt]);
  expect(readCheckpoints(runner.ref)).toHaveLength(1);
  expect(model.requests.at(-1).tokens).toBeLessThan(6000);
});
