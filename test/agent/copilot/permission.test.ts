import { expect, test } from 'vitest';
import { questionOf } from '../../../src/agent/engines/copilot/permission';
import { copilotSession } from './support';

test('a move names the file that it takes away, and its diff is whole', async () => {
  const args = '*** Begin Patch\n*** Update File: a.txt\n*** Move to: b.txt\n@@\n-three\n+3\n*** End Patch\n';
  const box = await copilotSession([{ calls: [{ name: 'apply_patch', args }] }]);
  box.write('a.txt', 'one\n\nthree\n');
  const { questions } = await box.send('go', { model: 'gpt-5.3-codex' });
  expect(questions).toMatchObject([{ title: 'Move a.txt to b.txt' }]);
  expect(questions[0].diff.slice(1, 5)).toEqual([' one', ' ', '-three', '+3']);
});

const edit = (diff: string) =>
  questionOf({ toolCallId: '1', kind: 'edit', locations: [{ path: '/work/b' }], rawInput: { diff } }, '/work', []);

test('an empty line of a diff stays', () => {
  expect(edit('\n--- a/work/b\n+++ b/work/b\n@@ -1,2 +1,2 @@\n\n-a\n+b\n').question.diff).toEqual([
    '@@ -1,2 +1,2 @@',
    '',
    '-a',
    '+b',
  ]);
});

test('allowing all edits does not cover a move from outside the folders', () => {
  expect(edit('\n--- a/other/a\n+++ b/work/b\n@@ -1 +1 @@\n a\n').scope).not.toBe('write');
});

test('a tool that takes a URL shows its other arguments too', () => {
  const rawInput = { url: 'https://example.com', body: 'private' };
  expect(questionOf({ toolCallId: '1', rawInput }, '/work', []).question.detail).toContain('private');
});
