import fs from 'node:fs';
import { expect, test } from 'vitest';
import { workbench } from '../rewind/support';
import { dashboard, KEYS } from '../support/dashboard';

const source = (changes = {}) =>
  Array.from({ length: 90 }, (_, at) => `const value${at + 1} = ${changes[at + 1] ?? 'old'}(1);\n`).join('');

test('the chronicle shows a net diff, which can be stepped through, searched, copied, traced, edited and reverted', async () => {
  const { box, turn, read } = workbench();
  const file = 'src/deep/down/here/values.ts';
  box.write(file, source());
  await turn('Write notes', ['notes.md', 'Some notes\n']);
  await turn('First try', [file, source({ 5: 'draft', 70: '最终' })]);
  await turn('Second try', [file, source({ 5: 'final', 70: '最终' })]);
  const editor = box.write(
    '../editor.cjs',
    "require('fs').writeFileSync('../opened', process.argv.slice(2).join(' '))",
  );
  const screen = await dashboard(box, [], { env: { EDITOR: `${process.execPath} ${editor}` } });
  await screen.waitFor(/A values\.ts +…\S*here +\+/);
  const net = await screen.press('D').waitFor('net of 2 edits');
  expect(net).toMatch(/ 5 - const value5 = old\(1\);.*\n.* 5 \+ const value5 = final\(1\);/);
  expect(net).not.toContain('draft');
  await screen.waitFor(() => screen.cellAt('const value4').getFgColor() === 134);
  expect(['final', 'value5 = final'].map((text) => screen.cellAt(text).getBgColor())).toEqual([28, -1]);

  await screen.press(']').waitFor(/turn 2 ❯ First try.*hunk 2\/2/);
  await screen.press('y').waitFor('Copied the hunk');
  expect(atob(/\x1b\]52;c;(.*?)\x07/.exec(screen.raw)[1])).toMatch(/^@@ -67,7 \+67,7 @@\n const value67/);
  await screen.press(']').waitFor('1 + Some notes');
  await screen.press('{', KEYS.enter, '/', 'VALUE70 = 最', KEYS.enter).waitFor(/▌ +70 \+ const value70/);
  await screen.press('e', KEYS.escape, KEYS.escape, 't').waitFor(/Turn 3 [^$]*5 - const value5 = draft/);
  expect(fs.readFileSync(`${box.root}/opened`, 'utf8')).toBe(`+70 ${box.project}/${file}`);
  await screen.press('b').waitFor(/▌▸ create \S*values\.ts[^$]*turn 3\/3/);
  await screen.press('D', 'v').waitFor('Revert to before turn 3?');
  await screen.press('y').waitFor('put back 1 file');
  expect(read(file)).toBe(source({ 5: 'draft', 70: '最终' }));
});
