import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { command, dashboard, KEYS } from '../support/dashboard';
import { addressesIn, call, connectedCopilot, enter, shell, until } from './support';

const LIVE = 'Prompt · Copilot, live';

test('two dashboards show a question, the first answer wins, and Copilot outlasts them', async () => {
  const { box, model, copilot, id, send, log } = await connectedCopilot({ consent: '2' });
  await send('Hello');
  const [one, two] = await Promise.all([dashboard(box, [`--resume=${id}`]), dashboard(box)]);
  await Promise.all([one.waitFor(LIVE), two.waitFor(LIVE)]);
  const { system, tools } = await box.json(['context', id]);
  await two.waitFor(new RegExp(`System/Tools +${((system + tools) / 1000).toFixed(1)}k`));

  await enter(one, shell('touch began; while [ -e began ]; do sleep 0.1; done'));
  await two.waitFor('1 waiting');
  await Promise.all([one.waitFor('y once'), two.press('w').waitFor('y once')]);
  expect(one.text).toContain('$ touch began; while');
  two.press('y');
  await one.waitForNo('y once');
  await until(() => fs.existsSync(path.join(box.project, 'began')));

  await enter(one, 'Afterwards');
  await Promise.all([one.waitFor('1 prompt queued'), two.waitFor('1 prompt queued')]);
  await one.press(KEYS.up).waitForNo('prompt queued');
  await one.waitFor('❯ Afterwards');
  one.press(' no, now', KEYS.ctrl('s'));
  await until(() => model.requests.at(-1).text.includes('Afterwards no, now'));
  expect(log()).not.toContain('"abort"');
  // Copilot holds its queue while a command runs in the background.
  await one.waitFor('● in the background: `touch began');
  await one.press(KEYS.ctrl('x')).waitFor('Stopped `touch began');
  await one.waitForNo('in the background');

  await enter(
    one,
    call('ask_user', {
      message: 'Which?',
      requestedSchema: { properties: { db: { type: 'string', enum: ['pg', 'lite'] } } },
    }),
  );
  await one.waitFor('2  lite');
  // Leaving the question, and then losing both dashboards, leaves it open in Copilot.
  await one.press(KEYS.escape).waitFor('Enter shows its question');
  await two.close('SIGKILL');
  await one.press(KEYS.enter).waitFor('2  lite');
  // For a second after the other dashboard's answer, a key is taken to be meant for that question.
  await new Promise((resolve) => setTimeout(resolve, 1000));
  one.press('2');
  await until(() => /User responded: (?:db=)?lite/.test(model.requests.at(-1).text));

  // Going back in a form keeps what was typed.
  const properties = {
    host: { type: 'string', title: 'Host', enum: ['far', 'db.local'] },
    user: { type: 'string', title: 'User' },
  };
  await enter(one, call('ask_user', { message: 'Where?', requestedSchema: { properties } }));
  await one.waitFor(/│ 2 +db\.local +│[^$]*r write an answer/);
  await one.press('r').waitFor('╭ Host');
  await one.press('2', KEYS.enter).waitFor('╭ User');
  await one.press('ad', KEYS.escape).waitFor('╭ Host');
  await one.press(KEYS.enter).waitFor('╭ User');
  one.press('min', KEYS.enter);
  await until(() => /db\.local.*admin/s.test(model.requests.at(-1).text));
  await one.close('SIGKILL');
  await enter(copilot, 'Still here');
  await until(() => model.requests.at(-1).text.includes('Still here'));
});

test('in a long home, after a No to permissions, it follows /restart, /clear and a kill', async () => {
  const { box, home, model, copilot, id, kill, send } = await connectedCopilot({
    consent: '3',
    homeName: 'h'.repeat(120),
  });
  expect((await send('A secret of the first session')).stdout).toBe('Done.');
  const deck = await dashboard(box);
  await deck.waitFor(LIVE);
  await deck.press('o').waitFor(/open in copilot \d+, on \/dev\//);
  await deck.press(command('undo')).waitFor('Go back in a fork?');
  await deck.press('y').waitFor('removes 1 turn');
  await deck.press(KEYS.escape).waitForNo('(fork)');
  await deck.waitFor(LIVE);

  fs.rmSync(path.join(home, 'extensions/ctxdeck-permissions'), { recursive: true });
  const [{ token }] = addressesIn(home);
  await enter(copilot, '/restart');
  await until(() => addressesIn(home).some((address) => address.token !== token));
  await deck.waitFor(LIVE);
  await deck.press(KEYS.enter).waitFor('Ask anything');
  await enter(deck, shell('touch x'));
  await deck.waitFor('Copilot waits in its terminal');
  await deck.press(KEYS.ctrl('x')).waitFor('Stopped the turn');

  await copilot.waitForNo('1. Yes');
  // Copilot drops what is typed while it is still ending the turn.
  await new Promise((resolve) => setTimeout(resolve, 2000));
  await enter(copilot, '/clear');
  const next = await until(() => addressesIn(home).find((address) => address.id !== id));
  await deck.waitForNo(LIVE);
  await box.run([`--resume=${next.id}`, '-p', call('ctxdeck-recall', { query: 'secret' })]);
  expect(model.requests.at(-1).messages.at(-1).text).toMatch(/^\d match/);
  expect(model.requests.at(-1).text).not.toContain('of the first session');

  // The kill leaves a stale socket.
  const waiting = box.run([`--resume=${next.id}`, '-p', shell('touch y')]);
  await copilot.waitFor('1. Yes');
  process.kill(next.pid, 'SIGKILL');
  kill();
  expect((await waiting).stderr).toContain('Copilot ended');
  expect(fs.existsSync(next.socket)).toBe(true);
  await until(async () => (await box.run(['stop', next.id, '--yes'])).stderr.includes('is not running'));
});
