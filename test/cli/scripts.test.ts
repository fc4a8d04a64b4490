import { expect, test } from 'vitest';
import { turn } from '../support/events';
import { sandbox } from '../support/sandbox';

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
