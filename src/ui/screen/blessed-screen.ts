import { EventEmitter } from 'node:events';
import blessed from 'blessed';
import terminfo from 'blessed/usr/xterm-256color';
import type { Style, Theme } from '../../base/settings/theme';
import { codePointWidth } from '../../base/text/width';
import type { Size } from '../text/box';
import { isSameRow, type Piece, type Row } from '../text/row';
import { byRoles } from './styles';

type Cell = [attribute: number, character: string];
type Line = Cell[] & { dirty: boolean };

/** The parts of blessed that its type declarations leave out. */
interface Internals {
  Screen: { new (options: object): Screen; _bound: boolean };
  Tput: {
    prototype: {
      readTerminfo(): unknown;
      parseTerminfo(data: Buffer, file: string): { strings: Record<string, string> };
    };
  };
  unicode: { charWidth(text: string): number };
}
type Screen = blessed.Widgets.Screen & { lines: Line[]; olines: Line[]; tput: object };

type Drawn = { rows: Row[]; theme: Theme; attribute(piece: Piece): number };

const DEFAULT_COLOUR = 0x1ff;
/** Compiling a capability takes time, and drawing needs only these. */
const DRAWING = [
  'cursor_address',
  'parm_right_cursor',
  'save_cursor',
  'restore_cursor',
  'cursor_invisible',
  'cursor_normal',
  'clear_screen',
  'change_scroll_region',
  'keypad_xmit',
  'enter_ca_mode',
];

const internals = blessed as unknown as Internals;
// blessed misreads current terminfo files, and has an old table of widths. Signals and the terminal's modes are ours.
internals.Tput.prototype.readTerminfo = function () {
  const info = this.parseTerminfo(Buffer.from(terminfo, 'base64'), 'xterm-256color');
  return { ...info, strings: Object.fromEntries(DRAWING.map((name) => [name, info.strings[name]])) };
};
internals.unicode.charWidth = (text) => codePointWidth(text.codePointAt(0) ?? 32);
internals.Screen._bound = true;

const attributeOf = ({ fg = DEFAULT_COLOUR, bg = DEFAULT_COLOUR, bold, underline, inverse }: Style) =>
  (((bold ? 1 : 0) | (underline ? 2 : 0) | (inverse ? 8 : 0)) << 18) | (fg << 9) | bg;

/** blessed's screen buffer, which works out the least that has to be sent to get from one frame to the next. */
export class BlessedScreen {
  readonly screen: Screen;
  #output = '';
  #drawn?: Drawn;

  constructor() {
    const output = Object.assign(new EventEmitter(), {
      columns: 1,
      rows: 1,
      isTTY: true,
      writable: true,
      write: (text: string) => (this.#output += text),
    });
    const options = {
      input: new EventEmitter(),
      output,
      terminal: 'xterm-256color',
      fullUnicode: true,
      forceUnicode: true,
    };
    this.screen = new internals.Screen(options);
    // blessed would run each cursor move through its own printf.
    const moves = {
      cup: (y: number, x: number) => `\x1b[${y + 1};${x + 1}H`,
      cuf: (columns: number) => `\x1b[${columns}C`,
    };
    Object.assign(this.screen.tput, { brokenACS: true, ...moves });
  }

  /** Forgets what the terminal shows, so that the next frame is sent whole. */
  reset(): void {
    this.#drawn = undefined;
  }

  #prepare(size: Size, theme: Theme): Drawn {
    const { screen } = this;
    if (this.#drawn?.theme !== theme || screen.program.cols !== size.width || screen.program.rows !== size.height) {
      Object.assign(screen.program, { cols: size.width, rows: size.height });
      screen.alloc();
      for (const line of screen.olines) for (const cell of line) cell[0] = -1;
      this.#drawn = { rows: [], theme, attribute: byRoles(theme, attributeOf) };
    }
    return this.#drawn;
  }

  /** The escape sequences that bring the terminal to this frame. */
  draw(rows: Row[], size: Size, theme: Theme): string {
    const { screen } = this;
    const drawn = this.#prepare(size, theme);
    for (const [y, row] of rows.entries())
      if (!isSameRow(row, drawn.rows[y])) fillLine(screen.lines[y] as Line, row, drawn.attribute);
    drawn.rows = rows;
    screen.program.flush();
    this.#output = '';
    screen.draw(0, Math.min(rows.length, size.height) - 1);
    screen.program.flush();
    return this.#output;
  }
}

function fillLine(line: Line, row: Row, attribute: Drawn['attribute']): void {
  let x = 0;
  let last: Cell | undefined;
  line.dirty = true;
  for (const piece of row) {
    const own = attribute(piece);
    for (const character of piece.text) {
      const width = character < '\u0300' ? 1 : codePointWidth(character.codePointAt(0) as number);
      const cell = line[x];
      if (width === 0 && last) last[1] += character;
      if (width === 0 || !cell) continue;
      [cell[0], cell[1], last] = [own, character, cell];
      // blessed passes over the cell that a wide character covers.
      if (width === 2 && line[x + 1]) (line[x + 1] as Cell)[1] = ' ';
      x += width;
    }
  }
}
