import { expect, onTestFinished, test } from 'vitest';
import { sandbox } from '../support/sandbox';
import { startModel } from '../support/scripted-model.mjs';

test('Copilot resumes by its new name a session that was renamed, deleted and restored', async () => {
  const box = sandbox();
  const model = await startModel();
  onTestFinished(() => void model.close());
  box.useModel(model);
  const id = crypto.randomUUID();
  await box.copilot([
    '--session-id',
    id,
    '--allow-all',
    '-p',
    '记住 apricot\nCALL bash {"command":"echo hi > b.txt","description":"write"}',
  ]);
  expect((await box.json(['chronicle', id])).files).toMatchObject([
    { path: `${box.project}/b.txt`, added: 1, turns: [1] },
  ]);

  await box.json(['rename', id, '登录: notes #1', '--yes']);
  await box.json(['delete', id, '--yes']);
  expect((await box.copilot([`--resume=${id}`, '-p', 'gone?'])).exitCode).not.toBe(0);
  await box.json(['restore', id]);

  expect((await box.copilot(['--resume=登录: notes #1', '-p', 'again'])).exitCode).toBe(0);
  expect(JSON.stringify(model.requests.at(-1).messages)).toContain('记住 apricot');
});
