import fs from 'node:fs';
import fc from 'fast-check';
import { get_encoding } from 'tiktoken';
import { expect, test } from 'vitest';
import { encodingFor } from '../../src/base/text/tiktoken';
import { encodeEvents } from '../../src/events/encode';
import { withLog } from '../../src/store/home/log';
import { turnsUntil } from '../../src/store/index/gauge';
import { SessionIndex, withIndex } from '../../src/store/index/session-index';
import { work } from '../compaction/support';
import { append, call, prompt, reply, turn } from '../support/events';
import { sandbox } from '../support/sandbox';

const event = (type, data = {}) => ({ type, data });
const LISTS = ['messages', 'turns', 'starts', 'changes', 'calls', 'compactions', 'flaws', 'levels'];

/** All that an index answers, as plain data. */
async function answersOf(index, log) {
  const { timeline, context, activity, facts, unfinished } = index;
  const lists = LISTS.map((name) => index.list(name));
  const use = await index.measure(log);
  return JSON.parse(JSON.stringify({ timeline, context, activity, facts, unfinished, lists, use }));
}

const text = fc.string({ unit: 'grapheme', maxLength: 20 });
const events = fc
  .array(
    fc.oneof(
      text.map((content) => [prompt(content)]),
      text.map((content) => [reply(content)]),
      text.map((content) => [reply(content, { parentToolCallId: 'agent' })]),
      fc
        .tuple(fc.constantFrom('create', 'view', 'bash'), text, fc.subarray([0, 1, 2], { minLength: 1 }))
        .map(([name, content, kept]) =>
          call(name, { path: 'a', file_text: content, command: content }).filter((_, at) => kept.includes(at)),
        ),
      fc.constant([event('session.compaction_start')]),
      fc.boolean().map((success) => [event('session.compaction_complete', { success, summaryContent: 'summary' })]),
      fc.nat(90_000).map((currentTokens) => [event('session.shutdown', { currentTokens })]),
      fc.constant([event('session.context_changed', { cwd: '/work/other' })]),
      fc.constant([event('abort')]),
    ),
    { minLength: 1, maxLength: 8 },
  )
  .map((groups) => groups.flat());

const steps = fc.array(
  fc.oneof(
    { weight: 4, arbitrary: fc.record({ events, cut: fc.nat() }) },
    fc.record({ events, cut: fc.nat(), isTorn: fc.constant(true) }),
    fc.record({ command: fc.constantFrom(['undo', '--yes'], ['doctor', '--fix', '--yes']), isRestored: fc.boolean() }),
  ),
  { minLength: 4, maxLength: 10 },
);

test('a resumed index equals a fresh one, across appends, half lines, rewinds, repairs and restores', async () => {
  const box = sandbox();
  const done = new Set();
  const property = fc.asyncProperty(steps, async (steps) => {
    // Only a long log's index is resumed after a change that no one watched.
    const ref = box.addSession(turn('First', 'Done.', call('view', {}, 'line\n'.repeat(110_000))));
    const followed = new SessionIndex({ ...box.environment, cacheDir: `${box.root}/followed` }, ref);
    const compare = () =>
      withLog(ref.log, async (log) => {
        const fresh = new SessionIndex({ ...box.environment, cacheDir: `${box.root}/never-saved` }, ref);
        fresh.update(log);
        followed.update(log);
        followed.save();
        const expected = await answersOf(fresh, log);
        expect(await answersOf(followed, log)).toEqual(expected);
        expect(await withIndex(box.environment, ref, answersOf)).toEqual(expected);
      });
    const change = async (name, ...flags) => {
      const before = fs.readFileSync(ref.log);
      await box.run([name, ref.id, ...flags]);
      if (!before.equals(fs.readFileSync(ref.log))) done.add(name);
    };
    for (const { events, cut, isTorn, command, isRestored } of steps) {
      if (command) {
        await change(...command);
        await compare();
        if (isRestored) await change('restore');
      } else {
        const bytes = Buffer.from(encodeEvents(events, null));
        fs.appendFileSync(ref.log, bytes.subarray(0, cut % bytes.length));
        await compare();
        if (!isTorn) fs.appendFileSync(ref.log, bytes.subarray(cut % bytes.length));
      }
      await compare();
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 14 });
  expect([...done].sort()).toEqual(['doctor', 'restore', 'undo']);
});

test('an index that is resumed reads only what is new', async () => {
  const box = sandbox();
  const ref = box.addSession(turn('First', 'Done.', call('view', {}, 'line\n'.repeat(110_000))));
  await withIndex(box.environment, ref, () => {});
  const { size } = fs.statSync(ref.log);
  append(ref, turn('Second'));
  withLog(ref.log, (log) => {
    const starts = [];
    const index = new SessionIndex(box.environment, ref);
    index.update({ ...log, entries: (from, to) => starts.push(from) && log.entries(from, to) });
    expect([starts, index.list('turns').map(({ excerpt }) => excerpt)]).toEqual([[size - 1], ['First', 'Second']]);
  });
});

test('list, context and compact give one size and one limit, also after the log has grown', async () => {
  const box = sandbox();
  const ref = box.addSession([event('session.model_change', { newModel: 'gpt-4.1' }), ...work(8)]);
  for (const more of [[], work(3, { from: 9 })]) {
    if (more.length > 0) append(ref, more);
    const [{ context: listed }] = await box.json(['list']);
    const { used, limit } = await box.json(['context', ref.id]);
    const preview = await box.json(['compact', ref.id, '--dry-run']);
    expect([used > 5000, limit > used]).toEqual([true, true]);
    expect(listed).toMatchObject({ used, limit });
    expect(preview).toMatchObject({ before: used, limit });
  }
});

test('a batch is encoded exactly as the library’s own o200k_base encodes it', async () => {
  const reference = get_encoding('o200k_base');
  const words = fc.string({
    unit: fc.constantFrom(
      'the ',
      'parser',
      '登录页面',
      '\n\n',
      '    ',
      '😀',
      '0123',
      "'s",
      "'LL",
      '\u0085',
      '\ufeff',
      '\r\n',
      '=>',
    ),
  });
  const texts = fc.sample(fc.oneof(words, fc.string({ unit: 'binary' })), { seed: 3, numRuns: 200 });
  texts.push(fs.readFileSync(import.meta.filename, 'utf8'));
  for (const batch of [texts, texts.slice(0, 3)]) {
    const part = encodingFor(batch);
    expect(batch.map((one) => part.encode(one))).toEqual(batch.map((one) => reference.encode_ordinary(one)));
  }
});

test('a first count that corrects the tools and the messages is not taken for growth', async () => {
  const box = sandbox();
  const figure = {
    systemTokens: 9000,
    toolDefinitionsTokens: 40_000,
    conversationTokens: 30_000,
    currentTokens: 79_003,
  };
  const ref = box.addSession([...turn('Go on. '.repeat(1150)), event('session.shutdown', figure)]);
  const left = await withIndex(box.environment, ref, async (index, log) =>
    turnsUntil(100_000, await index.measure(log), index.context.growths),
  );
  // The turn added about 2,000 tokens, and 21,000 are left.
  expect(left).toBe(11);
});
