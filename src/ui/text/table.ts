import { fit, piece, type Row, space, truncate, widthOf } from './row';

export interface Column<T> {
  title: string;
  /** The least that it takes. */
  width: number;
  /** It takes a share of the spare room, up to this width. */
  upTo?: number;
  isRight?: boolean;
  /** It is left out, last first, if the others need the room. */
  isOptional?: boolean;
  cell(item: T, width: number): Row;
}

/** Lays columns out in a width, and gives the row of their titles and a maker of the others. */
export function tableOf<T>(all: readonly Column<T>[], width: number): { head: Row; rowOf(item: T): Row } {
  const columns = [...all];
  const spareWith = (gap: number) => width + gap - columns.reduce((sum, column) => sum + column.width + gap, 0);
  while (spareWith(1) < 0 && columns.some(({ isOptional }) => isOptional))
    columns.splice(
      columns.findLastIndex(({ isOptional }) => isOptional),
      1,
    );
  const gap = spareWith(2) > 2 * columns.length ? 2 : 1;
  const wanted = columns.reduce((sum, column) => sum + (column.upTo ?? column.width) - column.width, 0);
  const share = Math.min(1, Math.max(0, spareWith(gap)) / (wanted || 1));
  const widths = columns.map(
    (column) => column.width + Math.floor(share * ((column.upTo ?? column.width) - column.width)),
  );
  // The first column takes what is left, or gives what is missing.
  widths[0] = Math.max(4, (widths[0] as number) + width + gap - widths.reduce((sum, own) => sum + own + gap, 0));
  const joined = (cellOf: (column: Column<T>, width: number) => Row) =>
    columns.flatMap((column, at) => {
      const own = widths[at] as number;
      const cell = truncate(cellOf(column, own), own);
      return [space(at > 0 ? gap : 0), ...(column.isRight ? [space(own - widthOf(cell)), ...cell] : fit(cell, own))];
    });
  return {
    head: joined(({ title }) => [piece(title, 'title')]),
    rowOf: (item) => joined(({ cell }, own) => cell(item, own)),
  };
}
