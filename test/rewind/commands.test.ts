import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { beginCapture } from '../../src/rewind/capture/capture';
import { trashSession } from '../../src/sessions/trash';
import { listBlobs } from '../../src/store/captures/blobs';
import { holdSession } from '../../src/store/home/hold';
import { append, call, turn as loggedTurn } from '../support/events';
import { treeOf } from '../support/sandbox';
import { around, promptsOf, stateOf, workbench } from './support';

test('undo previews each diff, asks, and changes nothing without a yes', async () => {
  const { box, ref, turn } = workbench();
  box.write('a', 'old\n');
  await turn('fix \x1b[31mit', ['a', 'new\n'], 'echo 1 > built');
  const before = [stateOf(box.home), stateOf(box.project)];
  const { stdout } = await box.run(['undo', ref.id, '--dry-run']);
  expect(stdout).toMatch(
    /removes 1 turn\.\nTurn 1: fix it\n\nChanged by the agent:\n {2}restore +a {2}\+1 −1\n.*\n +-new\n +\+old\n\nChanged while a command ran.*\n {2}delete +built/,
  );
  const refusals = [
    [['undo'], 'Nothing was changed'],
    [['undo', '--keep', 'typo', '--yes'], 'not among the files'],
    [['rewind', '1.5', '--yes'], 'not the number of a turn'],
    [['rewind', '0', '--yes'], 'no turn 0'],
    [['redo', '--yes'], 'nothing to redo'],
  ];
  for (const [[name, ...rest], message] of refusals)
    expect(await box.run([name, ref.id, ...rest], { input: 'n\n' })).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(message),
    });
  expect([stateOf(box.home), stateOf(box.project)]).toEqual(before);
  expect((await box.run(['undo', 'WORK', '--keep', 'built'], { input: 'y\n' })).stdout).toContain(
    'removed 1 turn, and put back 1 file.',
  );
  expect(treeOf(box.project)).toEqual({ a: 'old\n', built: '1\n' });
});

test.for([
  [['--conversation'], ['1'], { a: '2', b: '2\n' }],
  [['--files'], ['1', '2'], { a: '1' }],
  [['--file', 'b'], ['1', '2'], { a: '2' }],
  [['--keep-scanned'], ['1'], { a: '1', b: '2\n' }],
])('rewind %j', async ([flags, prompts, files]) => {
  const { box, ref, turn } = workbench();
  await turn('1', ['a', '1']);
  await turn('2', ['a', '2'], 'echo 2 > b');
  expect(await box.json(['rewind', ref.id, '2', '--yes', ...flags])).toMatchObject({ turn: 2, prompt: '2', left: [] });
  expect([promptsOf(ref), treeOf(box.project)]).toEqual([prompts, files]);
  expect(await box.json(['redo', ref.id, '--yes'])).toMatchObject({ fork: null, left: [] });
  expect([promptsOf(ref), treeOf(box.project)]).toEqual([['1', '2'], { a: '2', b: '2\n' }]);
});

test('--yes does not cover a file outside the folders, and --outside does', async () => {
  const { box, ref } = workbench();
  const file = box.write('../far', 'text');
  append(ref, loggedTurn('write', 'Done.', call('create', { path: file, file_text: 'text' })));
  expect((await box.run(['undo', ref.id, '--files', '--yes'])).stderr).toContain('no yes of its own');
  expect(fs.existsSync(file)).toBe(true);
  await box.json(['undo', ref.id, '--outside', file, '--yes']);
  expect(fs.existsSync(file)).toBe(false);
});

test('the chronicle lists what a scan found, with its diff', async () => {
  const { box, ref, turn } = workbench();
  box.write('a', 'one\n');
  await turn('1', 'echo two >> a');
  expect((await box.json(['chronicle', ref.id, '--diff'])).files).toMatchObject([
    {
      path: path.join(box.project, 'a'),
      kind: 'edit',
      added: 1,
      removed: 0,
      turns: [1],
      diffs: [{ diff: expect.stringContaining('+two') }],
    },
  ]);
});

test('emptying the trash destroys a blob only with the last session or rewind that needs it', async () => {
  const first = workbench();
  const { box } = first;
  const second = workbench(box);
  await first.turn('1', ['a', 'shared'], ['b', 'first only']);
  await second.turn('1', ['c', 'shared']);
  await second.turn('2', ['d', 'undone']);
  await second.rewind();
  await trashSession(first.ref);
  const blobs = () =>
    listBlobs(box.home)
      .map(({ file }) => fs.readFileSync(file, 'utf8'))
      .sort();
  expect((await box.run(['trash'])).stdout).toContain('Files saved for undo: 3 copies, 22 B.');
  expect(await box.json(['trash', '--empty', '--dry-run'])).toMatchObject({ blobs: 2, blobBytes: 16 });
  expect(blobs()).toHaveLength(3);
  await box.json(['trash', '--empty', '--yes']);
  expect(blobs()).toEqual(['shared']);
  await trashSession(second.ref);
  await box.json(['trash', '--empty', '--yes']);
  expect(Object.keys(treeOf(path.join(box.home, 'ctxdeck'))).sort()).toEqual(
    [first, second].map(({ ref }) => `spend/${ref.id}.json`).sort(),
  );
});

test('emptying the trash spares what a running command has saved and not yet recorded', async () => {
  const { box, ref, turn, rewind, read } = workbench();
  box.write('a', 'only copy');
  await turn('1');
  const release = holdSession(ref);
  const capture = beginCapture(box.environment, ref, {
    eventId: (await workbench(box, ref).plan()).cut.eventIds[0],
    folders: [box.project],
  });
  await around(capture.beforeFiles(['a']), () => box.write('a', 'new') && box.json(['trash', '--empty', '--yes']));
  await capture.end();
  release();
  await rewind();
  expect(read('a')).toBe('only copy');
});
