import { expect, test } from 'vitest';
import { adviseOn } from '../../src/compaction/advice';
import { limitOf } from '../../src/store/index/models';
import { withIndex } from '../../src/store/index/session-index';
import { shutdown } from '../repair/trim-support';
import { prompt, reply, turn } from '../support/events';
import { startProvider } from '../support/providers';
import { sandbox } from '../support/sandbox';

const event = (type, data = {}) => ({ type, data });
const change = (newModel, contextTier?) => event('session.model_change', { newModel, contextTier });
const recording = (tokenLimit) => event('session.compaction_start', { tokenLimit });
const useOf = (box, events, model) =>
  withIndex(box.environment, box.addSession(events, { model }), (index, log) => index.measure(log));

test('reasoning counts twice on GPT, until a resume, a cancel or a change of model', async () => {
  const box = sandbox();
  const thinking = [prompt('Think'), reply('Done.', { reasoningText: ' think'.repeat(300) })];
  const plain = (await useOf(box, turn('Think'), 'gpt-5.4')).messages;
  const added = async (...more) => (await useOf(box, [...thinking, ...more], 'gpt-5.4')).messages - plain;
  expect(await added()).toBe(600);
  for (const dropping of [event('session.resume'), event('abort'), change('gpt-5.5')])
    expect(await added(dropping)).toBe(0);
  expect(await added(shutdown(9000), event('session.resume'))).toBeLessThan(8400);
});

const OPUS = 'claude-opus-4.8';

test.each([
  [[change(OPUS, 'long_context')], 936_000, 'tier'],
  [[change(OPUS, 'long_context'), event('session.resume')], 936_000, 'tier'],
  [[change(OPUS, 'long_context'), recording(900_000)], 900_000, 'log'],
  [[change(OPUS, 'long_context'), recording(900_000), change(OPUS, 'default')], 200_000, 'table'],
  [[change(OPUS, 'long_context'), event('session.resume', { contextTier: null })], 200_000, 'table'],
  [[recording(190_000), change(OPUS, 'long_context'), change(OPUS, 'default')], 190_000, 'log'],
  [[recording(190_000), change('gpt-5.4')], 272_000, 'table'],
  [[event('session.truncation', { tokenLimit: 150_000 })], 150_000, 'log'],
])('the limit follows the model and the tier: %#', async (events, tokens, source) => {
  const use = await useOf(sandbox(), [...turn('Go'), ...events], OPUS);
  expect(limitOf(use, { limits: {} })).toEqual({ tokens, source });
});

test('a limit that any session has recorded holds for the others on that model and tier', async () => {
  const box = sandbox();
  const [plain, long] = [[], [change('house-1', 'long_context')]].map((more) =>
    box.addSession([...turn('Go'), ...more], { model: 'house-1' }),
  );
  expect(await box.json(['context', plain.id])).toMatchObject({ limit: null });
  box.addSession([...turn('Go'), recording(77_000), change('gpt-4.1'), ...turn('More')], { model: 'house-1' });
  expect(await box.json(['context', plain.id])).toMatchObject({ limit: 77_000, limitSource: 'store' });
  expect(await box.json(['context', long.id])).toMatchObject({ limit: null });
  expect((await box.json(['list'])).find(({ id }) => id === plain.id).context.limit).toBe(77_000);
});

test('each model that the real CLI lists has a limit', async () => {
  const { stdout } = await sandbox().copilot(['help', 'config']);
  const listed = stdout.slice(stdout.indexOf('`model`'), stdout.indexOf('`contextTier`'));
  const models = Array.from(listed.matchAll(/- "(.+)"/g), ([, model]) => model);
  expect(models.length).toBeGreaterThan(20);
  expect(models.filter((model) => !limitOf({ model }, { limits: {} }))).toEqual([]);
});

test.each([
  [{ used: 40_000, trimmable: 25_000 }, 'continue'],
  [{ trimmable: 40_000 }, 'trim'],
  [{ trimmable: 40_000, compactions: 9 }, 'trim'],
  [{ trimmable: 10_000 }, 'compact'],
  [{ trimmable: 10_000, overhead: 70_000 }, 'handoff'],
])('the advice on %j is to %s', (given, action) => {
  expect(
    adviseOn({ used: 85_000, limit: 100_000, overhead: 12_000, startAt: 80, compactions: 0, ...given }).action,
  ).toBe(action);
});

test("undoing the built-in engine's turn brings back the figure of Copilot's", async () => {
  const box = sandbox();
  const { id } = box.addRecorded('1.0.102-tools');
  const before = await box.json(['context', id]);
  const { variables: env } = await startProvider();
  await box.json([`--resume=${id}`, '--engine=builtin', '--yes', '-p', 'Hello'], { env });
  await box.json(['undo', id, '--yes']);
  const { used, system, tools } = await box.json(['context', id]);
  expect({ used, system, tools }).toEqual({ used: before.used, system: before.system, tools: before.tools });
});
