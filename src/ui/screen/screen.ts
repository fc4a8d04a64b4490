import { EventEmitter } from 'node:events';
import blessed, { type Widgets } from 'blessed';
import terminfo from 'blessed/usr/xterm-256color';
import type { Style, Theme } from '../../base/settings/theme';
import type { Role } from '../../base/text/roles';
import { codePointWidth } from '../../base/text/width';
import type { Piece } from '../text/row';
import type { Mouse } from './keys';

export interface Size {
  width: number;
  height: number;
}

export interface Point {
  x: number;
  y: number;
}

export type Cell = [attribute: number, character: string];
export type ScreenLine = Cell[] & { dirty: boolean };

/** The parts of blessed that its type declarations leave out. */
interface Internals {
  Screen: { new (options: object): Root; _bound: boolean };
  Tput: {
    prototype: {
      readTerminfo(): unknown;
      parseTerminfo(data: Buffer, file: string): { strings: Record<string, string> };
    };
  };
  unicode: { charWidth(text: string): number };
}
type Root = Widgets.Screen & { lines: ScreenLine[]; olines: ScreenLine[]; tput: object };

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

/** blessed's screen, in the theme's colours. Its input and output pass through `Terminal`. */
export class Screen {
  readonly root: Root;
  size: Size = { width: 0, height: 0 };
  #theme: Theme;
  #attributes = new Map<string, number>();
  #output = '';

  constructor(theme: Theme) {
    const write = (text: string) => (this.#output += text);
    const output = Object.assign(new EventEmitter(), { columns: 1, rows: 1, isTTY: true, writable: true, write });
    const streams = { input: new EventEmitter(), output };
    this.#theme = theme;
    this.root = new internals.Screen({ ...streams, terminal: 'xterm-256color', fullUnicode: true, forceUnicode: true });
    // blessed would run each cursor move through its own printf.
    Object.assign(this.root.tput, {
      brokenACS: true,
      cup: (y: number, x: number) => `\x1b[${y + 1};${x + 1}H`,
      cuf: (columns: number) => `\x1b[${columns}C`,
    });
  }

  useTheme(theme: Theme): void {
    this.#theme = theme;
    this.#attributes.clear();
  }

  styleOf(role: Role = 'text', over?: Role): Style {
    return { ...this.#theme.text, ...this.#theme[role], ...(over && this.#theme[over]) };
  }

  /** The style of a piece, as blessed packs it into a cell. */
  attributeOf({ role, over }: Pick<Piece, 'role' | 'over'>): number {
    const key = over ? `${role} ${over}` : (role ?? '');
    if (!this.#attributes.has(key)) this.#attributes.set(key, attributeOf(this.styleOf(role, over)));
    return this.#attributes.get(key) as number;
  }

  /** Takes a size, and forgets what the terminal shows, so that the next frame is sent whole. */
  reset(size: Size): void {
    this.size = size;
    Object.assign(this.root.program, { cols: size.width, rows: size.height });
    this.root.alloc();
    for (const line of this.root.olines) for (const cell of line) cell[0] = -1;
    for (const line of this.root.lines) line.dirty = true;
  }

  /** blessed finds the box under the pointer. */
  dispatch(event: Mouse): void {
    this.root.program.emit('mouse', event);
  }

  /** Renders the boxes, and gives the escape sequences that bring the terminal to this frame. */
  render(): string {
    const { program } = this.root;
    program.flush();
    this.#output = '';
    this.root.render();
    program.flush();
    return this.#output;
  }
}
