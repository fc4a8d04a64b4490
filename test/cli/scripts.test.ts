import { expect, test } from 'vitest';
import { turn } from '../support/events';
import { startProvider } from '../support/providers';
import { BIN, sandbox } from '../support/sandbox';

test('a mistyped subcommand gets the nearest, and an unquoted prompt is refused', async () => {
  const box = sandbox();
  for (const args of [['lsit'], ['--home', box.home, 'lsit'], ['lsit', '--sort', 'name']])
    expect(await box.run(args)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('Did you mean list?') });
  expect((await box.run(['-p', 'fix', 'the', 'bug'])).stderr).toContain('Put the whole prompt in quotes');
});

test('list --limit gives the first rows', async () => {
  const box = sandbox();
  for (const name of ['c', 'a', 'b']) box.addSession(turn(name), { name });
  expect((await box.json(['list', '--sort', 'name', '--limit', '2'])).map(({ name }) => name)).toEqual(['a', 'b']);
  expect((await box.run(['list', '--limit', '1'])).stdout.split('\n')).toHaveLength(2);
  expect((await box.run(['list', '--limit', '0'])).stderr).toContain('--limit takes a whole number above 0');
});

test.each([3, 12])('prune prints the one command that brings back its %i sessions, and no others', async (count) => {
  const box = sandbox();
  await box.json(['delete', box.addSession(turn('Deleted earlier')).id, '--yes']);
  const ids = Array.from({ length: count }, () => box.addSession([]).id).sort();
  const { stdout } = await box.run(['prune', '--empty', '--yes', '--home', box.home]);
  expect(await box.json(['list'])).toEqual([]);
  const args = /`ctxdeck (restore .*?)`/.exec(stdout)[1].split(' ');
  expect((await box.run(args, { env: { COPILOT_HOME: box.project } })).exitCode).toBe(0);
  expect((await box.json(['list'])).map(({ id }) => id).sort()).toEqual(ids);
});

test('restore changes nothing if one of its sessions is unknown', async () => {
  const box = sandbox();
  box.addSession(turn('Hello'), { name: 'kept' });
  await box.json(['delete', 'kept', '--yes']);
  expect((await box.run(['restore', 'kept', 'nonesuch'])).stderr).toContain('"nonesuch"');
  expect(await box.json(['list'])).toEqual([]);
});

test('a name that is taken is said to be', async () => {
  const box = sandbox();
  const first = box.addSession(turn('One'), { name: 'Release' });
  const second = box.addSession(turn('Two'), { name: 'Other' });
  const taken = `The name "Release" is taken, by session ${first.id.slice(0, 8)}`;
  for (const args of [
    ['fork', second.id, '--name', 'release'],
    ['rename', second.id, 'RELEASE'],
  ])
    expect((await box.run([...args, '--dry-run'])).stderr).toContain(taken);
  expect((await box.run(['rename', first.id, 'release', '--dry-run'])).stderr).toBe('');
});

test.each(['builtin', 'copilot'])('@- attaches what is piped in, and --model chooses the model: %s', async (engine) => {
  const box = sandbox();
  const model = await startProvider();
  Object.assign(box.variables, model.variables, { COPILOT_MODEL: '' });
  const input = '\ufeff\x1b[31m✗ 登录\x1b[0m\r\nsee @secret.txt\r\n';
  box.write('secret.txt', 'not asked for');
  const run = await box.run(['--engine', engine, '--model', 'small-1', '-p', '为什么@-失败？'], { input });
  expect(run.stdout).toBe('Done.');
  expect(model.requests[0].text).toContain('✗ 登录\nsee @secret.txt');
  expect(model.requests[0].text).not.toContain('not asked for');
  expect(model.requests[0].body.model).toBe('small-1');
});

test('text that is piped in without @- gets a notice, and is left for the next command', async () => {
  const box = sandbox();
  const model = await startProvider();
  Object.assign(box.variables, model.variables);
  const { stdout, stderr } = await box.spawn('sh', [
    '-c',
    'echo left | { "$0" "$1" -p Hi; cat; }',
    process.execPath,
    BIN,
  ]);
  expect([stdout, stderr]).toEqual(['Done.\nleft', expect.stringContaining('put @- in the prompt')]);
  expect((await box.run(['-p', 'Hi'], { input: 'text' })).stderr).toContain('put @- in the prompt');
  expect((await box.run(['-p', 'Hi'])).stderr).toBe('');
  expect((await box.run(['-p', 'Why? @-'])).stderr).toContain('nothing was piped in');
  expect((await box.run(['-p', 'Why? @-'], { input: Buffer.alloc(9) })).stderr).toContain('is not text');
  expect(model.requests).toHaveLength(3);
});

test('after a refusal of piped text, a raised limit and the same name work, and garbled bytes get a notice', async () => {
  const box = sandbox();
  const model = await startProvider();
  Object.assign(box.variables, model.variables);
  const [input, env] = ['a line of the log\n'.repeat(3000), { COPILOT_PROVIDER_MAX_PROMPT_TOKENS: '12000' }];
  expect((await box.run(['--name', 'big', '-p', '@-'], { input, env })).stderr).toContain('Pipe in less');
  expect(await box.run(['--name', 'big', '-p', 'Hello'], { env })).toMatchObject({ stdout: 'Done.', stderr: '' });
  expect((await box.run(['--resume=big', '-p', '@-'], { input })).stdout).toBe('Done.');
  const inGbk = Buffer.from([0xb5, 0xc7, 0xc2, 0xbc, 10]);
  expect((await box.run(['-p', '@-'], { input: inGbk })).stderr).toContain('the piped text is not all UTF-8');
});
