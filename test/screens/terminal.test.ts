import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { command, dashboard, KEYS, launch } from '../support/dashboard';
import { turn } from '../support/events';
import { startProvider } from '../support/providers';
import { BIN, sandbox } from '../support/sandbox';
import { Screen } from '../support/screen.mjs';

function expectRestored({ terminal, raw }) {
  expect(terminal.buffer.active.type).toBe('normal');
  expect(terminal.modes).toMatchObject({ bracketedPasteMode: false, mouseTrackingMode: 'none', wraparoundMode: true });
  expect(raw.lastIndexOf('\x1b[?25h')).toBeGreaterThan(raw.lastIndexOf('\x1b[?25l'));
}

test('keys that come while the dashboard loads leave the same screen as a fresh painting', async () => {
  const box = sandbox();
  for (const name of ['1.0.102-tools', '1.0.102-attachments-cjk', '1.0.40-compaction'])
    await box.run(['context', box.addRecorded(name).id]);
  // With these known already, the list and the header have nothing left to change between the two paintings.
  for (const subcommand of ['list', 'usage']) await box.run([subcommand]);
  const screen = launch(box);
  await screen.waitFor('1/3 ╯');
  for (let count = 0; count < 20; count++) {
    await screen.press(KEYS.down, KEYS.down).waitFor('3/3 ╯');
    await screen.press(KEYS.up, KEYS.up).waitFor('1/3 ╯');
  }
  const parts = [/[⠁-⣿]/, /turn \d+\/\d/, /Chronicle · /, /Messages by kind/, /today /, /turn \d .* tok │/];
  const isWhole = (text) => parts.every((part) => part.test(text));
  const painted = await screen.press(KEYS.down).waitFor((text) => text.includes('2/3 ╯') && isWhole(text));
  await new Promise((resolve) => screen.terminal.write('\x1b[2J', resolve));
  expect(await screen.press(KEYS.ctrl('l')).waitFor(isWhole)).toBe(painted);
});

test('resizing lays the panes out again, down to a size that is too small', async () => {
  const box = sandbox();
  box.addSession(turn('Hello'));
  const screen = await dashboard(box);
  for (const [cols, rows] of [
    [80, 24],
    [41, 10],
    [200, 50],
  ]) {
    screen.resize(cols, rows);
    await screen.waitFor(
      () =>
        screen.lines[rows - 2].length === cols &&
        screen.lines[rows - 2].endsWith('╯') &&
        screen.lines[rows - 1].includes('q quit'),
    );
  }
  screen.resize(20, 5);
  expect(await screen.waitFor('40×10')).toContain('ctxdeck needs');
});

test.each(['q', 'ctrl+c', '/exit', 'SIGTERM', 'SIGHUP', 'SIGINT'])('the terminal is restored after %s', async (way) => {
  const screen = await dashboard(sandbox());
  if (way.startsWith('SIG')) screen.process.kill(way);
  else screen.press({ q: 'q', 'ctrl+c': KEYS.ctrl('c'), '/exit': command('exit') }[way]);
  expect((await screen.exited).exitCode === 0).toBe(!way.startsWith('SIG'));
  expectRestored(screen);
});

test('after a crash the terminal is restored, and shows the error and the unsent prompt', async () => {
  const box = sandbox();
  box.addSession(turn('Hello'));
  const hook = box.write('crash.cjs', "process.on('SIGUSR2', () => { throw new Error('planted fault'); });");
  const screen = await dashboard(box, [], { env: { NODE_OPTIONS: `--require ${hook}` } });
  await screen.press(KEYS.enter, 'half a thought').waitFor('half a thought');
  screen.process.kill('SIGUSR2');
  expect((await screen.exited).exitCode).toBe(1);
  expectRestored(screen);
  expect(screen.text).toMatch(/planted fault[^$]*half a thought/);
});

test('Ctrl+Z goes to the shell, and fg comes back', async () => {
  const box = sandbox();
  box.addSession(turn('Hello'));
  const screen = new Screen('bash', ['--norc', '-i'], { cwd: box.project, env: { ...box.variables, PS1: 'shell> ' } });
  onTestFinished(() => void screen.close('SIGKILL'));
  await screen.press(`${process.execPath} ${BIN}\r`).waitFor('1 turn');
  await screen.press(KEYS.ctrl('z')).waitFor(/Stopped[^$]*shell> /);
  expect(screen.terminal.buffer.active.type).toBe('normal');
  await screen.press('fg\r').waitFor('1 turn');
  await screen.press('?').waitFor('Keys and commands');
  await screen.press('qq').waitFor('shell> ');
});

test("o hands the terminal to the real Copilot in the session's folder, and comes back", async () => {
  const box = sandbox();
  const model = await startProvider(['Said in Copilot.']);
  Object.assign(box.variables, model.variables);
  const folder = path.dirname(box.write('sub dir/file', ''));
  fs.writeFileSync(path.join(box.home, 'config.json'), JSON.stringify({ trustedFolders: [folder] }));
  box.addSession(turn('An earlier prompt'), { cwd: folder });
  const screen = await dashboard(box);
  await screen
    .press('o')
    .waitFor((text) => text.includes('An earlier prompt') && text.includes('sub dir') && !text.includes('Sessions 1'));
  await screen.press('And now?').waitFor('And now?');
  await screen.press('\r').waitFor('Said in Copilot.');
  // Copilot would queue an /exit that comes while it is still ending the turn. Ctrl+D can be tried again.
  await vi.waitUntil(() => screen.text.includes('Sessions 1') || !screen.press(KEYS.ctrl('d')), {
    timeout: 40_000,
    interval: 500,
  });
  await screen.waitFor((text) => text.includes('Sessions 1') && text.includes('turn 2/2'));
  expect(screen.text).toContain('Said in Copilot.');
});

test("themes colour the screen, a user's own extends one, and NO_COLOR has none", async () => {
  const box = sandbox();
  box.addSession(turn('Hello'));
  const { configDir } = box.environment;
  box.write(`${configDir}/settings.yaml`, '\ufeffTheme: Mine\r\n\r\n');
  box.write(`${configDir}/themes/mine.yaml`, 'extends: light\npalette:\n  blue: #ff0000\n');
  const screen = await dashboard(box);
  expect([screen.cellAt('❯ Hello').getFgColor(), screen.cellAt('❯ Hello').getBgColor()]).toEqual([196, 231]);
  await screen.press(command('theme high-contrast')).waitFor(() => screen.cellAt('Done.').getBgColor() === 16);

  const plain = await dashboard(box, [], { env: { NO_COLOR: '1' } });
  expect(plain.raw).not.toMatch(/\x1b\[(?:\d+;)*(?:[349]\d|10\d)(?:;\d+)*m/);
  expect(plain.cellAt('· Hello').isInverse()).toBeTruthy();
});

test('a click selects, and without a terminal the dashboard says what to use', async () => {
  const box = sandbox();
  box.addSession(turn('Older', 'Older reply'));
  await new Promise((resolve) => setTimeout(resolve, 5));
  box.addSession(turn('Newer'));
  const screen = await dashboard(box);
  await screen.press(KEYS.click(5, screen.cellAt('· Older').y)).waitFor('Older reply');
  expect(await box.run([])).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('needs a terminal') });
});

test('the demo works on a store of its own, which it removes', async () => {
  const box = sandbox();
  const scratch = path.dirname(box.write('tmp/.keep', ''));
  const screen = launch(box, ['demo'], { env: { TMPDIR: scratch } });
  await screen.waitFor(/A refresh\.ts +src/);
  await screen.close();
  expect([fs.readdirSync(scratch), fs.readdirSync(path.join(box.home, 'session-state'))]).toEqual([['.keep'], []]);
});
