import { expect, onTestFinished, test } from 'vitest';
import { compaction, output, trim, views } from '../repair/trim-support';
import { append, call, eventsOf, turn } from '../support/events';
import { sandbox } from '../support/sandbox';
import { startModel } from '../support/scripted-model.mjs';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

async function withCopilot() {
  const box = sandbox();
  const model = await startModel();
  onTestFinished(() => void model.close());
  box.useModel(model);
  /** The conversation that the real CLI sends on resuming, without the system prompt and the new prompt. */
  async function resume({ id }, text = 'again', ...args) {
    const at = model.requests.length;
    const { exitCode, stderr } = await box.copilot([`--resume=${id}`, '--allow-all', ...args, '-p', text]);
    expect(exitCode, stderr).toBe(0);
    return JSON.stringify(model.requests[at].messages.slice(1, -1));
  }
  return { box, resume };
}

test('Copilot sends the notes of a trim, and after a restore the results and the image again', async () => {
  const { box, resume } = await withCopilot();
  const ref = box.addSession(turn('Start'));
  await resume(ref, 'Look', '--attachment', box.write('dot.png', Buffer.from(PIXEL, 'base64')));
  append(ref, turn('Read', 'Read.', ...views(12)));
  await trim(box, ref, { kind: 'item', eventId: eventsOf(ref).find(({ data }) => data.content === 'Look').id });
  await box.json(['trim', ref.id, '--yes']);
  const has = (request) =>
    ['image_url', 'file0 line', 'file2 line', 'Result cleared'].map((it) => request.includes(it));
  expect(has(await resume(ref))).toEqual([false, false, true, true]);
  for (const _ of ['results', 'image']) await box.json(['restore', ref.id]);
  const restored = await resume(ref, 'once more');
  expect([...has(restored), restored.includes('again')]).toEqual([true, true, true, false, true]);
});

test('Copilot sends the same request for a light fork', async () => {
  const { box, resume } = await withCopilot();
  const ref = box.addSession([
    ...turn('First rule', 'Done.', ...views(30)),
    { type: 'skill.invoked', data: { name: 'tidy', path: '/tidy/SKILL.md', content: output('skill', 3) } },
  ]);
  const attach = ['--attachment', box.write('dot.png', Buffer.from(PIXEL, 'base64'))];
  await resume(ref, 'Look at this', ...attach);
  const [asking, ...answer] = call('view', { path: 'late.txt' }, 'The late result');
  const [start, end] = compaction();
  append(ref, [...turn('Second rule').slice(0, 1), asking, start, ...answer, end]);
  // The image is stored once, before the compaction.
  await resume(ref, 'And this again', ...attach);
  const fork = await box.json(['fork', ref.id, '--light', '--yes']);
  expect(JSON.stringify(eventsOf({ log: ref.log.replace(ref.id, fork.id) }))).not.toContain('file0 line');
  const request = await resume(ref);
  expect(request).toMatch(/First rule.*image_url/);
  expect((await resume(fork)).replaceAll(fork.id, ref.id)).toBe(request);
});
