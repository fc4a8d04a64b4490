import fs from 'node:fs';
import { expect, test } from 'vitest';
import { loadTokenizer } from '../../src/base/text/tokens';
import { recordConsent } from '../../src/model/consent';
import { call, eventsOf, prompt, reply } from '../support/events';
import { API_KEY, PROVIDER_TYPES } from '../support/providers';
import { treeOf } from '../support/sandbox';
import { schemaFaults } from '../support/schema';
import { calling, dataOf, workbench } from './support';

const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAIAAABLbSncAAAAEklEQVR4nGP4z8CAFWEXHbQSACj/P8Fu7N9hAAAAAElFTkSuQmCC',
  'base64',
);
const WIRES = [...PROVIDER_TYPES.map((type) => [type, 'completions']), ['openai', 'responses']];

test.each(WIRES)('%s (%s) gets the prompt, its references, each result and the history', async (type, wire) => {
  const { box, model, runner } = await workbench({
    type,
    variables: { COPILOT_PROVIDER_WIRE_API: wire, COPILOT_PROVIDER_MAX_PROMPT_TOKENS: '90000' },
    allowAll: true,
  });
  box.write('AGENTS.md', '\ufeffUse tabs.\r\n');
  box.write('.github/copilot-instructions.md', '回答用中文。');
  box.write('a.py', 'print("apricot")\n');
  box.write('logo.png', PNG);
  const typed = `看 @a.py，和 @logo.png\n${calling(['edit', { path: 'a.py', old_str: 'apricot', new_str: 'plum' }], ['bash', { command: 'cat a.py' }])}`;

  expect(await runner.submit(typed)).toBe('done');
  fs.rmSync(`${box.project}/logo.png`);
  await runner.release();
  expect(await runner.submit('And now?')).toBe('done');

  const { messages, tools, headers } = model.requests.at(-1);
  expect(JSON.stringify(headers)).toContain(API_KEY);
  expect(tools).toEqual(['view', 'create', 'edit', 'bash', 'grep', 'glob', 'recall', 'ask_user']);
  expect(messages.map(({ role }) => role).join(' ')).toBe('system user assistant tool assistant tool assistant user');
  expect(messages[0].text).toMatch(/recall[\s\S]*回答用中文。[\s\S]*<instructions>\nUse tabs\.\n</);
  expect(messages[1]).toMatchObject({ text: expect.stringContaining('print("apricot")'), images: 1 });
  expect(messages[5]).toMatchObject({
    text: 'print("plum")\n<exited with exit code 0>',
    callId: messages[4].calls[0].id,
  });
  expect(dataOf(runner.ref, 'user.message')[0].content).toBe(typed);
  expect(schemaFaults(eventsOf(runner.ref))).toEqual([]);
  expect(await box.json(['context', runner.ref.id])).toMatchObject({
    limit: 90_000,
    used: expect.closeTo(model.requests.at(-1).tokens, -2),
  });
  expect((await box.json(['chronicle', runner.ref.id])).files).toMatchObject([{ added: 1, removed: 1, turns: [1] }]);
});

test('the system prompt and the tools take under 3,000 tokens', async () => {
  const { model, runner } = await workbench();
  await runner.submit('hi');
  expect((await loadTokenizer())(JSON.stringify(model.requests[0].body))).toBeLessThan(3000);
});

test('the key reaches no log, file, command or request body', async () => {
  const { box, model, runner, results } = await workbench({ variables: { OTHER_NAME: API_KEY }, allowAll: true });
  box.write('notes.txt', `key: ${API_KEY}\n`);
  await runner.submit(`My key is ${API_KEY}, as in @notes.txt`);
  const [variables, shown] = await results(
    ['bash', { command: 'env | base64 | tr -d "\\n"' }],
    ['view', { path: 'notes.txt' }],
    ['bash', { command: 'cat notes.txt; seq 20000' }],
  );
  expect(atob(variables.split('\n')[0])).toContain('COPILOT_MODEL');
  expect(atob(variables.split('\n')[0])).not.toContain(API_KEY);
  expect(shown).toBe('key: [redacted]');
  expect(JSON.stringify([treeOf(box.home), model.requests.map(({ body }) => body)])).not.toContain(API_KEY);
});

test('a key that Copilot logged is not sent, summarised or handed off', async () => {
  const { box, model, runners } = await workbench({ engine: 'builtin' });
  const ref = box.addSession([
    prompt(`Use ${API_KEY} here`),
    ...call('bash', { command: `echo ${API_KEY}` }, `${API_KEY}\n${'more output '.repeat(3000)}`),
    reply(`It is ${API_KEY}.`),
  ]);
  recordConsent(ref, model.provider);
  const runner = runners.open(ref);
  expect(await runner.submit('Go on')).toBe('done');
  await runner.release();
  const { id } = await box.json(['handoff', ref.id, '--yes', '--no-model']);
  const compacted = await box.json(['compact', ref.id, '--yes', '--no-model']);
  const made = [
    treeOf(`${ref.dir}/checkpoints`),
    treeOf(`${ref.dir}/../${id}`),
    compacted,
    model.requests.map(({ body }) => body),
  ];
  expect(JSON.stringify(made)).not.toContain(API_KEY.slice(0, 12));
});

test('a private key under a plain name asks first, and instructions that link to a secret are skipped', async () => {
  const { box, model, runner } = await workbench();
  box.write('deploy.txt', `-----BEGIN PRIVATE KEY-----\n${'quince'.repeat(10)}\n`);
  fs.symlinkSync(box.write('.env', 'TOKEN=quince'), `${box.project}/AGENTS.md`);
  const outcome = runner.submit(calling(['view', { path: 'deploy.txt' }]));
  await expect.poll(() => runner.state.question?.detail, { timeout: 30_000 }).toBe('It may hold secrets.');
  runner.answer('no');
  await outcome;
  expect(model.requests.at(-1).text).not.toContain('quince');
});

test('a history from another model is sent in a form that Anthropic accepts', async () => {
  const { box, model, runners, answers } = await workbench({ type: 'anthropic', engine: 'builtin' });
  const odd = { toolRequests: [{ toolCallId: 'functions.view:0', name: 'view', arguments: {} }] };
  const ref = box.addSession([
    prompt('one'),
    ...call('apply_patch', '*** Begin Patch', ''),
    reply(''),
    prompt('two'),
    reply('', odd),
    reply('', odd),
  ]);
  answers.push('once');
  expect(await runners.open(ref).submit('three')).toBe('done');

  const parts = model.requests[0].body.messages.flatMap(({ content }) => content);
  const uses = parts.filter(({ type }) => type === 'tool_use');
  expect(uses.map(({ input }) => input)).toEqual([{ input: '*** Begin Patch' }, {}, {}]);
  expect(new Set(uses.map(({ id }) => /^[\w-]+$/.exec(id)[0])).size).toBe(3);
  expect(parts.flatMap((part) => part.tool_use_id ?? [])).toEqual(uses.map(({ id }) => id));
  expect(parts.filter(({ text, content }) => text === '' || content === '')).toEqual([]);
});

test('an image that Copilot logged is sent again', async () => {
  const { box, model, runners, answers } = await workbench({ engine: 'builtin' });
  answers.push('once');
  await runners.open(box.addRecorded('1.0.102-attachments-cjk')).submit('Again');
  expect(model.requests[0].messages[1]).toMatchObject({
    images: 1,
    text: expect.stringContaining('/home/dev/project/calc.py'),
  });
});

test('calls keep the ids that the model gave, unless it repeats one', async () => {
  const same = { calls: [{ name: 'glob', args: { pattern: '*' }, id: 'call_0' }] };
  const { runner } = await workbench({ respond: [same, same, 'Done.'] });
  await runner.submit('go');
  expect(dataOf(runner.ref, 'tool.execution_complete').map(({ toolCallId }) => toolCallId === 'call_0')).toEqual([
    true,
    false,
  ]);
});

const GLOB = { name: 'glob', args: { pattern: '*' } };
const repliesIn = ({ body }) => body.messages.filter(({ role }) => role === 'assistant');

test.each([
  ['reasoning_content', ['先想', 'Then']],
  ['reasoning', [undefined, undefined]],
])('reasoning that came as %s goes back as %j, in later turns too', async (reasoningField, expected) => {
  const steps = ['先想', 'Then'].map((reasoning) => ({ reasoning, reasoningField, calls: [GLOB, GLOB] }));
  const { model, runner } = await workbench({ respond: [...steps, 'Done.', 'Again.'] });
  await runner.submit('go');
  await runner.submit('next');
  expect(repliesIn(model.requests[2]).map((message) => message.reasoning_content)).toEqual(expected);
  expect(repliesIn(model.requests[3]).map((message) => message.reasoning_content)).toEqual([
    ...expected,
    expected[0] && ' ',
  ]);
});

test('a provider that demands reasoning_content on a resumed history gets a blank one, once', async () => {
  const demand = { status: 400, message: 'thinking is enabled but reasoning_content is missing' };
  const { model, runner } = await workbench({ respond: [{ calls: [GLOB] }, 'Done.', demand, 'Again.', demand] });
  await runner.submit('go');
  await runner.release();
  expect([await runner.submit('next'), await runner.submit('more')]).toEqual(['done', 'failed']);
  expect(repliesIn(model.requests[3]).map((message) => message.reasoning_content)).toEqual([' ', ' ']);
  expect(model.requests).toHaveLength(5);
});

test('a thought signature goes back with its call', async () => {
  const { model, runner } = await workbench({ respond: [{ calls: [{ ...GLOB, signature: 'abc' }, GLOB] }, 'Done.'] });
  await runner.submit('go');
  expect(repliesIn(model.requests[1])[0].tool_calls.map((call) => call.extra_content)).toEqual([
    { google: { thought_signature: 'abc' } },
    undefined,
  ]);
});

test('a thinking block goes back first, with its signature', async () => {
  const respond = [{ reasoning: 'Hm', text: 'Looking.', calls: [GLOB] }, 'Done.'];
  const { model, runner } = await workbench({ type: 'anthropic', respond });
  await runner.submit('go');
  expect(repliesIn(model.requests[1])[0].content).toMatchObject([
    { type: 'thinking', thinking: 'Hm', signature: 'signed' },
    { type: 'text' },
    { type: 'tool_use' },
  ]);
});

test('reasoning that goes back counts towards the limit', async () => {
  let steps = 0;
  const thinking = { reasoning: 'one two six ten '.repeat(2300), text: 'And then. '.repeat(500), calls: [GLOB] };
  const { model, runner } = await workbench({
    variables: { COPILOT_PROVIDER_MAX_PROMPT_TOKENS: '20000' },
    respond: ({ mayCallTools }) => (mayCallTools && steps++ < 3 ? thinking : 'Done.'),
  });
  expect([await runner.submit('go'), runner.state.failure]).toEqual(['done', undefined]);
  expect(Math.max(...model.requests.map(({ tokens }) => tokens))).toBeLessThan(20_000);
});
