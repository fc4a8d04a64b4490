import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fold } from '../../src/base/text/fold';
import { Matcher } from '../../src/search/match';
import { rawPattern } from '../../src/search/raw-pattern';
import { filesMatching } from '../../src/search/ripgrep';
import { propertyRuns } from '../support/damage';
import { sandbox } from '../support/sandbox';

const PIECES = [...'aZ9 \n\t"\\/<.*[(|登录ÉéßΣςİЖ😀\u00a0\u3000\u2028', 'e\u0301', '\r\n', ' \x1b[1m'];
const text = (minLength) =>
  fc.array(fc.constantFrom(...PIECES), { minLength, maxLength: 6 }).map((pieces) => pieces.join(''));
const placed = fc.tuple(text(0), text(1).filter(fold), text(0));
const asAscii = (json) =>
  json.replace(/[^ -~]|</g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`).replaceAll('/', '\\/');
const spellings = (whole) => [JSON.stringify(whole), asAscii(JSON.stringify(whole))];

test('the range is where the phrase is in the excerpt, which is well formed', () => {
  fc.assert(
    fc.property(placed, fc.nat(20), ([before, phrase, after], times) => {
      const { excerpt, range } = new Matcher([fold(phrase)]).inText(
        before.repeat(times) + phrase + after.repeat(times),
      );
      expect([fold(excerpt.slice(range.start, range.end)), excerpt.isWellFormed()]).toEqual([fold(phrase), true]);
    }),
    propertyRuns(500),
  );
});

test('a match is placed rightly after a letter that grows in lower case, and an empty phrase has none', () => {
  expect(new Matcher('ab').inText('İ AB ab').range).toEqual({ start: 2, end: 4 });
  expect(new Matcher(' ').inText('a b')).toBeUndefined();
});

test('the pattern fits however JSON spells the phrase', () => {
  fc.assert(
    fc.property(placed, (parts) => {
      for (const json of spellings(parts.join('')))
        expect(Buffer.from(json).toString('latin1')).toMatch(new RegExp(rawPattern(fold(parts[1])), 'i'));
    }),
    propertyRuns(1000),
  );
});

test('ripgrep reads the pattern as JavaScript does', async () => {
  const { project } = sandbox();
  fs.writeFileSync(path.join(project, 'other'), '---');
  await fc.assert(
    fc.asyncProperty(placed, async (parts) => {
      for (const [at, json] of spellings(parts.join('')).entries())
        fs.writeFileSync(path.join(project, `${at}`), `\0${json}`);
      const found = await filesMatching(
        rawPattern(fold(parts[1])),
        project,
        ['0', '1', 'other', 'gone'],
        new AbortController().signal,
      );
      expect(found?.sort()).toEqual(['0', '1']);
    }),
    propertyRuns(40),
  );
});
