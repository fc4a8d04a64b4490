import blessed, { type Widgets } from 'blessed';
import { codePointWidth, textWidth } from '../../base/text/width';
import type { Row } from '../text/row';
import { fit, space, truncate, widthOf } from '../text/row';
import type { Mouse } from './keys';
import type { Cell, Point, Screen, ScreenLine, Size } from './screen';

/** In blessed's terms, from the inside of the parent's border. */
export type Position = Partial<Record<'left' | 'right' | 'top' | 'bottom' | 'width' | 'height', number | 'center'>>;

type Coordinates = { xi: number; xl: number; yi: number; yl: number };
type Element = Widgets.BoxElement & { _getCoords(isRendering: boolean): Coordinates | undefined };

export interface BoxContent {
  title: Row;
  /** In the top border, at its right. */
  status?: Row;
  rows: Row[];
  /** In the bottom border, at its left and at its right. */
  foot?: Row;
  note?: Row;
  /** Inside the border. */
  caret?: Point;
}

/** A blessed box that is hidden until it is given a place. */
export class Box {
  readonly element: Element;

  constructor(
    readonly screen: Screen,
    parent: Widgets.Node = screen.root,
    options: Widgets.BoxOptions = {},
  ) {
    this.element = blessed.box({ screen: screen.root, parent, hidden: true, ...options }) as Element;
  }

  get isShown(): boolean {
    return !this.element.hidden;
  }

  place(position: Position | undefined): void {
    Object.assign(this.element, { hidden: !position }, position && { position });
  }
}

function writeCell(line: ScreenLine, x: number, attribute: number, character: string): void {
  const cell = line[x];
  if (!cell || (cell[0] === attribute && cell[1] === character)) return;
  cell[0] = attribute;
  cell[1] = character;
  line.dirty = true;
}

/**
 * A box of rows, which it puts into the screen's cells as blessed's own terminal widget does. As content, they would
 * be parsed for escape codes and cut by an old table of widths.
 */
export class RowsBox extends Box {
  rows: Row[] = [];

  constructor(screen: Screen, parent?: Widgets.Node) {
    super(screen, parent);
    Object.assign(this.element, { render: () => this.#render() });
  }

  #render(): void {
    const place = this.element._getCoords(true);
    if (!place) return;
    for (let y = place.yi; y < place.yl; y++) {
      const line = this.screen.root.lines[y];
      if (line) this.#writeRow(line, place.xi, fit(this.rows[y - place.yi] ?? [], place.xl - place.xi));
    }
  }

  #writeRow(line: ScreenLine, from: number, row: Row): void {
    let x = from;
    let last: Cell | undefined;
    for (const piece of row) {
      const attribute = this.screen.attributeOf(piece);
      for (const character of piece.text) {
        const width = character < '\u0300' ? 1 : codePointWidth(character.codePointAt(0) as number);
        if (width === 0) {
          if (last) last[1] += character;
          line.dirty = true;
          continue;
        }
        last = line[x];
        writeCell(line, x++, attribute, character);
        // blessed passes over the cell that a wide character covers.
        if (width === 2) writeCell(line, x++, attribute, ' ');
      }
    }
  }
}

/** Draws all that lies under it in one dull colour. */
export class Veil extends Box {
  constructor(screen: Screen) {
    super(screen);
    Object.assign(this.element, { render: () => this.#render() });
  }

  #render(): void {
    const place = this.element._getCoords(true);
    const attribute = this.screen.attributeOf({ role: 'dimmed' });
    for (const line of place ? this.screen.root.lines.slice(place.yi, place.yl) : [])
      for (const [x, [, character]] of line.entries()) writeCell(line, x, attribute, character);
  }
}

type Label = 'title' | 'status' | 'foot' | 'note';

/** A box with a border, which holds its title and its notes. */
export class FramedBox extends Box {
  isFocused = false;
  #caret?: Point;
  readonly #body: RowsBox;
  readonly #labels: Record<Label, RowsBox>;

  constructor(screen: Screen, parent?: Widgets.Node) {
    super(screen, parent, { border: 'line' });
    const child = () => new RowsBox(screen, this.element);
    this.#body = child();
    this.#body.place({ left: 0, right: 0, top: 0, bottom: 0 });
    this.#labels = { title: child(), status: child(), foot: child(), note: child() };
    // The body covers all of the inside.
    Object.assign(this.element, { _noFill: true });
    this.element.on('render', () => this.#roundCorners());
  }

  get inside(): Size {
    return { width: Number(this.element.width) - 2, height: Number(this.element.height) - 2 };
  }

  get top(): number {
    return Number(this.element.atop);
  }

  /** On the screen. */
  get caret(): Point | undefined {
    return this.#caret && { x: Number(this.element.aleft) + 1 + this.#caret.x, y: this.top + 1 + this.#caret.y };
  }

  show({ title, status = [], rows, foot = [], note = [], caret }: BoxContent): void {
    const { width } = this.inside;
    const heading = title.map((part) =>
      this.isFocused && part.role === 'title' ? { ...part, role: 'key' as const } : part,
    );
    this.element.style.border = this.screen.styleOf(this.isFocused ? 'focus' : 'border');
    this.#body.rows = rows;
    this.#caret = caret;
    this.#label('title', heading, width - this.#label('status', status, width >> 1, { right: 0, top: -1 }), {
      left: 0,
      top: -1,
    });
    const taken = this.#label('note', note, width, { right: 0, bottom: -1 });
    this.#label('foot', foot, width - taken, { left: 0, bottom: -1 });
  }

  /** `row` counts from the first row inside the border. */
  onMouse(listener: (action: Mouse['action'], row: number) => void): void {
    this.element.on('mouse', ({ action, y }) => listener(action as Mouse['action'], y - this.top - 1));
  }

  /** Gives the columns that it takes. */
  #label(name: Label, text: Row, room: number, corner: Position): number {
    const row = widthOf(text) > 0 && room > 4 ? [space(1), ...truncate(text, room - 2), space(1)] : [];
    this.#labels[name].rows = [row];
    this.#labels[name].place(row.length > 0 ? { ...corner, width: widthOf(row), height: 1 } : undefined);
    return widthOf(row);
  }

  #roundCorners(): void {
    const { xi, xl, yi, yl } = this.element.lpos;
    for (const [y, corners] of [
      [yi, '╭╮'],
      [yl - 1, '╰╯'],
    ] as const) {
      const line = this.screen.root.lines[y];
      const [before, left, right] = [line?.[xi - 1], line?.[xi], line?.[xl - 1]];
      if (left && right) [left[1], right[1]] = [corners.charAt(0), corners.charAt(1)];
      // blessed blanks a wide character that one of its own corners cuts in half.
      if (before && textWidth(before[1]) === 2) before[1] = ' ';
    }
  }
}
