import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { pruneSessions } from '../../src/operations/delete';
import { selectSessions } from '../../src/sessions/prune';
import { listSessions, workspaceFile } from '../../src/store/home/layout';
import { readPins, setPinned } from '../../src/store/home/pins';
import { append, turn } from '../support/events';
import { operatorOf } from '../support/operator';
import { faultAt, sandbox, treeOf } from '../support/sandbox';

const namesOf = (sessions) => sessions.map(({ name }) => name).sort();

function store() {
  const box = sandbox();
  const add = (name, events, year?) => {
    const ref = box.addSession(events, { name });
    for (const file of year ? [ref.log, workspaceFile(ref)] : [])
      fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(/\d{4}-\d\d-\d\dT/g, `${year}-06-01T`));
    return ref;
  };
  const large = turn('x'.repeat(20_000));
  const refs = {
    old: add('old', turn('a'), 2020),
    oldLarge: add('oldLarge', large, 2021),
    large: add('large', large),
    empty: add('empty', []),
    planned: add('planned', []),
  };
  fs.writeFileSync(path.join(refs.planned.dir, 'plan.md'), 'A plan.');
  return { box, ...refs };
}

test('a session has to meet every criterion, and a preview changes nothing', async () => {
  const { box } = store();
  const before = treeOf(box.home);
  const selected = async (...args) => namesOf((await box.json(['prune', '--dry-run', ...args])).sessions);
  expect(await selected('--older-than', '1y')).toEqual(['old', 'oldLarge']);
  expect(await selected('--older-than', '2021-01-01')).toEqual(['old']);
  expect(await selected('--larger-than', '10kb')).toEqual(['large', 'oldLarge']);
  expect(await selected('--larger-than=10KB', '--older-than=30')).toEqual(['oldLarge']);
  expect(await selected('--empty')).toEqual(['empty']);
  for (const args of [
    ['--yes'],
    ['--older-than=6m', '--yes'],
    ['--older-than=', '--yes'],
    ['--larger-than=big', '--yes'],
    ['--empty'],
  ])
    expect((await box.run(['prune', ...args])).exitCode, String(args)).toBe(1);
  expect(treeOf(box.home)).toEqual(before);
});

test('prune skips what is pinned or in use, and restore brings back the rest', async () => {
  const { box, old, oldLarge, large } = store();
  const before = treeOf(old.dir);
  box.lockByOther(large);
  await box.json(['pin', 'OLDLARGE', '--yes']);
  expect(await box.json(['pin'])).toEqual([{ id: oldLarge.id, name: 'oldLarge' }]);
  const { sessions, skipped } = await box.json(['prune', '--larger-than=0', '--yes']);
  expect([namesOf(sessions), skipped.map(({ reason }) => reason)]).toEqual([
    ['empty', 'old', 'planned'],
    ['in use', 'pinned'],
  ]);
  expect(listSessions(box.home)).toHaveLength(2);
  await box.json(['restore', 'old']);
  await box.json(['unpin', oldLarge.id, '--yes']);
  expect([treeOf(old.dir), readPins(box.home).size]).toEqual([before, 0]);
});

test('what is pinned, opened or used between the preview and the yes stays', async () => {
  const { box, old, oldLarge, large, empty } = store();
  const { deleted, skipped } = await pruneSessions(
    operatorOf(box),
    () => selectSessions(box.environment, {}),
    async () => {
      await setPinned(box.home, old.id, true);
      box.lockByOther(oldLarge);
      append(empty, turn('now in use'));
      fs.rmSync(large.dir, { recursive: true });
      return true;
    },
  );
  expect([namesOf(deleted), namesOf(skipped)]).toEqual([['planned'], ['empty', 'old', 'oldLarge']]);
});

test('a prune that is killed half-way loses nothing', async () => {
  const { box, old, oldLarge } = store();
  const logs = () => [old, oldLarge].map(({ log }) => fs.readFileSync(log, 'utf8'));
  const before = logs();
  for (let n = 3; fs.existsSync(oldLarge.dir); n += 3)
    await box.run(['prune', '--older-than=1y', '--yes'], faultAt(n, 'kill', box.home));
  for (const { id, dir } of [old, oldLarge]) if (!fs.existsSync(dir)) await box.json(['restore', id]);
  expect(logs()).toEqual(before);
});

test('a fork, a handoff, a restore and an undo each count as a use, also once the trash is emptied', async () => {
  const { box, old, oldLarge } = store();
  const stale = async () => namesOf((await box.json(['prune', '--older-than=30d', '--dry-run'])).sessions);
  for (const command of ['fork', 'handoff']) await box.json([command, oldLarge.id, '--yes']);
  append(old, turn('the only recent turn'));
  await box.json(['undo', old.id, '--yes']);
  expect(await stale()).toEqual(['oldLarge']);
  await box.json(['prune', '--older-than=30d', '--yes']);
  await box.json(['restore', oldLarge.id]);
  expect(await stale()).toEqual([]);
  await box.json(['trash', '--empty', '--yes']);
  expect(await stale()).toEqual([]);
});

test('a session with no prompt is not empty while it has research or a checkpoint', async () => {
  const box = sandbox();
  for (const file of ['research/report.md', 'checkpoints/001-all-that-is-left.md'])
    box.write(path.join(box.addSession([]).dir, file), 'Work.');
  expect((await box.json(['prune', '--empty', '--dry-run'])).sessions).toEqual([]);
});

test('on a full disk a prune says how far it got, and the trash can still be emptied', async () => {
  const { box, old, oldLarge } = store();
  const prune = (n) => box.run(['prune', '--older-than=1y', '--yes'], faultAt(n, 'ENOSPC', box.home));
  expect((await prune(1)).stderr).toMatch(/The disk is full.* stays, since a move to the trash takes a few KB/);
  let last = { stderr: '' };
  for (let n = 4; fs.existsSync(oldLarge.dir); n += 3) last = await prune(n);
  expect([last, fs.existsSync(old.log)]).toMatchObject([
    { exitCode: 1, stdout: expect.stringContaining('Moved 1 session'), stderr: expect.stringContaining(old.id) },
    true,
  ]);
  expect((await box.run(['trash', '--empty', '--yes'], faultAt(1, 'ENOSPC', box.home))).exitCode).toBe(0);
  expect(await box.json(['trash'])).toEqual([]);
});
