import fs from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { startProvider } from '../support/providers';
import { sandbox } from '../support/sandbox';

test('the tests run in UTC, whatever the machine’s zone', () => {
  expect(new Date('2001-02-03T04:05Z').getHours()).toBe(4);
});

test('a clock that a test sets holds in worker threads, and for the times of files', async () => {
  const box = sandbox();
  box.setClock('2001-02-03T04:00:00Z');
  const script = box.write(
    'times.cjs',
    `const fs = require('fs'), { Worker, isMainThread } = require('worker_threads');
    if (isMainThread) new Worker(__filename);
    else console.log(JSON.stringify([new Date(), new Date(Date.now()), fs.statSync(__filename).mtime]));`,
  );
  const { stdout } = await execa(process.execPath, [script], { env: box.variables, extendEnv: false });
  expect(JSON.parse(stdout)).toEqual(Array(3).fill(expect.stringMatching(/^2001-02-03T0[34]/)));
});

test.each(['2001-02-03', '2091-02-03'])('with the clock set to %s, a command is captured and undone', async (day) => {
  const box = sandbox();
  box.setClock(day);
  const file = box.write('notes.txt', 'before\n');
  const model = await startProvider([
    { calls: [{ name: 'bash', args: { command: 'echo behind > notes.txt' } }] },
    'Done.',
  ]);
  Object.assign(box.variables, model.variables);
  await box.run(['-p', 'Change it', '--allow-all']);
  expect(fs.readFileSync(file, 'utf8')).toBe('behind\n');
  const [{ id, updatedAt }] = await box.json(['list']);
  expect(new Date(updatedAt).toISOString()).toContain(day);
  await box.json(['undo', id, '--yes']);
  expect(fs.readFileSync(file, 'utf8')).toBe('before\n');
});
