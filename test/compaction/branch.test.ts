import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { forkFromCheckpoint } from '../../src/compaction/new-sessions';
import { draftDirs } from '../../src/store/home/create';
import { listSessions, sessionRef } from '../../src/store/home/layout';
import { atEachWrite } from '../support/each-write';
import { append, eventsOf } from '../support/events';
import { faultAt, sandbox, treeOf } from '../support/sandbox';
import { schemaFaults } from '../support/schema';
import { checkpointState, contextText, resumed, work } from './support';

test('a fork from a checkpoint holds the session as it was then, and Copilot resumes it', async () => {
  const box = sandbox();
  const ref = box.addRecorded('1.0.102-compaction');
  box.lockByOther(ref);
  const before = treeOf(ref.dir);
  const made = await box.json(['fork', ref.id, '1', '--name', '另一条路', '--yes']);
  const fork = sessionRef(box.home, made.id);
  expect(made).toMatchObject({ name: '另一条路', forkedFrom: ref.id, checkpoint: 1 });
  expect(checkpointState(fork)).toEqual({ rows: [1], files: [1], count: 1 });
  expect((await resumed(box, fork)).match(/Summary number \d/g)).toEqual(['Summary number 1']);
  expect(treeOf(ref.dir)).toEqual(before);
  expect((await box.run(['fork', ref.id, '9', '--yes'])).stderr).toContain(
    'There is no checkpoint 9. The newest is 2.',
  );
});

test('a checkpoint that only has a file still gives a fork', async () => {
  const ref = sandbox().addSession(work(1));
  fs.writeFileSync(path.join(ref.dir, 'checkpoints/001-old.md'), 'All that is left.');
  expect(contextText(await forkFromCheckpoint(ref, 1))).toContain('All that is left.');
});

test.for(['fork', 'handoff'].flatMap((command) => ['kill', 'ENOSPC', 'EROFS'].map((fault) => [command, fault])))(
  'a %s that meets %s at any write leaves no half session',
  async ([command, fault]) => {
    const end = await atEachWrite(() => async (n) => {
      const box = sandbox();
      const ref = box.addRecorded('1.0.102-compaction');
      const before = treeOf(ref.dir);
      const { exitCode, stderr } = await box.run([command, ref.id, '--yes'], faultAt(n, fault, box.home));
      expect(stderr).not.toMatch(/\n\s+at /);
      expect([listSessions(box.home).length, treeOf(ref.dir)], `at write ${n}`).toEqual([
        exitCode === 0 ? 2 : 1,
        before,
      ]);
      return stderr.startsWith('fault');
    });
    expect(end).toBeGreaterThan(3);
  },
);

test('emptying the trash removes what a killed fork left, once no one can be working on it', async () => {
  const box = sandbox();
  const ref = box.addRecorded('1.0.102-compaction');
  await box.run(['fork', ref.id, '--yes'], faultAt(6, 'kill', box.home));
  await box.json(['trash', '--empty', '--yes']);
  const [left] = draftDirs(box.home);
  fs.utimesSync(left, 0, 0);
  await box.json(['trash', '--empty', '--yes']);
  expect(fs.readdirSync(path.dirname(ref.dir))).toEqual([ref.id]);
});

test.each([
  ['2,4-27', [2, ...Array.from({ length: 24 }, (_, n) => n + 4)]],
  ['none', []],
])('a handoff with the prompts %s carries those, the summary and the plan, and no more', async (given, turns) => {
  const box = sandbox();
  const ref = box.addSession(work(30));
  fs.writeFileSync(path.join(ref.dir, 'plan.md'), '# 计划\n- keep the API\n');
  const before = treeOf(ref.dir);
  const fresh = sessionRef(box.home, (await box.json(['handoff', ref.id, '--prompts', given, '--yes'])).id);
  expect(schemaFaults(eventsOf(fresh))).toEqual([]);
  expect(checkpointState(fresh)).toEqual({ rows: [1], files: [1], count: 1 });
  expect(treeOf(fresh.dir)['plan.md']).toBe(before['plan.md']);
  const request = await resumed(box, fresh);
  expect((request.match(/(?<=Request number )\d+/g) ?? []).map(Number).sort((a, b) => a - b)).toEqual(turns);
  expect(request).toMatch(/changed-1\.ts[\s\S]*keep the API/);
  expect(treeOf(ref.dir)).toEqual(before);
  append(fresh, work(5, { from: 50 }));
  expect((await box.json(['compact', fresh.id, '--yes'])).summary).toMatch(/changed-1\.ts[\s\S]*changed-50\.ts/);
});

test('a handoff previews its ticks, and refuses turns that do not exist', async () => {
  const box = sandbox();
  const ref = box.addSession(work(3));
  expect((await box.run(['handoff', ref.id, '--dry-run'])).stdout).toContain('[x]  2  Request number 2.');
  expect((await box.run(['handoff', ref.id, '--prompts=2-9', '--yes'])).stderr).toContain('no prompt at turn 9');
  expect((await box.run(['handoff', ref.id, '--prompts=x', '--yes'])).stderr).toContain('not a list of turns');
  expect(listSessions(box.home)).toHaveLength(1);
});
