import fs from 'node:fs';
import { expect, test } from 'vitest';
import { dashboard, KEYS } from '../support/dashboard';
import { turn } from '../support/events';
import { startProvider } from '../support/providers';
import { sandbox } from '../support/sandbox';

async function working(respond, args = [], prepare = (_box) => {}) {
  const box = sandbox();
  const model = await startProvider(respond);
  Object.assign(box.variables, model.variables);
  prepare(box);
  const screen = await dashboard(box, ['--name', 'work', ...args]);
  await screen.waitFor(/Prompt · \S+ engine/);
  const prompts = () => model.requests.at(-1).messages.flatMap(({ role, text }) => (role === 'user' ? text : []));
  return { box, model, screen, prompts };
}

const running = (command) => ({ calls: [{ name: 'bash', args: { command, description: 'Do the job' } }] });

test.for(['builtin', 'copilot'])(
  'on the %s engine, a tool is refused with a reason, and a running one shows its last lines',
  async (engine) => {
    const script = [
      running('touch wrong'),
      running('seq 11 19; until [ -e go ]; do sleep 0.1; done; touch right'),
      'All done.',
    ];
    const { box, model, screen } = await working(script, ['--engine', engine]);
    await screen
      .press('go', KEYS.enter)
      .waitFor(/Run a command\?[^$]*\$ touch wrong[^$]*│ y once .* r no, with a reason/);
    expect(screen.cellAt('Sessions 1').getFgColor()).toBe(screen.cellAt('Chronicle').getFgColor());
    await screen.press('r').waitFor('Why not?');
    await screen.press('不要 touch that', KEYS.enter).waitFor('$ seq 11 19');
    expect(model.requests.at(-1).messages.at(-1).text).toContain('不要 touch that');
    // Copilot stamps its events by the real clock.
    const time = engine === 'copilot' && process.env.DAYS_AHEAD ? '[\\d:]+' : '0:\\d\\d';
    expect(await screen.press('y').waitFor('│ 19')).toMatch(new RegExp(`● \\$ Do the job +running ${time}.*\n.*│ 16`));
    box.write('go', '');
    expect(await screen.waitFor('All done.')).toMatch(/\$ Do the job +refused/);
    expect(fs.readdirSync(box.project).sort()).toEqual(['go', 'right']);
  },
);

test('a queued prompt can be edited or dropped', async () => {
  let finish: (reply: string) => void;
  const held = new Promise((resolve) => (finish = resolve));
  const { screen, prompts } = await working(() => held);
  await screen.press('first', KEYS.enter, 'wrong', KEYS.enter, 'secnd', KEYS.enter).waitFor('2 prompts queued');
  await screen.press(KEYS.up).waitFor('1 prompt queued');
  await screen.press(KEYS.ctrl('u'), 'second', KEYS.enter, KEYS.ctrl('q')).waitFor('which queued prompt?');
  await screen.press('x').waitFor('Dropped');
  finish('Noted.');
  await screen.press(KEYS.escape).waitFor((text) => text.includes('turn 2/2') && text.includes('⏎ send'));
  expect(prompts()).toEqual(['first', 'second']);
});

test('a long paste folds to one line, goes as a whole, and is sent whole', async () => {
  const { screen, prompts } = await working(() => 'Noted.');
  const pasted = Array.from({ length: 50 }, (_, at) => `row ${at + 1}`).join('\n');
  await screen
    .press('Read ', KEYS.paste(pasted), KEYS.backspace, KEYS.paste(pasted), '!', KEYS.left, KEYS.left, 'this: ')
    .waitFor('❯ Read this: ⟦pasted 50 lines⟧!');
  expect(await screen.press(KEYS.enter).waitFor('Noted.')).toContain('▸ 42 more lines');
  expect(prompts()).toEqual([`Read this: ${pasted}!`]);
});

test('Ctrl+R finds a prompt of any session, /model offers a list, and help opens on the pane and can be searched', async () => {
  const { screen, model } = await working(
    () => 'Noted.',
    [],
    (box) =>
      box.addSession(turn('Never use tabs.\nAlways run the linter.', 'A linter reply'), { model: 'claude-sonnet-5' }),
  );
  await screen.press(KEYS.ctrl('r'), 'linter', KEYS.enter).waitFor(/❯ Never use tabs\. .*\n.* Always run the linter\./);
  await screen
    .press(KEYS.ctrl('o'), 'model', KEYS.enter)
    .waitFor(/● gpt-4\.1 +as configured[^$]*claude-sonnet-5 +in 1 session +200\.0k/);
  await screen.press('sonn', KEYS.enter).waitFor('The next turn uses claude-sonnet-5');
  await screen.press(KEYS.enter).waitFor('Noted.');
  expect(model.requests.at(-1).body.model).toBe('claude-sonnet-5');
  await screen.press(KEYS.shiftTab, '?').waitFor(/Keys and commands.*\n.*│ Conversation/);
  expect(await screen.press('/', 'hunk next').waitFor(/\] +The next hunk/)).not.toContain('Write a prompt');
});
