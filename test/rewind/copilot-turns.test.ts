import fs from 'node:fs';
import path from 'node:path';
import { structuredPatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { asBytes, parseHunks, reverseHunks } from '../../src/rewind/history/hunks';
import { snapshotBack } from '../../src/rewind/history/snapshot';
import { hashOf } from '../../src/store/captures/blobs';
import { sessionRef } from '../../src/store/home/layout';
import { readSnapshots } from '../../src/store/home/snapshots';
import { append, call, setTimes, turn } from '../support/events';
import { sandbox, treeOf } from '../support/sandbox';
import { compaction, workbench } from './support';

const CALC = 'def add(a, b):\n    return a - b\n\n\ndef mul(a, b):\n    return a * b\n';
const FIXED = CALC.replace('a - b', 'a + b');

/** A recorded session, moved to the sandbox's project. */
function recorded(name, files) {
  const box = sandbox();
  const ref = box.addRecorded(name);
  const change = (file, edit) =>
    fs.writeFileSync(path.join(ref.dir, file), edit(fs.readFileSync(path.join(ref.dir, file), 'utf8')));
  for (const file of Object.keys(treeOf(ref.dir)).filter((file) => /\.(?:jsonl?|yaml)$/.test(file)))
    change(file, (text) => text.replaceAll('/home/dev/project', box.project));
  for (const [file, content] of Object.entries(files)) box.write(file, content);
  return { ...workbench(box, ref), change };
}

test.for(['snapshots', 'log alone'])(
  'a patch that edits, adds, deletes and moves goes back from the %s',
  async (source) => {
    const { box, ref, rewind } = recorded('1.0.102-apply-patch', {
      'calc.py': FIXED,
      'src/new.py': 'X = 1\n',
      'src/const.py': 'PI = 3.1416\n',
    });
    if (source !== 'snapshots') fs.rmSync(path.join(ref.dir, 'rewind-file-snapshots'), { recursive: true });
    expect((await rewind()).left).toEqual([]);
    expect(treeOf(box.project)).toEqual({
      'calc.py': CALC,
      'README.md': '# Calculator\n\nAdds and multiplies.\n',
      'src/util.py': 'PI = 3.14\n',
    });
  },
);

test("Copilot's snapshot notices a change far from the agent's edit", async () => {
  const { rewind, read } = recorded('1.0.102-rewind', { 'calc.py': `${FIXED}# mine\n` });
  expect((await rewind(1)).left).toMatchObject([{ name: 'calc.py' }]);
  expect(read('calc.py')).toBe(`${FIXED}# mine\n`);
});

test('a 1.0.40 session goes back without git', async () => {
  const { box, rewind } = recorded('1.0.40-compaction', { 'calc.py': FIXED, 'CHANGES.md': 'Fixed add\n' });
  fs.copyFileSync(
    path.join(
      import.meta.dirname,
      '../fixtures/recorded/1.0.40-compaction/rewind-snapshots/backups/9771a548fe2ba989-1798841604119',
    ),
    path.join(box.project, 'CHANGES.md'),
  );
  expect((await rewind(1)).left).toEqual([]);
  expect(treeOf(box.project)).toEqual({ 'calc.py': CALC });
});

test.for([
  ['during the turn is taken from the commit', '2027-01-01T22:13:06.412Z', 'as committed\n'],
  ["after the turn is the user's", '2027-01-01T22:13:18.900Z', FIXED],
])('in a 1.0.40 snapshot, a change that no edit explains %s', async ([, mtime, expected]) => {
  const { box, sh, change, plan, rewind, read } = recorded('1.0.40-compaction', { 'calc.py': 'as committed\n' });
  const commit = sh(
    'git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm start; git rev-parse HEAD',
  ).stdout;
  box.write('calc.py', FIXED);
  change('events.jsonl', (text) => text.replaceAll(/("(?:toolN|n)ame"):"edit"/g, '$1:"bash"'));
  change('rewind-snapshots/index.json', (text) =>
    text.replaceAll(/829d8\w+/g, commit).replaceAll('2027-01-01T22:13:06.412Z', mtime),
  );
  const repository = treeOf(path.join(box.project, '.git'));
  expect((await plan(1)).files).toMatchObject(expected === FIXED ? [] : [{ name: 'calc.py', fromScan: true }]);
  await rewind(1);
  expect(read('calc.py')).toBe(expected);
  expect(treeOf(path.join(box.project, '.git'))).toEqual(repository);
});

test('logged edits are reversed only where they fit exactly once, and the rest says why', async () => {
  const { box, ref, plan, rewind } = workbench();
  const edit = (file, content, old_str, new_str) => call('edit', { path: box.write(file, content), old_str, new_str });
  append(
    ref,
    turn(
      'edit',
      'Done.',
      edit('crlf', Buffer.from('\xff\r\nnew\r\nlines\r\n', 'latin1'), 'old $&\nline', 'new\nlines'),
      edit('removed', 'rest', 'gone', ''),
      edit('twice', 'new new', 'old', 'new'),
      edit('user', 'mine', 'old', 'new'),
      call('bash', { command: 'make' }),
    ),
  );
  expect((await plan()).gaps).toEqual([expect.stringContaining('Commands ran without a scan in turn 1')]);
  expect((await rewind()).left.map(({ why }) => why)).toEqual([
    expect.stringContaining('does not say where'),
    expect.stringContaining('more than one place'),
    expect.stringContaining('was changed after'),
  ]);
  expect(treeOf(box.project)).toEqual({
    crlf: '\xff\r\nold $&\r\nline\r\n',
    removed: 'rest',
    twice: 'new new',
    user: 'mine',
  });
});

test("a logged path outside the session's folders needs its own yes, and a repository or the store is never written", async () => {
  const { box, ref, sh, plan, rewind } = workbench();
  sh('mkdir ../far; ln -s ../far link');
  const names = ['../dots', 'link/linked', '.git/config', '../.copilot/settings.json'];
  for (const name of names) box.write(name, 'text');
  append(
    ref,
    turn(
      'write',
      'Done.',
      ...[...names, 'C:\\work\\a'].map((name) => call('create', { path: name, file_text: 'text' })),
    ),
  );
  const { files } = await plan();
  expect(files.filter(({ action }) => action !== 'leave')).toMatchObject([
    { name: path.join(box.root, 'dots'), isOutside: true },
    { name: path.join(box.root, 'far/linked'), isOutside: true },
  ]);
  const all = files.map((file) => file.path);
  const { restored, left } = await rewind(1, {
    paths: all,
    confirmedOutside: all.filter((file) => !file.endsWith('dots')),
  });
  expect([restored, left.length]).toEqual([[path.join(box.root, 'far/linked')], 4]);
  expect(names.map((name) => fs.existsSync(path.join(box.project, name)))).toEqual([true, false, true, true]);
});

test("a diff in Copilot's form reverses to the exact bytes", () => {
  const lines = fc.array(fc.constantFrom('a', 'b', '', '中文', '-x', '+y', '@@ z', ' '), {
    minLength: 1,
    maxLength: 25,
    size: 'max',
  });
  fc.assert(
    fc.property(
      lines,
      lines,
      fc.constantFrom('\n', '\r\n'),
      fc.constantFrom('', '\ufeff'),
      (before, after, end, bom) => {
        // A file of one line does not tell which line end it used to have.
        fc.pre(after.length > 1);
        const { hunks } = structuredPatch('', '', `${before.join('\n')}\n`, `${after.join('\n')}\n`, '', '', {
          context: 3,
        });
        const diff = hunks.flatMap((hunk) => [
          `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
          ...hunk.lines,
        ]);
        expect(reverseHunks(asBytes(bom + after.join(end)), parseHunks(diff))).toBe(asBytes(bom + before.join(end)));
      },
    ),
    { seed: 5, numRuns: 1000 },
  );
});

test('a reversed line ends as the line that replaced it did', () => {
  expect(reverseHunks('a\r\nb\nD\n', parseHunks(['@@ -2,2 +2,2 @@', ' b', '-d', '+D']))).toBe('a\r\nb\nd\n');
});

test("a fork, and a fork of that, still have the changes that only Copilot's snapshots know", async () => {
  const box = sandbox();
  const { id } = box.addRecorded('1.0.102-tools');
  const changesOf = async (session) => (await box.run(['chronicle', session, '--by-turn'])).stdout;
  const fork = await box.json(['fork', (await box.json(['fork', id, '--yes'])).id, '--yes']);
  expect(readSnapshots(sessionRef(box.home, fork.id)).map(({ eventId }) => eventId)).toEqual(
    readSnapshots(sessionRef(box.home, id)).map(({ eventId }) => eventId),
  );
  expect(readSnapshots(sessionRef(box.home, id))).not.toEqual([]);
  expect(await changesOf(fork.id)).toEqual(await changesOf(id));
});

test("a byte that is not UTF-8 comes back from the snapshot, although Copilot's edit lost it", () => {
  const box = sandbox();
  const [before, after] = [Buffer.from('caf\xe9\nold\n', 'latin1'), Buffer.from('caf\ufffd\nnew\n')];
  const images = {
    before: { kind: 'content', hash: hashOf(before), backup: box.write('backup', before) },
    after: { kind: 'content', hash: hashOf(after) },
  };
  const file = (bytes) => ({ kind: 'file', bytes, mode: 0o644 });
  const logged = [{ back: () => ({ kind: 'undone', state: file(Buffer.from('caf\ufffd\nold\n')) }) }];
  expect(snapshotBack(images, { logged, hasCommands: false }, file(after))).toMatchObject({ state: { bytes: before } });
});

test('a light fork undoes from the snapshots, and names the turns whose steps it lacks', async () => {
  const { box, ref } = recorded('1.0.102-rewind', { 'calc.py': FIXED });
  setTimes(ref, Date.now() - 60_000);
  append(ref, [...compaction(1), ...turn('Later')]);
  const { id } = await box.json(['fork', ref.id, '--light', '--yes']);
  expect((await box.run(['undo', id, '--dry-run'])).stdout).not.toContain('light fork lacks');
  expect((await box.run(['rewind', id, '1', '--yes'])).stdout).toContain('light fork lacks the steps of turn');
  expect(treeOf(box.project)).toEqual({ 'calc.py': CALC });
});
