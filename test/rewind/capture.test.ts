import fs from 'node:fs';
import path from 'node:path';
import { execaSync } from 'execa';
import { expect, test } from 'vitest';
import { beginCapture } from '../../src/rewind/capture/capture';
import { hashOf, listBlobs, readBlob, totalBytes } from '../../src/store/captures/blobs';
import { captureFile, recordsIn } from '../../src/store/captures/records';
import { sandbox, treeOf } from '../support/sandbox';
import { around } from './support';

function setUp(options = {}) {
  const box = sandbox();
  const ref = box.addSession([]);
  const capture = beginCapture(box.environment, ref, { eventId: 'turn', folders: [box.project], ...options });
  const sh = (script) => execaSync('sh', ['-c', script], { cwd: box.project, env: box.variables });
  const shown = (state) =>
    state.kind === 'file' ? readBlob(box.home, state.hash).toString() : (state.why ?? state.target ?? null);
  const changes = () =>
    recordsIn(captureFile(ref, 'turn')).flatMap(({ by, changes }) =>
      changes.map(({ path: file, before, after }) => [
        by,
        path.relative(box.project, file),
        shown(before),
        shown(after),
      ]),
    );
  const gaps = () => recordsIn(captureFile(ref, 'turn')).flatMap((record) => record.gaps);
  return {
    box,
    ref,
    capture,
    sh,
    changes,
    gaps,
    run: (script) => around(capture.beforeCommand(script), () => sh(script)),
  };
}

test('a command is recorded without what the user saved before it, and only changed files become blobs', async () => {
  const { box, capture, run, changes } = setUp();
  for (const name of ['a', 'b', 'untouched']) box.write(name, name);
  await run('true');
  box.write('a', 'mine');
  await run('printf x >> a; rm b; mkdir -p 新/d; printf c > 新/d/c');
  await capture.end();
  expect(changes().sort()).toEqual([
    ['scan', 'a', 'mine', 'minex'],
    ['scan', 'b', 'b', null],
    ['scan', '新/d/c', null, 'c'],
  ]);
  expect(listBlobs(box.home)).toHaveLength(4);
});

test('a rewrite of the same size in the same instant is seen', async () => {
  const { box, capture, changes } = setUp();
  box.write('a', '00');
  for (let n = 10; n < 30; n++) await around(capture.beforeCommand(''), () => box.write('a', String(n)));
  expect(changes()).toHaveLength(20);
});

test('a small ignored file is scanned, an ignored folder is not, and what stops being ignored does not pass for new', async () => {
  const { box, run, changes, gaps } = setUp({ limits: { ignoredFileBytes: 10 } });
  box.write('.gitignore', '\ufeff.env\r\n*.log\r\nout/\r\n');
  box.write('.env', 'secret');
  box.write('big.log', 'more than ten bytes');
  box.write('out/old', 'built');
  await run('echo 1 > out/new; mkdir node_modules; echo 1 > node_modules/m; printf changed > .env; rm big.log');
  expect(changes().sort()).toEqual([
    ['scan', '.env', 'secret', 'changed'],
    ['scan', 'big.log', 'it is larger than 10 B', null],
  ]);
  expect(gaps()).toEqual([expect.stringMatching(/changed what is ignored or outside.*out\/new.*node_modules/)]);
  await run(': > .gitignore; printf again > out/old');
  expect(changes().filter(([, , before]) => before === null)).toEqual([]);
  expect(changes()).toContainEqual(['scan', 'out/old', 'it was ignored until then', 'again']);
});

test('the whole repository is scanned, or only the working folder if the repository is too large', async () => {
  const inFolder = async (limits) => {
    const { box, ref, sh, changes, gaps } = setUp();
    sh('git init -q; mkdir api web; touch api/a web/b web/c web/d');
    const folders = [path.join(box.project, 'api')];
    const capture = beginCapture(box.environment, ref, { eventId: 'turn', folders, limits });
    await around(capture.beforeCommand(''), () => sh('rm api/a web/b'));
    return {
      files: changes()
        .map(([, file]) => file)
        .sort(),
      gaps: gaps(),
    };
  };
  expect(await inFolder({})).toEqual({ files: ['api/a', 'web/b'], gaps: [] });
  expect(await inFolder({ scannedEntries: 4 })).toEqual({
    files: ['api/a'],
    gaps: [expect.stringMatching(/^Only .*api was scanned/)],
  });
});

test('the copy of a secret file is on the disk while a command runs, and gone after it unless the file changed', async () => {
  const { box, capture, run } = setUp();
  const key = `-----BEGIN PRIVATE KEY-----\n${'k'.repeat(64)}\n`;
  box.write('.env', 'PASSWORD=zebra');
  box.write('notes', key);
  const stored = () => Object.values(treeOf(box.home)).join();
  const copiesOf = (text) => [text, Buffer.from(text).toString('base64')].filter((form) => stored().includes(form));
  await around(capture.beforeCommand('cat .env'), () => expect(copiesOf('PASSWORD=zebra')).toHaveLength(1));
  await around(capture.beforeFiles(['.env']), () => {});
  expect([copiesOf('PASSWORD=zebra'), copiesOf(key)]).toEqual([[], []]);
  await run('rm .env');
  expect([copiesOf('PASSWORD=zebra'), copiesOf(key)]).toEqual([['PASSWORD=zebra'], []]);
});

test('saved copies grow with the change and not with the file', async () => {
  const { box, capture, changes } = setUp();
  const lines = Array.from({ length: 16_000 }, (_, n) => hashOf(String(n)));
  const write = () => box.write('lock', lines.join('\n'));
  write();
  for (let n = 0; n < 40; n++) {
    lines[(n * 7919) % lines.length] = `edit ${n}`;
    await around(capture.beforeFiles(['lock']), write);
  }
  expect(totalBytes(listBlobs(box.home))).toBeLessThan(2 * fs.statSync(write()).size);
  expect(changes().at(-1)[3]).toBe(lines.join('\n'));
});

test('a file that becomes ignored does not pass for deleted', async () => {
  const { box, run, changes } = setUp();
  box.write('keep/a', 'a');
  await run('printf keep/ > .gitignore');
  expect(changes()).toEqual([['scan', '.gitignore', null, 'keep/']]);
});

test("a tracked file is scanned although a rule ignores it, and the repository's own files are never written", async () => {
  const { box, sh, run, changes } = setUp();
  box.write('.gitignore', 'dist/\n');
  box.write('dist/kept.js', 'old');
  sh('git init -q; git add -f .; echo private >> .git/info/exclude');
  box.write('../.config/git/ignore', 'cache/');
  const repository = treeOf(path.join(box.project, '.git'));
  await run(
    'printf new > dist/kept.js; echo 1 > dist/other.js; mkdir private cache; echo 1 > private/a; echo 1 > cache/a',
  );
  expect(changes()).toEqual([['scan', 'dist/kept.js', 'old', 'new']]);
  expect(treeOf(path.join(box.project, '.git'))).toEqual(repository);
});

test('a linked worktree follows the exclude file that it shares with the main one', async () => {
  const { sh, run, changes } = setUp();
  sh('git init -q ../main; git -C ../main -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m first');
  sh('git -C ../main worktree add -q ../project; echo private/ >> ../main/.git/info/exclude');
  await run('mkdir private; echo 1 > private/a; printf 2 > b');
  expect(changes()).toEqual([['scan', 'b', null, '2']]);
});

test('a file tool that runs beside a command is recorded once, in order, and through a link', async () => {
  const { box, capture, sh, changes } = setUp();
  box.write('a', '1');
  fs.symlinkSync('a', path.join(box.project, 'link'));
  const after = await capture.beforeCommand('');
  sh('printf 2 > a');
  await around(capture.beforeFiles(['link']), () => box.write('link', '3'));
  sh('printf 4 > a');
  await after();
  expect(changes()).toEqual([
    ['scan', 'a', '1', '2'],
    ['tool', 'a', '2', '3'],
    ['scan', 'a', '3', '4'],
  ]);
});

test('a command that did not wait is covered, without what the user saved before it', async () => {
  const { box, capture, sh, changes } = setUp();
  sh('printf 1 > a; mkdir docs; touch docs/gone');
  await capture.prepare();
  sh('printf mine > saved; rm docs/gone; sleep 0.6');
  await capture.beforeCommand('', { hasBegun: true });
  box.write('a', '2');
  await capture.end();
  expect(changes()).toEqual([['scan', 'a', '1', '2']]);
});

test('a file past the limit on size is named, and does not hold up the command', async () => {
  const { box, run, changes } = setUp({ limits: { scannedFileBytes: 3 } });
  box.write('big', 'large');
  await run('rm big');
  expect(changes()).toEqual([['scan', 'big', 'it is larger than 3 B', null]]);
});

test.for([
  [{ scannedEntries: 2 }, 'has over 2 files and folders'],
  [{ baselineBytes: 3 }, 'holds over 3 B of files'],
])('in a folder past %o, a command does not run', async ([limits, why]) => {
  const { box, sh, run } = setUp({ limits });
  sh('echo 1 > a; echo 2 > b');
  await expect(run('rm a')).rejects.toThrow(why);
  expect(treeOf(box.project)).toEqual({ a: '1\n', b: '2\n' });
});

test('the command that fills the store is captured whole, and the next tool does not run', async () => {
  const { box, capture, run, changes } = setUp({ limits: { storeBytes: 3 } });
  for (const name of ['a', 'b', 'c']) box.write(name, `only ${name}`);
  await run('rm a b');
  expect(changes().sort()).toEqual([
    ['scan', 'a', 'only a', null],
    ['scan', 'b', 'only b', null],
  ]);
  await expect(run('rm c')).rejects.toThrow('The saved copies have reached 3 B');
  await expect(capture.beforeFiles(['c'])).rejects.toThrow('The saved copies have reached 3 B');
});

test('a home folder is never scanned', async () => {
  const { box, ref, changes, gaps } = setUp();
  const capture = beginCapture(box.environment, ref, { eventId: 'turn', folders: [box.root] });
  await around(capture.beforeCommand(''), () => box.write('a', 'a'));
  expect(changes()).toEqual([]);
  expect(gaps()).toEqual([expect.stringContaining('a home folder')]);
});

test('a tool does not run if its file cannot be saved first', async () => {
  const { box, capture } = setUp();
  box.write('a', 'only copy');
  box.write(path.join(box.home, 'ctxdeck'), 'in the way');
  await expect(around(capture.beforeFiles(['a']), () => box.write('a', ''))).rejects.toThrow(
    'could not be saved for undo',
  );
  expect(treeOf(box.project)).toEqual({ a: 'only copy' });
});

test('in a folder large enough to be scanned from both ends, every change is found', async () => {
  const { box, capture, changes } = setUp();
  for (let n = 0; n < 3000; n++) box.write(`${n % 30}/${n}`, 'old');
  const expected = [];
  for (let round = 0; round < 6; round++) {
    await around(capture.beforeCommand(''), () => {
      for (let n = round; n < 3000; n += 97) {
        box.write(`${n % 30}/${n}`, 'new');
        expected.push(['scan', path.join(`${n % 30}`, `${n}`), 'old', 'new']);
      }
    });
  }
  expect(changes().sort()).toEqual(expected.sort());
});
