import { fill, fit, overlaid, piece, type Row, space, truncate, widthOf } from './row';
import type { ListPosition } from './scroll';

export interface Size {
  width: number;
  height: number;
}

export interface Rect extends Size {
  x: number;
  y: number;
}

export interface Point {
  x: number;
  y: number;
}

export interface BoxContent {
  title: Row;
  rows: Row[];
  /** In the bottom border, at its left and at its right. */
  foot?: Row;
  note?: Row;
  /** Inside the border. */
  caret?: Point;
}

export const inside = ({ width, height }: Size): Size => ({ width: width - 2, height: height - 2 });

export function boxed({ title, rows, foot = [], note = [] }: BoxContent, size: Size, isFocused: boolean): Row[] {
  const role = isFocused ? 'focus' : 'border';
  const { width, height } = inside(size);
  const padded = (row: Row, room: number) =>
    widthOf(row) > 0 && room > 4 ? [space(1), ...truncate(row, room - 2), space(1)] : [];
  const edge = (corners: string, leftText: Row, rightText: Row) => {
    const right = padded(rightText, width);
    const left = padded(leftText, width - widthOf(right));
    return [
      piece(corners.charAt(0), role),
      ...left,
      fill('─', width - widthOf(left) - widthOf(right), role),
      ...right,
      piece(corners.charAt(1), role),
    ];
  };
  const side = piece('│', role);
  const heading = isFocused
    ? title.map((part) => (part.role === 'title' ? { ...part, role: 'key' as const } : part))
    : title;
  return [
    edge('╭╮', heading, []),
    ...Array.from({ length: height }, (_, y) => [side, ...fit(rows[y] ?? [], width), side]),
    edge('╰╯', foot, note),
  ];
}

export const CURSOR_BAR = piece('▌', 'focus');

/** One row of a list, with a margin that shows whether it is selected. `row` is two columns narrower than the result. */
export function listRow(row: Row, width: number, isSelected: boolean, isFocused = true): Row {
  const body = [...fit(row, width - 2), space(1)];
  if (!isSelected) return [space(1), ...body];
  return isFocused ? [CURSOR_BAR, ...overlaid(body, 'selection')] : [piece('▌', 'border'), ...body];
}

export function listRows<T>(
  items: readonly T[],
  { top, index }: Pick<ListPosition, 'top' | 'index'>,
  size: Size,
  isFocused: boolean,
  rowOf: (item: T, width: number) => Row,
): Row[] {
  return items
    .slice(top, top + size.height)
    .map((item, at) => listRow(rowOf(item, size.width - 2), size.width, isFocused && top + at === index));
}

export const indented = (rows: Row[]): Row[] => rows.map((row) => [space(1), ...row]);
