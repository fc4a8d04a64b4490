import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import {
  command,
  dashboard,
  KEYS,
  launch,
  pickerNames,
  selectedName,
  withoutOwnSequences,
  zoneWhereItIsEvening,
} from '../support/dashboard';
import { append, call, prompt, reply, turn } from '../support/events';
import { sandbox, treeOf } from '../support/sandbox';

/** Sessions that were created in this order, and last used in the opposite one. */
function addNamed(box, ...sessions: (string | object)[]) {
  return sessions.map((given, age) => {
    const { name, asked = `About ${name}`, ...more } = typeof given === 'string' ? { name: given } : given;
    const ref = box.addSession(turn(asked, `Reply in ${name}`), { name, ...more });
    const hoursAgo = (hours) => new Date(Date.now() - hours * 3_600_000).toISOString();
    const rewrite = (file, from, to) => fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(from, to));
    rewrite(ref.log, /"timestamp":"[^"]+"/g, `"timestamp":"${hoursAgo(age + 1)}"`);
    rewrite(path.join(ref.dir, 'workspace.yaml'), /created_at: .*/, `created_at: ${hoursAgo(1000 - age)}`);
    return ref;
  });
}

test('moving in the picker previews each session, and looking writes nothing', async () => {
  const box = sandbox();
  addNamed(box, 'first', '登录重构', 'third');
  box.addRecorded('1.0.40-plan-cd');
  const times = () =>
    fs.readdirSync(box.home, { recursive: true }).map((name) => [name, fs.statSync(path.join(box.home, name)).ctimeMs]);
  const before = [treeOf(box.home), times()];
  const screen = await dashboard(box);
  expect(pickerNames(screen.text)).toEqual(['first', '登录重构', 'third', 'Plan the fix']);
  await screen.press(KEYS.down).waitFor('Reply in 登录重构');
  await screen.waitFor(/\d+ B · 1 turn/);
  await screen.press('G', command('session plan')).waitFor(/\[▸\] in progress +Fix add/);
  expect(screen.text).toContain('[✓] Read calc.py');
  expect((await screen.press(KEYS.escape, 'q').exited).exitCode).toBe(0);
  expect([treeOf(box.home), times()]).toEqual(before);
  const cache = fs
    .readdirSync(box.environment.cacheDir, { recursive: true })
    .map((name) => fs.statSync(path.join(box.environment.cacheDir, name)).mode & 0o077);
  expect(new Set(cache)).toEqual(new Set([0]));
});

test('search takes typos, any word order and Chinese, and highlights the match', async () => {
  const box = sandbox();
  addNamed(box, 'csv export', 'oauth refresh tokens', '登录重构', {
    name: 'misc',
    asked: 'Please look at the zeppelin',
  });
  const screen = await dashboard(box);
  for (const [query, name] of [
    ['tokens oauth', 'oauth refresh tokens'],
    ['refersh', 'oauth refresh tokens'],
    ['重构登录', '登录重构'],
    ['zeppelin', 'misc'],
  ]) {
    await screen.press('/', query).waitFor((text) => text.includes(query) && String(pickerNames(text)) === name);
    await screen.press(KEYS.escape).waitFor('Sessions 4');
  }
  await screen.press('/', 'expo', KEYS.tab).waitFor((text) => text.includes('Sessions 1') && text.includes('x delete'));
  expect(screen.cellAt('export  ').getBgColor()).toBe(214);
  expect(screen.cellAt('rt  ').getBgColor()).not.toBe(214);
});

test('keys typed ahead act on the match, and letters in the search box are only text', async () => {
  const box = sandbox();
  const [kept, deleted] = addNamed(box, 'kept', 'quux');
  const screen = await dashboard(box);
  await screen.press('/quux', KEYS.enter, 'x').waitFor('Moved "quux" to the trash');
  expect([fs.existsSync(kept.log), fs.existsSync(deleted.log)]).toEqual([true, false]);
});

test('s cycles the order, relevance puts this folder first, and a shows only it', async () => {
  const box = sandbox();
  // Late enough in the day that all three are today's.
  box.variables.TZ = zoneWhereItIsEvening();
  addNamed(box, { name: 'b far', cwd: '/elsewhere' }, 'c near', { name: 'a far', cwd: '/elsewhere' });
  const screen = await dashboard(box);
  const order = (label, names) => screen.waitFor((text) => text.includes(label) && String(pickerNames(text)) === names);
  await order('relevance', 'c near,b far,a far');
  screen.press('s');
  await order('last used', 'b far,c near,a far');
  screen.press('s');
  await order('created', 'a far,c near,b far');
  screen.press('s');
  await order('name', 'a far,b far,c near');
  expect(selectedName(screen.text)).toBe('c near');
  screen.press('a');
  await order('name · here', 'c near');
});

test('x deletes, u restores the same bytes, also after a restart, and r renames', async () => {
  const box = sandbox();
  const [one, two] = addNamed(box, 'one', 'two');
  const before = treeOf(one.dir);
  const screen = await dashboard(box);
  await screen.press('x').waitFor((text) => text.includes('u takes it back') && selectedName(text) === 'two');
  await screen.press('u').waitFor((text) => text.includes('Restored "one"') && selectedName(text) === 'one');
  expect(treeOf(one.dir)).toEqual(before);
  await screen
    .press(KEYS.down, 'r', KEYS.ctrl('u'), '第二: #2', KEYS.enter)
    .waitFor((text) => selectedName(text) === '第二: #2');
  await screen.press('x', 'q').exited;
  expect(JSON.stringify(treeOf(box.environment.cacheDir))).not.toContain('About two');

  await (await dashboard(box)).press('u').waitFor('Restored "第二: #2"');
  expect(fs.existsSync(two.log)).toBe(true);
});

test('status follows the log and the lock, with an alert, and a session in use is never deleted', async () => {
  const box = sandbox();
  const [ref] = addNamed(box, 'live one');
  const screen = await dashboard(box);
  const holder = box.lockByOther(ref);
  await screen.waitFor('○ idle');
  append(ref, [prompt('Go on')]);
  await screen.waitFor('● working');
  expect(withoutOwnSequences(screen.raw)).not.toContain('\x07');
  const [request, start, result] = call('ask_user', { question: 'Tabs or spaces?' });
  append(ref, [request, start]);
  await screen.waitFor('◐ waiting for you');
  expect(screen.raw).toContain('\x1b]9;ctxdeck: live one is waiting for you: Tabs or spaces?\x07\x07');
  append(ref, [result, reply('word '.repeat(45_000))]);
  await screen.waitFor('○ idle');
  expect(screen.raw).toContain('live one finished its turn and passed 80% of its context');
  await screen.press('x').waitFor(`in use by process ${holder.pid}`);
  expect(fs.existsSync(ref.log)).toBe(true);
  await holder.end();
  await screen.waitFor(' closed ╮');
});

test('it notices sessions that come and go, also in a store that did not exist, and the selection stays', async () => {
  const box = sandbox();
  fs.rmSync(box.home, { recursive: true });
  const screen = await dashboard(box);
  await screen.waitFor('No sessions yet');
  expect(screen.text).toContain(path.join(box.home, 'session-state'));
  const [old] = addNamed(box, 'old');
  await screen.waitFor('Reply in old');
  box.addSession(turn('Hello'), { name: 'new' });
  await screen.waitFor((text) => String(pickerNames(text)) === 'new,old');
  expect(selectedName(screen.text)).toBe('old');
  fs.rmSync(old.dir, { recursive: true });
  await screen.waitFor((text) => text.includes('"old" was removed') && selectedName(text) === 'new');
});

test('sessions with no prompt fold into one row', async () => {
  const box = sandbox();
  addNamed(box, 'real');
  for (let count = 0; count < 3; count++) fs.rmSync(box.addSession([]).log);
  const screen = await dashboard(box);
  await screen.waitFor('▸ 3 sessions with no prompt');
  await screen.press(KEYS.down, KEYS.enter).waitFor((text) => pickerNames(text).length === 4);
  await screen.press('x').waitFor('Move 3 sessions with no prompt');
  await screen.press('y').waitFor('Moved 3 sessions');
  expect((await box.json(['list'])).map(({ name }) => name)).toEqual(['real']);
});

test('a stale or corrupt cache is put right, and a long list can be walked to its end', async () => {
  const box = sandbox();
  const { sessions } = await box.makeStore('--sessions', '300');
  const [newest, second] = sessions.sort((a, b) => (a.updatedAt < b.updatedAt ? 1 : -1));
  await (await dashboard(box)).press('q').exited;
  fs.rmSync(path.join(box.home, 'session-state', newest.id), { recursive: true });
  const screen = await dashboard(box);
  await screen.waitFor(second.lastMessageNeedle);
  await screen.press('G').waitFor(sessions.at(-1).lastMessageNeedle);
  await screen.press(KEYS.up.repeat(200)).waitFor(sessions.at(-201).lastMessageNeedle);
  await screen.press('q').exited;
  for (const name of Object.keys(treeOf(box.environment.cacheDir)))
    fs.truncateSync(path.join(box.environment.cacheDir, name), 150);
  expect(await launch(box).waitFor(second.lastMessageNeedle)).toContain('Sessions 299');
});

test('marked sessions go together, and delete-all skips what is pinned or in use', async () => {
  const box = sandbox();
  const refs = addNamed(box, 'pinned', 'busy', 'c', 'd', 'e');
  box.lockByOther(refs[1]);
  const screen = await dashboard(box);
  await screen.press('j', 'p', 'j', '  ').waitFor('2 marked');
  await screen.press('x').waitFor('Moved 2 sessions');
  await screen.press('u').waitFor('Restored 2 sessions');
  await screen.press(command('session delete-all')).waitFor('2 sessions pinned or in use will stay');
  await screen.press('y').waitFor('Moved 3 sessions');
  expect(refs.map((ref) => fs.existsSync(ref.log))).toEqual([true, true, false, false, false]);
});

test('--resume and --continue open the right session', async () => {
  const box = sandbox();
  addNamed(box, { name: 'latest', cwd: '/elsewhere' }, 'near', 'Named One');
  for (const [args, name] of [
    [['--resume'], 'latest'],
    [['--continue'], 'near'],
    [['--resume', 'named one'], 'Named One'],
  ]) {
    const screen = await dashboard(box, args);
    expect(selectedName(await screen.waitFor(`Reply in ${name}`))).toBe(name);
  }
});

test('f finds text in all sessions and opens the conversation at the hit, also in tool output', async () => {
  const box = sandbox();
  addNamed(box, 'other');
  const filler = Array.from({ length: 60 }, (_, at) => turn(`filler ${at}`)).flat();
  box.addSession([...turn('找熊猫', 'ok', call('bash', { command: 'ls' }, 'line\nbamboo.txt')), ...filler], {
    name: 'zoo',
    cwd: '/elsewhere',
  });
  const screen = await dashboard(box);
  await screen.press('f', '熊猫').waitFor((text) => /zoo .*\n.▌ +1 找熊猫/.test(text) && text.includes('❯ 找熊猫'));
  await screen.press(KEYS.escape).waitFor('Reply in other');
  await screen.press('f', KEYS.enter).waitFor((text) => text.includes('▌❯ 找熊猫') && selectedName(text) === 'zoo');
  await screen.press('f', KEYS.ctrl('u'), 'BAMBOO').waitFor('Nothing found');
  await screen.press(KEYS.ctrl('t')).waitFor('1 hit');
  expect(
    await screen.press(KEYS.enter).waitFor((text) => text.includes('Sessions 2') && text.includes('▾ $ ls')),
  ).toContain('bamboo.txt');
});

test('d repairs a session that the picker marks, and u takes that back', async () => {
  const box = sandbox();
  const { ref } = box.addDamaged('glued-whole-records');
  const before = fs.readFileSync(ref.log);
  const screen = await dashboard(box);
  expect(screen.text).toMatch(/▌· ! /);
  await screen.press('d').waitFor(/events\.jsonl:\d+/);
  await screen.press(KEYS.enter).waitFor((text) => text.includes('Repaired.') && !text.includes('▌· ! '));
  await screen.press('u').waitFor('Restored');
  expect(fs.readFileSync(ref.log)).toEqual(before);
});
