/** A row within a list of items that each take several. */
export interface Place {
  index: number;
  row: number;
}

/** Asks only for the heights of the items that it passes, so a long list costs no more than a short one. */
export interface Heights {
  count: number;
  heightAt(index: number): number;
}

export const isBefore = (a: Place, b: Place): boolean => a.index < b.index || (a.index === b.index && a.row < b.row);

/** The place `rows` further on. `short` is how many rows were missing at either end. */
export function advance(from: Place, rows: number, { count, heightAt }: Heights): Place & { short: number } {
  let { index } = from;
  let row = from.row + rows;
  while (row < 0 && index > 0) row += heightAt(--index);
  while (index < count && row >= heightAt(index)) row -= heightAt(index++);
  const isOutside = row < 0 || index >= count;
  return { index, row: isOutside ? 0 : row, short: isOutside ? Math.abs(row) : 0 };
}

/** Where a view of this height starts when it shows the end. */
export const lastScreen = (height: number, heights: Heights): Place & { short: number } =>
  advance({ index: heights.count, row: 0 }, -height, heights);

/** Scrolls, but never past the last screen. */
export function scrolled(from: Place, rows: number, height: number, heights: Heights): Place {
  const moved = advance(from, rows, heights);
  return advance(moved, height, heights).index < heights.count ? moved : lastScreen(height, heights);
}
