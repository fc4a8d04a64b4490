import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { summarize } from '../../src/store/catalog/summarize';
import { append, eventsOf, prompt, reply, turn } from '../support/events';
import { sandbox } from '../support/sandbox';
import { schemaFaults } from '../support/schema';
import { checkpointState, contextText, output, resumed, work } from './support';

const SOURCES = [
  {},
  {},
  {},
  {},
  { source: 'user' },
  { source: 'system' },
  { source: 'agent-1' },
  { isAutopilotContinuation: true },
];
const sized = (lengths) => lengths.map((length) => [length, 'x', {}]);
const random = fc.array(
  fc.tuple(fc.constantFrom(0, 20, 20, 20, 700, 2500, 7000), fc.constantFrom('x', '汉'), fc.constantFrom(...SOURCES)),
  { minLength: 15, maxLength: 45 },
);

test.each(
  [
    sized([50_000]),
    sized([3000, 3000, 20_000, 4001]),
    sized([3000, 2999, 20_000, 4002]),
    sized([50, 50, 50, 50, 40_000]),
    ...fc.sample(random, { seed: 1, numRuns: 3 }),
  ].map((prompts) => [prompts]),
)('the replay holds the prompts that the real CLI sends (%#)', async (prompts) => {
  const box = sandbox();
  const ref = box.addSession([
    ...prompts.flatMap(([length, filler, more], at) => [
      prompt(length ? `P${at}:`.padEnd(length, filler) : ' ', more),
      reply('ok'),
    ]),
    { type: 'session.compaction_complete', data: { success: true, summaryContent: 'S' } },
  ]);
  const repeated = (text) => text.match(/P\d+:[x汉]+/g).map((it) => `${it.split(':')[0]} ${it.length}`);
  const ours = repeated(contextText(ref));
  expect(ours).toEqual(repeated(await resumed(box, ref)));
});

test('Copilot resumes a compacted session with every prompt and the summary, in under 15% of the window', async () => {
  const box = sandbox();
  const pasted = `规则：不要使用 any。\n${output(200)}`;
  const ref = box.addSession([...turn(pasted), ...work(40, { lines: 360 })], { model: 'claude-sonnet-5' });
  const { summary, before, after, limit } = await box.json(['compact', ref.id, '--yes']);
  expect([before / limit > 0.95, after / limit <= 0.15]).toEqual([true, true]);
  const request = await resumed(box, ref);
  expect(request).toContain(summary);
  expect(request).toContain(pasted);
  expect(new Set(request.match(/Request number \d+\./g)).size).toBe(40);
  expect(request).not.toContain('line 3200:');
});

test.each([
  ['1.0.102-auto-compaction', [1]],
  ['1.0.40-tools', []],
])('in %s, Copilot compacts after ours, and ours can still be restored', async (name, earlier) => {
  const box = sandbox();
  const ref = box.addRecorded(name);
  const [ours, theirs] = [earlier.length + 1, earlier.length + 2];
  const listing = (...numbers) => ({ rows: numbers, files: numbers, count: theirs });
  append(ref, work(5));
  const { summary } = await box.json(['compact', ref.id, '--yes']);
  expect(summary.includes('Summary number 1')).toBe(earlier.length > 0);
  append(ref, work(22, { from: 6 }));
  await resumed(box, ref, {
    prompt: 'CALL bash {"command":"sleep 1","description":"wait"}',
    env: { COPILOT_PROVIDER_MAX_PROMPT_TOKENS: '30000' },
  });
  expect(eventsOf(ref).findLast(({ data }) => data.summaryContent).data.summaryContent).toContain('Scripted summary');
  expect(checkpointState(ref)).toEqual(listing(...earlier, ours, theirs));
  await box.json(['restore', ref.id]);
  expect(checkpointState(ref)).toEqual(listing(...earlier, theirs));
  expect(await resumed(box, ref)).toContain('Scripted summary');
});

test('after a restore, the gauge and the list drop the figure that Copilot recorded for the compacted context', async () => {
  const box = sandbox();
  const ref = box.addSession(work(20));
  const gauge = () => box.json(['context', ref.id]);
  const full = (await gauge()).messages;
  await box.json(['compact', ref.id, '--yes']);
  await resumed(box, ref);
  expect((await gauge()).messages).toBeLessThan(full / 2);

  await box.json(['restore', ref.id]);
  const restored = await gauge();
  expect(restored.estimated).toBe(true);
  expect(summarize(ref).tokens / restored.used).toBeCloseTo(1, 0);
  expect(schemaFaults(eventsOf(ref).slice(-1))).toEqual([]);

  await resumed(box, ref);
  const recorded = await gauge();
  expect(recorded.estimated).toBe(false);
  expect(restored.used / recorded.used).toBeCloseTo(1, 1);
});

test('a prompt on a damaged line outlives a compaction, which can be taken back after Copilot has dropped that line', async () => {
  const box = sandbox();
  const ref = box.addSession([...work(3), ...turn('Never touch prod.'), ...work(1, { from: 4 })]);
  const log = fs.readFileSync(ref.log, 'utf8');
  fs.writeFileSync(ref.log, `${log.replace(/^(?=.*Never touch)/m, '\0\0\0')}{"type":"assistant.mess`);
  await box.json(['compact', ref.id, '--yes']);
  expect(await resumed(box, ref, { prompt: 'One more.' })).toContain('Never touch prod.');

  expect(await box.json(['restore', ref.id])).toMatchObject({ left: [], fork: null });
  expect(fs.readdirSync(`${ref.dir}/checkpoints`)).toEqual([]);
  await box.json(['doctor', ref.id, '--fix', '--yes']);
  expect(eventsOf(ref).filter(({ type }) => type.includes('compaction'))).toEqual([]);
  expect(await resumed(box, ref)).toMatch(/line 1000: .*Never touch prod\..*One more\./s);
});
