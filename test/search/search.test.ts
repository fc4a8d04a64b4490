import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { encodeEvents } from '../../src/events/encode';
import { storeCacheDir } from '../../src/store/cache';
import { indexFile } from '../../src/store/index/index-file';
import { append, call, eventsOf, prompt, reply, turn } from '../support/events';
import { faultAt, fixtureNames, sandbox, treeOf } from '../support/sandbox';
import { finder } from './finder';

const compaction = (summaryContent, checkpointNumber = 1) => [
  { type: 'session.compaction_start', data: {} },
  { type: 'session.compaction_complete', data: { success: true, summaryContent, checkpointNumber } },
];

function usedDaysAgo(ref, days) {
  const timestamp = new Date(Date.now() - days * 86_400_000).toISOString();
  fs.writeFileSync(
    ref.log,
    eventsOf(ref)
      .map((event) => `${JSON.stringify({ ...event, timestamp })}\n`)
      .join(''),
  );
  return ref;
}

const cacheText = (box) => Object.values(treeOf(box.environment.cacheDir)).join();

test('prompts, replies and checkpoints are searched, and tools only on request', async () => {
  const box = sandbox();
  const ref = box.addSession([
    ...turn('Fix the 登录 page', 'An Apricot.'),
    ...compaction('<overview>A quince.</overview>'),
    ...turn(
      'say "hi" in C:\\temp\r\n  twice',
      'apricot again',
      call('bash', { command: 'ls medlar' }, '\x1b[31mERROR\x1b[0m: no damson'),
    ),
  ]);
  fs.writeFileSync(path.join(ref.dir, 'checkpoints/001-a.md'), '\ufeffA quince, and a sloe.');
  const { turnsOf } = finder(box);
  const expected = {
    登录: [1],
    APRICOT: [2, 1],
    quince: [1],
    sloe: [1],
    '"hi" in c:\\temp\ntwice': [2],
    medlar: [],
    'error: no': [],
  };
  for (const [query, turns] of Object.entries(expected)) expect(await turnsOf(query), query).toEqual(turns);
  for (const [query, turns] of Object.entries({ ...expected, medlar: [2], 'error: no': [2] }))
    expect(await turnsOf(query, { tools: true }), query).toEqual(turns);
  for (const query of [
    'messageId',
    'command',
    'overview',
    'user.message',
    ref.id,
    eventsOf(ref)[1].id,
    '\\"hi',
    'a.*t',
  ])
    expect(await turnsOf(query, { tools: true }), query).toEqual([]);
});

test('the command prints hits last used first, with the place of each, and writes nothing under the home', async () => {
  const box = sandbox();
  const [older, newer] = [9, 2].map((days) =>
    usedDaysAgo(
      box.addSession(turn(`${'word '.repeat(30)}Needle\x1b]0;x\x07\u202e ${days}`), { name: `n${days}` }),
      days,
    ),
  );
  fs.utimesSync(newer.log, 1000, 1000);
  const before = treeOf(box.home);
  const hits = await box.json(['search', 'needle']);
  expect(hits).toMatchObject([
    { id: newer.id, name: 'n2', turn: 1, excerpt: expect.stringMatching(/^…word .* Needle 2$/) },
    { id: older.id },
  ]);
  expect(hits[0].excerpt.slice(hits[0].range.start, hits[0].range.end)).toBe('Needle');
  expect(fs.readFileSync(newer.log, 'utf8').slice(hits[0].offset)).toMatch(/^\{"type":"user.message"/);
  expect((await box.run(['search', 'needle', '--limit=1'])).stdout).toMatch(
    /^\w{8} .* n2\n {2}turn 1: …word .* Needle 2$/,
  );
  expect([await box.json(['search', 'absent']), treeOf(box.home)]).toEqual([[], before]);
  for (const file of Object.keys(treeOf(box.environment.cacheDir)))
    expect(fs.statSync(path.join(box.environment.cacheDir, file)).mode & 0o077).toBe(0);
});

test.each([[[' ']], [['x', 'age:6m']], [['x', '--since', '2026-02-31']], [['x', '--limit', '0']]])(
  '%j is refused with a reason',
  async (args) => {
    const { exitCode, stderr } = await sandbox().run(['search', ...args]);
    expect([exitCode, stderr]).toEqual([
      1,
      expect.stringMatching(/^ctxdeck: .*(?:Give some text|not an age|whole number).*$/),
    ]);
  },
);

test('filters narrow by repository, branch, age and changed file', async () => {
  const box = sandbox();
  const edit = (file) => call('create', { path: file, file_text: 'x' });
  const api = usedDaysAgo(
    box.addSession([...turn('token age:old'), ...turn('b', 'c', edit('src/auth.ts'))], {
      cwd: '/work/api',
      name: 'api',
    }),
    1,
  );
  const web = usedDaysAgo(
    box.addSession(turn('token', 'c', edit('src/oauth.ts'), call('view', { path: 'src/auth.ts' })), {
      cwd: '/work/w',
      name: 'web',
    }),
    40,
  );
  fs.appendFileSync(path.join(web.dir, 'workspace.yaml'), 'repository: acme/Web\nbranch: feat/x\n');
  const { find } = finder(box);
  const expected = {
    'token repo:api': ['api'],
    'repo:ACME/web token': ['web'],
    'token repo:work': [],
    'branch:feat': ['web'],
    'token age:7d': ['api'],
    'token age:>1mo': ['web'],
    'token since:2w before:12h': ['api'],
    'file:auth.ts': ['api'],
    'file:/work/api/src/auth.ts token': ['api'],
    'file:src/': ['api', 'web'],
    'file:src/auth.ts absent': [],
    '\\age:old': ['api'],
  };
  for (const [query, names] of Object.entries(expected))
    expect(
      (await find(query)).map(({ name }) => name),
      query,
    ).toEqual(names);
  expect(await box.json(['search', '--file', './src/auth.ts'])).toMatchObject([
    { id: api.id, turn: 2, excerpt: '/work/api/src/auth.ts' },
  ]);
  append(web, turn('d', 'e', edit('src/auth.ts')));
  expect((await find('file:auth.ts')).map(({ name }) => name)).toEqual(['web', 'api']);
});

test('results follow an append, an edit that keeps size and time, a cut, a checkpoint file and a new session', async () => {
  const box = sandbox();
  const ref = box.addSession([...turn('alpha'), ...compaction('short')]);
  const checkpoint = path.join(ref.dir, 'checkpoints/001-a.md');
  fs.writeFileSync(checkpoint, 'short');
  const { turnsOf } = finder(box);
  const { size } = fs.statSync(ref.log);
  expect(await turnsOf('gamma')).toEqual([]);
  append(ref, turn('gamma'));
  fs.utimesSync(ref.log, 1000, 1000);
  expect(await turnsOf('gamma')).toEqual([2]);
  fs.writeFileSync(ref.log, fs.readFileSync(ref.log, 'utf8').replace('alpha', 'gamma'));
  fs.utimesSync(ref.log, 1000, 1000);
  expect([await turnsOf('gamma'), await turnsOf('alpha')]).toEqual([[2, 1], []]);
  fs.truncateSync(ref.log, size);
  expect(await turnsOf('gamma')).toEqual([1]);
  fs.writeFileSync(checkpoint, 'delta');
  box.addSession([...turn('a'), ...turn('delta')]);
  expect((await turnsOf('delta')).sort()).toEqual([1, 2]);
});

test('a large log is followed as it grows, also through half a line', async () => {
  const box = sandbox();
  const bulk = Array.from({ length: 10 }, (_, n) => turn(`pear ${n}`, 'ok', call('view', {}, 'x'.repeat(1e6)))).flat();
  const ref = box.addSession(bulk);
  const { turnsOf } = finder(box);
  expect(await turnsOf('pear 9')).toEqual([10]);
  const added = encodeEvents([prompt('late pear'), reply('plum')], null);
  for (const part of [added.slice(0, 47), added.slice(47)]) {
    fs.appendFileSync(ref.log, part);
    await turnsOf('pear');
  }
  expect([await turnsOf('pear'), await turnsOf('plum')]).toEqual([[11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1], [11]]);
});

test("a deleted session's text leaves the cache, at once if ctxdeck deletes it", async () => {
  const box = sandbox();
  const [deleted, pruned, removed] = ['secretone', 'secrettwo', 'secretthree', 'kept'].map((word) =>
    box.addSession(turn(word, 'ok', call('create', { path: word }))),
  );
  usedDaysAgo(pruned, 100);
  // It says that the session was made today.
  fs.rmSync(`${pruned.dir}/workspace.yaml`);
  await box.json(['prune', '--empty', '--dry-run']);
  await box.json(['search', 'file:kept']);
  expect(cacheText(box)).toMatch(/(?=.*secretone)(?=.*secrettwo)(?=.*secretthree)/s);
  await box.json(['delete', deleted.id, '--yes']);
  await box.json(['prune', '--older-than=90d', '--yes']);
  expect(cacheText(box)).not.toMatch(/secretone|secrettwo/);
  await box.json(['search', 'kept']);
  fs.rmSync(removed.dir, { recursive: true });
  expect(await box.json(['search', 'secret'])).toEqual([]);
  expect(cacheText(box)).not.toContain('secret');
});

test('a cache that is damaged at any byte, or cannot be written, changes no result', async () => {
  const box = sandbox();
  const ref = box.addSession(turn('apricot'));
  const { turnsOf } = finder(box);
  await box.run(['search', 'apricot'], faultAt(2, 'kill', box.environment.cacheDir));
  for (const fault of ['ENOSPC', 'EROFS'])
    expect((await box.run(['search', 'apricot'], faultAt(2, fault, box.environment.cacheDir))).stdout).toContain(
      'apricot',
    );
  expect(await turnsOf('apricot')).toEqual([1]);
  for (const file of [indexFile(box.environment, ref.id), `${storeCacheDir(box.environment)}/index-table`]) {
    const sound = fs.readFileSync(file);
    for (let at = 0; at < sound.length; at += 7) {
      const damaged = at % 4 === 0 ? sound.subarray(0, at) : Buffer.from(sound).fill(sound[at] ^ 0x55, at, at + 1);
      fs.writeFileSync(file, damaged);
      expect(await turnsOf('apricot')).toEqual([1]);
    }
  }
});

test('every message of the damaged samples is found', async () => {
  const box = sandbox();
  const samples = fixtureNames('damaged').map((kind) => box.addDamaged(kind));
  const { find } = finder(box);
  for (const { ref, expected } of samples)
    for (const marker of expected.mustSurvive)
      expect(
        (await find(marker, { tools: marker.endsWith('A1') })).map(({ id }) => id),
        marker,
      ).toContain(ref.id);
});

test('a store too large to index at once gives the same hits before it is cached as after', async () => {
  const box = sandbox();
  const { sessions, totalBytes } = await box.makeStore('--sessions', '150', '--seed', '3', '--giant', '10');
  expect(totalBytes).toBeGreaterThan(20e6);
  const cold = finder(box, { isCached: false });
  const warm = finder(box);
  const { id, userNeedle, userNeedleTurn, toolNeedle, toolNeedleTurn } = sessions.find(({ giant }) => giant);
  expect(await cold.find(userNeedle)).toMatchObject([{ id, turn: userNeedleTurn }]);
  expect(await cold.find(toolNeedle, { tools: true })).toMatchObject([{ id, turn: toolNeedleTurn }]);
  const uncached = await cold.find('segment');
  await warm.find('segment');
  expect(await warm.find('segment')).toEqual(uncached);
  const times = uncached.map(({ updatedAt }) => updatedAt);
  expect([times.length > 100, times]).toEqual([true, times.toSorted((a, b) => b - a)]);
});
