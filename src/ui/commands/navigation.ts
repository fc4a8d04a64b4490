import { type App, PANES, type Pane } from '../app';
import { type Dialog, heightsOf } from '../dialogs/dialog';
import { lastScreen, scrolled } from '../text/scroll';
import type { Command } from './command';

export const FAR = Number.MAX_SAFE_INTEGER / 4;

export function scrollDialog(app: App, dialog: Dialog, rows: number): void {
  const viewport = app.metrics.dialogBody;
  const { body = [], top = { index: 0, row: 0 } } = dialog;
  if (!viewport) return;
  const heights = heightsOf(body, viewport);
  if (Math.abs(rows) < FAR) dialog.top = scrolled(top, rows, viewport.height, heights);
  else dialog.top = rows > 0 ? lastScreen(viewport.height, heights) : undefined;
}

/** Moves the selection of a pane or of the dialog. Nothing wraps around. */
export function moveBy(app: App, target: Pane | 'dialog', steps: number): void {
  const { session, picker, dialog } = app;
  if (target === 'picker') picker.moveTo(picker.position.index + steps);
  else if (target === 'dialog' && dialog?.list) {
    const { position, items } = dialog.list;
    const before = position.index;
    position.moveTo(before + steps, items.length);
    if (position.index !== before) dialog.onMove?.();
  } else if (target === 'dialog' && dialog) scrollDialog(app, dialog, steps);
  else if (target === 'chronicle')
    session?.chronicle.position.moveTo(session.chronicle.position.index + steps, session.chronicle.items.length);
  else if (target === 'gauge')
    session?.heaviestPosition.moveTo(session.heaviestPosition.index + steps, session.index.heaviest?.length ?? 0);
  else if (target === 'conversation' && session) {
    const { conversation } = session;
    if (steps >= FAR) conversation.follow();
    else if (steps <= -FAR) conversation.jumpTo(0);
    else if (steps === 1 || steps === -1) conversation.step(steps);
    else conversation.scroll(steps);
  }
}

function pageOf({ focus, metrics }: App): number {
  const rows = { picker: metrics.pickerRows, chronicle: metrics.chronicleRows, gauge: metrics.heaviestRows }[
    focus as string
  ];
  return Math.max(2, rows ?? metrics.conversation.height - 2);
}

export function cyclePanes(app: App, direction: 1 | -1): void {
  if (app.session) app.focusOn(PANES[(PANES.indexOf(app.focus) + direction + PANES.length) % PANES.length] as Pane);
}

const move = (keys: string[], description: string, steps: (app: App) => number): Command => ({
  scope: 'panes',
  keys,
  description,
  run: (app) => moveBy(app, app.focus, steps(app)),
});

export const NAVIGATION: Command[] = [
  move(['up', 'k'], 'Move up', () => -1),
  move(['down', 'j'], 'Move down', () => 1),
  move(['pageup', 'ctrl+u'], 'A page up', (app) => -pageOf(app)),
  move(['pagedown', 'ctrl+d'], 'A page down', pageOf),
  move(['home', 'g'], 'To the start', () => -FAR),
  move(['end', 'G'], 'To the end. The conversation then follows what is added', () => FAR),
  {
    scope: 'panes',
    keys: ['tab', 'right', 'l'],
    label: 'pane',
    description: 'Next pane',
    run: (app) => cyclePanes(app, 1),
  },
  { scope: 'panes', keys: ['shift+tab', 'left', 'h'], description: 'Previous pane', run: (app) => cyclePanes(app, -1) },
  {
    scope: 'panes',
    keys: ['z'],
    label: (app) => (app.isZoomed ? 'unzoom' : 'zoom'),
    description: 'Zoom the pane, or back',
    run: (app) => app.focusOn(app.focus, !app.isZoomed),
  },
];
