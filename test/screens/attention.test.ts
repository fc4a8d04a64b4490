import fs from 'node:fs';
import { expect, test } from 'vitest';
import { dashboard, KEYS, pickerNames, selectedName, zoneWhereItIsEvening } from '../support/dashboard';
import { append, call, openCommand, prompt, reply, setTimes, turn } from '../support/events';
import { sandbox } from '../support/sandbox';

const MINUTE_MS = 60_000;

function add(box, name, events, minutesAgo, isLive = false, more = {}) {
  const ref = box.addSession(events, { name, ...more });
  setTimes(ref, Date.now() - minutesAgo * MINUTE_MS);
  if (isLive) box.lockByOther(ref);
  return ref;
}

test('those that wait come first, then those that run, then the rest by day, and the header and the title count them', async () => {
  const box = sandbox();
  box.variables.TZ = zoneWhereItIsEvening();
  add(box, 'yesterday here', turn('a'), 24 * 60);
  add(box, 'today elsewhere', turn('b'), 1, false, { cwd: '/elsewhere' });
  add(box, 'resting', turn('c'), 30, true);
  const busy = add(box, 'busy', [prompt('d'), ...openCommand('cd api && npm test', 'Run the tests')], 2, true);
  fs.writeFileSync(`${busy.dir}/plan.md`, '- [x] one\n- [ ] two\n');
  add(box, 'asking', [prompt('e'), ...openCommand('npm publish', 'Publish', true)], 10, true);
  const screen = await dashboard(box);
  await screen.waitFor(/1 waiting .* 1 working .* 1 idle +5 sessions/);
  expect(pickerNames(screen.text)).toEqual(['asking', 'busy', 'resting', 'today elsewhere', 'yesterday here']);
  expect(
    screen.lines.slice(2, 14).map((line) =>
      line
        .slice(2, 22)
        .trim()
        .replace(/ {2}.*| · .*/, ''),
    ),
  ).toEqual([
    ...['Needs you', '◐ asking', 'Run npm publish?', 'Running', '● busy', 'Run the tests', 'Open', '○ resting'],
    ...['Today', '· today elsewhere', 'Yesterday', '· yesterday here'],
  ]);
  expect(screen.raw).toContain('\x1b]2;1 waiting · 1 working · 1 idle · ctxdeck\x07');
  await screen.waitFor(/◐ \$ Publish +waiting for permission/);
  expect((await box.json(['list']))[0]).toMatchObject({ name: 'asking', question: 'Run npm publish?' });

  const [, first] = /Run the tests · (2:\d\d)/.exec(await screen.press(KEYS.down).waitFor('plan 1/2'));
  await screen.waitFor(
    (text) => /● working 2:\d\d/.test(text) && /running 2:\d\d/.test(text) && !text.includes(`· ${first}`),
  );
  await screen
    .press('z')
    .waitFor(/Name +Repository +Branch +Model +Turns +Size +Cost +Context[^$]*busy +project +gpt-4\.1 +1 +\d+ KB/);
  screen.resize(40, 10);
  await screen.waitFor(() => /1 waiting .* 1 working .* 1 idle/.test(screen.lines[0]));
});

test('a session that finished unseen is marked until it is looked at, also after a restart, and w goes round those that need you', async () => {
  const box = sandbox();
  const busy = add(box, 'busy', [prompt('a')], 2, true);
  add(
    box,
    'asking',
    [prompt('b'), ...call('ask_user', { question: 'Tabs?', choices: ['Yes', 'No'] }).slice(0, 2)],
    1,
    true,
  );
  const first = await dashboard(box);
  await first.waitFor('waiting for your answer');
  append(busy, [reply('All green.')]);
  await first.waitFor((text) => text.includes('◆ 1 finished') && text.includes('◆ busy'));
  await first.press('q').exited;

  const screen = await dashboard(box);
  await screen.waitFor('◆ busy');
  await screen.press('w').waitFor((text) => text.includes('All green.') && !text.includes('◆'));
  expect(selectedName(await screen.press('w').waitFor('waiting for your answer'))).toBe('asking');
});
