import fs from 'node:fs';
import path from 'node:path';
import { execaSync } from 'execa';
import { expect, test } from 'vitest';
import { beginCapture } from '../../src/rewind/capture';
import { listBlobs, readBlob } from '../../src/store/blobs';
import { readCaptures } from '../../src/store/captures';
import { sandbox, treeOf } from '../support/sandbox';

function setUp(options = {}) {
  const box = sandbox();
  const ref = box.addSession([]);
  const capture = beginCapture(box.environment, ref, { eventId: 'turn', folders: [box.project], ...options });
  const sh = (script) => execaSync('sh', ['-c', script], { cwd: box.project, env: box.variables });
  const shown = (state) =>
    state.kind === 'file' ? readBlob(box.home, state.hash).toString() : (state.why ?? state.target ?? null);
  const changes = () =>
    readCaptures(ref, 'turn').flatMap(({ by, changes }) =>
      changes.map(({ path: file, before, after }) => [
        by,
        path.relative(box.project, file),
        shown(before),
        shown(after),
      ]),
    );
  const gaps = () => readCaptures(ref, 'turn').flatMap((record) => record.gaps);
  return { box, ref, capture, sh, changes, gaps, run: (script) => capture.aroundShell(() => sh(script)) };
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
  expect(treeOf(box.environment.cacheDir)).toEqual({});
});

test('a rewrite of the same size in the same instant is seen', async () => {
  const { box, capture, changes } = setUp();
  box.write('a', '00');
  for (let n = 10; n < 30; n++) await capture.aroundShell(() => box.write('a', String(n)));
  expect(changes()).toHaveLength(20);
});

test('ignored files are left to file tools, and one that stops being ignored does not pass for new', async () => {
  const { box, capture, run, changes } = setUp();
  box.write('.gitignore', '\ufeff.env\r\nout/\r\n');
  box.write('.env', 'secret');
  box.write('out/old', 'built');
  await run('echo 1 > out/new; mkdir node_modules; echo 1 > node_modules/m');
  await capture.aroundFile('.env', () => box.write('.env', 'changed'));
  expect(changes()).toEqual([['tool', '.env', 'secret', 'changed']]);
  await run(': > .gitignore; printf again > out/old');
  expect(changes().filter(([, , before]) => before === null)).toEqual([]);
  expect(changes()).toContainEqual(['scan', 'out/old', 'it was ignored until then', 'again']);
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
  box.write('../.config/git/ignore', '*.swp');
  const repository = treeOf(path.join(box.project, '.git'));
  await run('printf new > dist/kept.js; echo 1 > dist/other.js; echo 1 > private; echo 1 > a.swp');
  expect(changes()).toEqual([['scan', 'dist/kept.js', 'old', 'new']]);
  expect(treeOf(path.join(box.project, '.git'))).toEqual(repository);
});

test('a file tool that runs beside a command is recorded once, in order, and through a link', async () => {
  const { box, capture, sh, changes } = setUp();
  box.write('a', '1');
  fs.symlinkSync('a', path.join(box.project, 'link'));
  const after = await capture.beforeShell();
  sh('printf 2 > a');
  await capture.aroundFile('link', () => box.write('link', '3'));
  sh('printf 4 > a');
  await after();
  expect(changes()).toEqual([
    ['scan', 'a', '1', '2'],
    ['tool', 'a', '2', '3'],
    ['scan', 'a', '3', '4'],
  ]);
});

test("a command that did not wait is covered, and the turn's id may come last", async () => {
  const { box, capture, sh, changes } = setUp({ eventId: undefined });
  box.write('a', '1');
  await capture.prepare();
  sh('printf 2 > a');
  await capture.beforeShell({ hasBegun: true });
  capture.setEventId('turn');
  await capture.end();
  expect(changes()).toEqual([['scan', 'a', '1', '2']]);
});

test.for([
  [{ scannedFileBytes: 3 }, 'it is larger than 3 B'],
  [{ baselineBytes: 3 }, 'the folder holds more than the 3 B that a scan copies'],
  [{ storeBytes: 3 }, expect.stringContaining('the saved copies have reached 3 B')],
])('a file past %o is recorded as not captured', async ([limits, why]) => {
  const { box, run, changes } = setUp({ limits });
  box.write('big', 'large');
  await run('true');
  await run('rm big');
  expect(changes()).toEqual([['scan', 'big', why, null]]);
});

test.for([
  [{ scannedEntries: 2 }, /has over 2 files and folders/],
  [{ changesPerScan: 2 }, /changed over 2 files/],
])('a scan past %o says so', async ([limits, gap]) => {
  const { run, gaps } = setUp({ limits });
  await run('touch a b c');
  expect(gaps()).toEqual([expect.stringMatching(gap)]);
});

test('a home folder is never scanned', async () => {
  const { box, ref, changes, gaps } = setUp();
  const capture = beginCapture(box.environment, ref, { eventId: 'turn', folders: [box.root] });
  await capture.aroundShell(() => box.write('a', 'a'));
  expect(changes()).toEqual([]);
  expect(gaps()).toEqual([expect.stringContaining('a home folder')]);
});

test('a tool does not run if its file cannot be saved first', async () => {
  const { box, capture } = setUp();
  box.write('a', 'only copy');
  box.write(path.join(box.home, 'ctxdeck'), 'in the way');
  await expect(capture.aroundFile('a', () => box.write('a', ''))).rejects.toThrow('could not be saved for undo');
  expect(treeOf(box.project)).toEqual({ a: 'only copy' });
});

test('in a folder large enough to be scanned from both ends, every change is found', async () => {
  const { box, capture, changes } = setUp();
  for (let n = 0; n < 3000; n++) box.write(`${n % 30}/${n}`, 'old');
  const expected = [];
  for (let round = 0; round < 6; round++) {
    await capture.aroundShell(() => {
      for (let n = round; n < 3000; n += 97) {
        box.write(`${n % 30}/${n}`, 'new');
        expected.push(['scan', path.join(`${n % 30}`, `${n}`), 'old', 'new']);
      }
    });
  }
  expect(changes().sort()).toEqual(expected.sort());
});
