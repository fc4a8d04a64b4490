/** A row within a list of items that each take several. */
export interface ScrollPosition {
  index: number;
  row: number;
}

/** Asks only for the heights of the items that it passes, so a long list costs no more than a short one. */
export interface Heights {
  count: number;
  heightAt(index: number): number;
}

/** More steps than any list has. */
export const FAR = Number.MAX_SAFE_INTEGER / 4;

export const isBefore = (a: ScrollPosition, b: ScrollPosition): boolean =>
  a.index < b.index || (a.index === b.index && a.row < b.row);

/** The place `rows` further on. `short` is how many rows were missing at either end. */
export function advance(
  from: ScrollPosition,
  rows: number,
  { count, heightAt }: Heights,
): ScrollPosition & { short: number } {
  let { index } = from;
  let row = from.row + rows;
  while (row < 0 && index > 0) row += heightAt(--index);
  while (index < count && row >= heightAt(index)) row -= heightAt(index++);
  const isOutside = row < 0 || index >= count;
  return { index, row: isOutside ? 0 : row, short: isOutside ? Math.abs(row) : 0 };
}

/** Where a view of this height starts when it shows the end. */
export const lastScreen = (height: number, heights: Heights): ScrollPosition & { short: number } =>
  advance({ index: heights.count, row: 0 }, -height, heights);

/** Scrolls, but never past the last screen. */
export function scrolled(from: ScrollPosition, rows: number, height: number, heights: Heights): ScrollPosition {
  const moved = advance(from, rows, heights);
  return advance(moved, height, heights).index < heights.count ? moved : lastScreen(height, heights);
}

/** The selected row of a list, and the first one in view. */
export class ListPosition {
  index = 0;
  top = 0;
  /** How many rows were last in view. */
  visible = 1;

  moveTo(index: number, count: number): void {
    this.index = Math.max(0, Math.min(index, count - 1));
  }

  /** Scrolls just enough to show the selection among `visible` rows. */
  reveal(count: number, visible: number): void {
    this.visible = visible;
    this.moveTo(this.index, count);
    this.top = Math.max(0, this.index - visible + 1, Math.min(this.top, this.index, count - visible));
  }
}
