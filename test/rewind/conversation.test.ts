import fs from 'node:fs';
import path from 'node:path';
import sqlite from 'node-sqlite3-wasm';
import { expect, test } from 'vitest';
import { beginCapture } from '../../src/rewind/capture/capture';
import { applyRewind, redo } from '../../src/rewind/rewind';
import { renameSession } from '../../src/sessions/rename';
import { readCheckpoints } from '../../src/store/home/checkpoints';
import { withDatabaseCopy } from '../../src/store/home/database';
import { listSessions, locateSession, sessionRef } from '../../src/store/home/layout';
import { readPlan } from '../../src/store/home/notes';
import { readSnapshots } from '../../src/store/home/snapshots';
import { readWorkspace } from '../../src/store/home/workspace';
import { restoreSession } from '../../src/store/journal/change';
import { append, call, eventsOf, turn as loggedTurn, prompt } from '../support/events';
import { fixtureNames, sandbox, treeOf } from '../support/sandbox';
import { schemaFaults } from '../support/schema';
import { promptsOf, stateOf, workbench } from './support';

const workspaceOf = (ref) => readWorkspace(path.join(ref.dir, 'workspace.yaml'));

test('a rewind takes checkpoints and the plan along, and a redo gives back the same bytes', async () => {
  const { box, ref, turn, compact, plan, rewind } = workbench();
  const planFile = path.join(ref.dir, 'plan.md');
  await turn('one', [planFile, 'first plan']);
  compact();
  await turn('二\n@file', [planFile, 'second plan'], ['a', 'agent']);
  append(ref, [prompt('from a skill', { source: 'skill' })]);
  compact();
  await turn('three');
  const before = stateOf(ref.dir);
  const store = stateOf(box.home);
  expect(await plan(2)).toMatchObject({ turns: 2, prompt: '二\n@file', checkpoints: [{ number: 2, title: 'Part 2' }] });
  expect(stateOf(box.home)).toEqual(store);

  await rewind(2, { scope: 'conversation' });
  expect(promptsOf(ref)).toEqual(['one']);
  expect(eventsOf(ref).at(-1)).toMatchObject({ type: 'session.info', parentId: eventsOf(ref).at(-2).id });
  expect(schemaFaults(eventsOf(ref).slice(-1))).toEqual([]);
  expect(readCheckpoints(ref).map(({ number }) => number)).toEqual([1]);
  expect(workspaceOf(ref).summary_count).toBe('1');
  expect(readPlan(ref)).toBe('first plan');
  expect(treeOf(box.project)).toEqual({ a: 'agent' });
  await redo(ref);
  expect(stateOf(ref.dir)).toEqual(before);
});

test.for(fixtureNames('recorded'))('%s rewinds to its start, and comes back byte for byte', async (name) => {
  const box = sandbox();
  const { ref, rewind } = workbench(box, box.addRecorded(name));
  const before = stateOf(ref.dir);
  await rewind(1, { scope: 'conversation' });
  expect([promptsOf(ref), readCheckpoints(ref), readSnapshots(ref)]).toEqual([[], [], []]);
  expect(Object.keys(treeOf(ref.dir)).filter((file) => file.includes('backups'))).toEqual([]);
  await redo(ref);
  expect(stateOf(ref.dir)).toEqual(before);
});

test('redo goes many steps deep, past a rename and a run that added no turn', async () => {
  const { box, ref, turn, compact, rewind } = workbench();
  for (const text of ['1', '2', '3', '4']) {
    await turn(text, ['a', text]);
    compact();
  }
  const log = fs.readFileSync(ref.log, 'utf8');
  await rewind();
  await renameSession(ref, 'renamed');
  await rewind();
  await rewind();
  append(ref, [{ type: 'session.resume', data: { resumeTime: new Date().toISOString(), eventCount: 1 } }]);
  for (const text of ['2', '3', '4']) {
    expect(await redo(ref)).toMatchObject({ left: [] });
    expect([promptsOf(ref).at(-1), treeOf(box.project).a, workspaceOf(ref).summary_count]).toEqual([text, text, text]);
  }
  expect(fs.readFileSync(ref.log, 'utf8').startsWith(log)).toBe(true);
  expect([eventsOf(ref).at(-1).type, workspaceOf(ref).name]).toEqual(['session.resume', 'renamed']);
  await expect(redo(ref)).rejects.toThrow('nothing to redo');
  await restoreSession(box.home, ref.id);
  expect(workspaceOf(ref)).toMatchObject({ name: 'work', summary_count: '4' });
});

test('after new turns each redo opens the whole abandoned branch as a fork, and the live session stays as it is', async () => {
  const { box, ref, turn, compact, rewind } = workbench();
  await turn('1', [path.join(ref.dir, 'plan.md'), 'first plan']);
  await turn('2', [path.join(ref.dir, 'plan.md'), 'second plan'], ['a', 'agent']);
  compact();
  await turn('3');
  await rewind();
  await rewind();
  await turn('new');
  const live = stateOf(ref.dir);
  const { fork, left } = await redo(ref);
  expect([promptsOf(fork), readPlan(fork), readCheckpoints(fork).length, left]).toEqual([
    ['1', '2'],
    'second plan',
    1,
    [],
  ]);
  expect(promptsOf((await redo(ref)).fork)).toEqual(['1', '2', '3']);
  expect(stateOf(ref.dir)).toEqual(live);
  expect(treeOf(box.project)).toEqual({ a: 'agent' });
  await workbench(box, fork).rewind();
  expect(treeOf(box.project)).toEqual({});
});

test('a compaction after the rewind also makes redo fork, because its summary does not cover the old turns', async () => {
  const { ref, turn, compact, rewind } = workbench();
  await turn('1');
  await turn('2');
  await rewind();
  compact();
  expect(promptsOf((await redo(ref)).fork)).toEqual(['1', '2']);
  expect(promptsOf(ref)).toEqual(['1']);
});

test('a flat session is rewound, moved into a folder, and redone', async () => {
  const box = sandbox();
  const made = box.addSession([...loggedTurn('1'), ...loggedTurn('2')]);
  const flat = sessionRef(box.home, made.id, true);
  fs.renameSync(made.log, flat.log);
  fs.rmSync(made.dir, { recursive: true });
  await workbench(box, flat).rewind();
  expect(listSessions(box.home)).toEqual([flat]);
  await renameSession(flat, 'moved');
  expect((await redo(flat)).fork).toBeUndefined();
  expect(promptsOf(locateSession(box.home, made.id))).toEqual(['1', '2']);
});

test('it refuses while a turn runs, while another process has the session, and after a turn that the preview did not show', async () => {
  const { box, ref, turn, plan, rewind } = workbench();
  await expect(plan()).rejects.toThrow('nothing to undo');
  await turn('1', ['a', 'agent']);
  await expect(plan(2)).rejects.toThrow('There is no turn 2. This session has 1 turn');
  const capture = beginCapture(box.environment, ref, { eventId: 'running', folders: [] });
  await expect(rewind()).rejects.toThrow('A turn is running');
  await capture.end();
  const holder = box.lockByOther(ref);
  await expect(rewind()).rejects.toThrow(`in use by process ${holder.pid}`);
  await holder.end();
  const shown = await plan();
  await turn('2');
  await expect(applyRewind(box.environment, ref, shown)).rejects.toThrow('changed since the preview');
  expect([promptsOf(ref), treeOf(box.project)]).toEqual([['1', '2'], { a: 'agent' }]);
});

test.for(fixtureNames('damaged'))('undo and redo leave a log with the damage %s as it was', async (kind) => {
  const box = sandbox();
  const { ref, rewind } = workbench(box, box.addDamaged(kind).ref);
  const before = stateOf(ref.dir);
  await rewind('last', { scope: 'conversation' }).then(
    () => redo(ref),
    (error) => expect(error.message).toMatch(/nothing to undo|not UTF-8/),
  );
  expect(stateOf(ref.dir)).toEqual(before);
});

test('a fork from a checkpoint has the todos of that time', async () => {
  const { box, ref, compact } = workbench();
  const database = new sqlite.Database(path.join(ref.dir, 'session.db'));
  const sql = (query) => {
    database.exec(query);
    append(ref, [prompt('go'), ...call('sql', { query })]);
  };
  sql("CREATE TABLE notes (text); INSERT INTO notes VALUES ('early')");
  compact();
  sql("INSERT INTO notes VALUES ('late')");
  database.close();
  const { id } = await box.json(['fork', ref.id, '1', '--yes']);
  const notesOf = (session) =>
    withDatabaseCopy(`${session.dir}/session.db`, (copy) => copy.all('SELECT text FROM notes').map(({ text }) => text));
  expect([await notesOf(sessionRef(ref.home, id)), await notesOf(ref)]).toEqual([['early'], ['early', 'late']]);
});
