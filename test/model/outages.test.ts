import { once } from 'node:events';
import { expect, test } from 'vitest';
import { eventsOf } from '../support/events';
import { RATE_LIMITED, startProvider } from '../support/providers';
import { schemaFaults } from '../support/schema';
import { sse, startRawModel, userOf, WIRES, writeForEver } from './support';

const OVERLOADED = { status: 529, code: 'overloaded_error', message: 'Overloaded' };
const chunk = (delta, finish_reason = undefined) => sse({ id: 'reply', choices: [{ index: 0, delta, finish_reason }] });
const secondsWaited = (stderr: string) =>
  Array.from(stderr.matchAll(/Trying again in (\d+) s/g)).reduce((sum, [, seconds]) => sum + Number(seconds), 0);

test('an outage of five minutes is waited out, and each wait is told', async () => {
  const model = await startProvider([...Array(14).fill(OVERLOADED), 'Back.']);
  const { ask, hurry } = userOf(model, WIRES.anthropic);
  hurry();
  const { reply, stderr } = await ask('go');
  expect([reply, stderr]).toEqual([
    'Back.',
    expect.stringContaining('30 s. The provider failed (HTTP 529): Overloaded'),
  ]);
  expect(secondsWaited(stderr)).toBeGreaterThan(300);
});

test.each([
  ['a lasting rate limit', RATE_LIMITED, /rate limit.* It was tried 24 times\.$/],
  ['a wait of an hour', { ...RATE_LIMITED, headers: { 'retry-after': '3600' } }, /It asks for a wait of 60 minutes/],
])('%s ends the turn with its cause', async (_, reply, cause) => {
  const { ask, hurry } = userOf(await startProvider(() => reply));
  hurry();
  expect(await ask('go')).toMatchObject({ status: 'failed', error: expect.stringMatching(cause) });
});

test('a provider that was never reached is given up after a minute', async () => {
  const model = await startProvider();
  model.close();
  const { ask, hurry } = userOf(model);
  hurry();
  const { error, stderr } = await ask('go');
  expect([error, secondsWaited(stderr)]).toEqual([expect.stringContaining(`cannot be reached at ${model.url}`), 63]);
});

test('a wait can be cancelled, and what was said before it is kept', async () => {
  const later = { ...RATE_LIMITED, headers: { 'retry-after': '500' } };
  const { start, logged } = userOf(await startProvider([{ text: 'Half', broken: 'end' }, later]));
  const running = start('go');
  let told = '';
  while (!told.includes('in 500 s')) told += await once(running.stderr, 'data');
  running.kill('SIGINT');
  expect((await running).exitCode).toBe(130);
  expect([logged('assistant.message'), logged('abort').length]).toMatchObject([[{ content: 'Half' }], 1]);
});

test('of replies that keep breaking off, the longest is kept', async () => {
  const model = await startProvider(['A', 'A longer one', 'B', 'C'].map((text) => ({ text, broken: 'end' })));
  const { ask, hurry, logged } = userOf(model);
  hurry();
  expect((await ask('go')).error).toMatch(/broke off.* It was tried 4 times/);
  expect(logged('assistant.message')).toMatchObject([{ content: 'A longer one' }]);
});

test.each([
  ['comments', 'completions', ': keep-alive\n\n'],
  ['blank pieces', 'completions', chunk({ content: '' }) + chunk({ content: ' ' })],
  ['pings', 'anthropic', sse({ type: 'ping' })],
])('a stream of nothing but %s is stopped', async (_, wire, keepAlive) => {
  const model = await startRawModel((response) => writeForEver(response, keepAlive));
  const { ask, hurry } = userOf(model, WIRES[wire]);
  hurry();
  const { error, stderr } = await ask('go');
  expect(error).toBe('The model did not answer in time: it said nothing for 5 minutes. It was tried 2 times.');
  expect(stderr).toContain('Waiting for the model');
});

test('a request with no response is tried again, and what came before a silence is kept', async () => {
  const model = await startRawModel((response, _, index) => index > 0 && response.write(chunk({ content: 'Half' })));
  const { ask, hurry, logged } = userOf(model);
  hurry();
  expect(await ask('go')).toMatchObject({
    reply: 'Half',
    error: expect.stringContaining('said nothing for 5 minutes'),
    stderr: expect.stringContaining('no response came in 10 minutes.'),
  });
  expect(logged('assistant.message')).toMatchObject([{ content: 'Half' }]);
});

const words = 'word '.repeat(10_000);
const argumentsPiece = { tool_calls: [{ index: 0, id: 'call', function: { name: 'create', arguments: words } }] };

test.each([
  ['text', chunk({ content: words })],
  ['reasoning', chunk({ reasoning_content: words })],
  ['arguments', chunk(argumentsPiece)],
  ['line', words.repeat(10)],
])('endless %s: the reply is stopped and kept, and the session goes on', async (_, piece) => {
  const model = await startRawModel((response, { stream }, index) => {
    const answer = { index: 0, message: { content: 'Notes.' }, finish_reason: 'stop' };
    if (index > 0)
      return response.end(stream ? chunk({ content: 'Fine.' }, 'stop') : JSON.stringify({ choices: [answer] }));
    response.write(chunk({ content: 'Here goes. ' }));
    writeForEver(response, piece);
  });
  const { ask, logged, session } = userOf(model);
  expect((await ask('go')).error).toMatch(/^The model’s reply did not end: it was stopped at [\d.]+ MB\.$/);
  expect(logged('assistant.message')).toMatchObject([
    { content: expect.stringMatching(/^Here goes/), toolRequests: [] },
  ]);
  expect((await ask('again')).reply).toBe('Fine.');
  expect(schemaFaults(eventsOf(session()))).toEqual([]);
});
