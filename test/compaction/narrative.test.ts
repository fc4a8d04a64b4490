import { expect, test } from 'vitest';
import { estimateTokens } from '../../src/base/text/tokens';
import { acceptCompaction } from '../../src/compaction/accept';
import { previewCompaction } from '../../src/compaction/preview';
import { transcriptParts } from '../../src/compaction/transcript';
import { recordConsent } from '../../src/model/consent';
import { append, turn } from '../support/events';
import { sandbox } from '../support/sandbox';
import { answer, modelThat, NARRATIVE, output, sectionOf, work } from './support';

async function setUp(respond, events = work(8), variables = {}) {
  const box = sandbox();
  const model = await modelThat(respond);
  box.useModel(model, variables);
  const ref = box.addSession(events);
  const preview = (options = {}) => {
    recordConsent(ref, { baseUrl: model.url });
    return previewCompaction(box.environment, ref, options);
  };
  return { box, model, ref, preview };
}

test('the model gets the history, the focus and no tools, and its narrative stays in later ledgers', async () => {
  const { model, ref, preview } = await setUp(answer(NARRATIVE));
  const previewed = await preview({ focus: 'the parser' });
  expect(previewed).toMatchObject({ source: 'model', title: 'Streaming parser', notice: undefined });
  expect(sectionOf(previewed.summary, 'model_narrative')).toContain('Dead ends: Regexes were too slow.');
  expect(previewed.summary).toContain('M src/changed-8.ts');
  expect(model.requests.map((request) => request.tools)).toEqual([undefined]);
  expect(model.requests[0].messages[1].content).toMatch(/line 1030:[\s\S]*focus on: the parser/);
  await acceptCompaction(ref, previewed);
  append(ref, work(4, { from: 9 }));
  expect((await preview({ useModel: false })).summary).toContain('Regexes were too slow.');
});

test.each([
  ['answers nothing', answer(' '), 'was empty'],
  [
    'answers with empty tags',
    answer('<think>Hm.</think><goal></goal><checkpoint_title>T</checkpoint_title>'),
    'was empty',
  ],
  ['runs out of tokens', answer('Ship the', 'length'), 'cut off'],
  ['stops inside a tag', answer('<goal>Ship.</goal><decisions>Str'), 'cut off'],
  ['fails', (response) => response.writeHead(500).end('{"error":{"message":"on fire"}}'), 'HTTP 500'],
  [
    'refuses the key',
    (response) => response.writeHead(401).end('{"error":{"message":"bad sk-secret-key"}}'),
    'bad [redacted]',
  ],
  ['sends something else', (response) => response.end('<html>'), 'broke off'],
  ['hangs up', (response) => response.destroy(), 'broke off'],
  ['is late', () => {}, 'in time'],
])('when the model %s, the ledger stands in, visibly', async (how, respond, words) => {
  const { preview } = await setUp(respond, work(8), { COPILOT_PROVIDER_API_KEY: 'sk-secret-key' });
  const { source, notice, summary } = await preview(how === 'is late' ? { timeoutMs: 200 } : {});
  expect([source, notice]).toEqual(['ledger', expect.stringContaining(words)]);
  expect(summary).toContain('M src/changed-8.ts');
});

test('nothing is sent on a dry run, with --no-model or without consent, and --yes gives consent', async () => {
  const { box, model, ref } = await setUp(answer(NARRATIVE));
  await box.json(['compact', ref.id, '--dry-run', '--yes']);
  await box.json(['compact', ref.id, '--fork', '--no-model', '--yes']);
  const refused = await box.run(['compact', ref.id], { input: 'n\n' });
  expect(refused.stderr).toMatch(/Send this session's history to http:\/\/127[\s\S]*was not sent/);
  expect(model.requests).toEqual([]);
  expect((await box.json(['compact', ref.id, '--yes'])).source).toBe('model');
});

test('a history beyond the window is summarised in parts, each with the notes so far', async () => {
  const events = Array.from({ length: 30 }, (_, n) => turn(`Ask ${n}.`, output(120, n))).flat();
  const { model, preview } = await setUp(answer(NARRATIVE), events, { COPILOT_PROVIDER_MAX_PROMPT_TOKENS: '24000' });
  const labels = [];
  expect((await preview({ onProgress: ({ label }) => labels.push(label) })).source).toBe('model');
  const sent = model.requests.map((request) => request.messages[1].content);
  expect(labels).toContain(`asking the model, part 2 of ${sent.length}`);
  expect(sent.map((text) => text.includes('Regexes were too slow'))).toEqual(sent.map((_, at) => at > 0));
  expect(new Set(sent.join().match(/Ask \d+\./g)).size).toBe(30);
  expect(Math.max(...sent.map(estimateTokens))).toBeLessThan(24_000);
});

test('old tool output is masked before the history is split, and an endless history has a bounded cost', () => {
  const results = (count) =>
    Array.from({ length: count }, (_, n) => ({ role: 'tool', callId: '', ok: true, images: 0, text: output(100, n) }));
  const parts = transcriptParts(results(20), 4000, estimateTokens);
  expect(parts).toHaveLength(1);
  expect([output(100, 0), output(100, 19)].map((text) => parts[0].includes(text))).toEqual([false, true]);
  const many = transcriptParts(results(3000), 4000, estimateTokens);
  expect(many.length).toBeLessThanOrEqual(8);
  expect(many[0]).toContain('messages are left out here');
});
