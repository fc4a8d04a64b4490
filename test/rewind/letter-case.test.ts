import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { calling } from '../agent/support';
import { call, turn } from '../support/events';
import { startProvider } from '../support/providers';
import { faultAt, sandbox } from '../support/sandbox';
import { stateOf } from './support';

const HOOK = `--require ${JSON.stringify(path.join(import.meta.dirname, 'ignore-case.cjs'))}`;
const edit = (file, old_str, new_str) => ['edit', { path: file, old_str, new_str }];
const bash = (command) => ['bash', { command }];

/** A project on a disk that ignores letter case. */
async function project() {
  const box = sandbox();
  const { variables } = await startProvider();
  const NODE_OPTIONS = `${box.variables.NODE_OPTIONS ?? ''} ${HOOK}`;
  Object.assign(box.variables, variables, { IGNORE_CASE_IN: box.project, NODE_OPTIONS });
  box.write('.gitignore', 'cache/\n');
  box.write('a.ts', 'one\n');
  box.write('utils/deep/b.ts', 'two\n');
  const state = () => stateOf(box.project);
  return {
    box,
    state,
    work: (...calls) => box.json(['--name', 'work', '--engine', 'builtin', '--allow-all', '-p', calling(...calls)]),
    /** Expects an undo to give `before`, and a redo the files as they are now. */
    async expectRoundTrip(before) {
      const after = state();
      expect(after).not.toEqual(before);
      expect([(await box.json(['undo', 'work', '--yes'])).left, state()]).toEqual([[], before]);
      expect([(await box.json(['redo', 'work', '--yes'])).left, state()]).toEqual([[], after]);
    },
  };
}

test.for([
  [
    'edits under several spellings',
    [
      edit('a.ts', 'one', '1'),
      edit('A.ts', '1', '11'),
      edit('UTILS/Deep/B.ts', 'two', '2'),
      bash('rm utils/deep/b.ts'),
    ],
  ],
  ['a new case for a file', [edit('a.ts', 'one', '1'), bash('mv a.ts A.ts'), edit('a.ts', '1', '11')]],
  ['a file made anew in another case', [bash('rm a.ts'), ['create', { path: 'A.ts', file_text: 'new\n' }]]],
  ['a new case for a folder', [bash('mv utils Utils'), edit('utils/deep/b.ts', 'two', '2')]],
  ['the same in two steps', [bash('mv utils tmp'), bash('mv tmp Utils')]],
])('undo and redo take back %s', async ([, calls]) => {
  const { state, work, expectRoundTrip } = await project();
  const before = state();
  await work(...calls);
  await expectRoundTrip(before);
});

test('what has no copy gets its case back too, also after an undo that is killed at any write', async () => {
  const { box, state, work, expectRoundTrip } = await project();
  box.write('utils/cache/kept', 'ignored');
  box.write('cache/kept', 'ignored');
  box.write('.gitignore', '[cC]ache/\n');
  const before = state();
  await work(bash('mv utils Utils; mv cache Cache'));
  const after = state();
  for (let n = 1; ; n++) {
    const { env } = faultAt(n, 'kill', box.project);
    const { signal } = await box.run(['undo', 'work', '--yes'], {
      env: { ...env, NODE_OPTIONS: `${HOOK} ${env.NODE_OPTIONS}` },
    });
    await box.json(['restore', 'work', '--yes']);
    expect(state()).toEqual(after);
    if (!signal) break;
  }
  await expectRoundTrip(before);
});

test("a renamed file that the user has changed stays, and the rest of the turn's work goes back", async () => {
  const { box, state, work } = await project();
  await work(bash('mv a.ts A.ts; mv utils Utils'));
  box.write('A.ts', 'mine\n');
  box.write('Utils/mine.ts', 'mine\n');
  const { left } = await box.json(['undo', 'work', '--yes']);
  expect(left.map((file) => path.basename(file.path))).toEqual(['A.ts', 'a.ts']);
  expect(Object.keys(state()).join(' ')).toBe('.gitignore A.ts utils/ utils/deep/ utils/deep/b.ts utils/mine.ts');
  expect(fs.readFileSync(path.join(box.project, 'A.ts'), 'utf8')).toBe('mine\n');
});

test("Copilot's edits under two spellings, and its move to another case, go back from the log", async () => {
  const { box, state, expectRoundTrip } = await project();
  const before = state();
  const patch = '*** Begin Patch\n*** Update File: a.ts\n*** Move to: A.ts\n@@\n-one\n+1\n*** End Patch\n';
  const calls = [edit('utils/deep/b.ts', 'two', '2'), edit('Utils/deep/B.ts', '2', '22'), ['apply_patch', patch]];
  box.addSession(turn('Go', 'Done.', ...calls.map(([name, args]) => call(name, args))), { name: 'work' });
  fs.rmSync(path.join(box.project, 'a.ts'));
  box.write('A.ts', '1\n');
  box.write('utils/deep/b.ts', '22\n');
  await expectRoundTrip(before);
});
