// Runs the built ctxdeck on Windows Node under Wine, against a model on loopback, and checks what it does.
//
//   wine.mjs NODE.EXE [PWSH.EXE]
//
// It makes a Wine prefix of its own, with the user and the project on its drive C:, and removes it at the end.
// Each program gets a pseudo-terminal, which Wine shows it as a Windows console. Wine's own PowerShell is a stub, so the
// checks that need one are skipped without PowerShell 7. The agent's grep is not run, since it needs a Windows ripgrep.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { serveModel } from '../test/support/loopback-model.mjs';
import { Screen } from '../test/support/screen.mjs';

const COMMAND_MS = 120_000;
const [node, pwsh] = process.argv.slice(2).map((file) => path.resolve(file));
const bin = path.resolve(import.meta.dirname, '../bin/ctxdeck.js');

function stop(message) {
  console.error(message);
  process.exit(2);
}

if (!node) stop('Usage: wine.mjs NODE.EXE [PWSH.EXE]');
for (const file of [node, pwsh]) if (file && !fs.existsSync(file)) stop(`${file} does not exist.`);
if (spawnSync('wine', ['--version']).error) stop('Wine is not on the PATH.');

const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'ctxdeck-wine-')));
const drive = path.join(root, 'prefix/drive_c');
const onWindows = (file) =>
  (file.startsWith(drive) ? `C:${file.slice(drive.length)}` : `Z:${file}`).replaceAll('/', '\\');
const home = path.join(drive, 'Copilot home');
const model = await serveModel();
const env = {
  PATH: process.env.PATH,
  HOME: root,
  LANG: 'C.UTF-8',
  WINEPREFIX: path.dirname(drive),
  WINEDEBUG: '-all',
  // Wine 8 fails the socket options for TCP keep-alive, and with them each request.
  NODE_OPTIONS: '--require C:/no-keep-alive.cjs',
  COPILOT_HOME: onWindows(home),
  COPILOT_OFFLINE: 'true',
  COPILOT_PROVIDER_BASE_URL: model.url,
  COPILOT_MODEL: 'gpt-4.1',
};
const withPowerShell = { skip: !pwsh && 'no PWSH.EXE was given' };

after(() => {
  model.close();
  for (const flag of ['-k', '-w']) spawnSync('wineserver', [flag], { env });
  fs.rmSync(root, { recursive: true, force: true });
});

spawnSync('wine', ['winecfg', '-v', 'win10'], { env, stdio: 'ignore' });
fs.writeFileSync(
  path.join(drive, 'no-keep-alive.cjs'),
  `process.binding('tcp_wrap').TCP.prototype.setKeepAlive = () => 0;`,
);
if (pwsh) {
  fs.mkdirSync(path.join(drive, 'Program Files/PowerShell'));
  fs.symlinkSync(path.dirname(pwsh), path.join(drive, 'Program Files/PowerShell/7'));
}

const calling = (calls) => calls.map(([name, args]) => `CALL ${name} ${JSON.stringify(args)}`).join('\n');
const edit = (file, old_str, new_str) => ['edit', { path: file, old_str, new_str }];
const shell = (command, more) => ['powershell', { command, ...more }];

/** A project with a session of the same name, once `work` has been called. */
function project(name) {
  const cwd = path.join(drive, '项目 files', name);
  const write = (file, text) => {
    fs.mkdirSync(path.dirname(path.join(cwd, file)), { recursive: true });
    fs.writeFileSync(path.join(cwd, file), text);
  };
  write('a.ts', 'one\r\ntwo\r\n');
  write('src/utils/b.ts', 'three\n');
  let isStarted = false;

  async function run(...args) {
    const [out, err] = ['out', 'err'].map((file) => path.join(root, file));
    const script = 'exec wine "$@" >"$OUT" 2>"$ERR"';
    const options = { cwd, env: { ...env, OUT: out, ERR: err } };
    const screen = new Screen('sh', ['-c', script, 'sh', node, onWindows(bin), ...args], options);
    const timer = setTimeout(() => screen.close('SIGKILL'), COMMAND_MS);
    const { exitCode, signal } = await screen.exited;
    clearTimeout(timer);
    return { status: signal || exitCode, stdout: fs.readFileSync(out, 'utf8'), stderr: fs.readFileSync(err, 'utf8') };
  }

  async function text(...args) {
    const { status, stdout, stderr } = await run(...args);
    assert.equal(status, 0, `ctxdeck ${args.join(' ')}: ${stderr}`);
    return stdout;
  }

  const json = async (...args) => JSON.parse(await text(...args, '--json'));
  const files = () =>
    Object.fromEntries(
      fs
        .readdirSync(cwd, { recursive: true })
        .filter((file) => fs.statSync(path.join(cwd, file)).isFile())
        .map((file) => [file, fs.readFileSync(path.join(cwd, file), 'utf8')]),
    );
  return {
    cwd,
    write,
    files,
    run,
    text,
    json,
    session: async () => (await json('list')).find((session) => session.name === name),
    /** Runs one turn of calls, and gives their results as the model got them. */
    async work(...calls) {
      const session = isStarted ? `--resume=${name}` : `--name=${name}`;
      isStarted = true;
      await text(session, '--engine=builtin', '--allow-all', '-p', `Mind the pandas.\n${calling(calls)}`);
      const results = model.requests.at(-1).messages.filter(({ role }) => role === 'tool');
      return results.slice(-calls.length).map((result) => result.text);
    },
    async assertUndoGives(before) {
      const now = files();
      assert.notDeepEqual(now, before);
      assert.deepEqual([(await json('undo', name, '--yes')).left, files()], [[], before]);
      assert.deepEqual([(await json('redo', name, '--yes')).left, files()], [[], now]);
    },
  };
}

test('a turn reads, lists and edits files under any spelling, and undo and redo take it back', async () => {
  const { work, files, assertUndoGives } = project('files');
  const before = files();
  const [viewed, ...listed] = await work(
    ['view', { path: 'SRC\\utils\\b.ts' }],
    ['glob', { pattern: 'src\\**\\*.ts' }],
    ['glob', { pattern: 'C:\\项目 files\\files\\src\\*\\*.ts' }],
    edit('a.ts', 'one', '一'),
    edit('A.ts', 'two', '2\n3'),
    ['create', { path: 'Src\\new\\c.ts', file_text: 'four' }],
  );
  assert.deepEqual([viewed, ...listed.slice(0, 2)], ['three', 'src/utils/b.ts', 'src/utils/b.ts']);
  assert.deepEqual(files(), { ...before, 'a.ts': '一\r\n2\r\n3\r\n', 'src/new/c.ts': 'four' });
  await assertUndoGives(before);
});

test('the subcommands read, change and restore a session', async () => {
  const { cwd, work, write, json, text, files, session } = project('commands');
  write('long.txt', 'Something for a compaction to leave out.\n'.repeat(300));
  const before = files();
  await work(['view', { path: 'long.txt' }], edit('a.ts', 'one', '1'));
  await work(edit('A.TS', 'two', '2'));
  const { id, cwd: folder } = await session();
  const ids = async () => (await json('list')).map((each) => each.id);
  assert.equal(folder, onWindows(cwd));
  assert.match(await text('show', id), /Mind the pandas/);
  assert.match(await text('context', id), /System/);
  assert.match(await text('chronicle', id, '--diff'), /-one\r?\n-two\r?\n\+1\r?\n\+2/);
  assert.match(await text('search', 'pandas'), /commands/);
  assert.match(await text('completion', 'bash'), /complete /);
  await json('doctor');

  await json('compact', id, '--yes');
  assert.equal((await json('checkpoints', id)).length, 1);
  const [fork, handoff] = [await json('fork', id, '--yes'), await json('handoff', id, '--yes')];
  assert.match(await text('show', fork.id), /Mind the pandas/);
  assert.match(await text('show', handoff.id), /Scripted summary/);
  assert.equal((await json('rename', id, '熊猫', '--yes')).name, '熊猫');
  await json('rewind', '熊猫', '1', '--files', '--yes');
  assert.deepEqual(files(), before);

  await json('delete', id, '--yes');
  assert.ok(!(await ids()).includes(id));
  assert.match(await text('trash'), /熊猫/);
  await json('restore', id, '--yes');
  await json('pin', id, '--yes');
  await json('prune', '--larger-than', '1', '--yes');
  assert.deepEqual(await ids(), [id]);
  await json('unpin', id, '--yes');
  await json('trash', '--empty', '--yes');
  assert.doesNotMatch(await text('trash'), /熊猫|commands/);
});

test('a session is trimmed, and its spend outlasts the trash', async () => {
  const { work, write, json, text, session } = project('trim');
  write('long.txt', 'Something for a trim to clear.\n'.repeat(100));
  const asked = model.requests.length;
  await work(...Array.from({ length: 14 }, () => ['view', { path: 'long.txt' }]));
  const { id } = await session();
  const { before, after } = await json('trim', id, '--yes');
  assert.ok(after < before);
  assert.match(await text('search', '--tools', 'a trim to clear'), /trim/);
  await json('delete', id, '--yes');
  await json('trash', '--empty', '--yes');
  assert.equal((await json('usage', id)).total.calls, model.requests.length - asked);
});

test('connect names this Node and ctxdeck, whose MCP server recalls, and disconnect leaves the same bytes', async () => {
  const { work, json, run, session } = project('connect');
  await work();
  const [settings, own] = [path.join(home, 'settings.json'), '\ufeff{\r\n  // 我的\r\n  "theme": "dark"\r\n}\r\n'];
  fs.writeFileSync(settings, own);
  await json('connect', '--permissions', '--yes');
  const { command, args } = JSON.parse(fs.readFileSync(path.join(home, 'mcp-config.json'), 'utf8')).mcpServers.ctxdeck;
  assert.deepEqual([command, args[0]], [onWindows(node), onWindows(bin)]);
  assert.doesNotMatch((await run('doctor')).stdout, /connect/i);

  const hello = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'wine', version: '1' } };
  const requests = [
    { id: 1, method: 'initialize', params: hello },
    { id: 2, method: 'tools/call', params: { name: 'recall', arguments: { query: 'pandas' } } },
  ].map((request) => `${JSON.stringify({ jsonrpc: '2.0', ...request })}\n`);
  // Only a Windows program can give another a pipe.
  const client = `const server = child_process.spawn(${JSON.stringify(command)}, ${JSON.stringify(args)});
    server.stdout.on('data', (data) => /Mind the pandas/.test(data) && (console.log('re' + 'called'), server.kill()));
    server.stdin.write(${JSON.stringify(requests.join(''))});`;
  const agent = new Screen('wine', [node, '-e', client], {
    env: { ...env, COPILOT_AGENT_SESSION_ID: (await session()).id },
  });
  await agent.waitFor('recalled').finally(() => agent.close());

  await json('disconnect', '--yes');
  assert.equal(fs.readFileSync(settings, 'utf8'), own);
});

test(
  'commands run in PowerShell 7, whatever lies in the project, and undo takes them back',
  withPowerShell,
  async () => {
    const { cwd, work, write, files, assertUndoGives } = project('shell');
    for (const name of ['pwsh.exe', 'powershell.exe', 'taskkill.exe']) write(name, 'not a program');
    const before = files();
    const [said, failed, late] = await work(
      shell('echo "好 $($PSVersionTable.PSVersion)" && (Get-Location).Path'),
      shell('Set-Content new.txt new\nRemove-Item a.ts\nexit 3'),
      shell('Start-Sleep 600', { timeout: 3 }),
    );
    const [, version, folder] = /好 (\d+\.\d+).*\r\n(.*)/.exec(said) ?? assert.fail(said);
    assert.equal(folder, onWindows(cwd));
    assert.ok(model.requests.at(-1).text.includes(`Shell: PowerShell ${version}.`));
    assert.match(failed, /exit code 3/);
    assert.match(late, /ended at its time limit/);
    await assertUndoGives(before);
  },
);

test('undo gives a file and a folder the case of their names back', withPowerShell, async () => {
  const { work, write, files, assertUndoGives } = project('case');
  write('src/utils/node_modules/ignored.js', 'no copy');
  const before = files();
  const rename = (from, to) => `Move-Item ${from} tmp; Move-Item tmp ${to}`;
  await work(shell(`${rename('a.ts', 'A.ts')}; ${rename('src/utils', 'src/Utils')}`), edit('a.ts', 'one', '1'));
  assert.deepEqual(Object.keys(files()).sort(), ['A.ts', 'src/Utils/b.ts', 'src/Utils/node_modules/ignored.js']);
  await assertUndoGives(before);
});

test('a live lock blocks a change, and an old one whose pid is in use again does not', async (context) => {
  const { cwd, work, run, json, session } = project('locks');
  await work();
  const { id } = await session();
  const other = new Screen('wine', [node, '-e', 'console.log("pid", process.pid); setInterval(Date, 1e6)'], {
    cwd,
    env,
  });
  context.after(() => other.close());
  const [, pid] = /pid\D*(\d+)/.exec(await other.waitFor(/pid \d/));
  const lock = path.join(home, 'session-state', id, `inuse.${pid}.lock`);
  // A lock from before the machine started needs no PowerShell to be seen through.
  for (const minutes of [7 * 24 * 60, 10].filter((age) => pwsh || age * 60 > os.uptime())) {
    fs.writeFileSync(lock, pid);
    assert.match((await run('rename', id, 'locks', '--yes')).stderr, /in use by process/);
    const then = new Date(Date.now() - minutes * 60_000);
    fs.utimesSync(lock, then, then);
    await json('rename', id, `after ${minutes}`, '--yes');
    await json('doctor', id, '--fix', '--yes');
    assert.ok(!fs.existsSync(lock));
  }
});

test('a file that another program has open for a moment is replaced all the same', async (context) => {
  const { cwd, work, files } = project('busy');
  // It lets go a moment after the edit's draft appears.
  const reader = `const fd = fs.openSync('a.ts'); console.log('open');
    const isWanted = () => fs.readdirSync('.').some((name) => name.endsWith('-tmp'));
    setInterval(() => isWanted() && setTimeout(process.exit, 100), 10);`;
  const other = new Screen('wine', [node, '-e', reader], { cwd, env });
  context.after(() => other.close());
  await other.waitFor('open');
  await work(edit('a.ts', 'one', '1'));
  assert.equal(files()['a.ts'], '1\r\ntwo\r\n');
});

test('on the dashboard a paste runs no command, and is sent only by Enter, as one prompt', async (context) => {
  const { cwd, work, session } = project('paste');
  await work();
  // Wine's console garbles escape sequences, so the screen is read from a copy of what is written to it.
  fs.writeFileSync(path.join(drive, 'screen'), '');
  fs.writeFileSync(
    path.join(drive, 'copy-screen.cjs'),
    `if (process.stdout.isTTY) process.stdout.write = (text) => require('node:fs').appendFileSync('C:/screen', text);`,
  );
  const args = [node, '--require=C:/copy-screen.cjs', onWindows(bin), '--resume=paste', '--engine=builtin'];
  const dashboard = new Screen('wine', args, { cwd, env });
  const screen = new Screen('tail', ['-c', '+1', '-f', path.join(drive, 'screen')], { cwd, env });
  context.after(() => Promise.all([dashboard.close(), screen.close()]));
  /** As a terminal sends them, and no faster than a person could. */
  const send = async (...inputs) => {
    for (const input of inputs) await sleep(500, dashboard.press(input));
  };
  const paste = (text) => `\x1b[200~${text}\x1b[201~`;
  await screen.waitFor('Mind the pandas');
  // Until Wine has read a key, the pseudo-terminal itself turns each Enter into a line feed.
  await send('>');
  await screen.waitFor('❯ >');
  const asked = model.requests.length;
  await send(paste('first line\rsecond 好\r'));
  await screen.waitFor('second 好');
  assert.equal(model.requests.length, asked);
  await send('!', '\r');
  await screen.waitFor((text) => text.split('Done.').length > 2);
  assert.equal(model.requests[asked].messages.at(-1).text, '>first line\nsecond 好\n!');
  await send(...'/undo', '\r');
  await screen.waitFor('Go back to before turn 2?');
  await sleep(1000);
  await send('\r');
  await screen.waitFor('KB · 1 turn ');
  // Wine's console swallows Esc, so Tab leaves the prompt.
  await send('\t', paste('1xy\rq'), '?');
  await screen.waitFor('Keys and commands');
  assert.ok(await session());
  await send('?', 'q');
  assert.equal((await dashboard.exited).exitCode, 0);
});
