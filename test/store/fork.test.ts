import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { copySession } from '../../src/store/home/copy';
import { inheritedBy } from '../../src/store/home/inherited';
import { sessionRef } from '../../src/store/home/layout';
import { append, call, eventsOf, turn } from '../support/events';
import { startProvider } from '../support/providers';
import { sandbox } from '../support/sandbox';

const PIXEL = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  'base64',
);

/** A session whose prompt had an image. */
async function withImage() {
  const box = sandbox();
  const model = await startProvider();
  Object.assign(box.variables, model.variables);
  box.write('p.png', PIXEL);
  const source = sessionRef(box.home, (await box.json(['--engine=builtin', '-p', 'Look at @p.png'])).id);
  const sentBy = async (run) => {
    const { exitCode, stderr } = await run;
    expect(exitCode, stderr).toBe(0);
    return model.requests.at(-1).messages.reduce((sum, { images }) => sum + images, 0);
  };
  const imagesSent = async ({ id }) => ({
    builtin: await sentBy(box.run([`--resume=${id}`, '--engine=builtin', '--yes', '-p', 'again'])),
    copilot: await sentBy(box.copilot([`--resume=${id}`, '-p', 'again'])),
  });
  return { box, source, imagesSent };
}

/** A fork as Copilot's /fork makes it, and ctxdeck once did: the same history, and no record of its source. */
function plainCopyOf(source) {
  const copy = sessionRef(source.home, crypto.randomUUID());
  fs.cpSync(source.dir, copy.dir, { recursive: true });
  for (const file of [copy.log, path.join(copy.dir, 'workspace.yaml')])
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(source.id, copy.id));
  return copy;
}

test('a fork of a fork of a plain copy has its image once all its sources are gone', async () => {
  const { box, source, imagesSent } = await withImage();
  const copy = plainCopyOf(source);
  const parent = copySession(copy);
  const fork = copySession(parent);
  for (const { id } of [source, copy, parent]) await box.json(['delete', id, '--yes']);
  expect(await imagesSent(fork)).toEqual({ builtin: 1, copilot: 1 });
});

test('a plain copy gets its image back from doctor', async () => {
  const { box, source, imagesSent } = await withImage();
  const copy = plainCopyOf(source);
  expect((await box.json(['doctor', copy.id])).sessions[0].faults).toEqual([]);
  await box.json(['delete', source.id, '--yes']);
  const { faults } = (await box.json(['doctor', copy.id, '--fix', '--yes'])).sessions[0];
  expect(faults).toMatchObject([{ kind: 'lost-attachment' }]);
  expect(await imagesSent(copy)).toEqual({ builtin: 1, copilot: 1 });
});

test('all that a history names in its folder is in the fork, and what a tool wrote stays as it was', () => {
  const box = sandbox();
  const [source, stranger] = [box.addSession([]), box.addSession([])];
  const names = ['files/output-1.txt', 'research/报告.md', 'notes on 登录.md', 'checkpoints/001-an-older-slug.md'];
  const inFolder = ({ dir }) => names.map((name) => path.join(dir, name));
  for (const file of [...inFolder(source), path.join(source.dir, 'unnamed.txt')]) box.write(file, 'Kept.');
  const script = { path: 'run.sh', file_text: `cat "${inFolder(source)[0]}"` };
  const views = [...inFolder(source), `${stranger.dir}/plan.md`].map((file) => call('view', { path: file }));
  append(source, [
    ...turn('Go', 'Done.', call('create', script), ...views),
    { type: 'session.compaction_complete', data: { success: true, summaryContent: 'Kept.', checkpointNumber: 1 } },
  ]);
  const fork = copySession(copySession(source));
  const calls = eventsOf(fork).flatMap(({ type, data }) => (type === 'tool.execution_start' ? data.arguments : []));
  expect(calls).toEqual([script, ...[...inFolder(fork), `${stranger.dir}/plan.md`].map((file) => ({ path: file }))]);
  expect(inFolder(fork).map((file) => fs.readFileSync(file, 'utf8').trim())).toEqual(names.map(() => 'Kept.'));
  expect(fs.existsSync(path.join(fork.dir, 'unnamed.txt'))).toBe(false);
});

test("a path in a source's folder stands for the fork's own, and no other path does", () => {
  const box = sandbox();
  const [source, stranger] = [box.addSession([]), box.addSession([])];
  append(source, [{ type: 'system.message', data: { role: 'system', content: `Session folder: ${source.dir}` } }]);
  const [fork, copy] = [copySession(copySession(source)), plainCopyOf(source)];
  const planOf = ({ dir }) => path.join(dir, 'plan.md');
  for (const ref of [fork, copy]) {
    const others = [planOf(stranger), source.log, source.dir, 'plan.md'];
    expect([planOf(source), ...others].map(inheritedBy(ref))).toEqual([planOf(ref), ...others]);
  }
  expect(inheritedBy(source)(planOf(fork))).toBe(planOf(fork));
});
