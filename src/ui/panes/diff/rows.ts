import type { Marked, Role } from '../../../base/text/roles';
import { textWidth } from '../../../base/text/width';
import { baseName } from '../../../events/paths';
import type { Highlight } from '../../text/markdown';
import type { Row } from '../../text/row';
import { fill, piece, rowOf, space, widthOf } from '../../text/row';
import { breaksOf, wrap } from '../../text/wrap';
import type { Review, ReviewLine } from './review';

/** Code is coloured this many lines at a time. */
const CHUNK_LINES = 120;
/** From this width on, a line has its number on both sides. */
const WIDE = 76;

const LOOKS: Record<string, { sign?: Role; line?: Role; word?: Role }> = {
  '+': { sign: 'added', line: 'added-line', word: 'added-word' },
  '-': { sign: 'removed', line: 'removed-line', word: 'removed-word' },
};

/** highlight.js knows most extensions as names of their languages. */
const languageOf = (file: string) =>
  baseName(file)
    .toLowerCase()
    .replace(/^.*\./, '')
    .replace(/^(?:vue|svelte|htm)$/, 'html')
    .replace(/^ps[dm]1$/, 'ps1');

function splitLines(marked: readonly Marked[]): Marked[][] {
  const lines: Marked[][] = [[]];
  for (const [text, role] of marked)
    for (const [at, part] of text.split('\n').entries()) {
      if (at > 0) lines.push([]);
      lines.at(-1)?.push([part, role]);
    }
  return lines;
}

/** Lays out the lines of one review, as they come into view. */
export class ReviewRows {
  readonly #digits: number;
  /** By the index of each line whose chunk has been coloured. */
  readonly #coloured = new Map<number, Marked[]>();

  constructor(
    private readonly review: Review,
    private readonly highlight: Highlight,
  ) {
    const ends = review.hunks.map(({ to }) => review.lines[to - 1]);
    this.#digits = String(ends.reduce((most, line) => Math.max(most, line?.before ?? 0, line?.after ?? 0), 10)).length;
  }

  #gutterWidth(width: number): number {
    return (width >= WIDE ? 2 : 1) * (this.#digits + 1) + 2;
  }

  heightAt(index: number, width: number): number {
    const line = this.review.lines[index] as ReviewLine;
    return line.kind === 'code'
      ? breaksOf(line.text, width - this.#gutterWidth(width), false).length + 1
      : this.rowsAt(index, width).length;
  }

  rowsAt(index: number, width: number): Row[] {
    const line = this.review.lines[index] as ReviewLine;
    switch (line.kind) {
      case 'file':
        return [...(index > 0 ? [[]] : []), rowOf([line.text, 'heading'])];
      case 'hunk':
        return [[fill('╌', width - textWidth(line.text) - 1, 'border'), piece(` ${line.text}`, 'muted')]];
      case 'code':
        return this.#codeRows(line, this.#colouredAt(index), width);
      default:
        return wrap([[line.text, line.kind === 'note' ? 'muted' : 'warning']], width);
    }
  }

  /** A line is coloured among the others of its own version of the file. */
  #colouredAt(index: number): Marked[] {
    const { lines, hunks } = this.review;
    const line = lines[index] as ReviewLine;
    const hunk = hunks[line.hunk];
    if (hunk && !this.#coloured.has(index)) {
      const from = index - ((index - hunk.from - 1) % CHUNK_LINES);
      const places = Array.from({ length: Math.min(CHUNK_LINES, hunk.to - from) }, (_, at) => from + at);
      const own = places.filter((at) => lines[at]?.mark !== (line.mark === '-' ? '+' : '-'));
      const marked = this.highlight(own.map((at) => lines[at]?.text).join('\n'), languageOf(hunk.path));
      for (const [at, coloured] of (marked ? splitLines(marked) : []).entries())
        this.#coloured.set(own[at] as number, coloured);
    }
    return this.#coloured.get(index) ?? [[line.text]];
  }

  #codeRows({ text, mark = ' ', before, after, words = [] }: ReviewLine, coloured: Marked[], width: number): Row[] {
    const look = LOOKS[mark] ?? {};
    const gutter = this.#gutterWidth(width);
    const breaks = breaksOf(text, width - gutter, false);
    const cuts = [...words, ...breaks].sort((a, b) => a - b);
    const rows: Row[] = [[]];
    let at = 0;
    for (const [part, role] of coloured)
      for (const end = at + part.length; at < end; ) {
        const to = Math.min(end, cuts.find((cut) => cut > at) ?? end);
        if (breaks.includes(at)) rows.push([]);
        const isChanged = words.filter((edge) => edge <= at).length % 2 === 1;
        rows.at(-1)?.push(piece(text.slice(at, to), role, isChanged ? look.word : look.line));
        at = to;
      }
    const numbers =
      width >= WIDE ? [mark === '+' ? '' : before, mark === '-' ? '' : after] : [mark === '-' ? before : after];
    const label = numbers.map((number) => `${String(number ?? '').padStart(this.#digits)} `).join('');
    return rows.map((row, part) => [
      piece(part === 0 ? label : ' '.repeat(gutter - 2), look.sign ?? 'muted', look.line),
      piece(mark, look.sign, look.word),
      piece(' ', undefined, look.line),
      ...row,
      { ...space(width - gutter - widthOf(row)), over: look.line },
    ]);
  }
}
