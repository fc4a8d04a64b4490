import fs from 'node:fs';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { readBlob } from '../../../src/store/captures/blobs';
import { captureFile, recordsIn } from '../../../src/store/captures/records';
import { holdersOf } from '../../../src/store/home/locks';
import { call, copilotSession } from './support';

const onCopilot = (box, prompt) => ['--resume', box.ref.id, '--engine', 'copilot', '--allow-all', '-p', prompt];

test('-p on Copilot saves the states that undo needs, under the prompt’s event', async () => {
  const box = await copilotSession();
  const file = box.write('a.txt', 'one');
  box.write('b.txt', 'kept');
  const script =
    call('edit', { path: file, old_str: 'one', new_str: 'two' }) +
    call('bash', { command: 'rm b.txt', description: 'remove' });
  expect(await box.json(onCopilot(box, script))).toMatchObject({ engine: 'copilot', status: 'done', reply: 'Done.' });
  const shown = (state) => (state.kind === 'file' ? readBlob(box.home, state.hash).toString() : null);
  const changes = recordsIn(captureFile(box.ref, box.events().find(({ type }) => type === 'user.message').id)).flatMap(
    (record) => record.changes,
  );
  expect(changes.map((change) => [path.basename(change.path), shown(change.before), shown(change.after)])).toEqual([
    ['a.txt', 'one', 'two'],
    ['b.txt', 'kept', null],
  ]);
  expect(holdersOf(box.ref)).toEqual([]);
});

test('when ctxdeck is killed, Copilot lets go, and the other engine has the history', async () => {
  const box = await copilotSession([{ text: ['part', 'more'], broken: 'hang' }]);
  const running = box.run(onCopilot(box, 'about pandas'));
  await vi.waitUntil(() => box.model.requests.length > 0, 60_000);
  running.kill('SIGKILL');
  await vi.waitUntil(() => holdersOf(box.ref).length === 0, 60_000);
  await box.json(['--resume', box.ref.id, '--engine', 'builtin', '-p', 'go on']);
  expect(box.model.requests.at(-1).text).toMatch(/about pandas.*go on/s);
});

test('Copilot’s automatic compaction is told of, and has one checkpoint', async () => {
  const box = await copilotSession(undefined, { COPILOT_PROVIDER_MAX_PROMPT_TOKENS: '30000' });
  const compactions = [];
  for (let turn = 0; turn < 12 && !box.events().some(({ type }) => type === 'session.compaction_start'); turn++)
    compactions.push((await box.send('word '.repeat(2500))).compactions);
  await box.engine.settle();
  await box.engine.release();
  expect(compactions.flat()).toEqual([{ isBlocking: false, step: expect.any(String) }, undefined]);
  expect(fs.readdirSync(path.join(box.ref.dir, 'checkpoints'))).toEqual(['001-scripted-title.md', 'index.md']);
});
