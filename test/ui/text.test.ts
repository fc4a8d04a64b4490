import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitParts } from '../../src/base/text/parts';
import { textWidth } from '../../src/base/text/width';
import { markdownRows } from '../../src/ui/text/markdown';
import { fit, piece, printable, slice, widthOf } from '../../src/ui/text/row';
import { wrap } from '../../src/ui/text/wrap';

const bits = [
  'word',
  ' ',
  '\n',
  '\n\n',
  '中文',
  '，',
  '😀',
  'e\u0301',
  '\t',
  '\x1b[31m',
  '\u202e',
  '**',
  '`',
  '```\n',
  '- ',
  '> ',
  '| a | b |\n|-|-|\n',
  '&#27;',
  '\ud83d',
];
const texts = fc.array(fc.constantFrom(...bits), { maxLength: 40 }).map((parts) => parts.join(''));
const widths = fc.integer({ min: 2, max: 40 });
const textOf = (rows) =>
  rows
    .flat()
    .map(({ text }) => text)
    .join('');

test('wrapping loses nothing but white space, and no row is too wide', () => {
  const property = fc.property(texts, texts, widths, fc.boolean(), (a, b, width, isByWord) => {
    const rows = wrap([[a], [b, 'code']], width, isByWord);
    for (const row of rows) expect(widthOf(row)).toBeLessThanOrEqual(width);
    expect(textOf(rows).replace(/\s/g, '')).toBe((printable(a) + printable(b)).replace(/\s/g, ''));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a row cut or fitted to some columns takes exactly those', () => {
  const property = fc.property(texts, texts, fc.nat(20), widths, (a, b, from, width) => {
    const row = [piece(a), piece(b)];
    expect(textWidth(textOf([fit(row, width)]))).toBe(width);
    expect(textWidth(textOf([slice(row, from, from + width)]))).toBe(Math.max(0, Math.min(width, widthOf(row) - from)));
  });
  fc.assert(property, { seed: 2, numRuns: 500 });
});

test('any Markdown is drawn inert', () => {
  const property = fc.property(texts, (text) => {
    expect(textOf(markdownRows(text, 40, () => undefined))).not.toMatch(/[\x00-\x1f\u202e]/);
  });
  fc.assert(property, { seed: 3, numRuns: 500 });
  expect(textOf(markdownRows(`${'> '.repeat(2500)}deep`, 40, () => undefined))).toContain('deep');
});

test('Chinese punctuation never begins a line', () => {
  expect(wrap([['一二三，四五']], 6).map((row) => textOf([row]))).toEqual(['一二', '三，四', '五']);
});

test('a long message is cut into bounded parts, and a code block that is cut stays code', () => {
  const parts = splitParts(`Intro\n\n\`\`\`py\n${'x = 1\n\n'.repeat(3000)}\`\`\`\n\n${'y'.repeat(20_000)}`, 'markdown');
  expect(Math.max(...parts.map((part) => part.length))).toBeLessThan(6100);
  for (const part of parts.filter((part) => part.includes('x = 1'))) expect(part).toContain('```py\n');
  expect([parts.join('').match(/x = 1/g).length, parts.join('').replaceAll('```py', '').match(/y/g).length]).toEqual([
    3000, 20_000,
  ]);
});
