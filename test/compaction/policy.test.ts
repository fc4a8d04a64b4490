import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/base/settings/settings';
import { loadTokenizer } from '../../src/base/text/tokens';
import { AutoCompactor, CannotCompact } from '../../src/compaction/policy';
import { providerOf } from '../../src/model/provider';
import { holdSession } from '../../src/store/home/hold';
import { withLog } from '../../src/store/home/log';
import { ContextMeter } from '../../src/store/index/gauge';
import { restoreSession } from '../../src/store/journal/change';
import { append, call, eventsOf, prompt, turn } from '../support/events';
import { sandbox } from '../support/sandbox';
import { schemaFaults } from '../support/schema';
import { answer, checkpointState, contextText, foldOf, modelThat, NARRATIVE, output, work } from './support';

const count = await loadTokenizer();
const ROOM = { limit: 20_000, overhead: 2500 };

async function engine(events, respond?, compaction = DEFAULT_SETTINGS.compaction) {
  const box = sandbox();
  const ref = box.addSession(events);
  const model = respond && (await modelThat(respond));
  if (model) box.useModel(model);
  onTestFinished(holdSession(ref));
  const { environment } = box;
  const settings = { ...DEFAULT_SETTINGS, compaction };
  const compactor = new AutoCompactor({ environment, settings, ref, provider: providerOf(environment) });
  const used = () =>
    ROOM.overhead +
    withLog(ref.log, (log) => new ContextMeter().measure(foldOf(log).context, log.entryAt, count).messages);
  const logged = () => eventsOf(ref).filter(({ type }) => /compaction|warning/.test(type));
  const marks = () => logged().map(({ type, data }) => data.success ?? type.replace(/.*[._]/, ''));
  return {
    ref,
    model,
    compactor,
    used,
    logged,
    marks,
    at: (tokens, more = {}) => compactor.beforeRequest({ ...ROOM, used: tokens, ...more }),
  };
}

test('it starts at 80% while work goes on, and at 95% the request waits', async () => {
  const { ref, at, marks, logged } = await engine(work(17), answer(NARRATIVE));
  await at(15_999);
  expect(marks()).toEqual([]);
  await at(16_000);
  expect(marks()).toEqual(['start']);
  append(ref, turn('Meanwhile', 'Said meanwhile.', call('view', { path: 'a' }, 'Read meanwhile.')));
  await at(19_000);
  expect(marks()).toEqual(['start', true]);
  expect(contextText(ref)).toMatch(
    /Regexes were too slow[\s\S]*<\/summary>\n(?:[\s\S]*\n)?Finished step 17\.\nMeanwhile\n\nRead meanwhile/,
  );
  expect(schemaFaults(logged())).toEqual([]);
  expect(checkpointState(ref)).toEqual({ rows: [1], files: [1], count: 1 });
});

test('restoring an automatic compaction that kept steps gives back the log as it was before the summary', async () => {
  const { ref, compactor, at } = await engine(work(17, { lines: 20 }));
  await at(16_000);
  append(ref, turn('Meanwhile'));
  const before = fs.readFileSync(ref.log, 'utf8');
  await compactor.close();
  expect(contextText(ref)).toMatch(/<\/summary>[\s\S]*Finished step 17\.\nMeanwhile/);
  await restoreSession(ref.home, ref.id);
  expect(fs.readFileSync(ref.log, 'utf8')).toBe(before);
});

test('both levels are settings', async () => {
  const { at, marks } = await engine(work(10), undefined, { startAt: 40, waitAt: 50 });
  await at(8000);
  expect(marks()).toEqual(['start']);
  await at(10_000);
  expect(marks()).toEqual(['start', true]);
});

test('200 prompts stay within a 20,000-token window, and none is lost', async () => {
  const { ref, compactor, at, used } = await engine([]);
  let highest = 0;
  for (let n = 1; n <= 200; n += 2) {
    append(ref, work(2, { from: n, lines: 25 }));
    await at(used());
    if (n % 4 === 1) highest = Math.max(highest, used());
  }
  await compactor.close();
  expect(highest).toBeLessThan(19_000);
  expect(new Set(contextText(ref).match(/Request number \d+\./g)).size).toBe(200);
  expect(checkpointState(ref).count).toBeLessThan(15);
});

test('a cancelled wait abandons the job, which ends as failed', async () => {
  const stop = new AbortController();
  const { ref, at, marks, logged } = await engine(work(20), () => stop.abort());
  const before = contextText(ref);
  await expect(at(19_500, { signal: stop.signal })).rejects.toThrow('Cancelled');
  expect(marks()).toEqual(['start', false]);
  expect(schemaFaults(logged())).toEqual([]);
  expect(contextText(ref)).toBe(before);
});

test('closing does without a model that has not answered, and the log says so', async () => {
  const { compactor, at, marks, logged } = await engine(work(17), () => {});
  await at(16_000);
  await compactor.close();
  expect(marks()).toEqual(['start', 'warning', true]);
  expect(schemaFaults(logged())).toEqual([]);
});

test('a result whose cut was rewound is dropped, even if the log has grown past it again', async () => {
  const { ref, compactor, at, marks } = await engine(work(15));
  const { size } = fs.statSync(ref.log);
  append(ref, work(2, { from: 16 }));
  await at(16_000);
  fs.truncateSync(ref.log, size);
  append(ref, work(3, { from: 30 }));
  await compactor.close();
  expect(marks()).toEqual([]);
});

test('fixed overhead or one message that fills the window is refused with a handoff, and nothing is written', async () => {
  const { ref, at, marks } = await engine(work(3));
  await expect(at(22_000, { overhead: 19_500 })).rejects.toThrow(/system prompt and the tools fill.*handoff/);
  append(ref, [prompt(output(1800))]);
  await expect(at(25_000)).rejects.toThrow(/last message alone.*handoff/);
  expect(marks()).toEqual([]);
});

test('a job that cannot shrink the context is not tried again until the context has grown', async () => {
  const { compactor, at, marks } = await engine(turn('Hello'));
  await at(16_000);
  await expect.poll(() => at(16_000).then(marks), { timeout: 60_000 }).toEqual(['start', false]);
  await at(16_500);
  expect(marks()).toEqual(['start', false]);
  await expect(compactor.compactNow(ROOM)).rejects.toThrow(CannotCompact);
});

test('a tool whose result always overfills the window ends in a refusal, not a loop', async () => {
  const { ref, at, used, marks } = await engine([prompt('Read it')]);
  const step = () => {
    append(ref, call('view', { path: 'big' }, output(1800)));
    return at(used());
  };
  for (let round = 0; round < 3; round++) await step();
  await expect(step()).rejects.toThrow(/full again.*handoff/);
  expect(marks()).toHaveLength(6);
});
