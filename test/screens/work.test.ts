import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { command, dashboard, KEYS, launch, selectedName } from '../support/dashboard';
import { call, eventsOf, turn } from '../support/events';
import { startProvider } from '../support/providers';
import { sandbox } from '../support/sandbox';

async function working(respond, { args = ['--name', 'work'] } = {}, prepare = (_box) => {}) {
  const box = sandbox();
  const model = await startProvider(respond);
  Object.assign(box.variables, model.variables);
  prepare(box);
  const screen = await dashboard(box, args);
  await screen.waitFor(/Prompt · \S+ engine/);
  return { box, model, screen };
}

const editorThat = (box, script) =>
  `${process.execPath} ${box.write('../editor.cjs', `const fs = require('fs'), file = process.argv[2], text = fs.readFileSync(file, 'utf8'); fs.writeFileSync(file, ${script});`)}`;
const lastPrompt = (model) => model.requests.at(-1).messages.findLast(({ role }) => role === 'user').text;
const bulky = () =>
  Array.from({ length: 6 }, (_, at) =>
    turn(`Step ${at + 1}`, 'Done.', call('view', { path: 'a.txt' }, 'many words here '.repeat(1500))),
  ).flat();

test('an edit asks with its diff, and undo and redo take the turn and the file back and forth', async () => {
  const { box, screen } = await working(
    [{ calls: [{ name: 'edit', args: { path: 'a.txt', old_str: 'one', new_str: 'two' } }] }, 'Changed it.'],
    {},
    (box) => box.write('a.txt', 'one\n'),
  );
  const file = path.join(box.project, 'a.txt');
  await screen.press('改一下', KEYS.enter).waitFor(/-one[^$]*\+two/);
  expect(fs.readFileSync(file, 'utf8')).toBe('one\n');
  await screen
    .press('y')
    .waitFor((text) => /M a\.txt +\+1 −1/.test(text) && text.includes('Changed it.') && text.includes('⏎ send'));
  await screen.press('/undo', KEYS.enter).waitFor(/\[✓\] a\.txt[^$]*-two[^$]*\+one/);
  await screen.press(KEYS.enter).waitFor((text) => text.includes('Chronicle · 0 files') && text.includes('❯ 改一下'));
  expect(fs.readFileSync(file, 'utf8')).toBe('one\n');
  await screen
    .press(KEYS.ctrl('o'), 'redo', KEYS.enter)
    .waitFor((text) => text.includes('Changed it.') && text.includes('M a.txt'));
  expect(fs.readFileSync(file, 'utf8')).toBe('two\n');

  await screen.press(KEYS.tab, KEYS.tab, 'v').waitFor('Revert to before turn 1');
  expect(await screen.press(KEYS.enter).waitFor('put back 1 file')).toContain('Chronicle · 1 file');
  expect(fs.readFileSync(file, 'utf8')).toBe('one\n');
});

test('Esc twice opens a timeline that does not wrap, with search and a preview', async () => {
  const box = sandbox();
  const ref = box.addSession([...turn('alpha'), ...turn('beta'), ...turn('gamma')]);
  const screen = await dashboard(box, [`--resume=${ref.id}`]);
  await screen.press(KEYS.escape, KEYS.escape).waitFor('before turn 3 removes 1 turn');
  await screen.press(KEYS.down, KEYS.up.repeat(5)).waitFor('before turn 1 removes 3 turns');
  await screen.press('bet').waitFor('before turn 2 removes 2 turns');
  await screen.press(KEYS.enter).waitFor('turn 2? · conversation and files');
  await screen.press(KEYS.tab).waitFor('turn 2? · conversation only');
  await screen.press(KEYS.enter).waitFor('Went back');
  expect(eventsOf(ref).filter(({ type }) => type === 'user.message')).toHaveLength(1);
});

test('the editor takes lines, pastes, readline keys, history and $EDITOR, with the cursor at the caret', async () => {
  const { model, screen } = await working(
    () => 'Noted.',
    {},
    (box) => Object.assign(box.variables, { EDITOR: editorThat(box, "text + ' from outside'") }),
  );
  await screen.press('你好 wrong', KEYS.ctrl('w'), '世界', KEYS.left).waitFor('❯ 你好 世界');
  const { active } = screen.terminal.buffer;
  await screen.waitFor(() => active.cursorX === screen.cellAt('界').x && active.cursorY === screen.cellAt('界').y);
  await screen.press(KEYS.ctrl('e'), '\x1b\r', KEYS.paste('q\r\n  x\ty'), KEYS.enter).waitFor('Noted.');
  expect(model.requests).toHaveLength(1);
  expect(lastPrompt(model)).toContain('你好 世界\nq\n  x\ty');
  await screen.press(KEYS.up, KEYS.ctrl('g')).waitFor('y from outside');
  await screen.press(KEYS.enter).waitFor('turn 2/2');
});

test('@ completes a path and shows its cost, and the contents reach the model', async () => {
  const { model, screen } = await working(
    () => 'Read.',
    {},
    (box) => box.write('src/登录 页.ts', 'export const secretSauce = 1;\n'.repeat(50)),
  );
  await screen.press('看 @登录').waitFor('▌src/登录 页.ts');
  await screen.press(KEYS.tab).waitFor(/@src\/登录 页\.ts ~\d+ tokens/);
  await screen.waitFor('With this prompt');
  screen.resize(80, 24);
  await screen.waitFor(/context 0% → ~\d%/);
  await screen.press(KEYS.enter).waitFor('Read.');
  expect(lastPrompt(model)).toContain('secretSauce');
});

test('a reply streams, a prompt typed meanwhile is queued, and Esc gives it back', async () => {
  const { model, screen } = await working([{ text: ['Streaming ', 'along'], broken: 'hang' }]);
  await screen.press('first', KEYS.enter).waitFor('Streaming along');
  await screen.press('second', KEYS.enter).waitFor('1 prompt queued');
  await screen.press(KEYS.escape).waitFor(/Cancelled[^$]*Prompt[^$]*❯ second/);
  expect(model.requests).toHaveLength(1);
});

test('before the first reply, the gauge has the built-in overhead and the configured limit', async () => {
  const { screen } = await working([{ text: ['Streaming ', 'along'], broken: 'hang' }], {}, (box) => {
    box.variables.COPILOT_PROVIDER_MAX_PROMPT_TOKENS = '8000';
  });
  await screen.press('first', KEYS.enter).waitFor(/~1\.\dk of 8\.0k/);
  expect(screen.raw).not.toContain('passed 80%');
});

test('a view that is scrolled into a streaming reply stays there when the reply is logged', async () => {
  const text = Array.from({ length: 120 }, (_, at) => `Paragraph number ${at} of a reply that has several parts.\n\n`);
  const { screen } = await working([{ text: [...text, 'The end.'], broken: 'hang' }]);
  const topOf = (shown) => /number (\d+)/.exec(shown)[1];
  await screen.press('first', KEYS.enter).waitFor('The end.');
  const top = topOf(await screen.press(KEYS.pageUp).waitForNo('The end.'));
  await screen
    .press(KEYS.escape)
    .waitFor((shown) => ['⏎ send', '○ idle', 'number'].every((part) => shown.includes(part)));
  expect(topOf(screen.text)).toBe(top);
});

test('Enter that is typed before the dashboard is up sends the prompt', async () => {
  const box = sandbox();
  const model = await startProvider(() => 'Noted.');
  await launch(box, ['--name', 'early'], { env: model.variables }).press('first', KEYS.enter).waitFor('Noted.');
  expect(lastPrompt(model)).toBe('first');
});

test('a turn and a draft outlive switching sessions, and /clear keeps the old session', async () => {
  let finish: (reply: string) => void;
  const held = new Promise((resolve) => (finish = resolve));
  const { box, screen } = await working(() => held);
  await screen.press('slow one', KEYS.enter, 'a draft').waitFor('❯ a draft');
  await screen
    .press(KEYS.ctrl('o'), 'new other', KEYS.enter)
    .waitFor((text) => selectedName(text) === 'other' && !text.includes('a draft'));
  finish('Finished meanwhile.');
  await screen.waitFor('work finished its turn');
  await screen
    .press('/resume work', KEYS.enter)
    .waitFor((text) => text.includes('Finished meanwhile.') && text.includes('❯ a draft'));
  await screen.press(KEYS.ctrl('c'), '/clear', KEYS.enter).waitFor('The old one stays');
  expect(await box.json(['list'])).toHaveLength(3);
});

test('the Copilot engine runs a turn in the same pane', async () => {
  const respond = (request) =>
    request.messages.at(-1).role === 'tool'
      ? 'Made it.'
      : { calls: [{ name: 'bash', args: { command: 'touch made.txt', description: 'make' } }] };
  const { box, screen } = await working(respond, { args: ['--name', 'acp', '--engine', 'copilot'] });
  expect(screen.text).toContain('Copilot engine');
  await screen.press('make it', KEYS.enter).waitFor('$ touch made.txt');
  await screen.press('y').waitFor('Made it.');
  expect(fs.existsSync(path.join(box.project, 'made.txt'))).toBe(true);
});

test('with no engine the pane says how to set one up, and the prompt is not lost', async () => {
  const box = sandbox();
  box.addSession(turn('Hello'));
  const screen = await dashboard(box, [], { env: { PATH: '/usr/bin:/bin' } });
  await screen.press(KEYS.enter).waitFor('Nothing is set up to run a prompt');
  await screen
    .press('keep me', KEYS.enter)
    .waitFor((text) => /^ Nothing is set up/m.test(text) && text.includes('❯ keep me'));
  expect(screen.text).toContain('COPILOT_PROVIDER_BASE_URL');
});

test('c previews a compaction, which can be cancelled, edited, accepted and taken back', async () => {
  const box = sandbox();
  const ref = box.addSession(bulky());
  const before = fs.readFileSync(ref.log);
  const screen = await dashboard(box, [], {
    env: { EDITOR: editorThat(box, "text.replace('<overview>', '<overview>Added by hand. ')") },
  });
  await screen.press('c').waitFor(/Compact this session\? ~\d+\.\dk → ~\d+\.\dk tokens/);
  await screen.press(KEYS.escape).waitFor('Nothing was changed');
  expect(fs.readFileSync(ref.log)).toEqual(before);
  await screen.press('c').waitFor('e edit');
  await screen.press('e').waitFor('Added by hand.');
  await screen.press(KEYS.enter).waitFor('── checkpoint 1');
  expect(eventsOf(ref).at(-1).data.summaryContent).toContain('Added by hand.');
  await screen.press('u').waitFor('Restored');
  expect(fs.readFileSync(ref.log)).toEqual(before);
});

test('a session in use is compacted in a fork, and its history goes to no provider unasked', async () => {
  const box = sandbox();
  const model = await startProvider();
  Object.assign(box.variables, model.variables);
  const ref = box.addSession(bulky(), { name: 'busy' });
  box.lockByOther(ref);
  const before = fs.readFileSync(ref.log);
  const screen = await dashboard(box);
  await screen.press('c').waitFor('Send the history?');
  await screen.press('n').waitFor('compact a fork');
  await screen
    .press(KEYS.enter)
    .waitFor((text) => selectedName(text) === 'busy (fork)' && text.includes('── checkpoint 1'));
  expect([fs.readFileSync(ref.log), model.requests]).toEqual([before, []]);
});

test('/handoff carries only the prompts that are ticked', async () => {
  const box = sandbox();
  const old = box.addSession([...turn('Never use tabs'), ...bulky()]);
  const screen = await dashboard(box);
  await screen.press(command('handoff')).waitFor('fresh session? 7 prompts');
  await screen.press('a', ' ').waitFor('fresh session? 1 prompt');
  await screen.press(KEYS.enter).waitFor('This is the fresh session');
  const fresh = (await box.json(['list'])).find(({ id }) => id !== old.id);
  const { stdout } = await box.run(['show', fresh.id, '--full']);
  expect(stdout).toContain('Never use tabs');
  expect(stdout).not.toContain('Step 3');
});

test('a session that leaves the filter while it is worked in stays open', async () => {
  const { box, screen } = await working(
    () => 'Noted.',
    {},
    (box) => box.addSession(turn('Neighbour')),
  );
  const elsewhere = path.dirname(box.write('../other/file', ''));
  await screen.press(KEYS.shiftTab, KEYS.shiftTab, 'a').waitFor('· here');
  await screen.press(KEYS.enter, `/cd ${elsewhere}`, KEYS.enter).waitFor('work · other');
  await screen.press('for work only', KEYS.enter).waitFor('Noted.');
  expect((await box.json(['show', 'work'])).turns).toMatchObject([{ prompt: 'for work only' }]);
});

test('when a session is removed under a prompt, the rest of the typing does nothing', async () => {
  const box = sandbox();
  const [bystander, doomed] = ['bystander', 'doomed'].map((name) => box.addSession(turn(name)));
  const screen = await dashboard(box, [`--resume=${doomed.id}`]);
  await screen.press('the ne').waitFor('❯ the ne');
  fs.rmSync(doomed.dir, { recursive: true });
  await screen.waitFor('The session is gone');
  await screen.press('xt quix', KEYS.enter, 'x', KEYS.escape, 'q').exited;
  expect((await box.json(['list'])).map(({ id }) => id)).toEqual([bystander.id]);
  expect(screen.text).toContain('the ne');
});

test('a prompt for a session in use is offered a fork, which needs no new consent', async () => {
  const { box, model, screen } = await working(() => 'Noted.');
  await screen.press('one', KEYS.enter).waitFor((text) => text.includes('Noted.') && text.includes('⏎ send'));
  const [{ id }] = await box.json(['list']);
  box.lockByOther({ dir: path.join(box.home, 'session-state', id) });
  await screen.press('two', KEYS.enter).waitFor('y fork');
  await screen.press('y').waitFor((text) => selectedName(text) === 'work (fork)' && text.split('Noted.').length === 3);
  expect(model.requests).toHaveLength(2);
  expect((await box.json(['show', id])).turns).toHaveLength(1);
});

test('a session whose folder is gone is not moved unasked', async () => {
  const { model, screen } = await working(
    () => 'Noted.',
    { args: ['--resume=lost'] },
    (box) => box.addSession([], { name: 'lost', cwd: '/no/such/folder' }),
  );
  await screen.press('hello', KEYS.enter).waitFor('/no/such/folder no longer exists');
  await screen.press('n').waitFor((text) => !text.includes('no longer exists') && text.includes('❯ hello'));
  expect(model.requests).toEqual([]);
});
