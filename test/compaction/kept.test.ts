import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { rememberKeys } from '../../src/base/text/mask';
import { acceptCompaction, acceptInFork } from '../../src/compaction/accept';
import { previewCompaction } from '../../src/compaction/preview';
import { withLog } from '../../src/store/home/log';
import { restoreSession } from '../../src/store/journal/change';
import { append, call, eventsOf, prompt, reply, turn } from '../support/events';
import { API_KEY } from '../support/providers';
import { sandbox, treeOf } from '../support/sandbox';
import { textOf } from '../support/scripted-model.mjs';
import { contextText, draft, foldOf, output, requestOnResume, work } from './support';

const messagesOf = (ref) => withLog(ref.log, (log) => foldOf(log).context.messages(log.entryAt));
const unanswered = () => call('bash', { command: 'sleep 99' }).slice(0, 2);

function together(...calls) {
  const toolRequests = calls.flatMap(([asking]) => asking.data.toolRequests);
  return [reply('Both.', { toolRequests }), ...calls.map((it) => it[1]), ...calls.map((it) => it[2]).reverse()];
}

test('Copilot sends the last steps as real messages, across its own restarts, and the rules of a folder', async () => {
  const box = sandbox();
  const rule = '<system_reminder>\nInstructions from pkg/AGENTS.md:\n不要改 otter 表。\n</system_reminder>';
  const ref = box.addSession([
    ...work(2),
    prompt(rule, { source: 'instruction-discovery' }),
    ...unanswered(),
    ...work(23, { from: 3, lines: 20 }),
    ...call('view', { path: 'big' }, output(900)),
  ]);
  await requestOnResume(box, ref, { prompt: 'Say hello.' });
  append(ref, [
    prompt('Compare them.'),
    ...together(call('view', { path: 'a' }, 'A!'), call('view', { path: 'b' }, 'B!')),
  ]);
  const { summary } = await box.json(['compact', ref.id, '--yes']);
  const expected = messagesOf(ref);

  const [first, ...rest] = await requestOnResume(box, ref);
  expect(rest.map(({ role }) => role)).toEqual(['user', 'assistant', 'user', 'assistant', 'tool', 'tool', 'user']);
  expect(expected.slice(1).map(({ role }) => role)).toEqual(rest.slice(0, -1).map(({ role }) => role));
  expect(rest.slice(4, 6).map(textOf).sort()).toEqual(['A!', 'B!']);
  expect(rest[3].tool_calls.map(({ id }) => id).sort()).toEqual(
    rest
      .slice(4, 6)
      .map((it) => it.tool_call_id)
      .sort(),
  );
  expect(textOf(first)).toContain(summary);
  expect(new Set(textOf(first).match(/Request number \d+\./g)).size).toBe(25);
  expect(summary).toContain('pkg/AGENTS.md:\n不要改 otter 表。');

  const fresh = await box.json(['handoff', ref.id, '--yes']);
  append({ log: ref.log.replace(ref.id, fresh.id) }, work(12, { lines: 300 }));
  expect((await box.json(['compact', fresh.id, '--yes'])).summary.match(/otter/g)).toHaveLength(1);
});

test.each([
  ['an error', [{ type: 'session.error', data: { message: 'HTTP 400' } }]],
  ['a call with no result', unanswered()],
  ['an image', [prompt('Look.', { attachments: [{ type: 'file', path: '/a.png' }] })]],
  ['a key', call('view', { path: '.env' }, `KEY=${API_KEY}`)],
])('nothing is kept from before %s, or with it', async (_, events) => {
  rememberKeys([API_KEY]);
  const ref = sandbox().addSession([...work(20), ...events, reply('After.')]);
  await acceptCompaction(ref, (await draft(ref)).preview);
  expect(messagesOf(ref).slice(1)).toMatchObject([{ text: 'After.' }]);
});

test('a fork keeps the same steps', async () => {
  const box = sandbox();
  const ref = box.addRecorded('1.0.102-compaction');
  append(ref, work(9));
  const preview = await previewCompaction(box.environment, ref);
  const fork = (await acceptInFork(ref, preview)).ref;
  await acceptCompaction(ref, preview);
  expect(messagesOf(fork).slice(1)).toEqual(messagesOf(ref).slice(1));
  expect(contextText(fork)).toMatch(/<\/summary>[\s\S]*Finished step 9\./);
});

const STEPS = {
  prompt: () => [prompt('请继续 next')],
  reply: () => [reply('So far, so good.')],
  call: () => call('bash', { command: 'make' }, output(5)),
  large: () => call('view', { path: 'a' }, output(400)),
  together: () => together(call('view', { path: 'a' }), call('view', { path: 'b' })),
  interrupted: () => call('view', { path: 'a' }).toSpliced(2, 0, prompt('Wait.')),
  aborted: () => [...unanswered(), { type: 'abort', data: {} }],
  agent: () => [reply('From a sub-agent', { parentToolCallId: 'c' })],
  failedCompaction: () => [
    { type: 'session.compaction_start', data: {} },
    { type: 'session.compaction_complete', data: { success: false } },
  ],
};

test('whatever a log ends with, the kept steps are the end of its window, and restore gives its bytes back', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.constantFrom(...Object.keys(STEPS)), { maxLength: 8 }),
      fc.constantFrom('whole', 'no last line end', 'CRLF'),
      fc.constantFrom('nothing', 'a turn', 'a line dropped'),
      async (steps, form, since) => {
        const ref = sandbox().addSession([...work(8), ...steps.flatMap((step) => STEPS[step]())]);
        const text = fs.readFileSync(ref.log, 'utf8');
        fs.writeFileSync(ref.log, { whole: text, CRLF: text.replaceAll('\n', '\r\n') }[form] ?? text.trimEnd());
        const [tree, window, events] = [treeOf(ref.dir), messagesOf(ref), eventsOf(ref)];

        await acceptCompaction(ref, (await draft(ref)).preview);
        const kept = messagesOf(ref).slice(1);
        expect(kept).toEqual(window.slice(window.length - kept.length));
        expect(kept[0]?.role).not.toBe('tool');

        if (since !== 'nothing') append(ref, turn('Later'));
        const later = since === 'nothing' ? [] : eventsOf(ref).slice(-2);
        if (since === 'a line dropped')
          fs.writeFileSync(ref.log, fs.readFileSync(ref.log, 'utf8').replace(/^[^\n]*\n/, ''));
        const { left, fork } = await restoreSession(ref.home, ref.id);
        expect([left, fork]).toEqual([[], undefined]);
        if (since === 'nothing') expect(treeOf(ref.dir)).toEqual(tree);
        else expect(eventsOf(ref)).toEqual([...events.slice(Number(since === 'a line dropped')), ...later]);
      },
    ),
    { seed: 1, numRuns: 30 },
  ));
