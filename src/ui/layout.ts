import type { Settings } from '../base/settings/settings';
import { moveIn } from './dialogs/dialog';
import type { Dialogs } from './dialogs/dialogs';
import { clickDialog, drawDialog } from './dialogs/draw';
import type { Focus } from './focus';
import { keysRow, statusRows } from './footer';
import { headerRow } from './header';
import type { Keyboard } from './keyboard';
import type { Pane } from './panes/pane';
import type { Picker } from './panes/sessions/picker';
import { spendNotes } from './panes/usage/spending';
import type { Position } from './screen/boxes';
import { FramedBox, RowsBox, Veil } from './screen/boxes';
import type { Mouse } from './screen/keys';
import type { Point, Screen, Size } from './screen/screen';
import type { Viewer } from './session/viewer';
import type { StatusBar } from './status-bar';
import { wrap } from './text/wrap';

const MIN_SIZE: Size = { width: 40, height: 10 };
const THREE_COLUMNS = 118;
const TWO_COLUMNS = 72;
/** A pane that would get fewer rows than this is left out. */
const MIN_PANE_ROWS = 4;
const HEADER_ROWS = 1;

interface Needs {
  settings: Settings;
  panes: readonly Pane[];
  focus: Focus;
  dialogs: Dialogs;
  status: StatusBar;
  picker: Picker;
  viewer: Viewer;
}

const clamp = (value: number, min: number, max: number) => Math.round(Math.max(min, Math.min(max, value)));

/** The panes that are not away, or covered by one that stands in for them. */
function presentAmong(panes: readonly Pane[]): Pane[] {
  const here = panes.filter(({ standsIn }) => standsIn?.isHere() ?? true);
  return here.filter(({ name }) => !here.some(({ standsIn }) => standsIn?.for.includes(name)));
}

/** Where each column that is in sight goes. A narrow screen has the centre and, beside it, the column with the focus. */
function columnsFor(pane: Pane, present: Pane[], isZoomed: boolean, width: number): [Pane['column'], Position][] {
  const focused = pane.column;
  if (isZoomed || width < TWO_COLUMNS) return [[focused, { left: 0, right: 0 }]];
  const isWide = width >= THREE_COLUMNS;
  const widthOf = (column: Pane['column'], usual: number) =>
    column === focused
      ? (pane.width?.(width) ?? usual)
      : isWide && present.some((it) => it.column === column)
        ? usual
        : 0;
  const left = widthOf('left', clamp(width * (isWide ? 0.28 : 0.47), 34, 56));
  const right = widthOf('right', clamp(width * (isWide ? 0.22 : 0.38), 30, 44));
  const columns: [Pane['column'], Position][] = [
    ['left', { left: 0, width: left }],
    ['centre', { left, right }],
    ['right', { right: 0, width: right }],
  ];
  return columns.filter(([, position]) => position.width !== 0);
}

/** The boxes on the screen: one for each pane, and over them the header, the dialog and the footer. */
export class Layout {
  readonly #boxes: Map<Pane, FramedBox>;
  readonly #veil: Veil;
  readonly #header: RowsBox;
  readonly #dialog: FramedBox;
  readonly #footer: RowsBox;
  readonly #notice: RowsBox;

  constructor(
    private readonly screen: Screen,
    private readonly keyboard: Keyboard,
    private readonly needs: Needs,
  ) {
    this.#boxes = new Map(needs.panes.map((pane) => [pane, new FramedBox(screen)]));
    this.#veil = new Veil(screen);
    this.#header = new RowsBox(screen);
    this.#dialog = new FramedBox(screen);
    this.#footer = new RowsBox(screen);
    this.#notice = new RowsBox(screen);
    for (const [pane, box] of this.#boxes) box.onMouse((action, row) => this.#onMouse(pane, action, row));
    this.#dialog.onMouse((action, row) => this.#onMouse(undefined, action, row));
  }

  /** Places the boxes and gives each its rows. The result is where the caret is, if a text box has the keys. */
  update(): Point | undefined {
    const { panes, focus, dialogs, status, viewer, picker } = this.needs;
    const { width, height } = this.screen.size;
    for (const pane of panes) pane.beforeFrame?.();
    for (const box of [...this.#boxes.values(), this.#veil, this.#header, this.#dialog, this.#footer, this.#notice])
      box.place(undefined);
    if (width < MIN_SIZE.width || height < MIN_SIZE.height) {
      this.#notice.place({ left: 0, right: 0, top: 0, bottom: 0 });
      this.#notice.rows = wrap([[`ctxdeck needs at least ${MIN_SIZE.width}×${MIN_SIZE.height}.`, 'warning']], width);
      return undefined;
    }
    const message = statusRows(status, width);
    // A message may cover the prompt's border, but not the text that it is about.
    this.#placePanes(focus.pane === 'prompt' && status.message ? Math.max(1, message.length) : 1);
    focus.inSight = new Set(panes.filter((pane) => this.#boxOf(pane).isShown).map(({ name }) => name));
    const focused = dialogs.top ? this.#dialog : this.#boxOf(focus.focused);
    for (const box of [...this.#boxes.values(), this.#dialog]) box.isFocused = box === focused;
    for (const [pane, box] of this.#boxes) if (box.isShown) pane.draw(box);
    this.#header.rows = [headerRow(picker.listing, spendNotes(picker.glance, this.needs.settings), width)];
    this.#header.place({ left: 0, right: 0, top: 0, height: HEADER_ROWS });
    if (dialogs.top) {
      this.#veil.place({ left: 0, right: 0, top: HEADER_ROWS, bottom: 1 });
      const room = { top: HEADER_ROWS, width, height: height - HEADER_ROWS - 1 };
      drawDialog(dialogs.top, this.#dialog, room, message.length, viewer.blockView);
    }
    // A dialog holds its own choices.
    const bindings = this.keyboard.bindings.map((it) =>
      dialogs.top?.bindings?.includes(it) ? { ...it, label: '' } : it,
    );
    this.#footer.rows = [...message, keysRow(bindings, this.keyboard.textBox !== undefined, width)];
    this.#footer.place({ left: 0, right: 0, bottom: 0, height: this.#footer.rows.length });
    return focused.caret;
  }

  #boxOf(pane: Pane): FramedBox {
    return this.#boxes.get(pane) as FramedBox;
  }

  #placePanes(footerRows: number): void {
    const { panes, focus } = this.needs;
    const { width, height } = this.screen.size;
    const focused = focus.focused;
    const present = presentAmong(panes);
    const columns = columnsFor(focused, present, focus.isZoomed, width);
    for (const [column, sides] of columns) {
      const members = present.filter((pane) => pane.column === column);
      const room = {
        width: Number(sides.width ?? width - Number(sides.left) - Number(sides.right)),
        height: height - HEADER_ROWS - footerRows,
      };
      const heights = members.map((pane) => pane.height?.(room));
      const rowsOf = (some: typeof heights) => some.reduce((sum: number, rows) => sum + (rows ?? 0), 0);
      const isAlone = column !== 'centre' && (columns.length === 1 || room.height - rowsOf(heights) < MIN_PANE_ROWS);
      if (isAlone) {
        const pane = members.includes(focused) ? focused : (members[0] as Pane);
        this.#boxOf(pane).place({ ...sides, top: HEADER_ROWS, bottom: footerRows });
        continue;
      }
      for (const [at, pane] of members.entries()) {
        const [top, bottom] = [HEADER_ROWS + rowsOf(heights.slice(0, at)), footerRows + rowsOf(heights.slice(at + 1))];
        const own = heights[at];
        const ends =
          own === undefined
            ? { top, bottom }
            : at < heights.indexOf(undefined)
              ? { top, height: own }
              : { bottom, height: own };
        if (own !== 0) this.#boxOf(pane).place({ ...sides, ...ends });
      }
    }
  }

  /** With a dialog open, the wheel is the dialog's wherever the pointer is. */
  #onMouse(pane: Pane | undefined, action: Mouse['action'], row: number): void {
    const { focus, dialogs, picker, viewer } = this.needs;
    const direction = action === 'wheel-up' ? -1 : 1;
    if (!picker.isSettled) return;
    if (dialogs.top) {
      if (action !== 'click') moveIn(dialogs.top, direction);
      else if (!pane) clickDialog(dialogs.top, row);
    } else if (action !== 'click') (pane?.wheel ?? pane?.move)?.(direction);
    else if (pane && (viewer.session || pane.column === 'left')) {
      const wasFocused = focus.pane === pane.name;
      if (focus.pane === 'hits' && !wasFocused && viewer.session) void viewer.show(viewer.session.ref, pane.name);
      else focus.moveTo(pane.name);
      pane.click?.(row, wasFocused);
    }
  }
}
