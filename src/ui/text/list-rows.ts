import type { Size } from '../screen/screen';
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

/** A row on screen, with the index of its item. A heading has none. */
export interface ListedRow {
  row: Row;
  index?: number;
}

export interface GroupedList<T> {
  count: number;
  itemAt(index: number): T | undefined;
  /** By default, the item at the position is. */
  isSelected?(item: T): boolean;
  groupOf(item: T): string | undefined;
  headingOf(group: string, first: T): Row;
  heightOf(item: T): number;
  rowsOf(item: T): Row[];
}

/** The rows in view of a list whose items come under headings, and differ in height. It scrolls to the selection. */
export function groupedRows<T>(
  position: ListPosition,
  { width, height }: Size,
  isFocused: boolean,
  list: GroupedList<T>,
): ListedRow[] {
  const groupAt = (index: number) => {
    const item = list.itemAt(index);
    return item && list.groupOf(item);
  };
  const headingAt = (index: number, top: number) =>
    index === top || groupAt(index) !== groupAt(index - 1) ? groupAt(index) : undefined;
  const fits = (top: number, last: number) => {
    let rows = 0;
    for (let index = top; index <= last && rows <= height; index++) {
      const item = list.itemAt(index);
      rows += (item ? list.heightOf(item) : 1) + (headingAt(index, top) ? 1 : 0);
    }
    return rows <= height;
  };
  position.moveTo(position.index, list.count);
  let top = Math.max(0, position.index - height, Math.min(position.top, position.index));
  while (top < position.index && !fits(top, position.index)) top++;
  while (top > 0 && list.count - top < height && fits(top - 1, list.count - 1)) top--;
  const rows: ListedRow[] = [];
  for (let index = top, item = list.itemAt(index); item && rows.length < height; item = list.itemAt(++index)) {
    const heading = headingAt(index, top);
    if (heading && rows.length === height - 1 && index > top) break;
    if (heading) rows.push({ row: [space(1), ...list.headingOf(heading, item)] });
    const isSelected = list.isSelected?.(item) ?? index === position.index;
    for (const row of list.rowsOf(item)) rows.push({ row: listRow(row, width, isSelected, isFocused), index });
  }
  position.top = top;
  position.visible = Math.max(
    1,
    (rows.slice(0, height).findLast(({ index }) => index !== undefined)?.index ?? top) - top,
  );
  return rows.slice(0, height);
}
