import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { turn } from '../support/events';
import { BIN, sandbox, treeOf } from '../support/sandbox';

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

test('a change is made although no one reads its preview, and output that cannot be written is one line of error', async () => {
  const box = sandbox();
  box.addSession(turn('one'));
  const run = box.run(['delete', 'one', '--yes']);
  run.stdout.destroy();
  expect(await run).toMatchObject({ exitCode: 0, stderr: '' });
  expect(await box.json(['list'])).toEqual([]);
  if (fs.existsSync('/dev/full'))
    expect(await box.run(['list'], { stdout: fs.openSync('/dev/full', 'w') })).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/^ctxdeck: The disk is full.*$/),
    });
});

test('commands work from a folder that has been removed', async () => {
  const box = sandbox();
  box.addSession(turn('one'));
  const script = 'mkdir gone; cd gone; rmdir ../gone; "$0" "$1" doctor && "$0" "$1" undo one --yes';
  const { stdout } = await execa('sh', ['-c', script, process.execPath, BIN], {
    cwd: box.project,
    env: box.variables,
    extendEnv: false,
  });
  expect(stdout).toContain('Checked 1 session');
});

test.for([
  ['an anchor', 'name: &n old\nalias: *n\n', 'name: new\nalias: old\n'],
  ['a key in another case', 'Name: old\n', 'name: new\n'],
  ['80,000 keys', Array.from({ length: 80_000 }, (_, at) => `k${at}: 1\n`).join(''), 'name: new\n'],
  ['400,000 brackets', `x: ${'['.repeat(400_000)}`, 'name: new\n'],
])('a workspace.yaml with %s is renamed', async ([, text, expected]) => {
  const box = sandbox();
  const ref = box.addSession(turn('one'));
  const file = box.write(path.join(ref.dir, 'workspace.yaml'), `id: ${ref.id}\n${text}`);
  await box.json(['rename', ref.id, 'new', '--yes']);
  expect(fs.readFileSync(file, 'utf8')).toContain(expected);
  expect(fs.readFileSync(file, 'utf8')).not.toContain('Name');
});

test('a log that is a link stays one, and a stray folder is not pruned as empty', async () => {
  const box = sandbox();
  const ref = box.addSession([...turn('one'), ...turn('two')]);
  const real = path.join(box.root, 'elsewhere.jsonl');
  fs.renameSync(ref.log, real);
  fs.symlinkSync(real, ref.log);
  await box.json(['undo', ref.id, '--yes']);
  expect(fs.readlinkSync(ref.log)).toBe(real);
  const stray = box.write(path.join(ref.dir, '../backup/old/events.jsonl'), fs.readFileSync(real));
  await box.json(['prune', '--empty', '--yes']);
  expect(fs.existsSync(stray)).toBe(true);
});
