import type { Style, Theme } from '../settings/theme';
import type { Piece, Row } from '../view/row';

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

/** A whole screen as escape sequences. It paints the first frames, which come before blessed has loaded. */
export function wholeScreen(rows: Row[], theme: Theme): string {
  const sgr = byRoles(theme, sgrOf);
  return `${rows.map((row, y) => `\x1b[${y + 1}H${row.map((piece) => sgr(piece) + piece.text).join('')}`).join('')}\x1b[m`;
}
