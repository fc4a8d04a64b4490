import type { App } from '../app';
import { type BoxContent, indented, listRows, type Rect, type Size } from '../text/box';
import { inputRow } from '../text/input-row';
import { type BlockPainter, blockPainter, type Painter } from '../text/painter';
import { fill, highlighted, piece, type Row, rowOf, spread } from '../text/row';
import { advance } from '../text/scroll';
import { type Dialog, hasMoreBelow, heightsOf, type ListLine, wasShown } from './dialog';

export interface DialogLayout {
  rect: Rect;
  /** The rows above the list. */
  inputRows: number;
  listRows: number;
  body?: BlockPainter;
}

const SMALL_WIDTH = 100;
const SMALL_LIST_ROWS = 14;

export const lineRow = ({ left, right = [], terms }: ListLine, width: number): Row =>
  spread(highlighted(rowOf(...left), terms), rowOf(...right), width);

export const smallWidth = (screen: Size): number => Math.min(screen.width - 4, SMALL_WIDTH);

export function dialogLayout(app: App, dialog: Dialog, screen: Size, painter: Painter): DialogLayout {
  const margin = screen.width > SMALL_WIDTH ? 6 : 0;
  const width = dialog.isSmall ? smallWidth(screen) : Math.min(screen.width - 2 * margin, 160);
  const most = screen.height - (screen.height > 30 ? 4 : 2);
  const inputRows = dialog.input ? (dialog.list || dialog.body ? 2 : 1) : 0;
  const { list, body } = dialog;
  const rule = list && body ? 1 : 0;
  const room = most - inputRows - rule;
  const listCap = body ? Math.max(1, Math.floor(room * 0.4)) : dialog.isSmall ? Math.min(room, SMALL_LIST_ROWS) : room;
  const isElastic = dialog.isSmall || (body && !dialog.input);
  const shown = list ? (isElastic ? Math.max(1, Math.min(list.items.length, listCap)) : listCap) : 0;
  let bodyPainter = body && blockPainter(app, painter, width - 4, Math.max(1, room - shown));
  if (body && bodyPainter && dialog.isSmall) {
    const { height } = bodyPainter;
    const { short } = advance({ index: 0, row: 0 }, height, heightsOf(body, bodyPainter));
    bodyPainter = blockPainter(app, painter, width - 4, height - short);
  }
  const height = Math.min(screen.height, 2 + inputRows + shown + rule + (bodyPainter?.height ?? 0));
  // A box that grows as its list changes keeps its top, where the text is typed.
  const y =
    dialog.isSmall && dialog.input
      ? Math.min(screen.height >> 3, screen.height - height)
      : (screen.height - height) >> 1;
  return { rect: { x: (screen.width - width) >> 1, y, width, height }, inputRows, listRows: shown, body: bodyPainter };
}

export function dialogBox(dialog: Dialog, layout: DialogLayout): BoxContent {
  const width = layout.rect.width - 2;
  const rule = [fill('─', width, 'border')];
  const { list, body = [], top = { index: 0, row: 0 } } = dialog;
  const input = dialog.input && inputRow(dialog.input, width - 4, dialog.placeholder ?? '');
  const rows: Row[] = input ? [[piece(' ❯ ', 'prompt'), ...input.row], rule].slice(0, layout.inputRows) : [];
  if (list) {
    const lines =
      list.items.length > 0
        ? listRows(list.items, list.position, { width, height: layout.listRows }, true, (item, columns) =>
            lineRow(list.lineOf(item), columns),
          )
        : [rowOf([` ${list.whenEmpty}`, 'muted'])];
    rows.push(...Array.from({ length: layout.listRows }, (_, at) => lines[at] ?? []), rule);
  }
  const shown = layout.body?.rowsFrom(body, top) ?? [];
  const more = [(top.index > 0 || top.row > 0) && '↑', layout.body && hasMoreBelow(dialog, layout.body) && '↓'].filter(
    Boolean,
  );
  const sign = dialog.mustBeRead && !wasShown(dialog) ? 'read on to answer: more' : 'more';
  const place = list && list.items.length > layout.listRows ? `${list.position.index + 1}/${list.items.length}` : '';
  return {
    title: rowOf([dialog.title, 'title']),
    rows: [...rows, ...indented(shown.map(({ row }) => row))],
    foot: rowOf([dialog.note ?? '', 'muted']),
    note: rowOf(
      [place && more.length > 0 ? `${place} · ` : place, 'muted'],
      [more.length > 0 ? `${sign} ${more.join('')}` : '', 'warning'],
    ),
    caret: input && { x: 3 + input.caret, y: 0 },
  };
}
