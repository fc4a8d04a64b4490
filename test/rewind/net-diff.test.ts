import fs from 'node:fs';
import { applyPatch, createTwoFilesPatch, parsePatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Composition, linesOf } from '../../src/rewind/net/composition';
import { unifiedDiff } from '../../src/rewind/net/net-diff';
import { calling } from '../agent/support';
import { call, turn } from '../support/events';
import { startProvider } from '../support/providers';
import { sandbox, treeOf } from '../support/sandbox';
import { workbench } from './support';

const numbered = (count) => Array.from({ length: count }, (_, at) => `line ${at + 1}\n`).join('');
const logged = (file, ...hunks) =>
  call('edit', { path: file }, 'ok', {
    result: {
      content: 'ok',
      detailedContent: `\ndiff --git a/${file} b/${file}\n--- a/${file}\n+++ b/${file}\n${hunks.join('\n')}\n`,
    },
  });
const diffOf = async (box, id, ...flags) =>
  (await box.run(['chronicle', id, '--diff', ...flags], { stripFinalNewline: false })).stdout;

/** What the project holds once git has taken a patch back. */
async function reversed(box, patch) {
  expect(await box.spawn('git', ['apply', '--reverse'], { input: patch })).toMatchObject({ stderr: '', exitCode: 0 });
  return treeOf(box.project);
}

test('any series of hunks comes to a patch from the first version to the last', () => {
  const line = fc.nat(12).map((number) => `line ${number}\n`);
  const edit = fc.tuple(fc.nat(40), fc.nat(3), fc.array(line, { maxLength: 3 }));
  const property = fc.property(
    fc.array(line, { minLength: 1, maxLength: 40 }),
    fc.array(edit, { maxLength: 8 }),
    (first, edits) => {
      const file = new Composition();
      let text = first.join('');
      for (const [turn, [at, count, added]] of edits.entries()) {
        const next = linesOf(text)
          .toSpliced(at, count, ...added)
          .join('');
        const splices = parsePatch(createTwoFilesPatch('f', 'f', text, next, '', '', { context: 3 }))[0].hunks.map(
          ({ oldStart, lines }) => {
            const [before, after] = ['+', '-'].map((other) =>
              lines.flatMap((it) => (it[0] === other ? [] : `${it.slice(1)}\n`)),
            );
            return { start: oldStart - 1, before, after };
          },
        );
        expect(file.apply({ splices }, turn)).toBeUndefined();
        text = next;
      }
      const patch = unifiedDiff({ path: 'f', parts: [{ firstTurn: 1, lastTurn: 1, hunks: file.hunks() }] }, '');
      expect(patch ? applyPatch(first.join(''), patch) : first.join('')).toBe(text);
      expect(patch === '').toBe(text === first.join(''));
    },
  );
  fc.assert(property, { seed: 12, numRuns: 400 });
});

test('the edits that the real Copilot logged come to one patch that git applies, with no snapshot', async () => {
  const box = sandbox();
  Object.assign(box.variables, (await startProvider()).variables);
  const [long, bare] = [box.write('long file.txt', numbered(40)), box.write('bare.txt', 'one\ntwo')];
  const before = treeOf(box.project);
  const edit = (path, old_str, new_str) => ['edit', { path, old_str, new_str }];
  const id = crypto.randomUUID();
  const prompt = calling(
    edit(long, 'line 5\n', 'five\nand more\n'),
    edit(long, 'line 14\nline 15\nline 16\nline 17\nline 18\nline 19\n', 'A\nline 15\nline 16\nB\nline 18\nC\n'),
    edit(long, 'line 30\n', 'for now\n'),
    edit(long, 'and more\n', '还有\n'),
    edit(long, 'for now\n', 'line 30\n'),
    edit(long, 'line 40\n', 'the end\n'),
    edit(bare, 'two', 'three'),
    ['create', { path: `${box.project}/new.txt`, file_text: 'draft' }],
    edit(`${box.project}/new.txt`, 'draft', 'final\n'),
  );
  await box.copilot(['--session-id', id, '--allow-all', '-p', prompt]);
  fs.rmSync(`${box.home}/session-state/${id}/rewind-file-snapshots`, { recursive: true, force: true });
  const patch = await diffOf(box, id);
  expect(patch.match(/^diff --git/gm)).toHaveLength(3);
  expect(patch).not.toMatch(/and more|for now|draft|line 30|^#/m);
  expect(await reversed(box, patch)).toEqual(before);
});

test('captured turns give an exact patch, with what commands did, for the session or for one turn', async () => {
  const { box, ref, turn } = workbench();
  box.write('crlf.txt', '\ufeffa\r\nb\r\n');
  box.write('gone.txt', 'old\n');
  const before = treeOf(box.project);
  await turn('one', 'sed -i s/b/c/ crlf.txt; rm gone.txt; echo 1 > scratch');
  await turn('two', ['crlf.txt', '\ufeffa\r\nd\r\n'], 'rm scratch');
  expect(await diffOf(box, ref.id, '--turn', '2')).toContain(' \ufeffa\r\n-c\r\n+d\r\n');
  expect((await box.run(['chronicle', ref.id, '--turn', '3'])).stderr).toContain('There is no turn 3');
  const patch = await diffOf(box, ref.id);
  expect(patch).not.toContain('scratch');
  expect(await reversed(box, patch)).toEqual(before);
});

test('hunks that overlap in the log are one', async () => {
  const box = sandbox();
  const first = '@@ -1,5 +1,5 @@\n a\n-b\n+B\n c\n d\n e';
  const { id } = box.addSession(turn('go', 'Done.', logged('f', first, '@@ -1,5 +1,5 @@\n a\n b\n c\n-d\n+D\n e')));
  expect(await diffOf(box, id)).toContain('@@ -1,5 +1,5 @@\n a\n-b\n+B\n c\n-d\n+D\n e\n');
});

test.for([
  ['Something else changed the file before an edit of turn 2', logged('f', '@@ -1,1 +1,1 @@\n-mine\n+c')],
  ['The log does not say where an edit of turn 2 lies', call('edit', { path: 'f', old_str: 'mine', new_str: 'c' })],
  ['A change of turn 2 is not wholly on record', logged('f', '@@ -1,9 +1,9 @@\n-mine\n+c')],
])('edits that cannot be joined come in order: %s', async ([why, second]) => {
  const box = sandbox();
  const { id } = box.addSession([
    ...turn('one', 'Done.', logged('f', '@@ -1,1 +1,1 @@\n-a\n+b')),
    ...turn('two', 'Done.', second),
  ]);
  expect(await diffOf(box, id)).toMatch(
    new RegExp(`-a\\n\\+b\\n# f: ${why}, so the edits are shown in order\\.\\n[^]*-mine\\n\\+c\\n$`),
  );
});

test("a file outside the session's folder is shown in a patch, and not applied", async () => {
  const box = sandbox();
  const creating = (file) => call('create', { path: file, file_text: 'new\n' });
  const { id } = box.addSession([
    ...turn('Plan'),
    ...creating(`${box.home}/plan.md`),
    ...creating(box.write('a', 'new\n')),
  ]);
  const patch = await diffOf(box, id);
  expect(patch).toMatch(/^# \+\+\+ b\/.*plan\.md\n# @@.*\n# \+new$/m);
  expect(await reversed(box, patch)).toEqual({});
});

test('git takes back the patch of a session in a subfolder', async () => {
  const box = sandbox();
  const model = await startProvider();
  box.write('sub/s', 'old\n');
  await box.spawn('git', ['init', '-q']);
  const cwd = `${box.project}/sub`;
  const edit = calling(['edit', { path: 's', old_str: 'old', new_str: 'new' }]);
  const { id } = await box.json(['--allow-all', '-p', edit], { cwd, env: model.variables });
  expect(fs.readFileSync(`${cwd}/s`, 'utf8')).toBe('new\n');
  await box.spawn('git', ['apply', '--reverse'], { cwd, input: await diffOf(box, id) });
  expect(fs.readFileSync(`${cwd}/s`, 'utf8')).toBe('old\n');
});
