import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { parseCommand } from '../../src/ui/commands/slash';
import { commands } from '../support/commands';
import { command, dashboard, KEYS, launch } from '../support/dashboard';
import { turn } from '../support/events';
import { startProvider } from '../support/providers';
import { sandbox } from '../support/sandbox';

const CLEAR = KEYS.ctrl('u');
const namesIn = async (box) => (await box.json(['list'])).map(({ name }) => name);

async function resumed(options = {}) {
  const box = sandbox();
  box.addSession(turn('Hello'), { name: 'mine' });
  return { box, screen: await dashboard(box, ['--resume=mine'], options) };
}

/** A dashboard whose model has been asked for something, and makes this call. */
async function asking(name, args, size = {}) {
  const box = sandbox();
  const model = await startProvider([{ calls: [{ name, args }] }, 'All done.']);
  const screen = await dashboard(box, ['--name', 'work'], { env: model.variables, ...size });
  await screen.press('go', KEYS.enter).waitFor('n no');
  return { screen, exists: (file) => fs.existsSync(path.join(box.project, file)) };
}

test.each([
  ['/undo', 'undo', ''],
  ['/UND', 'undo', ''],
  ['/ren  New name', 'rename [NAME]', 'New name'],
  ['/sess', 'session', ''],
  ['/session ch 2', 'session checkpoints [N]', '2'],
  ['session delete', 'session delete [ID]', ''],
])('%s runs /%s', (line, slash, argument) => {
  expect(parseCommand(commands, line)).toMatchObject({ command: { slash }, argument });
});

test.each([
  ['/delegate', "It is Copilot CLI's"],
  ['/fork worktree', "It is Copilot CLI's"],
  ['/re', '/redo, /rename'],
  ['/udno', '/undo'],
  ['/delete', '/session delete'],
  ['/session del', '/session delete-all'],
  ['/undo that please', '/undo takes no argument'],
  ['/', '/help'],
  ['/udno', 'mean /undo'],
])('%s is not a command', (line, advice) => {
  expect(() => parseCommand(commands, line)).toThrow(new RegExp(`is not a command.*${advice}`));
});

test('in the prompt and after :, Enter runs no guess and keeps the text, but runs what was chosen', async () => {
  const { box, screen } = await resumed({ cols: 80, rows: 24 });
  expect(await screen.press('/delete', KEYS.enter).waitFor('/delete is not a command')).toContain('❯ /delete ');
  await screen.press(CLEAR, '/renme first', KEYS.down, KEYS.up, KEYS.enter).waitFor('Renamed to "first"');
  await screen.press(KEYS.shiftTab, command('delete')).waitFor('/delete is not a command');
  expect(screen.text).toContain('❯ delete ');
  await screen.press(CLEAR, 'renme second', KEYS.tab, KEYS.enter).waitFor('Renamed to "second"');
  await screen.press(command('ren third')).waitFor('Renamed to "third"');
  expect(await namesIn(box)).toEqual(['third']);
});

test('Tab completes commands and folders from the first key on, and never leaves a command', async () => {
  const box = sandbox();
  box.addSession(turn('Hello'), { name: 'mine' });
  for (const file of ['my docs/deep/a', 'my file', '.hidden/a']) box.write(file, '');
  const screen = launch(box, ['--continue']);
  await screen.press('/add', KEYS.tab, KEYS.tab, KEYS.tab).waitFor('❯ /add-dir my docs/deep/');
  await screen.press(KEYS.tab, 'xq').waitFor('❯ /add-dir my docs/deep/xq');
  await screen.press(CLEAR, '/session ch', KEYS.tab, '1', KEYS.tab, 'q').waitFor('❯ /session checkpoints 1q');
  await screen.press(CLEAR, '@nothing-fits', KEYS.tab, 'q').waitFor('❯ @nothing-fitsq');
  await screen.press(KEYS.ctrl('o'), 'cd my', KEYS.tab, KEYS.enter).waitFor(`is now ${box.project}/my docs.`);
  expect(await box.json(['list'])).toMatchObject([{ cwd: path.join(box.project, 'my docs') }]);
});

test('keys typed during start-up are text, also in a session that is in use and has no engine', async () => {
  const box = sandbox();
  box.lockByOther(box.addSession(turn('Hello'), { name: 'mine' }));
  const screen = launch(box, ['--resume=mine'], { env: { PATH: '/usr/bin:/bin' } });
  await screen.press('quick fix').waitFor(/❯ quick fix[^$]*Nothing is set up/);
  await screen.press(KEYS.enter, 'yes').waitFor('y fork');
  await screen.press(KEYS.escape, '!').waitFor('❯ quick fixyes!');
  expect(await namesIn(box)).toEqual(['mine']);
});

test('--continue says whose folder it is when this one has no session', async () => {
  const box = sandbox();
  box.addSession(turn('Hello'), { name: 'theirs', cwd: '/elsewhere' });
  const text = await launch(box, ['--continue']).press('hi').waitFor('❯ hi');
  expect(text).toMatch(/This folder has no session\. "theirs"[^$]*\/elsewhere/);
});

test('a question shows control characters and padding, and only a plain key answers it', async () => {
  const hidden = `echo \x1b]0;x; touch a; : \x07\r\u200b${'\n'.repeat(200)}${' '.repeat(5000)}touch b`;
  const { screen, exists } = await asking('bash', { command: hidden });
  expect(screen.text).toMatch(
    /echo ⟨ESC⟩\]0;x; touch a; : ⟨BEL⟩⟨CR⟩⟨U\+200B⟩↵[^$]*⟨199 blank lines⟩[^$]*⟨5000 blanks⟩ touch b/,
  );
  screen.press('\x1b[97;9u', '\x1by', '\x1b[121;5u', KEYS.paste('y'), '\x1b[121;2u');
  await screen.waitFor((text) => text.includes('❯ Y ') && text.includes('n no'));
  screen.press('\x1b[110;129u');
  await screen.waitFor('All done.');
  expect([exists('a'), exists('b')]).toEqual([false, false]);
});

test('a command that does not fit cannot be allowed before its end has been shown', async () => {
  const long = `${'echo fine\n'.repeat(60)}touch last`;
  const { screen, exists } = await asking('bash', { command: long }, { cols: 80, rows: 24 });
  expect(screen.text).toContain('read on to answer');
  expect(await screen.press('y', 'G').waitFor('touch last')).toContain('y once');
  expect(exists('last')).toBe(false);
  await screen.press('y').waitFor('All done.');
  expect(exists('last')).toBe(true);
});

test('an edit shows its whole path and what its lines hide, and a word typed into it is no answer', async () => {
  const file = `${'folder/'.repeat(15)}end\u202etxt.sh`;
  const { screen, exists } = await asking('create', { path: file, file_text: 'safe\rrm -r x\x1b[2K\n' });
  expect(screen.text).toMatch(/end⟨U\+202E⟩txt\.sh[^$]*\+safe⟨CR⟩rm -r x⟨ESC⟩\[2K/);
  await screen.press('and then').waitFor((text) => text.includes('❯ and then') && text.includes('n no'));
  expect(exists(file)).toBe(false);
});

test('a draft outlives running an earlier prompt, and Ctrl+C twice', async () => {
  const { screen } = await resumed();
  await screen.press('/rename other', KEYS.enter).waitFor('Renamed');
  await screen.press('my long draft', KEYS.up).waitFor('❯ /rename other');
  await screen.press('s', KEYS.enter).waitFor(/❯ my long draft[^$]*Renamed to "others"/);
  await screen.press(KEYS.ctrl('c'), KEYS.ctrl('c')).exited;
  expect(screen.text).toContain('This prompt was not sent:\nmy long draft');
});

test('a draft outlives a closed terminal', async () => {
  const { box, screen } = await resumed();
  await screen.press('half a thought').waitFor('❯ half a thought');
  await screen.close('SIGHUP');
  const again = await dashboard(box);
  expect(await again.press(KEYS.enter, '!').waitFor('thought!')).toContain('❯ half a thought!');
});

test('a sentence that is typed over a question goes to the prompt whole, from any pane, and answers nothing', async () => {
  const { screen, exists } = await asking('bash', { command: 'touch ran' });
  await screen.waitFor('1 waiting');
  await screen.press(KEYS.tab).waitForNo('n no');
  await screen.press('w').waitFor('n no');
  await screen.press('i', 'quick, why any').waitFor('❯ quick, why any');
  await screen.waitFor('n no');
  await screen.press('quite').waitFor('❯ quick, why anyquite');
  expect(exists('ran')).toBe(false);
});

test('a sentence that begins with the letter of an answer is no answer, however long the question has been there', async () => {
  const { screen, exists } = await asking('bash', { command: 'touch ran' });
  await sleep(1300);
  await screen.press('you should not').waitFor((text) => text.includes('❯ you should not') && text.includes('n no'));
  expect(exists('ran')).toBe(false);
});

test('a sentence that runs into a dialog agrees to nothing, and stays in the prompt', async () => {
  const { box, screen } = await resumed();
  await screen.press('/undo', KEYS.enter, 'try again', KEYS.enter).waitFor('removes 1 turn');
  await screen.press(KEYS.escape).waitFor((text) => text.includes('❯ try again') && !text.includes('removes 1 turn'));
  expect(await box.json(['trash'])).toEqual([]);
});
