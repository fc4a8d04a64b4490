import type { Binding } from '../commands/command';
import { hintsOf } from '../footer';
import type { BoxContent, FramedBox } from '../screen/boxes';
import type { Size } from '../screen/screen';
import type { BlockView } from '../text/block-view';
import { heightsOf } from '../text/block-view';
import { inputRow } from '../text/input-row';
import { indented, listRows } from '../text/list-rows';
import type { Row } from '../text/row';
import { fill, piece, rowOf, slice, space, widthOf } from '../text/row';
import { advance } from '../text/scroll';
import type { Dialog } from './dialog';
import { hasMoreBelow, lineRow, moveIn, wasShown } from './dialog';

type ViewOf = (width: number, height: number) => BlockView;

interface DialogShape extends Size {
  top: number;
  listRows: number;
  choiceRows: number;
  body?: BlockView;
}

const SMALL_WIDTH = 100;
const SMALL_LIST_ROWS = 14;

export const smallWidth = (screen: Size): number => Math.min(screen.width - 4, SMALL_WIDTH);

/** The text box, and the rule under it. */
const inputRowsOf = ({ input, list, body }: Dialog) => (input ? (list || body ? 2 : 1) : 0);

/** These choices of a dialog, in as many rows as they need. */
function choiceRowsOf(bindings: readonly Binding[], isTyping: boolean, width: number): Row[] {
  const rows: Row[] = [];
  for (const { row } of hintsOf(bindings, isTyping)) {
    const hint = [...row.map((part) => (part.role === 'muted' ? { ...part, role: undefined } : part)), space(1)];
    const last = rows.at(-1);
    if (last && widthOf(last) + widthOf(hint) <= width + 2) last.push(...hint);
    else rows.push(hint);
  }
  return rows.map((row) => slice(row, 0, width));
}

function shapeOf(dialog: Dialog, screen: Size, viewOf: ViewOf): DialogShape {
  const { list, body, input, isSmall } = dialog;
  const margin = screen.width > SMALL_WIDTH ? 6 : 0;
  const width = isSmall ? smallWidth(screen) : Math.min(screen.width - 2 * margin, 160);
  // There is room for those that apply only later, so that the dialog keeps its shape.
  const choiceRows = choiceRowsOf(dialog.bindings ?? [], Boolean(input), width - 2).length;
  const fixedRows = inputRowsOf(dialog) + (list && body ? 1 : 0) + (choiceRows > 0 ? choiceRows + 1 : 0);
  const room = screen.height - (screen.height > 30 ? 3 : 2) - fixedRows;
  const listCap = body ? Math.max(1, Math.floor(room * 0.4)) : isSmall ? Math.min(room, SMALL_LIST_ROWS) : room;
  const isElastic = isSmall || (body && !input);
  const listRows = list ? (isElastic ? Math.max(1, Math.min(list.items.length, listCap)) : listCap) : 0;
  let view = body && viewOf(width - 4, Math.max(1, room - listRows));
  if (body && view && isSmall)
    view = viewOf(width - 4, view.height - advance({ index: 0, row: 0 }, view.height, heightsOf(body, view)).short);
  const height = Math.min(screen.height, 2 + fixedRows + listRows + (view?.height ?? 0));
  // A box that grows as its list changes keeps its top, where the text is typed.
  const top = isSmall && input ? Math.min(screen.height >> 3, screen.height - height) : (screen.height - height) >> 1;
  return { top, width, height, listRows, choiceRows, body: view };
}

function contentOf(dialog: Dialog, shape: DialogShape): BoxContent {
  const width = shape.width - 2;
  const rule = [fill('─', width, 'border')];
  const { list, body = [], top = { index: 0, row: 0 } } = dialog;
  const input = dialog.input && inputRow(dialog.input, width - 4, dialog.placeholder ?? '');
  const rows: Row[] = input ? [[piece(' ❯ ', 'prompt'), ...input.row], rule].slice(0, inputRowsOf(dialog)) : [];
  if (list) {
    const size = { width, height: shape.listRows };
    const lines =
      list.items.length > 0
        ? listRows(list.items, list.position, size, true, (item, columns) => lineRow(list.lineOf(item), columns))
        : [rowOf([` ${list.whenEmpty}`, 'muted'])];
    rows.push(...Array.from({ length: shape.listRows }, (_, at) => lines[at] ?? []), ...(shape.body ? [rule] : []));
  }
  const shown = shape.body?.rowsFrom(body, top) ?? [];
  const more = (top.index > 0 || top.row > 0 ? '↑' : '') + (shape.body && hasMoreBelow(dialog, shape.body) ? '↓' : '');
  const sign = dialog.mustBeRead && !wasShown(dialog) ? 'read on to answer: more' : 'more';
  const place = list && list.items.length > shape.listRows ? `${list.position.index + 1}/${list.items.length}` : '';
  const offered = (dialog.bindings ?? []).filter(({ when }) => when?.() ?? true);
  const choices = shape.choiceRows > 0 ? [rule, ...choiceRowsOf(offered, Boolean(input), width)] : [];
  const above = [...rows, ...indented(shown.map(({ row }) => row))];
  const length = shape.height - 2 - (shape.choiceRows > 0 ? shape.choiceRows + 1 : 0);
  return {
    title: rowOf([dialog.title, 'title']),
    rows: [...Array.from({ length }, (_, at) => above[at] ?? []), ...choices],
    foot: rowOf([dialog.note ?? '', 'muted']),
    note: rowOf([place && more ? `${place} · ` : place, 'muted'], [more && `${sign} ${more}`, 'warning']),
    caret: input && { x: 3 + input.caret, y: 0 },
  };
}

/** The bottom `covered` rows of `room` lie under a message, so a dialog that would reach that far makes way. */
export function drawDialog(
  dialog: Dialog,
  box: FramedBox,
  room: Size & { top: number },
  covered: number,
  viewOf: ViewOf,
): void {
  const usual = shapeOf(dialog, room, viewOf);
  const height = room.height - covered;
  const shape = usual.top + usual.height <= height ? usual : shapeOf(dialog, { ...room, height }, viewOf);
  dialog.list?.position.reveal(dialog.list.items.length, shape.listRows);
  dialog.viewport = shape.body;
  if (shape.body && dialog.shown !== 'end') dialog.shown = hasMoreBelow(dialog, shape.body) ? 'start' : 'end';
  box.place({ left: 'center', top: room.top + shape.top, width: shape.width, height: shape.height });
  box.show(contentOf(dialog, shape));
}

/** `row` counts from the first row inside the border. */
export function clickDialog(dialog: Dialog, row: number): void {
  const position = dialog.list?.position;
  const at = row - inputRowsOf(dialog);
  if (position && at >= 0 && at < position.visible) moveIn(dialog, position.top + at - position.index);
}
