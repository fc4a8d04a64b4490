import type { Marked } from '../../base/text/roles';
import { codePointWidth, textWidth } from '../../base/text/width';
import { printable, type Row, slice } from './row';

/** Chinese punctuation that may not begin a line. */
const CLOSING = '，。、；：！？）》」』】”’…';

/** Where a line of text breaks to fit: after a space, or beside a wide character, or else wherever it must. */
export function breaksOf(text: string, width: number, isByWord = true): number[] {
  const breaks: number[] = [];
  let used = 0;
  let chance = 0;
  let usedAtChance = 0;
  let mayBreak = false;
  for (let at = 0; at < text.length; ) {
    const code = text.codePointAt(at) as number;
    const columns = codePointWidth(code);
    if (isByWord && columns > 0 && code !== 32 && (mayBreak || columns === 2) && !CLOSING.includes(text[at] as string))
      [chance, usedAtChance] = [at, used];
    if (used + columns > width && used > 0 && !(isByWord && code === 32 && used === width)) {
      const hasChance = chance > (breaks.at(-1) ?? 0) && used - usedAtChance + columns <= width;
      breaks.push(hasChance ? chance : at);
      used = hasChance ? used - usedAtChance : 0;
    }
    used += columns;
    mayBreak = code === 32 || columns === 2;
    at += code > 0xffff ? 2 : 1;
  }
  return breaks;
}

function wrapLine(line: Marked[], width: number, isByWord: boolean): Row[] {
  const breaks = breaksOf(line.map(([text]) => text).join(''), width, isByWord);
  const rows: Row[] = [[]];
  let start = 0;
  for (const [text, role] of line) {
    let from = 0;
    while (from < text.length) {
      const limit = (breaks[rows.length - 1] ?? Number.POSITIVE_INFINITY) - start;
      const cut = text.slice(from, limit);
      const shown = limit <= text.length && isByWord ? cut.trimEnd() : cut;
      if (shown) rows.at(-1)?.push({ text: shown, width: textWidth(shown), role });
      from += cut.length;
      if (limit <= text.length) rows.push([]);
    }
    start += text.length;
  }
  // One space may hang past the edge, so that it does not begin the next row.
  return rows.map((row) => slice(row, 0, width));
}

/** Lays text out in rows of at most `width` columns. Code is not broken by word, so that its spaces stay. */
export function wrap(marked: readonly Marked[], width: number, isByWord = true): Row[] {
  const lines: Marked[][] = [[]];
  for (const [raw, role] of marked) {
    for (const [at, text] of printable(raw).split('\n').entries()) {
      if (at > 0) lines.push([]);
      lines.at(-1)?.push([text, role]);
    }
  }
  return lines.flatMap((line) => wrapLine(line, Math.max(2, width), isByWord));
}

/** Puts `first` before the first row, and `rest` before each of the others. */
export const prefixed = (rows: Row[], first: Row, rest = first): Row[] =>
  rows.map((row, at) => [...(at === 0 ? first : rest), ...row]);
