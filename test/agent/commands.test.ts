import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { call, enter, shell, until } from '../live/support';
import { dashboard, KEYS } from '../support/dashboard';
import { startProvider } from '../support/providers';
import { sandbox } from '../support/sandbox';

async function newSession(engine: string) {
  const box = sandbox();
  const model = await startProvider();
  Object.assign(box.variables, model.variables);
  const deck = await dashboard(box, ['--engine', engine, '--name', 'work']);
  await deck.waitFor('Ask anything');
  const made = (name: string) => fs.existsSync(path.join(box.project, name));
  const told = (text: string) => until(() => model.requests.at(-1)?.text.includes(text));
  return { box, deck, made, told };
}

test('the built-in agent asks the user, also under allow-all, and sees what a !command printed', async () => {
  const { box, deck, made, told } = await newSession('builtin');
  await enter(deck, '/allow-all');
  await deck.waitFor('built-in engine · allow-all');
  await enter(deck, '!echo $((6 * 7))nd; exit 3');
  await deck.waitFor(/42nd[^$]*exited with status 3/);
  await enter(deck, call('ask_user', { question: 'Which store?', choices: ['pg', 'lite'] }));
  await deck.waitFor('2  lite');
  await told('42nd');
  await deck.press('r').waitFor('⏎ answer');
  deck.press('files', KEYS.enter);
  await told('User responded: files');

  expect((await box.run(['-p', '!touch x'])).stderr).toContain('Refused without --allow-all');
  expect(made('x')).toBe(false);
  const asked = await box.run(['-p', call('ask_user', { question: 'Why?' })]);
  expect([asked.stdout, asked.stderr]).toEqual(['Done.', 'No one is here to answer: Why?']);
});

test('the Copilot engine offers Copilot’s commands and modes, and its autopilot can be undone', async () => {
  const { box, deck, made, told } = await newSession('copilot');
  await deck.press('/list-d').waitFor('/list-dirs');
  await deck.press(KEYS.enter).waitFor('Copilot says');
  await deck.press(KEYS.escape).waitForNo('Copilot says');
  await enter(deck, '!echo $((6 * 7))nd > kept; cat kept');
  await until(() => made('kept'));

  await enter(deck, '/autopilot');
  await deck.waitFor('Copilot engine · autopilot · allow-all');
  deck.press(KEYS.paste(`${shell('rm kept')}\n${call('task_complete', { summary: 'It is gone.' })}`), KEYS.enter);
  await told('42nd');
  await until(() => !made('kept'));
  await deck.waitFor((text) => text.includes('⏎ send'));
  await deck.close();
  const { id } = (await box.json(['list']))[0];
  await until(async () => (await box.run(['undo', id, '--yes'])).exitCode === 0);
  expect(fs.readFileSync(path.join(box.project, 'kept'), 'utf8')).toBe('42nd\n');
});
