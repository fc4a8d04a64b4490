import type { App, Metrics, Pane } from './app';
import type { Dialog } from './dialogs/dialog';
import { type DialogLayout, dialogBox, dialogLayout, smallWidth } from './dialogs/rows';
import { footerRow, messageRows } from './footer';
import { type Layout, layoutOf, MIN_SIZE } from './layout';
import { chronicleBox } from './panes/chronicle/rows';
import { GAUGE_HEAD_ROWS, gaugeBox } from './panes/context/rows';
import { conversationBox } from './panes/conversation/rows';
import { completionBox, promptBox } from './panes/prompt/rows';
import { PICKER_HEAD_ROWS, pickerBox, ROWS_PER_SESSION } from './panes/sessions/rows';
import { type BoxContent, boxed, inside, type Point, type Rect, type Size } from './text/box';
import { type BlockPainter, blockPainter, type Painter } from './text/painter';
import { fit, type Row, slice } from './text/row';
import { wrap } from './text/wrap';

export interface Frame {
  /** One for each line of the screen, and each as wide as the screen. */
  rows: Row[];
  caret?: Point;
}

/** Where everything goes on a screen of one size. */
export interface Arrangement {
  size: Size;
  panes: Layout;
  conversation: BlockPainter;
  dialog?: DialogLayout;
}

const isTooSmall = ({ width, height }: Size) => width < MIN_SIZE.width || height < MIN_SIZE.height;

/** A message lies over the bottom of the screen, so a dialog that reaches that far makes way for it. */
function dialogAbove(app: App, dialog: Dialog, body: Size, painter: Painter): DialogLayout {
  const layout = dialogLayout(app, dialog, body, painter);
  const height = body.height - messageRows(app, body.width).length;
  return layout.rect.y + layout.rect.height <= height
    ? layout
    : dialogLayout(app, dialog, { ...body, height }, painter);
}

export function arrange(app: App, size: Size, painter: Painter): Arrangement {
  const body = { width: Math.max(size.width, MIN_SIZE.width), height: Math.max(size.height, MIN_SIZE.height) - 1 };
  // A message may cover the prompt's border, but not the text that it is about.
  const lift = app.focus === 'prompt' && app.message ? messageRows(app, body.width).length - 1 : 0;
  const panes = layoutOf(app, { ...body, height: body.height - lift });
  const { width, height } = inside(panes.conversation ?? body);
  return {
    size,
    panes,
    conversation: blockPainter(app, painter, width - 2, height),
    dialog: app.dialog && dialogAbove(app, app.dialog, body, painter),
  };
}

export function metricsOf({ panes, conversation, dialog, size }: Arrangement): Metrics {
  const rowsIn = (pane: Pane) => inside(panes[pane] ?? { ...size, height: size.height - 1 }).height;
  return {
    pickerRows: Math.max(1, Math.floor((rowsIn('picker') - PICKER_HEAD_ROWS) / ROWS_PER_SESSION)),
    chronicleRows: Math.max(1, rowsIn('chronicle')),
    heaviestRows: Math.max(1, rowsIn('gauge') - GAUGE_HEAD_ROWS),
    dialogRows: dialog?.listRows ?? 1,
    conversation,
    dialogBody: isTooSmall(size) ? undefined : dialog?.body,
    titleColumns: smallWidth(size) - 4,
  };
}

export function frameOf(app: App, { size, panes, conversation, dialog }: Arrangement, painter: Painter): Frame {
  const { width, height } = size;
  if (isTooSmall(size)) {
    const text = wrap([[`ctxdeck needs at least ${MIN_SIZE.width}×${MIN_SIZE.height}.`, 'warning']], width);
    return { rows: Array.from({ length: height }, (_, y) => fit(text[y] ?? [], width)) };
  }
  const frame: Frame = { rows: Array.from({ length: height }, () => []) };
  const draw = (content: BoxContent, rect: Rect, isFocused: boolean) => {
    for (const [at, row] of boxed(content, rect, isFocused).entries()) {
      const under = frame.rows[rect.y + at];
      if (under)
        frame.rows[rect.y + at] = [...slice(under, 0, rect.x), ...row, ...slice(under, rect.x + rect.width, width)];
    }
    if (isFocused) frame.caret = content.caret && { x: rect.x + 1 + content.caret.x, y: rect.y + 1 + content.caret.y };
  };
  const contents: Record<Pane, (room: Size) => BoxContent> = {
    picker: (room) => pickerBox(app, room, painter.now),
    conversation: (room) => conversationBox(app, room, conversation, !panes.gauge),
    prompt: (room) => promptBox(app, room),
    gauge: (room) => gaugeBox(app, room, painter.charts, !panes.conversation),
    chronicle: (room) => chronicleBox(app, room),
  };
  for (const [pane, content] of Object.entries(contents)) {
    const rect = panes[pane as Pane];
    if (rect) draw(content(inside(rect)), rect, app.focus === pane && !dialog);
  }
  const completions = panes.prompt && !dialog && completionBox(app, panes.prompt);
  if (completions) draw(completions.content, completions.rect, false);
  if (app.dialog && dialog) draw(dialogBox(app.dialog, dialog), dialog.rect, true);
  const bottom = [...messageRows(app, width), footerRow(app, width)];
  frame.rows.splice(-bottom.length, bottom.length, ...bottom);
  return frame;
}

/** The pane under a point, and which of its own rows that is. */
export function targetAt(
  { panes, dialog }: Arrangement,
  { x, y }: Point,
): { pane: Pane | 'dialog'; row: number } | undefined {
  const holds = (rect: Rect) => x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
  if (dialog && holds(dialog.rect)) {
    const row = y - dialog.rect.y - 1 - dialog.inputRows;
    return { pane: 'dialog', row: row < dialog.listRows ? row : -1 };
  }
  const [pane, rect] = (Object.entries(panes) as [Pane, Rect][]).find(([, own]) => holds(own)) ?? [];
  if (!pane || !rect) return undefined;
  const row = y - rect.y - 1;
  if (pane === 'picker') return { pane, row: Math.floor((row - PICKER_HEAD_ROWS) / ROWS_PER_SESSION) };
  return { pane, row: pane === 'gauge' ? row - GAUGE_HEAD_ROWS : row };
}
