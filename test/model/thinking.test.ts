import fs from 'node:fs';
import { expect, test } from 'vitest';
import { calling } from '../agent/support';
import { eventsOf } from '../support/events';
import { scriptedReply, startProvider } from '../support/providers';
import { schemaFaults } from '../support/schema';
import { blocksOf, preservingThinking, sse, startRawModel, thinkingIn, userOf, WIRES } from './support';

const GLOB = ['glob', { pattern: '*.none' }];

async function claude(respond = undefined, variables = {}) {
  const { reply, refusals } = preservingThinking(respond);
  const model = await startProvider(reply);
  return { model, refusals, ...userOf(model, { ...WIRES.anthropic, ...variables }) };
}

test('a compaction in the middle of a turn does not end it', async () => {
  let steps = 0;
  const { model, refusals, ask, logged } = await claude(
    (request) =>
      request.mayCallTools && steps++ < 14
        ? { text: 'And then the next. '.repeat(300), calls: [{ name: 'glob', args: { pattern: '*' } }], delayMs: 100 }
        : scriptedReply(request),
    { COPILOT_PROVIDER_MAX_PROMPT_TOKENS: '16000' },
  );
  expect([(await ask('go')).status, refusals]).toEqual(['done', []]);
  expect(logged('session.compaction_complete')[0].success).toBe(true);
  const last = model.requests.findLast(({ mayCallTools }) => mayCallTools);
  expect([last.text.includes('<summary>'), thinkingIn(last).length > 0]).toEqual([true, true]);
});

test('new instructions void the thinking before them, and later thinking goes back', async () => {
  const { model, refusals, ask } = await claude();
  const { status } = await ask(calling(GLOB, ['create', { path: 'AGENTS.md', file_text: 'Use tabs.' }], GLOB));
  expect([status, refusals]).toEqual(['done', []]);
  expect(model.requests.map(thinkingIn)).toEqual([[], ['Thought 0'], [], ['Thought 2']]);
});

test('a result that was shortened in the log voids only the thinking after it', async () => {
  const { box, model, refusals, ask, session } = await claude();
  box.write('a.txt', 'apricot');
  await ask(calling(GLOB, ['view', { path: 'a.txt' }]));
  fs.writeFileSync(session().log, fs.readFileSync(session().log, 'utf8').replaceAll('apricot', 'cleared'));
  expect([(await ask('next')).status, refusals]).toEqual(['done', []]);
  expect(thinkingIn(model.requests.at(-1))).toEqual(['Thought 0', 'Thought 1']);
});

test('thinking that is refused all the same is left out, and the turn goes on', async () => {
  const refusal = { status: 400, message: 'messages.1.content.0: Invalid `signature` in `thinking` block' };
  const model = await startProvider([{ reasoning: 'Hm', text: 'One.' }, refusal, 'Two.']);
  const { ask } = userOf(model, WIRES.anthropic);
  await ask('one');
  expect((await ask('two')).reply).toBe('Two.');
  expect(model.requests.map(thinkingIn)).toEqual([[], ['Hm'], []]);
});

test('another model does not get the thinking, and Copilot resumes the session without it', async () => {
  const { box, model, refusals, ask, session } = await claude();
  await ask(calling(GLOB));
  box.variables.COPILOT_MODEL = 'claude-sonnet-5.5';
  await ask('two');
  expect(thinkingIn(model.requests.at(-1))).toEqual([]);
  expect(schemaFaults(eventsOf(session()))).toEqual([]);

  const env = { COPILOT_PROVIDER_BASE_URL: model.origin, COPILOT_PROVIDER_API_KEY: 'key' };
  expect((await box.copilot([`--resume=${session().id}`, '-p', 'three'], { env })).stdout).toContain('Done.');
  expect([model.requests.at(-1).text, refusals]).toEqual([expect.stringContaining('CALL glob'), []]);
});

test.each(Object.keys(WIRES))('%s: each request begins with the whole of the last, across prompts', async (wire) => {
  const model = await startProvider((request) => {
    const reply = scriptedReply(request);
    return { text: 'Looking.', ...(typeof reply === 'string' ? { text: reply } : reply), reasoning: 'Hm' };
  });
  const { box, ask } = userOf(model, WIRES[wire]);
  box.write('src/a.ts', 'apricot');
  box.write('src/AGENTS.md', 'Use tabs.');
  await ask(calling(GLOB, ['view', { path: 'src/a.ts' }]));
  await ask(`Read @src/a.ts\n${calling(['edit', { path: 'src/a.ts', old_str: 'apricot', new_str: 'plum' }])}`);
  await ask('three');

  const requests = model.requests.map(({ body }) => blocksOf(body));
  expect(requests.length).toBeGreaterThan(4);
  for (const [index, last] of requests.slice(0, -1).entries())
    expect(requests[index + 1].slice(0, last.length)).toEqual(last);
  expect(requests.at(-1).join().includes('"Hm"')).toBe(wire !== 'responses');
});

test('Anthropic gets four cache marks, and one is within reach of the last request’s', async () => {
  const many = { calls: Array(12).fill({ name: 'glob', args: { pattern: '*' } }) };
  const model = await startProvider([many, 'Done.', 'Again.']);
  const { ask } = userOf(model, WIRES.anthropic);
  await ask('one');
  await ask('two');
  const marksIn = (blocks) => blocks.flatMap(({ cache_control }, index) => (cache_control ? index : []));
  const marks = model.requests.map(({ body: { tools, system, messages } }) =>
    [tools, system, messages.flatMap(({ content }) => content)].map(marksIn),
  );
  const lastTool = model.requests[0].tools.length - 1;
  expect(marks).toEqual([
    [[lastTool], [0, 1], [0]],
    [[], [0, 1], [0, 24]],
    [[lastTool], [0, 1], [26]],
  ]);
});

/** Streams these items as the responses API does. */
function streamItems(response, items) {
  const events = items.flatMap((item, output_index) => {
    const at = { item_id: item.id, output_index };
    return [
      { type: 'response.output_item.added', output_index, item: { ...item, encrypted_content: undefined } },
      ...(item.summary ?? []).flatMap(({ text: delta }, summary_index) => [
        { type: 'response.reasoning_summary_part.added', ...at, summary_index },
        { type: 'response.reasoning_summary_text.delta', ...at, summary_index, delta },
        { type: 'response.reasoning_summary_part.done', ...at, summary_index },
      ]),
      ...(item.content ?? []).map(({ text: delta }) => ({ type: 'response.output_text.delta', ...at, delta })),
      { type: 'response.output_item.done', output_index, item: { ...item, status: 'completed' } },
    ];
  });
  const usage = { input_tokens: 2000, output_tokens: 10 };
  response.end(sse(...events, { type: 'response.completed', response: { usage } }));
}

test('on the responses API, reasoning items and phases go back as they came, also to a deployment', async () => {
  const summary = ['First.', 'Second.'].map((text) => ({ type: 'summary_text', text }));
  const said = (id, phase, text) => ({ id, role: 'assistant', phase, content: [{ type: 'output_text', text }] });
  const replies = [
    [
      { type: 'reasoning', id: 'rs_1', encrypted_content: 'sealed-1', summary },
      said('msg_1', 'commentary', 'Looking.'),
      { type: 'function_call', id: 'fc_1', call_id: 'call_1', name: 'glob', arguments: '{"pattern":"*"}' },
    ],
    [
      { type: 'reasoning', id: 'rs_2', encrypted_content: 'sealed-2', summary: [] },
      said('msg_2', 'commentary', 'Nearly. '),
      said('msg_3', 'final_answer', 'Done.'),
    ],
    [said('msg_4', 'final_answer', 'Again.')],
  ];
  const model = await startRawModel((response, { include }, index) =>
    streamItems(
      response,
      replies[index].map(({ encrypted_content, ...item }) => ({
        type: 'message',
        ...item,
        ...(include?.includes('reasoning.encrypted_content') && { encrypted_content }),
      })),
    ),
  );
  const { ask } = userOf(model, { ...WIRES.responses, COPILOT_PROVIDER_WIRE_MODEL: 'my-deployment' });
  await ask('one');
  expect((await ask('two')).reply).toBe('Again.');
  const { id: _, ...call } = replies[0][2];
  expect(model.bodies[2].input.slice(2, -1)).toMatchObject([
    ...replies[0].with(2, call),
    { type: 'function_call_output', call_id: 'call_1' },
    ...replies[1],
  ]);
  expect([...new Set(model.bodies.map((body) => body.prompt_cache_key))]).toEqual([expect.any(String)]);
});

test.each([
  ['anthropic', 'claude-sonnet-4.6', 32_000],
  ['anthropic', 'claude-haiku-4.5', 32_000],
  ['anthropic', 'claude-3-haiku', 4096],
  ['anthropic', 'kimi-k2', 8192],
  ['openai', 'claude-sonnet-4.6', 32_000],
  ['openai', 'qwen3-coder', undefined],
])('on %s, a deployment of %s is asked for up to %s tokens', async (type, name, limit) => {
  const model = await startProvider();
  const variables = { COPILOT_PROVIDER_TYPE: type, COPILOT_MODEL: name, COPILOT_PROVIDER_WIRE_MODEL: 'mine' };
  await userOf(model, variables).ask('hi');
  expect([model.requests[0].body.model, model.requests[0].body.max_tokens]).toEqual(['mine', limit]);
});
