import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { ReferenceAssistant } from '../../src/agent/references/assistant';
import { indexPaths } from '../../src/agent/references/completion/path-index';
import { rankPaths } from '../../src/agent/references/completion/rank';
import { describeReference } from '../../src/agent/references/reference';
import { loadTokenizer } from '../../src/base/text/tokens';
import { project } from './project';

function assistant() {
  const made = new ReferenceAssistant();
  onTestFinished(() => made.stop());
  return made;
}

const PATHS = [
  'README.md',
  'src/auth.ts',
  'src/oauth.ts',
  'src/auth/token-store.ts',
  'src/middleware.ts',
  '文档/登录.md',
];

test.each([
  ['', ['文档/', 'src/', 'README.md']],
  ['auth', ['src/auth/', 'src/auth.ts', 'src/oauth.ts', 'src/auth/token-store.ts']],
  ['src/', ['src/auth/', 'src/auth.ts', 'src/oauth.ts', 'src/middleware.ts']],
  ['readme', ['README.md']],
  ['satok', ['src/auth/token-store.ts']],
  ['midlleware', ['src/middleware.ts']],
  ['登录', ['文档/登录.md']],
])('%j completes to %j first', (query, expected) => {
  expect(rankPaths(indexPaths(PATHS), query, expected.length)).toEqual(expected);
});

test('the matches of a short query are the paths that hold its characters in order', () => {
  const word = (maxLength) => fc.string({ unit: fc.constantFrom(...'abc文'), minLength: 1, maxLength });
  const file = fc.array(word(4), { minLength: 1, maxLength: 3 }).map((parts) => parts.join('/'));
  fc.assert(
    fc.property(fc.uniqueArray(file), word(3), (files, query) => {
      const found = rankPaths(indexPaths(files), query, 1000).filter((path) => !path.endsWith('/'));
      expect(found.sort()).toEqual(files.filter((path) => new RegExp([...query].join('.*')).test(path)).sort());
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('completion covers added folders and new files, and offers ignored ones only inside their folder', async () => {
  const box = project({ '.gitignore': 'dist', 'dist/notes.js': '', 'my notes.md': '', '../other/notes.txt': '' });
  const editor = assistant();
  const inserts = async (query, folders?) =>
    (await editor.complete(box.project, query, folders)).map(({ insert }) => insert);
  expect(await inserts('notes')).toEqual(['@"my notes.md"']);
  expect(await inserts('notes.txt', [`${box.root}/other`])).toEqual([`@${box.root}/other/notes.txt`]);
  expect(await inserts('dist/')).toEqual(['@dist/notes.js']);
  expect(await inserts('../oth')).toEqual(['@../other/']);
  box.write('fresh.ts', '');
  await editor.refresh(box.project);
  expect(await inserts('fresh')).toEqual(['@fresh.ts']);
});

test('the price is the count of what is sent, and only the latest call is answered', async () => {
  const box = project({ 'src/a.md': '登录重构。\n'.repeat(500), 'src/.env': 'A=1' });
  const editor = assistant();
  const options = { cwd: box.project };
  const [overtaken, price] = await Promise.all([editor.price('@sr', options), editor.price('@src', options)]);
  const counted = (await loadTokenizer())((await box.resolve('@src')).sent);
  expect(overtaken).toBeUndefined();
  expect(Math.abs(price.tokens - counted)).toBeLessThan(25);
  expect(describeReference(price.references[0])).toMatch(/^@src ~\d\.\dk tokens, 1 file, left out: 1 secret$/);
  expect((await editor.price('@src', { ...options, budget: 100 })).refusal).toContain('src/a.md');
});
