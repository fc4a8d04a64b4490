import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { applyRewind, redo } from '../../src/rewind/rewind';
import { treeOf } from '../support/sandbox';
import { stateOf, workbench } from './support';

/** The pause makes these files older than any command. */
const START = `mkdir -p ../out build src data/raw; printf 'build\\ndata\\n*.log\\n' > .gitignore; echo rows > data/raw/r.csv
  echo 'cp data/raw/* . && rm data/raw/*' > near.sh; echo 'cp ../out/spec got; rm ../out/spec' > far.sh; echo far > ../out/spec; echo built > build/x
  echo a > src/a; echo notes > notes; head -c 6000000 /dev/zero > src/big; sleep 0.05`;

function setUp() {
  const bench = workbench();
  bench.sh(START);
  return bench;
}

test.for([
  ['mv ../out/spec .', 'spec'],
  ['mv ../out/* src', 'src/spec'],
  ['mv ../out/spec notes', 'notes'],
  ['mv build/x x', 'x'],
  ['cp build/x y; rm -r build', 'y'],
  ['D=../out; cp $D/spec . && rm $D/spec', 'spec'],
  ['sh near.sh', 'r.csv'],
  ['sh far.sh', 'got'],
  [`node -e "fs.writeFileSync('got', fs.readFileSync('../out/spec')); fs.rmSync('../out/spec')"`, 'got'],
  ['mv build kept', 'kept/x'],
  ['gzip src/big', 'src/big.gz'],
  ['cd .. && cat out/spec > project/copy && rm out/spec', 'copy'],
  ['cat ../out/spec >> notes; rm ../out/spec', 'notes'],
  ['gzip ../out/spec; zcat ../out/spec.gz > notes; rm ../out/spec.gz', 'notes'],
  ['tr a-z A-Z < ../out/spec > notes; rm ../out/spec', 'notes'],
  ['tail -c 9 src/big > notes; rm src/big', 'notes'],
  ['tar czf all.tgz build && rm -r build', 'all.tgz'],
  ['tar cf all.tar -C ../out . && find ../out -type f -delete', 'all.tar'],
  ['sh -c "mv ../ou\\t/spec moved"', 'moved'],
  ['sh -c "tar czf a.tgz ../ou\\t --remove-files"', 'a.tgz'],
])('after `%s`, undo leaves %s', async ([script, name]) => {
  const { box, turn, rewind } = setUp();
  await turn('go', script);
  const content = treeOf(box.project)[name];
  expect((await rewind()).left).toContainEqual(
    expect.objectContaining({ name, why: expect.stringContaining('last copy') }),
  );
  expect(treeOf(box.project)[name]).toBe(content);
});

test.for([
  'cp ../out/spec .',
  'cp -p ../out/spec .',
  'cp -a ../out copy',
  'gzip notes',
  'tr a-z A-Z < ../out/spec > notes',
  'echo src >> .gitignore; echo b > src/a; echo c > src/a',
  'mv notes other; echo more >> other',
  'tar czf a.tgz notes src/a --remove-files',
  'tar cf a.tar notes; mkdir x; tar xf a.tar -C x',
  'mv src/big large',
  'mv build src/build; mv src lib',
])('`%s` is undone whole, and redone', async (script) => {
  const { box, ref, turn, rewind } = setUp();
  const before = stateOf(box.project);
  await turn('go', ...script.split('; '));
  const after = stateOf(box.project);
  expect((await rewind()).left).toEqual([]);
  expect(stateOf(box.project)).toEqual(before);
  expect((await redo(ref)).left).toEqual([]);
  expect(stateOf(box.project)).toEqual(after);
});

test('what a file that has to stay has overwritten comes back among the files of the session', async () => {
  const { ref, turn, rewind, read } = setUp();
  await turn('go', 'mv ../out/spec notes');
  const { restored } = await rewind();
  expect([read('notes'), ...restored.map(read)]).toEqual(['far\n', 'notes\n']);
  expect(restored[0]).toContain(path.join(ref.dir, 'files'));
});

test('a copy stays if a later command, or the user, has removed its source', async () => {
  const { box, sh, turn, rewind } = setUp();
  await turn('go', 'cp ../out/spec .', 'tar cf b.tar build', 'rm build/x', 'echo new > unrelated');
  sh('rm ../out/spec');
  await rewind();
  expect(Object.keys(treeOf(box.project)).sort()).toEqual([
    '.gitignore',
    'b.tar',
    'data/raw/r.csv',
    'far.sh',
    'near.sh',
    'notes',
    'spec',
    'src/a',
    'src/big',
  ]);
});

test('an edit goes back although the same command removed what is not saved, and the preview names that', async () => {
  const { read, turn, plan, rewind } = setUp();
  await turn('go', 'sed -i s/notes/edited/ notes; rm -r src/big build ../out/spec');
  expect(await plan()).toMatchObject({
    files: [
      { name: 'notes', action: 'restore' },
      { name: 'src/big', action: 'leave', why: 'it was not captured, because it is larger than 5.0 MB' },
    ],
    gaps: [
      expect.stringMatching(/removed what is ignored or outside.*build.*out\/spec/),
      expect.stringContaining('a copy of 1 file is kept'),
    ],
  });
  await rewind();
  expect(read('notes')).toBe('notes\n');
});

test('a moved file stays if its old place is taken, kept, unticked or not asked for', async () => {
  const { box, ref, sh, turn, plan, read } = setUp();
  await turn('go', 'mv notes renamed; mv src/a b');
  const staying = { path: path.join(box.project, 'renamed'), action: 'leave' };
  for (const flags of [
    ['--keep', 'notes'],
    ['--file', 'renamed'],
  ])
    expect((await box.json(['undo', ref.id, '--dry-run', ...flags])).files).toContainEqual(
      expect.objectContaining(staying),
    );
  const paths = ['renamed', 'b', 'src/a'].map((name) => path.join(box.project, name));
  expect(await applyRewind(box.environment, ref, await plan(), { scope: 'files', paths })).toMatchObject({
    restored: paths.slice(1),
    left: [{ name: 'renamed', why: 'it is the last copy of notes, which does not come back' }],
  });
  sh('echo mine > notes');
  await box.json(['undo', ref.id, '--yes']);
  expect([read('renamed'), read('notes')]).toEqual(['notes\n', 'mine\n']);
});

test('there is no limit on how many files one command changes', async () => {
  const { box, turn, plan } = workbench();
  fs.mkdirSync(path.join(box.project, 'd'));
  for (let n = 0; n < 5100; n++) fs.writeFileSync(path.join(box.project, `d/${n}`), String(n % 50));
  await turn('go', 'mv d e');
  const actions = (await plan()).files.map(({ action }) => action);
  expect(['recreate', 'delete'].map((action) => actions.filter((it) => it === action).length)).toEqual([5100, 5100]);
});

test.for([
  ['under its name', ['echo Far. > src/spec', 'rm ../out/spec'], 'src/spec'],
  ['under another', ['printf far > other', 'rm ../out/spec'], 'other'],
  ['by way of a scratch file', ['mv ../out/spec ../t', 'cp ../t got; rm ../t'], 'got'],
])('a file that was written out again %s stays once its original is removed', async ([, scripts, name]) => {
  const { turn, rewind } = setUp();
  await turn('go', ...scripts);
  expect((await rewind()).left).toContainEqual(
    expect.objectContaining({ name, why: expect.stringContaining('last copy') }),
  );
});

test.for([
  [['rm -r build; echo new > new']],
  [['echo new > new; ls .', 'rm -r build']],
  [['sort notes > ../t', 'cp ../t new; rm ../t']],
])('removing build output or a scratch file keeps nothing from going: %j', async ([scripts]) => {
  const { box, turn, rewind } = setUp();
  await turn('go', ...scripts);
  await rewind();
  expect(treeOf(box.project)).not.toHaveProperty('new');
});

test.for([
  ['a path that it works out', 'd=$(dirname "$PWD")/ou; cat "$d"t/spec > got; rm "$d"t/spec', 'far\n'],
  ['a build folder', 'sh clean.sh', 'built\n'],
  ['the depths of a large ignored folder', 'sh deep.sh', 'deep\n'],
])('what a script took unseen from %s outlives an undo and an emptied trash', async ([, script, text]) => {
  const { box, ref, sh, turn, plan } = setUp();
  sh(`mkdir -p data/a/b/c; echo deep > data/a/b/c/f; (cd data; seq 2100 | xargs touch)
    echo 'cat build/x > got; rm build/x' > clean.sh; echo 'cat data/a/b/c/f > got; rm data/a/b/c/f' > deep.sh`);
  await turn('go', script);
  const { gaps } = await plan();
  await box.json(['undo', ref.id, '--yes']);
  await box.json(['trash', '--empty', '--yes']);
  const spares = path.join(ref.dir, 'ctxdeck/undone');
  expect(gaps).toContainEqual(expect.stringContaining(`a copy of 1 file is kept in ${spares}`));
  expect(Object.entries(treeOf(spares))).toEqual([[expect.stringMatching(/Z\/got$/), text]]);
});

test('nothing is set aside after plain commands or a move, and a redo takes back what was', async () => {
  const { ref, turn, rewind } = setUp();
  const hasSpares = () => fs.existsSync(path.join(ref.dir, 'ctxdeck/undone'));
  for (const [script, expected] of [
    ['echo new > new; sed -i s/notes/x/ notes', false],
    ['sh -c "mv notes other"', false],
    ['sh -c "echo new > new"', true],
  ]) {
    await turn('go', script);
    await rewind();
    expect(hasSpares()).toBe(expected);
  }
  await redo(ref);
  expect(hasSpares()).toBe(false);
});

test.for([
  ['a script of its own', [['../fix.sh', 'echo b > src/a'], 'sh ../fix.sh', 'rm ../fix.sh']],
  ['a file on the way', ['sed s/a/b/ src/a > ../a.tmp', 'mv ../a.tmp src/a']],
  ['a build', ['echo b > src/a; rm -r build; mkdir build; cp src/a build/']],
  ['a folder that it searched', ['grep -rl rows data; echo b > src/a', 'rm -r data/raw']],
])('an edit goes back although the agent removed %s', async ([, actions]) => {
  const { turn, rewind, read } = setUp();
  await turn('go', ...actions);
  await rewind();
  expect(read('src/a')).toBe('a\n');
});

test('what the model wrote beside the removal of an ignored file is set aside', async () => {
  const { ref, turn, rewind, read } = setUp();
  await turn('go', ['notes', 'merged: rows\n'], 'rm data/raw/r.csv');
  await rewind();
  expect([read('notes'), Object.values(treeOf(path.join(ref.dir, 'ctxdeck/undone')))]).toEqual([
    'notes\n',
    ['merged: rows\n'],
  ]);
});
