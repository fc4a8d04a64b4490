import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { call, prompt, reply, turn } from '../support/events';
import { BIN, fixtureNames, sandbox } from '../support/sandbox';

const inProject = (files) =>
  Object.fromEntries(
    files.map(({ path, added, removed, turns }) => [
      path.replace('/home/dev/project/', ''),
      `+${added} -${removed} @${turns}`,
    ]),
  );

test.each([
  ['1.0.102-tools', 2, 12639, 4721, 2217, 0],
  ['1.0.40-tools', 2, 13320, 6619, 1282, 0],
  ['1.0.102-attachments-cjk', 2, 13716, 5432, 1309, 0],
  ['1.0.102-compaction', 4, 12737, 5518, 244, 2],
  ['1.0.40-compaction', 4, 13523, 7643, 270, 2],
  ['1.0.102-auto-compaction', 1, 13050, 4725, 2624, 1],
  ['1.0.102-permissions', 5, 12725, 5431, 319, 0],
])("%s has Copilot's own figures", async (name, turns, used, system, messages, checkpoints) => {
  const box = sandbox();
  const { id } = box.addRecorded(name);
  const context = await box.json(['context', id]);
  expect(context).toMatchObject({ used, system, messages, estimated: false });
  expect([context.free, context.buffer]).toEqual([
    Math.round(0.95 * context.limit - used),
    Math.round(0.05 * context.limit),
  ]);
  expect((await box.json(['show', id])).turns).toHaveLength(turns);
  expect(await box.json(['checkpoints', id])).toHaveLength(checkpoints);
});

test('a recorded Tools figure of 0 is not believed', async () => {
  const box = sandbox();
  expect(await box.json(['context', box.addRecorded('1.0.102-subagent-cd').id])).toMatchObject({
    tools: 7022,
    estimated: true,
  });
});

test('a log with no figure yet takes the size of the tools from a session like it', async () => {
  const box = sandbox();
  const { id } = box.addSession(turn('Hi'));
  const ended = (toolDefinitionsTokens) => [
    ...turn('Hi'),
    { type: 'session.shutdown', data: { systemTokens: 6000, toolDefinitionsTokens, conversationTokens: 9 } },
  ];
  box.addSession(ended(38_000));
  box.addSession(ended(600), { cwd: '/elsewhere' });
  expect(await box.json(['context', id])).toMatchObject({ system: 6000, tools: 38_000, estimated: true });
});

test("the limit is the user's, else the log's, else the table's, else unknown", async () => {
  const box = sandbox();
  const limitOf = async ({ id }) => (await box.json(['context', id])).limit;
  const logged = box.addRecorded('1.0.102-auto-compaction');
  expect(await limitOf(logged)).toBe(24_000);
  expect(await limitOf(box.addSession(turn('Hi'), { model: 'claude-sonnet-4.5' }))).toBe(168_000);
  expect(await limitOf(box.addSession(turn('Hi'), { model: 'home-grown' }))).toBeNull();
  box.write(`${box.environment.configDir}/settings.yaml`, 'limits:\n  GPT-4.1: 50k\n');
  expect(await limitOf(logged)).toBe(50_000);
});

test.each([
  ['1.0.102-tools', { 'calc.py': '+1 -1 @1', 'test_calc.py': '+3 -0 @1', 'result.txt': '+1 -0 @1' }],
  ['1.0.40-tools', { 'calc.py': '+1 -1 @1', 'test_calc.py': '+3 -0 @1' }],
  [
    '1.0.102-apply-patch',
    {
      'calc.py': '+1 -1 @1',
      'src/new.py': '+1 -0 @1',
      'README.md': '+0 -3 @1',
      'src/const.py': '+1 -1 @1',
      'src/util.py': '+0 -0 @1',
    },
  ],
  ['1.0.102-subagent-cd', { 'NOTES.md': '+1 -0 @1', '/home/dev/other/here.txt': '+1 -0 @2' }],
  ['1.0.40-compaction', { 'calc.py': '+1 -1 @2', 'CHANGES.md': '+1 -0 @3' }],
  ['1.0.102-auto-compaction', {}],
])('the chronicle of %s', async (name, files) => {
  const box = sandbox();
  expect(inProject((await box.json(['chronicle', box.addRecorded(name).id])).files)).toEqual(files);
});

test('two spellings of a Windows path are one file, and reads and failed edits are no changes', async () => {
  const box = sandbox();
  const edits = [
    call('edit', { path: 'c:/Work/App/src/A.ts', old_str: 'a', new_str: 'b\nc' }),
    call('str_replace_editor', { command: 'insert', path: 'src\\a.ts', new_str: 'd' }),
    call('str_replace_editor', { command: 'view', path: 'src\\b.ts' }),
    call('edit', { path: 'src\\c.ts' }, '', { success: false, error: { message: 'No match' } }),
    call('powershell', { command: 'dir' }, '<exited with exit code 1>'),
  ];
  const { id } = box.addSession(turn('Go', 'Done.', ...edits), { cwd: 'C:\\work\\app' });
  const { files, commands } = await box.json(['chronicle', id]);
  expect(files).toMatchObject([{ added: 3, removed: 1, turns: [1] }]);
  expect(commands).toMatchObject([{ command: 'dir', exitCode: 1 }]);
  expect((await box.run(['chronicle', id])).stdout).toMatch(
    /^M {2}src\/A\.ts {2}\+3 −1 {2}turn 1\n\n1 file changed\. Commands may/,
  );
});

test('a seeded store reads back as its ground truth', async () => {
  const box = sandbox();
  const { sessions } = await box.makeStore('--sessions', '60', '--seed', 'truth', '--giant', '4');
  const listed = new Map((await box.json(['list'])).map((row) => [row.id, row]));
  for (const { id, name, cwd, branch, bytes, createdAt } of sessions)
    expect(listed.get(id)).toMatchObject({ name, cwd, branch, bytes, createdAt, status: 'closed' });
  const giant = sessions.at(-1);
  const { files } = await box.json(['chronicle', giant.id]);
  const sum = (key) => files.reduce((total, file) => total + file[key], 0);
  expect([files.length, sum('added'), sum('removed')]).toEqual([
    giant.filesModified,
    giant.linesAdded,
    giant.linesRemoved,
  ]);
  expect((await box.json(['show', giant.id])).turns).toHaveLength(giant.turns);
  const piped = await execa('sh', ['-c', '"$0" "$1" show "$2" | head -n 1', process.execPath, BIN, giant.id], {
    env: box.variables,
  });
  expect([piped.stdout, piped.stderr]).toEqual(['# Giant 4 MB', '']);
});

test('every damaged session is listed, and shows all that has to survive', async () => {
  const box = sandbox();
  const all = fixtureNames('damaged').map((kind) => ({ kind, ...box.addDamaged(kind) }));
  expect(await box.json(['list'])).toHaveLength(all.length);
  for (const { kind, ref, expected } of all) {
    const { stdout, exitCode } = await box.run(['show', ref.id]);
    expect([kind, exitCode, expected.mustSurvive.filter((marker) => !stdout.includes(marker))]).toEqual([kind, 0, []]);
  }
});

test('a flat session is listed and read, and 1.0.40 is followed into its new folder', async () => {
  const box = sandbox();
  const ref = box.addSession(turn('Flat one'));
  fs.renameSync(ref.log, `${ref.dir}.jsonl`);
  fs.rmSync(ref.dir, { recursive: true });
  box.addRecorded('1.0.40-plan-cd');
  expect(await box.json(['list'])).toMatchObject([
    { id: ref.id, name: 'Flat one', cwd: box.project },
    { cwd: '/home/dev/other' },
  ]);
  expect((await box.json(['show', 'flat ONE'])).turns).toMatchObject([{ number: 1, prompt: 'Flat one' }]);
});

test('only what a person typed is a turn', async () => {
  const box = sandbox();
  const others = [
    prompt('skill', { source: 'skill' }),
    prompt('', { isAutopilotContinuation: true }),
    prompt('sub', { parentToolCallId: 'c' }),
  ];
  const { id } = box.addSession([prompt('one'), ...others, reply('ok'), prompt('two', { source: 'user' })]);
  expect((await box.json(['show', id])).turns.map(({ prompt }) => prompt)).toEqual(['one', 'two']);
});

test('a session is named by id, by prefix or by name, and a doubt lists the candidates', async () => {
  const box = sandbox();
  const [a, b] = ['abcdef01', 'abcdef02'].map((start) =>
    box.addSession(turn('Twin'), { id: `${start}-0000-4000-8000-000000000000` }),
  );
  expect((await box.json(['show', 'ABCDEF02'])).id).toBe(b.id);
  for (const given of ['abcdef0', 'twin'])
    expect(await box.run(['show', given])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(`(?=[^$]*${a.id})[^$]*${b.id}`),
    });
  for (const given of ['abcdef', '../session-state', ''])
    expect((await box.run(['show', given])).stderr).toContain('No session');
  expect(await box.json(['list', `--home=${path.join(box.root, 'nowhere')}`])).toEqual([]);
});

test('nothing in a log acts on standard output, and JSON keeps the text', async () => {
  const box = sandbox();
  const text = 'a\x1b[2Jb\x1b]0;t\x07c\x9b1md\u202ee\rf';
  const { id } = box.addSession(
    turn(text, text, call('create', { path: text, file_text: text }), call('bash', { command: text })),
    { name: text },
  );
  for (const args of [
    ['list'],
    ['show', id, '--full'],
    ['chronicle', id, '--diff'],
    ['show', id, '--json'],
    ['show', text.repeat(2)],
  ]) {
    expect((await box.run(args, { all: true })).all).not.toMatch(/[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]/);
  }
  expect((await box.json(['show', id])).turns[0].prompt).toBe(text);
});

test('an older log names its model only in results and at shutdown', async () => {
  const box = sandbox();
  const ways = [
    call('view', {}, 'ok', { model: 'claude-opus-4.5' }),
    [{ type: 'session.shutdown', data: { currentModel: 'claude-opus-4.5' } }],
  ];
  for (const events of ways) {
    const { id } = box.addSession([prompt('Hi'), ...events], { model: '' });
    expect(await box.json(['context', id])).toMatchObject({ model: 'claude-opus-4.5', limit: 168_000 });
  }
});

test("a handoff's gauge starts from the overhead of its source", async () => {
  const box = sandbox();
  const { id } = await box.json(['handoff', box.addRecorded('1.0.102-tools').id, '--yes']);
  expect(await box.json(['context', id])).toMatchObject({ system: 4721, tools: 5698, estimated: true });
});

test.for([['show'], ['show', '--json'], ['chronicle', '--diff'], ['search']])(
  '%s ends quietly when its reader does',
  async ([command, ...flags]) => {
    const box = sandbox();
    const edit = () => call('create', { path: 'a', file_text: 'long line\n'.repeat(50) });
    box.addSession(Array.from({ length: 2000 }, () => turn('long '.repeat(40), 'Done.', edit())).flat(), {
      name: 'long',
    });
    const run = box.run([command, 'long', ...flags]);
    run.stdout.once('data', () => run.stdout.destroy());
    expect(await run).toMatchObject({ exitCode: 0, stderr: '' });
  },
);
