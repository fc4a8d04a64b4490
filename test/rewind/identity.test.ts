import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { redo } from '../../src/rewind/rewind';
import { isHalfWritten } from '../../src/store/journal/file-state';
import { calling, workbench as withAgent } from '../agent/support';
import { faultAt, treeOf } from '../support/sandbox';
import { workbench } from './support';

const editing = (file, old_str, new_str) => ['edit', { path: file, old_str, new_str }];

test('hard links stay one file through edits under either name, an undo and a redo', async () => {
  const { box, runner } = await withAgent({ allowAll: true });
  fs.linkSync(box.write('a', 'one'), path.join(box.project, 'b'));
  await runner.submit(
    calling(editing('a', 'one', 'two'), editing('b', 'two', '3'), ['bash', { command: 'printf 4 >> a' }]),
  );
  await runner.release();
  for (const [command, text] of [
    ['undo', 'one'],
    ['redo', '34'],
  ]) {
    expect((await box.json([command, runner.ref.id, '--yes'])).left).toEqual([]);
    expect([treeOf(box.project), fs.statSync(path.join(box.project, 'a')).nlink]).toEqual([{ a: text, b: text }, 2]);
  }
});

test('a name that became a link to another file is given back without touching that file', async () => {
  const { box, sh, turn, rewind } = workbench();
  sh('printf a > a; printf b > b');
  await turn('go', 'ln -f b a');
  await rewind();
  expect(treeOf(box.project)).toEqual({ a: 'a', b: 'b' });
});

test('an undo that is killed half-way through a linked file is taken back', async () => {
  const { box, ref, sh, turn } = workbench();
  sh('printf "the old text" > a; ln a ../b');
  await turn('go', 'printf "THE NEW TEXT" > a');
  expect((await box.run(['undo', ref.id, '--yes'], faultAt(1, 'kill', box.project))).signal).toBe('SIGKILL');
  expect(treeOf(box.project)).toEqual({ a: 'the olW TEXT' });
  expect((await box.json(['restore', ref.id])).left).toEqual([]);
  expect(treeOf(box.project)).toEqual({ a: 'THE NEW TEXT' });
  expect(
    isHalfWritten(...['the old TEXT, and mine', 'THE NEW TEXT', 'the old text'].map((text) => Buffer.from(text))),
  ).toBe(false);
});

test.runIf(process.getuid?.() === 0)(
  'files and folders keep their owner when root edits, deletes and undoes',
  async () => {
    const { box, ref, sh, turn, rewind } = workbench();
    sh('mkdir dir; touch edited dir/deleted; chown -R 1234:4321 .');
    const owners = () => sh('stat -c %u:%g * dir/* 2>/dev/null | sort -u').stdout;
    await turn('go', ['edited', 'new'], 'rm -r dir');
    await rewind();
    expect([owners(), Object.keys(treeOf(box.project)).length]).toEqual(['1234:4321', 2]);
    await redo(ref);
    expect(owners()).toBe('1234:4321');
  },
);

test('a folder gets its mode back, unless the user has changed it since', async () => {
  const { ref, sh, turn, rewind } = workbench();
  sh('mkdir -m 750 a a/b c');
  const modes = () => sh('stat -c %a a a/b c').stdout.split('\n');
  await turn('go', 'chmod -R 700 a c', 'chmod 777 a');
  sh('chmod 711 c');
  await rewind();
  expect(modes()).toEqual(['750', '750', '711']);
  await redo(ref);
  expect(modes()).toEqual(['777', '700', '711']);
});
