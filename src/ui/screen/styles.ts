import type { Style, Theme } from '../../base/settings/theme';
import { isSameRow, type Piece, type Row } from '../text/row';

export const styleOf = (theme: Theme, { role = 'text', over }: Piece): Style => ({
  ...theme.text,
  ...theme[role],
  ...(over && theme[over]),
});

/** Remembers what `convert` makes of each pair of roles. */
export function byRoles<T>(theme: Theme, convert: (style: Style) => T): (piece: Piece) => T {
  const known = new Map<string, T>();
  return (piece) => {
    const key = `${piece.role} ${piece.over}`;
    if (!known.has(key)) known.set(key, convert(styleOf(theme, piece)));
    return known.get(key) as T;
  };
}

const sgrOf = ({ fg, bg, bold, underline, inverse }: Style) =>
  `\x1b[${['0', bold && '1', underline && '4', inverse && '7', fg !== undefined && `38;5;${fg}`, bg !== undefined && `48;5;${bg}`].filter(Boolean).join(';')}m`;

/** The rows that differ from those shown, as escape sequences. It paints the frames that come before blessed has loaded. */
export function changedRows(rows: Row[], shown: Row[], theme: Theme): string {
  const sgr = byRoles(theme, sgrOf);
  const painted = (row: Row, y: number) =>
    `\x1b[${y + 1}H${row.map((piece) => sgr(piece) + piece.text).join('')}\x1b[m`;
  return rows.map((row, y) => (isSameRow(row, shown[y]) ? '' : painted(row, y))).join('');
}
