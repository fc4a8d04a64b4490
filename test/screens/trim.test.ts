import fs from 'node:fs';
import { expect, test } from 'vitest';
import { compaction, output, views, windowOf } from '../repair/trim-support';
import { command, dashboard, KEYS } from '../support/dashboard';
import { call, prompt, reply, turn } from '../support/events';
import { sandbox } from '../support/sandbox';

const slash = (line) => `/${line}${KEYS.enter}`;
const sent = (ref) => JSON.stringify(windowOf(ref));

test('the gauge advises a trim, one key clears an image, and each is taken back', async () => {
  const box = sandbox();
  const attachments = [{ type: 'blob', mimeType: 'image/png', displayName: 'shot.png', data: 'AAAA' }];
  const limit = { type: 'session.compaction_start', data: { tokenLimit: 70_000 } };
  const ref = box.addSession([prompt('See this', { attachments }), ...views(70).flat(), reply('Seen.'), limit]);
  const before = fs.readFileSync(ref.log, 'utf8');
  const screen = await dashboard(box, [`--resume=${ref.id}`]);
  await screen.press(slash('context')).waitFor(/Limit from this session's log[\s\S]*1 image · See this/);
  await screen.waitFor('Trim (T).');
  await screen.press('x').waitFor('Cleared "See this"');
  expect(windowOf(ref)[0]).toMatchObject({ text: 'See this\n[No longer attached: shot.png]', attachments: [] });
  await screen.press('T').waitFor('Clear 60 old results?');
  await screen.press('y').waitFor(/Go on\.[\s\S]*Cleared 60 results/);
  expect(sent(ref)).not.toContain('file0 line');
  await screen.press('u').waitFor('it was trimmed of 60 results');
  await screen.press('u').waitFor('it was trimmed of 1 item');
  expect(fs.readFileSync(ref.log, 'utf8')).toBe(before);
});

test('a session in use is trimmed in a fork, and a light fork is one command', async () => {
  const box = sandbox();
  const old = turn('First', 'Done.', call('view', {}, output('old')));
  const ref = box.addSession([...old, ...compaction(), ...turn('Read', 'Read.', ...views(12))], { name: 'busy' });
  box.lockByOther(ref);
  const screen = await dashboard(box);
  await screen.press(command('trim')).waitFor('so a fork is trimmed');
  await screen.press('y').waitFor('Cleared 2 results in a fork');
  expect(sent(ref)).toContain('file0 line');
  await screen.press(command('fork --light small')).waitFor('This is the light fork');
  const { id } = (await box.json(['list'])).find(({ name }) => name === 'small');
  expect(fs.readFileSync(ref.log.replace(ref.id, id), 'utf8')).not.toContain('old line');
});

test('a checkpoint lists the prompts that it dropped, and the ticked ones go into the editor', async () => {
  const box = sandbox();
  const rules = Array.from({ length: 24 }, (_, at) => turn(at === 6 ? 'yes' : `Always follow rule number ${at + 1}.`));
  const summary = '<overview>By my eyes, as the user said:\n> Always follow rule\n> number 5.</overview>';
  const ref = box.addSession([...rules.flat(), ...compaction(summary), ...turn('Later'), ...compaction('Short.', 2)]);
  const turnsAt = async (n) => (await box.json(['checkpoints', ref.id, n])).droppedPrompts.map(({ turn }) => turn);
  expect([await turnsAt('1'), await turnsAt('2')]).toEqual([
    [4, 6, 7, 8],
    [4, 5, 6, 7, 8, 9],
  ]);
  const screen = await dashboard(box, [`--resume=${ref.id}`]);
  await screen.press(slash('session checkpoints 1')).waitFor('left 4 prompts of yours out');
  await screen.press('d').waitFor('Which should be said again?');
  await screen.press(' ', KEYS.down, ' ').waitFor('put 2 in the prompt');
  await screen.press(KEYS.enter).waitFor(/╭ Prompt[\s\S]*rule number 4\.[\s\S]*rule number 6\./);
});
