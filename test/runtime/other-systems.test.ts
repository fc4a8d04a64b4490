import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { findShell } from '../../src/agent/tools/shell-program';
import * as table from '../../src/base/process-table';
import { isOwner } from '../../src/base/processes';
import { withSlashes } from '../../src/workspace/glob';
import { workbench } from '../agent/support';
import { call, prompt, reply, turn } from '../support/events';
import { sandbox } from '../support/sandbox';

test('on Windows the shell is a PowerShell 7 that starts, or else the older one, and never the project’s', () => {
  const box = sandbox();
  const program = (file: string, script: string) => {
    fs.chmodSync(box.write(path.join(box.root, file), `#!/bin/sh\n${script}\n`), 0o755);
    return path.dirname(path.join(box.root, file));
  };
  const planted = program('project/pwsh.exe', `touch ${box.root}/ran; echo PowerShell 9.9.9`);
  const old = program('old/powershell.exe', '');
  const broken = program('broken/pwsh.exe', 'exit 1');
  const current = program('current/pwsh.exe', 'echo PowerShell 7.5.4');
  const shellAmong = (...folders: string[]) =>
    findShell({ variables: { HOME: box.root, PATH: folders.join(path.delimiter) } }, box.project, 'win32');
  expect(shellAmong(planted, old, current)).toMatchObject({
    file: path.join(current, 'pwsh.exe'),
    description: 'PowerShell 7.5',
  });
  expect(shellAmong('.', planted, broken, old)).toMatchObject({
    file: path.join(old, 'powershell.exe'),
    description: expect.stringMatching(/5\.1.* no &&.*npm\.cmd/),
  });
  expect([shellAmong(planted), fs.existsSync(path.join(box.root, 'ran'))]).toEqual([undefined, false]);
});

test('the model is told the version of the shell that runs its commands', async () => {
  const { model, results } = await workbench({ allowAll: true });
  const [said] = await results(['bash', { command: 'echo $BASH_VERSION' }]);
  expect(model.requests[0].text).toContain(`Shell: bash ${/^\d+\.\d+/.exec(said)[0]}.\n`);
});

test.for([
  ['src\\**\\*.ts', 'src/**/*.ts'],
  ['app\\[id]\\{a,b}.tsx', 'app/[id]/{a,b}.tsx'],
  ['..\\lib/**\\*.ts', '../lib/**/*.ts'],
  ['app/\\[id\\]/*', 'app/\\[id\\]/*'],
])('the glob %s is %s on Windows, and stays as it is elsewhere', ([given, read]) => {
  expect([withSlashes(given, 'win32'), withSlashes(given, 'linux')]).toEqual([read, given]);
});

test('the starts of processes are read from ps and from PowerShell', () => {
  const listing = '    1     0 2-03:04:05\n  20 1    01:02\n0 0 \r\n4 0 \r\n96 4 1970-01-01T00:00:01.5000000Z\r\n';
  expect(table.rowsOf(listing, 200_000_000)).toEqual([
    { pid: 1, parent: 0, startedAt: 200_000_000 - 183_845_000 },
    { pid: 20, parent: 1, startedAt: 200_000_000 - 62_000 },
    { pid: 4, parent: 0, startedAt: undefined },
    { pid: 96, parent: 4, startedAt: 1500 },
  ]);
});

test.runIf(fs.existsSync('/bin/ps'))(
  'without /proc, an old lock whose pid is another process’s blocks nothing, and doctor clears it',
  async () => {
    const box = sandbox();
    const hook = box.write(
      'mac.cjs',
      `Object.defineProperty(process, 'platform', { value: 'darwin' });
      require('node:os').uptime = () => 30 * 86_400;`,
    );
    box.variables.NODE_OPTIONS = `${box.variables.NODE_OPTIONS ?? ''} --require ${hook}`;
    const ref = box.addSession(turn('Hello'));
    const lock = path.join(ref.dir, `inuse.${box.lockByOther(ref).pid}.lock`);
    const rename = () => box.run(['rename', ref.id, 'new', '--yes']);
    expect((await rename()).stderr).toContain('in use by process');
    const lastWeek = new Date(Date.now() - 7 * 86_400_000);
    fs.utimesSync(lock, lastWeek, lastWeek);
    expect((await rename()).exitCode).toBe(0);
    await box.run(['doctor', ref.id, '--fix', '--yes']);
    expect(fs.existsSync(lock)).toBe(false);
  },
);

test('without /proc, an owner keeps its old lock, and so does one whose start the system hides', () => {
  const lock = sandbox().write('lock', '');
  const anHourAgo = new Date(Date.now() - 3_600_000);
  fs.utimesSync(lock, anHourAgo, anHourAgo);
  const [owner, hidden] = [process.ppid, 1];
  vi.spyOn(process, 'platform', 'get').mockReturnValue('darwin');
  vi.spyOn(os, 'uptime').mockReturnValue(86_400);
  const ask = vi.spyOn(table, 'processTableSync').mockReturnValue([
    { pid: process.pid, parent: owner },
    { pid: owner, parent: hidden, startedAt: anHourAgo.getTime() - 1000 },
    { pid: hidden, parent: 0 },
  ]);
  onTestFinished(() => void vi.restoreAllMocks());
  expect([isOwner(owner, lock), isOwner(hidden, lock), isOwner(process.pid, lock)]).toEqual([true, true, false]);
  expect(ask).toHaveBeenCalledOnce();
});

test.runIf(process.platform === 'linux')(
  'no change replaces a log that ctxdeck itself has open, which Windows refuses',
  async () => {
    const box = sandbox();
    const reading = (at) => [
      prompt(`Read ${at}`),
      ...call('view', { path: `${at}.ts` }, 'a line\n'.repeat(900)),
      reply('Read.'),
    ];
    const { id, log } = box.addSession(Array.from({ length: 30 }, (_, at) => reading(at)).flat());
    fs.writeFileSync(log, fs.readFileSync(log, 'utf8').replace('\n', '\nnot an event\n'));
    box.variables.NODE_OPTIONS = `--require ${path.join(import.meta.dirname, 'busy-rename.cjs')}`;
    const before = fs.readFileSync(log, 'utf8');
    for (const change of [['doctor', '--fix'], ['trim'], ['compact'], ['undo'], ['delete']]) {
      await box.json([...change, id, '--yes']);
      expect(fs.existsSync(log) && fs.readFileSync(log, 'utf8'), change[0]).not.toBe(before);
      await box.json(['restore', id]);
      expect(fs.readFileSync(log, 'utf8'), change[0]).toBe(before);
    }
  },
);
