import fs from 'node:fs';
import { expect, test } from 'vitest';
import { summarize } from '../../src/store/catalog/summarize';
import { listSessions, sessionRef } from '../../src/store/home/layout';
import { locksOf } from '../../src/store/home/locks';
import { call, prompt, reply, turn } from '../support/events';
import { startProvider } from '../support/providers';
import { sandbox } from '../support/sandbox';
import { calling, typesIn, until } from './support';

async function setUp(respond?) {
  const box = sandbox();
  const model = await startProvider(respond);
  Object.assign(box.variables, model.variables, { PATH: '/usr/bin:/bin' });
  return { box, model };
}

test('-p prints inert replies, and refuses edits and commands without --allow-all', async () => {
  const { box } = await setUp([{ text: ['\x1b[', '31m你好\x1b]0;title\x07'] }]);
  expect(await box.run(['-p', 'hi'])).toMatchObject({ exitCode: 0, stdout: '你好', stderr: '' });

  const typed = calling(['create', { path: 'a', file_text: '' }], ['bash', { command: 'touch b' }]);
  expect(await box.json(['-p', typed, '--yes'])).toMatchObject({
    engine: 'builtin',
    status: 'done',
    reply: 'Done.',
    refused: ['Create a', 'Run a command: touch b'],
  });
  expect(fs.readdirSync(box.project)).toEqual([]);
  const { id } = await box.json(['-p', typed, '--allow-all']);
  expect([fs.readdirSync(box.project), locksOf(sessionRef(box.home, id))]).toEqual([['a', 'b'], []]);
});

test('--name, --resume and --continue find their sessions', async () => {
  const { box, model } = await setUp();
  const { id } = await box.json(['--name', '登录 Fix', '-p', 'apricot']);
  const elsewhere = await box.json(['-p', 'plum'], { cwd: box.root });
  expect((await box.json(['--resume', '-p', 'latest'])).id).toBe(elsewhere.id);
  expect((await box.json(['--continue', '-p', 'here'])).id).toBe(id);
  expect((await box.json(['--resume=登录 fix', '-p', 'by name'], { cwd: box.root })).id).toBe(id);
  expect(model.requests.at(-1).text).toMatch(new RegExp(`Working folder: ${box.project}\n[^]*apricot[^]*here`));
});

test('a refusal names every character of a long command', async () => {
  const command = `echo ${'x'.repeat(2000)} \x1b]0;t; touch hidden; : \x07\r\nls\u202e`;
  const { box } = await setUp([{ calls: [{ name: 'bash', args: { command } }] }]);
  expect((await box.run(['-p', 'go'])).stderr).toContain(
    `${'x'.repeat(2000)} ⟨ESC⟩]0;t; touch hidden; : ⟨BEL⟩⟨CR⟩⟨LF⟩ls⟨U+202E⟩`,
  );
});

test('--continue never acts in another project, and says how to resume the latest', async () => {
  const { box, model } = await setUp();
  const { id } = box.addSession(turn('one'), { cwd: box.root });
  for (const [args, advice] of [
    [['--continue'], `--resume=${id}`],
    [['--continue', '1'], `--continue ${id}:1`],
  ])
    expect(await box.run([...args, '--yes', '-p', 'two'])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(advice),
    });
  expect([model.requests.length, listSessions(box.home).length]).toEqual([0, 1]);
});

test('a session that was run through a link to this folder is one of this folder', async () => {
  const { box } = await setUp();
  const link = `${box.root}/old-place`;
  fs.symlinkSync(box.project, link);
  const edit = call('create', { path: `${link}/a.txt`, file_text: 'a' });
  const { id } = box.addSession(turn('apricot', 'Done.', edit), { cwd: link });
  box.addSession(turn('apricot'), { cwd: box.root });
  expect(await box.json(['list', '--here'])).toMatchObject([{ id }]);
  expect(await box.json(['list'])).toMatchObject([{ id }, {}]);
  for (const filter of ['repo:project', 'repo:old-place', `repo:${box.project}`, `file:${box.project}/a.txt`])
    expect(await box.json(['search', 'apricot', filter])).toMatchObject([{ id }]);
  expect(await box.json(['--continue', '--yes', '-p', 'two'])).toMatchObject({ id });
});

test('--continue SESSION:N forks from that checkpoint, and a history needs --yes', async () => {
  const { box, model } = await setUp();
  const compaction = [
    { type: 'session.compaction_start', data: {} },
    { type: 'session.compaction_complete', data: { success: true, summaryContent: 'The gist', checkpointNumber: 1 } },
  ];
  const ref = box.addSession([...turn('one'), ...compaction, prompt('later'), reply('ok')], { name: 'a:b' });
  const refused = await box.run([`--resume=${ref.id}`, '--allow-all', '-p', 'two']);
  expect([refused.exitCode, refused.stderr, model.requests]).toEqual([1, expect.stringContaining('--yes'), []]);

  const { id, notices } = await box.json(['--continue', 'a:b:1', '--name', 'retry', '--yes', '-p', 'two']);
  expect([summarize(sessionRef(box.home, id)).name, notices]).toEqual([
    'retry',
    [expect.stringContaining('last ran on Copilot')],
  ]);
  expect(model.requests[0].text).toContain('The gist');
  expect(model.requests[0].text).not.toContain('later');
});

test.each([
  [['-p', ' '], {}, 'empty'],
  [['-p', 'a', '--resume=x', '--continue'], {}, 'not both'],
  [['-p', 'a', '--resume'], {}, 'no session to resume'],
  [['-p', 'a', '--continue', 'x'], {}, 'SESSION:NUMBER'],
  [['-p', 'a', '--engine', 'copilot'], {}, 'install GitHub Copilot CLI'],
  [['-p', 'a'], { COPILOT_PROVIDER_BASE_URL: '' }, 'Nothing is set up'],
  [['-p', 'a', '--name', 'n'], { COPILOT_MODEL: '' }, 'COPILOT_MODEL'],
])('%j with %j is refused, and makes no session', async (args, env, cause) => {
  const { box } = await setUp();
  expect(await box.run(args, { env })).toMatchObject({
    exitCode: 1,
    stdout: '',
    stderr: expect.stringContaining(cause),
  });
  expect(listSessions(box.home)).toEqual([]);
});

test('a failure gives status 1, and an interrupt cancels the turn', async () => {
  const { box, model } = await setUp([{ status: 401 }, { text: 'Half', broken: 'hang' }]);
  const failed = await box.run(['-p', 'one', '--json']);
  expect([failed.exitCode, JSON.parse(failed.stdout).status, failed.stderr]).toEqual([
    1,
    'failed',
    expect.stringContaining('HTTP 401'),
  ]);

  const running = box.run(['--continue', '-p', 'two']);
  await until(() => model.requests.length === 2);
  running.kill('SIGINT');
  const [ref] = listSessions(box.home);
  expect([(await running).exitCode, typesIn(ref).at(-1), locksOf(ref)]).toEqual([130, 'abort', []]);
});
