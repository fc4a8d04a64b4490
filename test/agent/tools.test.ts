import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { replaceOnce } from '../../src/agent/tools/text-file';
import { dataOf, typesIn, until, workbench } from './support';

const isAlive = (pid: number) => {
  try {
    return (
      process.kill(pid, 0) && !/\) Z /.test(fs.existsSync('/proc') ? fs.readFileSync(`/proc/${pid}/stat`, 'utf8') : '')
    );
  } catch {
    return false;
  }
};

test('view reads ranges, folders and marked files, and pages a long one', async () => {
  const { box, results } = await workbench();
  box.write('a.txt', Buffer.from('\ufeff一\r\n二\r\n三\r\n', 'utf16le'));
  box.write('sub/long.txt', Array.from({ length: 9000 }, (_, index) => `line ${index + 1}`).join('\n'));
  box.write('b.bin', Buffer.of(1, 0, 2));
  const [range, folder, long, binary, missing, past] = await results(
    ['view', { path: 'a.txt', view_range: [2, -1] }],
    ['view', { path: '.', view_range: null }],
    ['view', { path: 'sub/long.txt' }],
    ['view', { path: 'b.bin' }],
    ['view', { path: 'none' }],
    ['view', { path: 'a.txt', view_range: [9, 12] }],
  );
  expect([range, folder]).toEqual(['二\n三', 'a.txt\nb.bin\nsub/']);
  expect(long).toMatch(/^line 1\n[\s\S]*\nline (\d+)\n\[Lines 1-\1 of 9000\./);
  expect([binary, missing, past].join()).toMatch(/is not text.*does not exist.*has 3 lines/);
});

test('edit keeps line ends, marks, modes and links, and create replaces nothing', async () => {
  const { box, results } = await workbench({ allowAll: true });
  const file = box.write('run.sh', '\ufeffone\r\ntwo\r\nthree\nthree');
  fs.chmodSync(file, 0o751);
  fs.symlinkSync('run.sh', `${box.project}/link.sh`);
  const [, twice, absent, exists] = await results(
    ['edit', { path: 'link.sh', old_str: 'one\ntwo', new_str: '$&\n2\n3' }],
    ['edit', { path: 'run.sh', old_str: 'three', new_str: '' }],
    ['edit', { path: 'run.sh', old_str: 'four', new_str: '' }],
    ['create', { path: 'run.sh', file_text: '' }],
    ['create', { path: '新/文件.txt', file_text: '好' }],
  );
  expect(fs.readFileSync(file, 'utf8')).toBe('\ufeff$&\r\n2\r\n3\r\nthree\nthree');
  expect(fs.statSync(file).mode & 0o777).toBe(0o751);
  expect([twice, absent, exists].join()).toMatch(/more than once.*not in the file.*already exists/);
  expect(fs.readFileSync(`${box.project}/新/文件.txt`, 'utf8')).toBe('好');
});

test('a replacement changes only its own bytes, in any encoding and with any line ends', () => {
  const lines = fc.array(fc.string({ unit: fc.constantFrom('a', ' ', '中', '😀') }), { maxLength: 4 });
  const encoders = fc.constantFrom(
    (text) => Buffer.from(text),
    (text) => Buffer.from(`\ufeff${text}`),
    (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
    (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
    (text) => Buffer.concat([Buffer.of(0xd6, 0xd0), Buffer.from(text)]),
  );
  fc.assert(
    fc.property(lines, lines, fc.constantFrom('\n', '\r\n'), encoders, (above, below, end, encode) => {
      const fileOf = (...middle) => encode([...above, ...middle, ...below].join(end));
      expect(replaceOnce(fileOf('X', 'Y'), 'X\nY', '1\n2\r\n3')).toEqual(fileOf('1', '2', '3'));
    }),
    { seed: 4, numRuns: 200 },
  );
});

test('a turn’s edits and commands can be undone', async () => {
  const { box, runner, results } = await workbench({ allowAll: true });
  box.write('a.txt', 'old');
  await results(['edit', { path: 'a.txt', old_str: 'old', new_str: 'new' }], ['bash', { command: 'echo x > b.txt' }]);
  await runner.release();
  await box.json(['undo', runner.ref.id, '--yes']);
  expect([fs.readdirSync(box.project), fs.readFileSync(`${box.project}/a.txt`, 'utf8')]).toEqual([['a.txt'], 'old']);
});

test('grep and glob cover several paths, and leave out ignored, secret and linked files', async () => {
  const { box, results } = await workbench();
  for (const name of ['a/x.ts', 'a/deep/y.tsx', 'b/z.ts', 'c/w.ts', 'a/.env', 'a/gen.ts'])
    box.write(name, 'first\r\nNeedle 针\r\nlast\r\n');
  box.write('a/.gitignore', 'gen.ts');
  fs.symlinkSync(box.write('../outside.ts', 'Needle'), `${box.project}/b/link.md`);
  const [content, around, names, absolute, bad] = await results(
    ['grep', { pattern: 'needle 针$', '-i': true, paths: ['a', 'b'] }],
    ['grep', { pattern: 'Needle', paths: 'c/w.ts', '-A': 1 }],
    ['glob', { pattern: '**/*.{ts,tsx}', paths: ['a', 'c'] }],
    ['glob', { pattern: `${box.project}/b/*.ts` }],
    ['grep', { pattern: '(' }],
  );
  expect(content).toBe(
    'a/deep/y.tsx:2:Needle 针\na/x.ts:2:Needle 针\nb/z.ts:2:Needle 针\n[Skipped 1 file that may hold secrets.]',
  );
  expect(around).toBe('c/w.ts:2:Needle 针\nc/w.ts-3-last');
  expect([names, absolute]).toEqual(['a/deep/y.tsx\na/x.ts\nc/w.ts', 'b/z.ts']);
  expect(bad).toContain('unclosed group');
});

test('brackets in a glob are a set of characters, or part of a name', async () => {
  const { box, results } = await workbench();
  for (const name of ['app/[id]/page.tsx', 'app/[...slug]/page.tsx', 'app/i/page.tsx']) box.write(name, '');
  expect(await results(['glob', { pattern: 'app/[id]/*' }], ['glob', { pattern: '**/[...slug]/*.tsx' }])).toEqual([
    'app/[id]/page.tsx\napp/i/page.tsx',
    'app/[...slug]/page.tsx',
  ]);
});

test('grep counts, looks around a match, leaves out binary files, and ends on a pattern that backtracks', async () => {
  const { box, results } = await workbench();
  box.write('a.txt', `${'a'.repeat(80)}!\n${'x'.repeat(900)}price: 7\nprice: 8\n`);
  box.write('b.bin', 'price: 9\n\0');
  box.write('c.txt', Buffer.from('\ufeffprice: 价\n', 'utf16le'));
  const [slow, counted, behind] = await results(
    ['grep', { pattern: '^(a+)+$' }],
    ['grep', { pattern: 'price', output_mode: 'count' }],
    ['grep', { pattern: '(?<=price: )[7价]' }],
  );
  expect([slow, counted]).toEqual(['No matches.', 'a.txt:2\nc.txt:1']);
  expect(behind).toMatch(/^a\.txt:2:…x+price: 7…\nc\.txt:1:price: 价$/);
});

test('a command gives its exit code, has a time limit, and leaves large output in files/', async () => {
  const bench = await workbench({ allowAll: true });
  const [failed, late, large] = await bench.results(
    ['bash', { command: 'echo oops >&2; cat; exit 3' }],
    ['bash', { command: 'sleep 600', timeout: 0.2 }],
    ['bash', { command: 'seq 100000' }],
  );
  expect(failed).toBe('oops\n<exited with exit code 3>');
  expect(late).toContain('time limit');
  expect(large).toMatch(/\n1\n2\n[\s\S]*\n100000\n<exited with exit code 0>$/);
  expect(large.length).toBeLessThan(7000);
  const saved = /is in (\S+):/.exec(large)[1];
  expect(saved).toContain(`${bench.runner.ref.dir}/files/`);
  expect(await bench.results(['view', { path: saved, view_range: [54321, 54321] }])).toEqual(['54321']);
});

test.each([
  ['in its process group', 'sleep 600 & echo $! > pid; wait'],
  ['in a group of their own', 'set -m; sleep 600 & echo $! > pid; wait'],
])('cancelling ends a command’s children %s, and each call gets a result', async (_, command) => {
  const calls = [
    { name: 'bash', args: { command } },
    { name: 'create', args: { path: 'never', file_text: '' } },
  ];
  const { box, runner } = await workbench({ respond: [{ calls }], allowAll: true });
  const outcome = runner.submit('go');
  const pid = await until(
    () => fs.existsSync(`${box.project}/pid`) && Number(fs.readFileSync(`${box.project}/pid`, 'utf8')),
  );
  await runner.cancel();
  await until(() => !isAlive(pid));
  expect(await outcome).toBe('cancelled');
  expect(dataOf(runner.ref, 'tool.execution_complete').map(({ success }) => success)).toEqual([false, false]);
  expect([typesIn(runner.ref).at(-1), fs.readdirSync(box.project)]).toEqual(['abort', ['pid']]);
});

test('bad arguments and unknown tools go back to the model as failed calls', async () => {
  const { results } = await workbench();
  const [broken, wrong, unknown] = await results(['view', '{"path": "a'], ['edit', { path: 3 }], ['constructor', {}]);
  expect(broken).toContain('not a JSON object');
  expect(wrong).toMatch(/not valid[\s\S]*path[\s\S]*old_str/);
  expect(unknown).toContain('There is no tool "constructor"');
});

test('an edit that lacks new_str deletes nothing', async () => {
  const { box, results } = await workbench({ allowAll: true });
  const file = box.write('a.txt', 'keep this');
  const [result] = await results(['edit', { path: 'a.txt', old_str: 'this', new_string: 'that' }]);
  expect([result, fs.readFileSync(file, 'utf8')]).toEqual([expect.stringContaining('new_str'), 'keep this']);
});
