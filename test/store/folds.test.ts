import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { loadTokenizer } from '../../src/base/text/tokens';
import { encodeEvents } from '../../src/events/encode';
import { readEntries, readEntry } from '../../src/events/interpret';
import { bufferSource } from '../../src/events/record';
import { ActivityFold } from '../../src/store/index/activity';
import { compactionRestored } from '../../src/store/index/context';
import { IndexFold } from '../../src/store/index/fold';
import { ContextMeter } from '../../src/store/index/gauge';
import { call, prompt, reply } from '../support/events';
import { FIXTURES, fixtureNames } from '../support/sandbox';

const event = (type, data = {}) => ({ type, data });
const sourceOf = (drafts) => bufferSource(Buffer.from(encodeEvents(drafts, null)));

function folded(source, to = source.size) {
  const fold = new IndexFold();
  for (const entry of readEntries(source, 0, to)) fold.push(entry);
  return { ...fold, read: (span) => readEntry(source, span) };
}

const text = fc.string({ unit: 'grapheme', maxLength: 20 });
const logs = fc
  .array(
    fc.oneof(
      text.map((content) => [prompt(content)]),
      text.map((content) => [reply(content)]),
      fc
        .tuple(text, fc.subarray([0, 1, 2]))
        .map(([content, kept]) =>
          call('create', { path: 'a', file_text: content }).filter((_, at) => kept.includes(at)),
        ),
      fc.constant([event('session.compaction_start')]),
      fc.boolean().map((success) => [event('session.compaction_complete', { success, summaryContent: 'summary' })]),
      fc.constant([event('abort')]),
    ),
    { maxLength: 25 },
  )
  .map((groups) => groups.flat());

test('whatever the log, each call in the context is followed by exactly its result', () => {
  const property = fc.property(logs, (drafts) => {
    const { context, read } = folded(sourceOf(drafts));
    const messages = context.messages(read);
    const expected = messages.flatMap((message) =>
      message.role === 'tool' ? [] : [message.role, ...(message.calls ?? []).map(({ callId }) => callId)],
    );
    expect(messages.map((message) => message.callId ?? message.role)).toEqual(expected);
  });
  fc.assert(property, { seed: 8, numRuns: 300 });
});

test('a compaction cuts at its start, and what was logged while it ran stays', () => {
  const drafts = [
    prompt('old prompt'),
    reply('old reply'),
    event('session.compaction_start'),
    reply('meanwhile'),
    event('session.compaction_complete', { success: true, summaryContent: 'the summary' }),
  ];
  const { context, read } = folded(sourceOf(drafts));
  expect(context.messages(read).map((message) => message.text)).toEqual([
    expect.stringMatching(/old prompt[^$]*the summary/),
    'meanwhile',
  ]);
});

test('the notice of a restored compaction voids the figures from its time on, and no others', () => {
  const figure = (time, currentTokens) => ({
    ...event('session.shutdown', { currentTokens }),
    timestamp: new Date(time),
  });
  const tokensAfter = (...events) => {
    const lines = [prompt('one'), reply('two'), ...events].map((line) => `${JSON.stringify(line)}\n`);
    return folded(bufferSource(Buffer.from(lines.join('')))).context.roughTokens;
  };
  const [before, meanwhile, after] = [figure(1000, 50_000), figure(2000, 900), figure(3000, 51_000)];
  const restored = compactionRestored(2000);
  expect(tokensAfter(before, meanwhile)).toBe(900);
  expect(tokensAfter(before, meanwhile, restored)).toBe(50_000);
  expect(tokensAfter(meanwhile, restored)).toBe(tokensAfter());
  expect(tokensAfter(before, meanwhile, restored, after)).toBe(51_000);
});

test('the gauge foretells the figures that Copilot went on to record', async () => {
  const count = await loadTokenizer();
  const misses = fixtureNames('recorded').flatMap((name) => {
    const source = bufferSource(fs.readFileSync(`${FIXTURES}/recorded/${name}/events.jsonl`));
    return [...readEntries(source)].flatMap((entry) => {
      const { context, read } = folded(source, entry.offset);
      // These fixtures' system prompts were removed, so only what follows an earlier figure can be foretold.
      if (entry.kind !== 'shutdown' || !entry.figure.tools || !context.anchor) return [];
      return Math.abs(new ContextMeter().measure(context, read, count).used / entry.figure.total - 1);
    });
  });
  misses.sort((a, b) => a - b);
  expect(misses.length).toBeGreaterThan(8);
  expect(misses[misses.length >> 1]).toBeLessThan(0.02);
  expect(misses[Math.floor(misses.length * 0.8)]).toBeLessThan(0.05);
});

test.each([
  ['1.0.40', 'x'.repeat(996), { system: 1000, tools: 11_400 }],
  ['1.0.9', '[removed]', { system: 10_200, tools: 11_400 }],
])('with no figure from %s, what the log does not hold is taken to be usual', (copilotVersion, content, expected) => {
  const drafts = [event('session.start', { copilotVersion }), event('system.message', { content }), prompt('Go')];
  const { context, read } = folded(sourceOf(drafts));
  expect(new ContextMeter().measure(context, read, (text) => text.length)).toMatchObject(expected);
});

test("on Claude, replies cost their output tokens and the rest is scaled by the log's own factor", () => {
  const count = (content) => content.length;
  const figure = { systemTokens: 130, toolDefinitionsTokens: 1000, conversationTokens: 0, currentTokens: 1133 };
  const start = [
    event('session.model_change', { newModel: 'claude-sonnet-5' }),
    event('system.message', { content: 's'.repeat(96) }),
    event('session.shutdown', figure),
  ];
  const { context, read } = folded(sourceOf([...start, prompt('p'.repeat(96)), reply('short', { outputTokens: 500 })]));
  expect(new ContextMeter().measure(context, read, count)).toMatchObject({
    system: 130,
    messages: Math.ceil(1.3 * 96) + Math.ceil(1.3 * 4) + 500,
    estimated: true,
  });
});

const [asking, started, answered] = call('ask_user', { question: 'Which?' });
test.each([
  ['working', [prompt('Hi')]],
  ['working', [prompt('Hi'), ...call('view', {}), event('assistant.turn_end')]],
  ['idle', [prompt('Hi'), reply('Done'), event('assistant.turn_end')]],
  ['waiting', [asking, started]],
  ['working', [asking, started, answered]],
  ['waiting', [prompt('Hi'), event('permission.requested', { requestId: 'r' })]],
  ['idle', [prompt('Hi'), event('permission.requested', { requestId: 'r' }), event('abort')]],
  ['idle', [prompt('Hi'), event('session.error')]],
  ['idle', [prompt('Hi'), event('session.resume')]],
  ['working', [prompt('Hi'), reply('Sub-agent done', { parentToolCallId: 'c' })]],
])('activity %#: %s', (activity, drafts) => {
  const fold = new ActivityFold();
  for (const entry of readEntries(sourceOf(drafts))) fold.push(entry);
  expect(fold.activity).toBe(activity);
});
