import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { turn } from '../support/events';
import { sandbox, treeOf } from '../support/sandbox';

test('a change previews and asks: no answer, a no and a dry run all change nothing', async () => {
  const box = sandbox();
  const ref = box.addRecorded('1.0.102-tools');
  const before = treeOf(box.home);
  expect(await box.run(['delete', ref.id])).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('--yes') });
  expect((await box.run(['delete', ref.id], { input: 'n\n' })).exitCode).toBe(1);
  expect(await box.json(['delete', ref.id, '--dry-run', '--yes'])).toMatchObject({ dryRun: true });
  expect(treeOf(box.home)).toEqual(before);
  expect((await box.run(['delete', ref.id], { input: 'Y\r\n' })).exitCode).toBe(0);
  expect(fs.existsSync(ref.dir)).toBe(false);
});

test('the trash lists a deleted session with its size, restores it by name, and only --empty destroys', async () => {
  const box = sandbox();
  const ref = box.addRecorded('1.0.102-attachments-cjk');
  const before = treeOf(ref.dir);
  await box.json(['delete', ref.id, '--yes']);
  expect(JSON.stringify(await box.json(['trash']))).toContain('计算器: notes #1');
  await box.json(['restore', '计算器: NOTES #1']);
  expect(treeOf(ref.dir)).toEqual(before);
  await box.json(['delete', ref.id, '--yes']);
  await box.json(['trash', '--empty', '--yes']);
  expect((await box.run(['restore', ref.id])).exitCode).toBe(1);
  expect(JSON.stringify(treeOf(box.home))).not.toContain('calc.py');
});

test.each(['fix: bug #1', 'null', '1234e56', 'it\'s "so"', '- [a]: {b}', '登录 ✅'])(
  'the name %s survives a rename',
  async (name) => {
    const box = sandbox();
    const { id } = box.addSession(turn('Hello'));
    await box.json(['rename', '--yes', id].concat(name.startsWith('-') ? [`x ${name}`] : [name]));
    expect((await box.json(['list']))[0].name).toBe(name.startsWith('-') ? `x ${name}` : name);
  },
);

test('with no name, rename makes one from the first prompt', async () => {
  const box = sandbox();
  const { id } = box.addSession(turn('重构登录流程，保持接口不变。然后补测试。'), { name: 'old' });
  expect((await box.json(['rename', id, '--yes'])).name).toBe('重构登录流程，保持接口不变');
});

test("a live lock protects a session, and a dead process's or a reused pid's does not", async () => {
  const box = sandbox();
  const ref = box.addSession(turn('Hello'));
  const status = async () => (await box.json(['list']))[0].status;
  const holder = box.lockByOther(ref);
  expect(await status()).toBe('idle');
  expect((await box.run(['delete', ref.id, '--yes'])).stderr).toContain(`in use by process ${holder.pid}`);
  await holder.end();
  expect(await status()).toBe('closed');
  if (process.platform !== 'linux') return;
  const lastYear = new Date(Date.now() - 365 * 86_400_000);
  fs.utimesSync(path.join(ref.dir, `inuse.${box.lockByOther(ref).pid}.lock`), lastYear, lastYear);
  expect(await status()).toBe('closed');
});
