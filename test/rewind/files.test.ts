import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { moveSession } from '../../src/agent/session-changes';
import { applyRewind, redo } from '../../src/rewind/rewind';
import { listBlobs } from '../../src/store/captures/blobs';
import { copySession } from '../../src/store/home/copy';
import { readWorkspace } from '../../src/store/home/workspace';
import { changeSession } from '../../src/store/journal/change';
import { append, call, turn } from '../support/events';
import { treeOf } from '../support/sandbox';
import { promptsOf, stateOf, workbench } from './support';

const START = `printf 'a\\r\\nb\\r\\n' > crlf; printf '\\0\\377\\1' > binary; echo run > script; chmod 755 script
  ln -s crlf link; mkdir dir empty; echo inner > dir/inner; echo 说明 > 说明.md`;

test.for([
  ['a rename', 'mv 说明.md dir/notes.md'],
  ['a renamed folder', 'mv dir other'],
  ['a binary file', "printf '\\376' >> binary"],
  ['line ends', "printf 'a\\nb\\n' > crlf"],
  ['a mode', 'chmod 600 script'],
  ['a deleted executable', 'rm script'],
  ['a link that points elsewhere', 'ln -sfn nowhere link'],
  ['a link that became a file', 'rm link; echo text > link'],
  ['a file that became a link', 'ln -sf binary script'],
  ['new folders', 'mkdir -p empty/x/y; echo 1 > empty/x/y/z'],
  ['a file that became a folder', 'rm script; mkdir -p script/in; echo 1 > script/in/x'],
  ['a folder that became a file', 'rm -r dir; echo 1 > dir'],
  ['a folder that became a link', 'mv dir moved; ln -s moved dir'],
  ['empty folders', 'rmdir empty; mkdir -p new/inner'],
  ['a file that became an empty folder', 'rm script; mkdir script'],
  ['a renamed folder that holds an empty one', 'mv empty dir/; mv dir other'],
  ['the whole folder', 'cd ..; rm -r project'],
  ['odd names', "echo 1 > '-rf'; echo 2 > 'a\nb'; echo 3 > '...'"],
])('undo and redo cover %s', async ([, script]) => {
  const { box, ref, sh, turn, rewind } = workbench();
  sh(START);
  const before = stateOf(box.project);
  await turn('change it', script);
  const now = () => fs.existsSync(box.project) && stateOf(box.project);
  const after = now();
  expect((await rewind()).left).toEqual([]);
  expect(stateOf(box.project)).toEqual(before);
  expect((await redo(ref)).left).toEqual([]);
  expect(now()).toEqual(after);
});

test('a file that the user changed since is left and listed, and one that they changed in between keeps their change', async () => {
  const { box, turn, plan, rewind } = workbench();
  await turn('one', ['since', 'agent'], ['between', 'agent']);
  box.write('between', 'mine');
  await turn('two', ['between', 'agent again']);
  box.write('since', 'mine');
  box.write('untracked', 'mine');
  expect((await plan(1)).files).toMatchObject([
    { name: 'between', action: 'restore', why: expect.stringContaining('only part of the way'), added: 1, removed: 1 },
    { name: 'since', action: 'leave', why: 'it was changed after the agent left it' },
  ]);
  expect((await rewind(1)).left).toMatchObject([{ name: 'since' }]);
  expect(treeOf(box.project)).toEqual({ since: 'mine', between: 'mine', untracked: 'mine' });
});

test('a file that is saved between the preview and the yes is left', async () => {
  const { box, ref, turn, plan } = workbench();
  await turn('one', ['a', 'agent'], ['b', 'agent']);
  const shown = await plan();
  box.write('a', 'mine');
  expect((await applyRewind(box.environment, ref, shown)).left).toMatchObject([{ name: 'a' }]);
  expect(treeOf(box.project)).toEqual({ a: 'mine' });
});

test("a scan's changes are marked and can be unticked, and another session's are left out", async () => {
  const { box, turn: run, plan, rewind } = workbench();
  const other = box.addSession([], { name: 'neighbour' });
  await run('one', ['tool', 'agent'], () => {
    box.write('shell', 'agent');
    box.write('saved', 'mine');
    append(other, turn('write', 'Done.', call('create', { path: box.write('theirs', 'other'), file_text: 'other' })));
  });
  expect((await plan()).files).toMatchObject([
    { name: 'saved', action: 'delete', fromScan: true },
    { name: 'shell', action: 'delete', fromScan: true },
    { name: 'theirs', action: 'leave', why: 'the session "neighbour" changed it' },
    { name: 'tool', action: 'delete', fromScan: false },
  ]);
  await rewind(1, { paths: ['shell', 'tool', 'theirs'].map((name) => path.join(box.project, name)) });
  expect(treeOf(box.project)).toEqual({ saved: 'mine', theirs: 'other' });
});

test('one file goes back to before a chosen turn, the conversation stays, and the rest can follow', async () => {
  const { box, ref, turn, plan, rewind } = workbench();
  for (const text of ['1', '2', '3']) await turn(text, ['a', text], ['b', text]);
  await applyRewind(box.environment, ref, await plan(2, { only: 'a' }));
  expect(treeOf(box.project)).toEqual({ a: '1', b: '3' });
  expect(promptsOf(ref)).toEqual(['1', '2', '3']);
  await expect(plan(2, { only: 'c' })).rejects.toThrow('No change to c is known');
  expect((await rewind(1)).left).toEqual([]);
  expect(treeOf(box.project)).toEqual({});
});

test('a damaged blob is never written back', async () => {
  const { box, turn, rewind, read } = workbench();
  box.write('a', 'old');
  await turn('one', ['a', 'new']);
  for (const { file } of listBlobs(box.home)) fs.writeFileSync(file, 'bad');
  expect((await rewind()).left).toMatchObject([{ why: 'its saved copy is gone or damaged' }]);
  expect(read('a')).toBe('new');
});

test('nothing is written through a folder that the user has since made a link', async () => {
  const { box, sh, turn, rewind } = workbench();
  box.write('dir/a', 'old');
  await turn('one', 'rm dir/a');
  sh('rmdir dir; mkdir ../elsewhere; ln -s ../elsewhere dir');
  expect((await rewind()).left).toMatchObject([{ why: expect.stringContaining('no longer a folder') }]);
  expect(treeOf(path.join(box.root, 'elsewhere'))).toEqual({});
});

test('a redo leaves what the user wrote after the undo, and says where the other version is', async () => {
  const { box, ref, turn, rewind, read } = workbench();
  await turn('one', ['a', 'agent'], ['dir/b', 'agent']);
  await rewind();
  box.write('a', 'mine');
  box.write('dir', 'mine too');
  const { left, entry } = await redo(ref);
  expect(left.map((file) => path.basename(file)).sort()).toEqual(['a', 'b']);
  expect([read('a'), read('dir')]).toEqual(['mine', 'mine too']);
  expect(Object.values(treeOf(entry.dir))).toContain('agent');
});

test('a private folder comes back private, from an undo and from a redo', async () => {
  const { box, ref, sh, turn, rewind } = workbench();
  const modes = (...dirs) => dirs.map((dir) => fs.statSync(path.join(box.project, dir)).mode & 0o777);
  sh('mkdir -p old/inner; echo s > old/inner/key; chmod 700 old; chmod 775 old/inner');
  await turn('go', 'rm -r old; mkdir -m 750 new; echo s > new/key');
  await rewind();
  expect(modes('old', 'old/inner')).toEqual([0o700, 0o775]);
  await box.json(['redo', ref.id, '--yes']);
  expect(modes('new')).toEqual([0o750]);
});

test.runIf(process.platform === 'linux')(
  'a deleted file whose name is not UTF-8 is said to be uncaptured',
  async () => {
    const { box, turn, plan } = workbench();
    fs.writeFileSync(Buffer.from(`${box.project}/bad\xff`, 'latin1'), 'z');
    await turn('go', 'rm bad*');
    expect((await plan()).gaps).toEqual([expect.stringMatching(/not UTF-8.*bad/)]);
  },
);

test("an undo in a fork takes back its own plan and what was captured, and leaves the source's plan", async () => {
  const { box, ref, turn, read } = workbench();
  const planOf = ({ dir }) => path.join(dir, 'plan.md');
  await turn('one', [planOf(ref), 'v1']);
  await turn('two', [planOf(ref), 'v2'], 'echo new > f');
  const fork = copySession(ref);
  await workbench(box, fork).rewind();
  expect([read(planOf(fork)), read(planOf(ref)), fs.readdirSync(box.project)]).toEqual(['v1', 'v2', []]);
});

test('a rewind to before a change of folder takes the folder back, and a redo returns it', async () => {
  const { box, ref, turn, rewind } = workbench();
  const folder = () => readWorkspace(path.join(ref.dir, 'workspace.yaml')).cwd;
  await turn('one');
  await changeSession(ref, () => moveSession(ref, box.root));
  await rewind();
  expect(folder()).toBe(box.project);
  await box.json(['redo', ref.id, '--yes']);
  expect(folder()).toBe(box.root);
});
