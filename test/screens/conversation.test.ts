import fs from 'node:fs';
import { expect, test } from 'vitest';
import { encodeEvents } from '../../src/events/encode';
import { command, dashboard, KEYS, withoutOwnSequences } from '../support/dashboard';
import { append, call, prompt, reply, turn } from '../support/events';
import { sandbox } from '../support/sandbox';

async function open(box, ref, options = {}) {
  const screen = await dashboard(box, [`--resume=${ref.id}`], options);
  await screen.press(KEYS.shiftTab).waitFor('q quit');
  return screen;
}
const turns = (count) =>
  Array.from({ length: count }, (_, at) =>
    turn(`Question ${at + 1}.`, `Answer ${at + 1}.`, call('view', { path: 'a.txt' }, 'x'.repeat(2000))),
  ).flat();

test('Markdown is drawn, code is highlighted, and calls unfold to coloured diffs', async () => {
  const box = sandbox();
  const text = '**注意：**这是 `inline`\n\n```ts\nconst answer = "yes";\n```\n\n| 名称 | n |\n|---|--:|\n| 缓存 | 12 |';
  const edit = call('edit', { path: 'a.ts', old_str: 'same\nold line', new_str: 'same\nnew line\nmore' });
  const failed = call('bash', { command: 'npm test' }, 'boom\n<exited with exit code 2>');
  const screen = await open(
    box,
    box.addSession([prompt('Go'), reply(text, { reasoningText: 'Think first.\nThen act.' }), ...failed, ...edit]),
  );
  await screen.waitFor(() => screen.cellAt('const').getFgColor() === 134);
  expect(screen.cellAt('注意：这是 inline').isBold()).toBeTruthy();
  expect(screen.text).toMatch(/缓存 │ 12/);
  expect(screen.text).toMatch(/▸ reasoning: Think first\. Then act\./);
  expect(screen.text).toMatch(/✗ \$ npm test +exit 2 +~\d+/);
  expect(screen.text).toMatch(/▸ edit a\.ts +\+2 −1/);
  await screen.press(KEYS.enter).waitFor('+new line');
  expect([screen.cellAt('+new line').getFgColor(), screen.cellAt('-old line').getFgColor()]).toEqual([34, 197]);
  await screen.press(KEYS.enter).waitForNo('+new line');
});

test('sub-agents are folded, and their edits are in the chronicle with the diff on Enter', async () => {
  const box = sandbox();
  const screen = await open(box, box.addRecorded('1.0.102-subagent-cd'));
  expect(screen.text).toContain('▸ sub-agent scout · 3 steps');
  expect(screen.text).not.toContain('create NOTES.md');
  await screen.press('e').waitFor(/create \S*NOTES\.md/);
  await screen.press(command('chronicle'), 't').waitFor(/A NOTES\.md .* \+1 +by a sub-agent/);
  expect(screen.text).toMatch(/\$ .*echo user-shell [^$]*Commands may have changed more/);
  await screen.press('G', KEYS.enter).waitFor(/1 \+ add subtracts/);
});

test('it follows a log that grows, ends in half a line, shrinks and is replaced, unless scrolled', async () => {
  const box = sandbox();
  const ref = box.addSession(turns(30));
  box.lockByOther(ref);
  const screen = await open(box, ref);
  const sound = fs.readFileSync(ref.log);
  const bytes = Buffer.from(encodeEvents([prompt('whole'), reply('半行 finished')], null));
  const half = bytes.indexOf('行') + 1;
  fs.appendFileSync(ref.log, bytes.subarray(0, half));
  expect(await screen.waitFor('❯ whole')).not.toContain('middle of a record');
  fs.appendFileSync(ref.log, bytes.subarray(half));
  await screen.waitFor('半行 finished');

  await screen.press(KEYS.pageUp).waitForNo('半行');
  append(ref, turn('unseen'));
  expect(await screen.waitFor(/turn \d+\/32/)).not.toContain('unseen');
  await screen.press('G').waitFor('❯ unseen');

  fs.truncateSync(ref.log, sound.length);
  expect(await screen.waitFor('turn 30/30')).not.toContain('unseen');
  fs.writeFileSync(`${ref.log}.new`, sound.toString().replaceAll('Answer', 'Result'));
  fs.renameSync(`${ref.log}.new`, ref.log);
  expect(await screen.waitFor('Result 30.')).not.toContain('Answer');
});

test('a long history can be scrolled whole, stepped through by turn, searched and copied', async () => {
  const box = sandbox();
  const screen = await open(box, box.addSession(turns(400)));
  await screen.press('g').waitFor('turn 1/400');
  const seen = new Set<string>();
  const firstOf = (text) => /❯ Question \d+/.exec(text)?.[0];
  while (!seen.has('Question 400.')) {
    const before = screen.text;
    for (const [question] of before.matchAll(/Question \d+\./g)) seen.add(question);
    if (!seen.has('Question 400.'))
      await screen.press(KEYS.pageDown).waitFor((text) => firstOf(text) !== firstOf(before));
  }
  expect(seen.size).toBe(400);
  await screen.press(command('turn 200')).waitFor('▌❯ Question 200.');
  await screen.press(']').waitFor('▌❯ Question 201.');
  await screen.press('[[').waitFor('▌❯ Question 199.');
  await screen.press('/', 'ANSWER 17', KEYS.enter).waitFor('▌Answer 179.');
  await screen.press('n').waitFor('▌Answer 178.');
  await screen.press('NN').waitFor('▌Answer 17.');
  await screen.press('y').waitFor('Copied 1 line');
  expect(screen.raw).toContain(`\x1b]52;c;${btoa('Answer 17.')}\x07`);
  await screen.press(KEYS.wheelUp(70, 10).repeat(20)).waitForNo('Answer 17.');
});

test('a very long record and a long message open, and both ends can be reached', async () => {
  const box = sandbox();
  const lines = Array.from({ length: 3000 }, (_, at) => `line ${at + 1};`).join('\n');
  const screen = await open(
    box,
    box.addSession([
      ...turn('First', `\`\`\`\n${lines}\n\`\`\``),
      ...turn('Second', 'The end.', call('bash', { command: 'cat big' }, 'y'.repeat(5_000_000))),
    ]),
  );
  await screen.waitFor((text) => ['line 3000;', '▸ $ cat big', 'The end.'].every((part) => text.includes(part)));
  expect(await screen.press('/', 'line 1500;', KEYS.enter).waitFor('│ line 1500;')).toContain('│ line 1501;');
  await screen.press('g').waitFor('│ line 1;');
});

test('a damaged log shows what is left, with a note', async () => {
  const box = sandbox();
  const { ref, expected } = box.addDamaged('torn-middle');
  const { text } = await open(box, ref);
  for (const marker of expected.mustSurvive) expect(text).toContain(marker);
  expect(text).toContain('A record was cut short here');
  expect(text).toContain('the log is damaged in 1 place');
});

test('text from a log cannot act on the terminal, and Chinese and emoji keep the borders in line', async () => {
  const box = sandbox();
  const hostile = '{bold}tag{/bold} \x1b]0;owned\x07\x1b[8mhidden\x9b2J\u202eevil \x1b]52;c;eA==\x07';
  const wide = '中文，✅ 😀 👨‍👩‍👧 ❤️ 👍🏽 🇨🇳 é\u0301 𠀀\t한글';
  const ref = box.addSession(
    turn(
      `${hostile}\n${wide.repeat(9)}`,
      `${wide} ${hostile}`,
      call('create', { path: `${hostile}.txt`, file_text: wide }),
    ),
    { name: `${wide}${hostile}` },
  );
  const screen = await open(box, ref);
  await screen.press('e').waitFor('+中文');
  expect(screen.text).toContain('{bold}tag{/bold} hidden');
  expect(withoutOwnSequences(screen.raw)).not.toMatch(/\x1b\]|\x1b\[8m|[\x9b\u202e\x07]/);
  const { active } = screen.terminal.buffer;
  for (let y = 1; y < 44; y++) expect(active.getLine(y).getCell(149).getChars(), screen.lines[y]).toMatch(/[│╮╯]/);
});

test('the zoomed gauge lists the heaviest items, and Enter goes to one', async () => {
  const box = sandbox();
  const heavy = turn(
    'Dump it',
    'Dumped.',
    call('bash', { command: 'cat dump.sql' }, 'insert into t values (1);\n'.repeat(2000)),
  );
  const screen = await open(box, box.addSession([...heavy, ...turns(30)]));
  await screen.press(command('context')).waitFor(/▌ +~1\d\.\dk ━+ +result +cat dump\.sql +turn 1/);
  expect(screen.text).toMatch(/Go on\. .* left before 80%/);
  expect(screen.text).toMatch(/█+░+ +~\d+% .*\n.* 80%╹ +╹95%/);
  await screen.waitFor(/Messages by kind[^$]*bash +━+╸? +~1\d\.\dk[^$]*Read again and again.*\n. a\.txt +×30/);
  await screen.press(KEYS.enter).waitFor('▌▸ $ cat dump.sql');
});

test('/session shows the details, the checkpoints newest first without tags, and the files', async () => {
  const box = sandbox();
  const ref = box.addRecorded('1.0.102-compaction');
  box.write(`${ref.dir}/files/notes.md`, '# Kept notes');
  const screen = await open(box, ref);
  expect(await screen.press(command('session')).waitFor('Model calls')).toContain(ref.id);
  await screen
    .press(KEYS.escape, ':sess', ' check', KEYS.enter)
    .waitFor(/2 {2}Changelog: a \| b[^$]*1 {2}Tidying the calculator/);
  expect(await screen.press(KEYS.down, KEYS.enter).waitFor('Next steps')).not.toContain('<overview>');
  await screen.press('f').waitFor('This is a fork from checkpoint 1');
  await screen.press(command('session files')).waitFor('notes.md');
  await screen.press(KEYS.enter).waitFor('Kept notes');
});
