import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeEvents } from '../../src/events/encode';
import { diagnoseNow } from '../../src/repair/examine';
import { restoreSession } from '../../src/store/journal/change';
import { append, call, eventsOf, prompt, reply, turn } from '../support/events';
import { faultAt, sandbox, treeOf } from '../support/sandbox';
import {
  compaction,
  output,
  readerView,
  schemaFaultsBesideTrims,
  shutdown,
  trim,
  views,
  windowOf,
} from './trim-support';

const sent = (ref) => JSON.stringify(windowOf(ref));
const logOf = (ref) => fs.readFileSync(ref.log, 'utf8');

test('trim previews, clears the old results alone, and loses nothing that a reader had', async () => {
  const box = sandbox();
  const kept = ['ask_user', 'task', 'skill'].map((name) => call(name, {}, output(name)));
  const failed = call('bash', { command: 'make' }, '', {
    success: false,
    result: undefined,
    error: { message: output('err') },
  });
  const ref = box.addSession([...turn('Read it all', 'Read.', ...kept, failed, ...views(13)), shutdown(9000)]);
  const [before, read] = [treeOf(box.home), readerView(ref)];
  const preview = await box.json(['trim', ref.id, '--dry-run']);
  expect(await box.run(['trim', ref.id], { input: 'n\n' })).toMatchObject({ exitCode: 1 });
  expect(treeOf(box.home)).toEqual(before);

  const done = await box.json(['trim', ref.id, '--yes']);
  expect(done).toMatchObject({ before: 19_003, after: preview.after, cleared: { length: 4 } });
  expect(done.after).toBeLessThan(17_500);
  expect(await box.json(['context', ref.id])).toMatchObject({ used: done.after, estimated: true });
  expect(sent(ref)).toContain('[Result cleared: view file0.txt, 60 lines]');
  expect(sent(ref)).toContain('[Result cleared: make, 60 lines, failed]');
  const left = ['err', 'file2', 'file3', 'ask_user', 'task', 'skill'].filter((name) =>
    sent(ref).includes(`${name} line`),
  );
  expect(left).toEqual(['file3', 'ask_user', 'task', 'skill']);
  expect(readerView(ref)).toEqual(read);
  expect(await box.json(['trim', ref.id, '--yes'])).toMatchObject({ before: done.after, after: done.after });
  expect(await box.json(['restore', ref.id])).toMatchObject({ action: 'trim', fork: null });
  expect(logOf(ref)).toBe(before[`session-state/${ref.id}/events.jsonl`]);
});

test('a session in use is left alone, and a fork is offered', async () => {
  const box = sandbox();
  const ref = box.addSession(turn('Read', 'Read.', ...views(12)));
  const { pid } = box.lockByOther(ref);
  const before = logOf(ref);
  expect(await box.run(['trim', ref.id, '--yes'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(`${pid}`),
  });
  const { id, forkedFrom } = await box.json(['trim', ref.id], { input: 'y\n' });
  expect([forkedFrom, logOf(ref)]).toEqual([ref.id, before]);
  expect(sent({ log: ref.log.replace(ref.id, id) })).toContain('Result cleared');
});

test('a restore keeps later turns, leaves rewound ones out, and voids the figures of the smaller window', async () => {
  const box = sandbox();
  const ref = box.addSession([...turn('one', 'Done.', ...views(12)), shutdown(7000), ...turn('rewound')]);
  const first = logOf(ref)
    .split(/(?<=\n)/)
    .slice(0, -2)
    .join('');
  await trim(box, ref);
  // As Copilot's own rewind cuts the log.
  fs.writeFileSync(
    ref.log,
    logOf(ref)
      .split(/(?<=\n)/)
      .slice(0, -2)
      .join(''),
  );
  const later = encodeEvents([...turn('later'), shutdown(100)], null);
  fs.appendFileSync(ref.log, later);
  expect((await box.json(['context', ref.id])).messages).toBe(100);
  expect(await restoreSession(box.home, ref.id)).not.toHaveProperty('fork');
  expect(logOf(ref).startsWith(first + later)).toBe(true);
  expect((await box.json(['context', ref.id])).messages).toBeGreaterThan(7000);
});

test('a long log is trimmed in place, and a kill in the middle of that loses nothing', async () => {
  const box = sandbox();
  const ref = box.addSession([
    ...turn('old', 'x'.repeat(17e6)),
    ...compaction(),
    ...turn('new', 'Done.', ...views(12)),
  ]);
  const [before, { ino }] = [fs.readFileSync(ref.log), fs.statSync(ref.log)];
  await trim(box, ref);
  expect([fs.statSync(ref.log).ino, (await box.json(['trash']))[0].bytes < 200_000]).toEqual([ino, true]);
  await restoreSession(box.home, ref.id);
  for (let n = 1; n < 9 && fs.statSync(ref.log).size === before.length; n++)
    await box.run(['trim', ref.id, '--yes'], faultAt(n, 'kill', ref.log));
  expect(fs.statSync(ref.log).size).toBeLessThan(before.length);
  await restoreSession(box.home, ref.id);
  expect(fs.readFileSync(ref.log).equals(before)).toBe(true);
});

test('any trims change nothing for a reader, keep the log valid, and come back byte for byte', async () => {
  const box = sandbox();
  const text = fc
    .tuple(fc.string({ unit: 'grapheme', minLength: 1 }), fc.constantFrom(1, 40, 900))
    .map(([piece, times]) => piece.repeat(times));
  const image = { type: 'image', mimeType: 'image/png', data: 'AAAA' };
  const step = fc.oneof(
    text.map((it) => call('view', { path: 'a' }, it)),
    text.map((it) =>
      call('bash', { command: 'ls' }, '', {
        result: { content: it, detailedContent: it, binaryResultsForLlm: [image] },
      }),
    ),
    text.map((it) => call('grep', {}, '', { success: false, result: undefined, error: { message: it } })),
    text.map((it) => [reply('Done.'), prompt(it, { attachments: [{ ...image, type: 'blob' }] })]),
  );
  const trial = async (steps, picks) => {
    const ref = box.addSession([prompt('Go'), ...steps.flat(), reply('Done.')]);
    const [original, read] = [logOf(ref), readerView(ref)];
    const ids = eventsOf(ref)
      .filter(({ type }) => /user\.message|_complete/.test(type))
      .map(({ id }) => id);
    let trims = 0;
    for (const pick of picks) {
      const target = pick === null ? { kind: 'old' } : { kind: 'item', eventId: ids[pick % ids.length] };
      const { before, after, cleared } = await trim(box, ref, target);
      expect(after < before).toBe(cleared.length > 0);
      if (after < before) trims++;
    }
    expect([readerView(ref), schemaFaultsBesideTrims(ref), diagnoseNow(ref, {}).faults]).toEqual([read, [], []]);
    const later = encodeEvents(turn('later'), null);
    fs.appendFileSync(ref.log, later);
    while (trims-- > 0) await restoreSession(box.home, ref.id);
    expect(logOf(ref)).toBe(original + later);
  };
  const picks = fc.array(fc.option(fc.nat(3), { freq: 3 }), { minLength: 1, maxLength: 4 });
  await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 24 }), picks, trial), {
    seed: 7,
    numRuns: 12,
  });
});

const picture = (name, bytes) => ({ type: 'blob', mimeType: 'image/png', displayName: name, data: 'A'.repeat(bytes) });
const failure = (statusCode, message = 'No.') => ({
  type: 'session.error',
  data: { errorType: 'query', message, statusCode },
});
const looking = prompt('Look', { attachments: [picture('dot.png', 100)] });

test.each([
  ['every request since has been refused', [looking, failure(400), prompt('Hello?'), failure(400)], 1],
  ['a later model takes no images', [looking, reply('Seen.'), prompt('More'), failure(400, 'No image input')], 1],
  ['the quota is used up', [looking, failure(429), prompt('Hello?'), failure(429)], 0],
  ['a request was answered since', [looking, failure(400), ...turn('Hello?')], 0],
  ['the error is about something else', [looking, reply('Seen.'), prompt('More'), failure(400)], 0],
])('whether an attachment is blamed if %s', (_, events, count) => {
  const { oversized } = diagnoseNow(sandbox().addSession(events), {});
  expect(oversized.map(({ kind, line }) => [kind, line])).toEqual(Array(count).fill(['refused-attachment', 2]));
});

test('doctor ranks and folds its findings, and trims a request that is too large in sum', async () => {
  const box = sandbox();
  const shots = [1, 2, 3, 4].flatMap((n) => [
    prompt('Look', { attachments: [picture(`shot${n}`, 18e5)] }),
    reply('Seen.'),
  ]);
  const ref = box.addSession(shots);
  fs.appendFileSync(ref.log, `junk\n${encodeEvents(turn('one'), null)}junk\n`);
  append(ref, [{ type: 'assistant.message', data: { content: 'No id' } }]);
  const before = logOf(ref);
  const { stdout } = await box.run(['doctor', ref.id]);
  expect(stdout.match(/^ {2}\S.*/gm)).toEqual([
    '  Copilot refuses this:',
    '  Requests fail:',
    '  Copilot 1.0.102 copes, but 1.0.40 refuses this:',
  ]);
  expect(stdout).toMatch(/7\.2 MB of it in 4 attachments[\s\S]*events\.jsonl:10, 13 .*and 1 more like it/);
  await box.json(['doctor', ref.id, '--fix', '--remove-oversized', '--yes']);
  expect(windowOf(ref).flatMap(({ attachments = [] }) => attachments.map(({ name }) => name))).toEqual([
    'shot3',
    'shot4',
  ]);
  expect(diagnoseNow(ref, {})).toMatchObject({ faults: [], oversized: [] });
  for (const action of ['trim', 'repair']) expect((await restoreSession(box.home, ref.id)).entry.action).toBe(action);
  expect(logOf(ref) === before).toBe(true);
});

test('past 100 MB doctor suggests a light fork, which is small and leaves the original whole', async () => {
  const box = sandbox();
  const ref = box.addSession([prompt('Keep this rule')]);
  for (let n = 0; n < 101; n++) append(ref, call('view', {}, 'x'.repeat(1e6)));
  append(ref, [reply('Read.'), ...compaction(), ...turn('Go on')]);
  const { size } = fs.statSync(ref.log);
  expect((await box.run(['doctor'])).stdout).toMatch(/Copilot copes:[\s\S]*: `ctxdeck fork \w+ --light`/);
  const { id, bytes } = await box.json(['fork', ref.id, '--light', '--yes']);
  const fork = { log: ref.log.replace(ref.id, id) };
  expect([bytes < 5000, fs.statSync(ref.log).size, windowOf(fork)]).toEqual([true, size, windowOf(ref)]);
  expect(readerView(ref).map(({ id }) => id)).toEqual(expect.arrayContaining(eventsOf(fork).map(({ id }) => id)));
});
