import { inert } from '../../base/text/inert';
import type { Marked, Role } from '../../base/text/roles';
import { takeColumns, textWidth } from '../../base/text/width';

/** Inert text on one line. `over` is a second role, laid over the first. */
export interface Piece {
  text: string;
  width: number;
  role?: Role;
  over?: Role;
}

export type Row = Piece[];

const PLAIN = /^[ -~\u2010-\u2027\u2190-\u22ff\u2500-\u25fc\u3001-\u3029\u4e00-\u9fff\uff01-\uff5e]*$/;
/** Terminals disagree on the width of joined and styled emoji. Without these, each part has one width everywhere. */
const UNSTEADY = /\p{Cf}|\p{Variation_Selector}|\u20e3|\p{Emoji_Modifier}/gu;

export const printable = (text: string): string =>
  PLAIN.test(text) ? text : inert(text).replace(UNSTEADY, '').replaceAll('\t', '    ');

/** The only way in which text gets on screen. */
export function piece(raw: string, role?: Role, over?: Role): Piece {
  const text = printable(raw).replaceAll('\n', ' ');
  return { text, width: textWidth(text), role, over };
}

export const rowOf = (...marked: Marked[]): Row => marked.map(([text, role]) => piece(text, role));

export const fill = (character: string, width: number, role?: Role): Piece => ({
  text: character.repeat(Math.max(0, width)),
  width: Math.max(0, width),
  role,
});

export const space = (width: number): Piece => fill(' ', width);

export const widthOf = (row: Row): number => row.reduce((sum, { width }) => sum + width, 0);

/** The columns from `from` up to `to`. Half of a wide character becomes a space. */
export function slice(row: Row, from: number, to: number): Row {
  const sliced: Row = [];
  let x = 0;
  for (const part of row) {
    const [start, end] = [Math.max(0, from - x), Math.min(part.width, to - x)];
    x += part.width;
    if (start === 0 && end === part.width) sliced.push(part);
    else if (start < end) {
      const head = takeColumns(part.text, start);
      const isSplit = textWidth(head) < start;
      const rest =
        (isSplit ? ' ' : '') + part.text.slice(isSplit ? takeColumns(part.text, start + 1).length : head.length);
      const text = takeColumns(rest, end - start);
      sliced.push({ ...part, text: text + ' '.repeat(end - start - textWidth(text)), width: end - start });
    }
  }
  return sliced;
}

export function truncate(row: Row, width: number): Row {
  if (widthOf(row) <= width) return row;
  const kept = slice(row, 0, width - 1);
  return width > 0 ? [...kept, { text: '…', width: 1, role: kept.at(-1)?.role }] : [];
}

/** Exactly this wide. */
export function fit(row: Row, width: number): Row {
  const missing = width - widthOf(row);
  return missing > 0 ? [...row, space(missing)] : truncate(row, width);
}

/** `right` is pushed to the right edge, and `left` gives way to it. */
export function spread(left: Row, right: Row, width: number): Row {
  const taken = widthOf(right);
  return taken === 0 || taken >= width - 4 ? fit(left, width) : [...fit(left, width - taken - 1), space(1), ...right];
}

export const overlaid = (row: Row, over: Role): Row => row.map((part) => ({ ...part, over: part.over ?? over }));

/** Marks each place where one of the terms occurs, in any letter case. */
export function highlighted(row: Row, terms: readonly string[] | undefined): Row {
  const wanted = terms?.filter(Boolean).map((term) => term.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&'));
  if (!wanted?.length) return row;
  const text = row.map((part) => part.text).join('');
  const marked: Row = [];
  let x = 0;
  for (const { 0: found, index } of text.matchAll(new RegExp(wanted.join('|'), 'gi'))) {
    const start = textWidth(text.slice(0, index));
    const end = start + textWidth(found);
    marked.push(...slice(row, x, start), ...overlaid(slice(row, start, end), 'match'));
    x = end;
  }
  return [...marked, ...slice(row, x, Number.POSITIVE_INFINITY)];
}
