import { fit, overlaid, piece, type Row, space } from './row';
import type { ListPosition } from './scroll';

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
  size: { width: number; height: number },
  isFocused: boolean,
  rowOf: (item: T, width: number) => Row,
): Row[] {
  return items
    .slice(top, top + size.height)
    .map((item, at) => listRow(rowOf(item, size.width - 2), size.width, isFocused && top + at === index));
}

export const indented = (rows: Row[]): Row[] => rows.map((row) => [space(1), ...row]);
