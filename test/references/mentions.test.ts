import fc from 'fast-check';
import { expect, test } from 'vitest';
import { viewOfDisk } from '../../src/agent/references/disk';
import { findMentions, formatMention, mentionAt } from '../../src/agent/references/mentions';
import { findTargets } from '../../src/agent/references/targets';
import { project } from './project';

const FILES = [
  'a.py',
  'b.py',
  'my notes.md',
  '文档/登录（旧）.md',
  'app/[id]/(shop)/page.tsx',
  'lib/@scope/x.js',
  'example.com',
  'cache/x.py',
  'scope/pkg/index.js',
];

test.each([
  ['@a.py，然后', ['a.py']],
  ['看看@a.py和@b.py的区别', ['a.py', 'b.py']],
  ["(@a.py), @b.py. Is it @a.py? [@b.py] @a.py's **@b.py**", ['a.py', 'b.py', 'a.py', 'b.py', 'a.py', 'b.py']],
  ['@a.py,@b.py', ['a.py', 'b.py']],
  ['@a.py:1-2。@a.py#L1-L2 @a.py: yes', ['a.py:1-2', 'a.py#L1-L2', 'a.py']],
  [
    '@"my notes.md":1-2 @\'my notes.md\' @“my notes.md” @my\\ notes.md',
    ['my notes.md:1-2', ...Array(3).fill('my notes.md')],
  ],
  ['@文档/登录（旧）.md（重要）', ['文档/登录（旧）.md']],
  ['@文档/里有什么？', ['文档/']],
  ['@app/[id]/(shop)/page.tsx', ['app/[id]/(shop)/page.tsx']],
  ['@app/[id]/(shop)/*.tsx @app/*.tsx', ['app/[id]/(shop)/*.tsx']],
  ['@lib/@scope/x.js', ['lib/@scope/x.js']],
  ['@*.py，然后 @**/*.{py,md}, @*.py里 (@?.py) @*.py?', ['*.py', '**/*.{py,md}', '*.py', '?.py', '*.py']],
  ['@app/**, @文档/*。', ['app/**', '文档/*']],
  [
    '(@http://127.0.0.1/a_(b)?c=1). @http://127.0.0.1/熊猫，好',
    ['http://127.0.0.1/a_(b)?c=1', 'http://127.0.0.1/熊猫'],
  ],
  ['me@example.com @types/node @app.route("/") @app("x") \\@a.py @文档/没有.md @@ -1 @. @/ @a.pyc', []],
  [`@http://127.0.0.1/a${')'.repeat(200_000)}`, ['http://127.0.0.1/a']],
  ['```\n@a.py\n```\n@b.py', ['b.py']],
  ['Why does `curl -d @a.py` fail, or ``x ` @a.py``? See `x`@b.py', ['b.py']],
  ['运行`cat @a.py`以后看@b.py的结果', ['b.py']],
  ['A stray ` here\n\n@a.py and ` there', ['a.py']],
  ['1. Run:\n    ````md\n    ```\n    @a.py\n    ```\n    ````\n@b.py', ['b.py']],
  ['See: ```\n\n@a.py\n```\n@b.py\n~~~py\n@a.py\n~~~\n```js\n@a.py', ['b.py']],
  ['```\ns = "```" @a.py\n```\n```@a.py``` @b.py', ['b.py']],
  ['    x = a / b\n        ~~~^~~\nFix @a.py', ['a.py']],
  ['init/<@http://127.0.0.1/a.js:44:9\r\n@http://127.0.0.1/b.js?t=1:1:1\r\n  async*$@a.py:1:2\n@b.py:1:1', []],
  ['渲染@http://127.0.0.1:80/a.js:1:2 and @http://127.0.0.1/a.js line 2 > eval:1:1, @http://127.0.0.1/a.js:7', []],
  ['Explain @a.py:1:2 and @http://127.0.0.1:80/a\n看看@b.py:1:2', ['a.py:1', 'http://127.0.0.1:80/a', 'b.py:1']],
  ['@cache\n@other(1)\ndef f():\n/** Reads.\n * @cache\n */', []],
  ['Error: no\n    at foo (@a.py:1:2)\n    at @a.py:3:4\nSee @b.py', ['b.py']],
  ['@cache\nWhat is in it?', ['cache']],
  ['import x from \'@scope/pkg\';\n"@scope/pkg": "^20"\nnpm i -D @scope/pkg @a.py', ['a.py']],
  ['curl -d @a.py -F f=@a.py --data-binary "@a.py" josé@example.com', []],
  [`@${'{a,b}'.repeat(40)} @{1..99999999} @${'x'.repeat(5000)} @a\0b`, []],
])('prompt %#', async (prompt, labels) => {
  const box = project(Object.fromEntries(FILES.map((file) => [file, '1\n2\n'])));
  const { targets } = await findTargets(prompt, { cwd: box.project }, viewOfDisk());
  expect(targets.map(({ label }) => label)).toEqual(labels);
});

test.each([
  ['see @src/mi', { start: 4, query: 'src/mi' }],
  ['看@', { start: 1, query: '' }],
  ['@"my no', { start: 0, query: 'my no' }],
  ['@a.py和@lib/@sc', { start: 6, query: 'lib/@sc' }],
  ['me@exam', undefined],
  ['@a.py ', undefined],
  ['@https://a', undefined],
])('the mention at the end of %j', (text, expected) => {
  expect(mentionAt(`${text}rest`, text.length)).toEqual(expected);
});

test('a completed path is read back as itself', () => {
  const name = fc.string({ unit: fc.constantFrom(...'ab文 .,，()[]@"/*'), maxLength: 12 });
  fc.assert(
    fc.property(name, name, (head, tail) => {
      const file = `${head}x${tail}`;
      expect(findMentions(`see ${formatMention(file)} now`)[0].readings[0].name).toBe(file);
    }),
    { seed: 1, numRuns: 500 },
  );
});
