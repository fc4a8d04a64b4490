import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { copySession } from '../../src/store/home/copy';
import { call as calling, copilotSession } from '../agent/copilot/support';
import { append, call, prompt, turn } from '../support/events';
import { scriptedReply } from '../support/loopback-model.mjs';
import { treeOf } from '../support/sandbox';
import { workbench } from './support';

const chronicleOf = async (box, ref) =>
  Object.fromEntries(
    (await box.json(['chronicle', ref.id])).files.map((file) => [path.basename(file.path), file.doubt]),
  );

test("what changed during two sessions' commands is listed by both, and goes back only on request", async () => {
  const ours = workbench();
  const { box } = ours;
  const theirs = workbench(box, box.addSession([], { name: 'neighbour' }));
  await ours.turn('long', async () => {
    await theirs.turn('short', 'echo 2 > shared');
    ours.sh('sleep 0.05; echo 1 > own');
  });
  const why = 'a command of the session "neighbour" ran at the same time';
  expect((await box.json(['undo', ours.ref.id, '--dry-run'])).files).toMatchObject([
    { action: 'delete', isOptional: false },
    { action: 'leave', isOptional: true, why },
  ]);
  expect(await chronicleOf(box, ours.ref)).toEqual({ own: undefined, shared: why });
  expect((await theirs.plan()).files).toMatchObject([{ name: 'shared', isOptional: true }]);
  expect((await ours.rewind('last', { scope: 'files' })).left).toMatchObject([{ name: 'shared', why }]);
  expect(treeOf(box.project)).toEqual({ shared: '2\n' });
  await box.json(['undo', ours.ref.id, '--file', 'shared', '--yes']);
  expect(treeOf(box.project)).toEqual({});
  await box.json(['redo', ours.ref.id, '--yes']);
  await theirs.rewind('last', { paths: [path.join(box.project, 'shared')] });
  expect(treeOf(box.project)).toEqual({});
});

test('a command that Copilot runs by itself casts doubt only on what changed in its folder while it ran', async () => {
  const { box, ref, turn: run, plan } = workbench();
  const [near, far] = [box.addSession([], { name: 'near' }), box.addSession([], { cwd: `${box.root}/other` })];
  const [, start, end] = call('bash', { command: 'make' });
  await run('go', async () => {
    append(far, [prompt('build'), start]);
    box.write('before', '1');
    await sleep(50);
    append(near, [prompt('build'), start]);
    await sleep(50);
    box.write('during', '1');
    await sleep(50);
    for (const other of [near, far]) append(other, [end]);
  });
  copySession(ref);
  expect((await plan()).files).toMatchObject([
    { name: 'before', isOptional: false },
    { name: 'during', isOptional: true },
  ]);
});

test("the chronicle leaves out what another session's file tool wrote during a command", async () => {
  const { box, ref, turn: run } = workbench();
  const other = box.addSession([]);
  await run('go', () => {
    box.write('ours', '1');
    append(other, turn('write', 'Done.', call('create', { path: box.write('theirs', '2'), file_text: '2' })));
  });
  expect(Object.keys(await chronicleOf(box, ref))).toEqual(['ours']);
});

test("on Copilot, what the user saves beside a todo or a question is theirs, and a background command's work is not", async () => {
  let saves = 0;
  const save = () => box.write(`mine-${++saves}`, 'mine');
  const box = await copilotSession((request, index) => {
    if (index < 2) save();
    return scriptedReply(request);
  });
  const script =
    calling('sql', { description: 'plan', query: "INSERT INTO todos (id, title) VALUES ('a', 'b')" }) +
    calling('bash', { command: 'sleep 0.5; touch late', description: 'wait', mode: 'async', shellId: 's' }) +
    calling('read_bash', { shellId: 's', delay: 20 });
  expect(await box.send(script, { answer: () => save() && 'once' })).toMatchObject({ end: 'done', notices: [] });
  await box.engine.release();
  expect(Object.keys(await chronicleOf(box, box.ref))).toEqual(['late']);
  await box.json(['undo', box.ref.id, '--yes']);
  expect(Object.keys(treeOf(box.project)).sort()).toEqual(['mine-1', 'mine-2', 'mine-3']);
});

test('a doubt outlives the session that raised it', async () => {
  const { box, ref, turn: run } = workbench();
  const other = box.addSession([], { name: 'other' });
  await run('go', async () => {
    append(other, [prompt('build'), call('bash', { command: 'make' })[1]]);
    await sleep(50);
    box.write('theirs', '1');
    await sleep(50);
    append(other, [{ type: 'abort', data: {} }]);
  });
  fs.rmSync(other.dir, { recursive: true });
  expect((await box.json(['undo', ref.id, '--dry-run'])).files).toMatchObject([{ action: 'leave', isOptional: true }]);
});
