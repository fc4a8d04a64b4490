import type { Background } from '../../base/settings/theme';
import type { Input, Key, Mouse } from './keys';

const PASTE_START = '\x1b[200~';
const PASTE_END = '\x1b[201~';
const CSI = /\x1b\[([<>?]?)([\d;:]*)([ -/]*[@-~])/y;
const BACKGROUND = /\x1b\]11;(?:rgba?:([\da-f/]{5,19}))?(?:\x07|\x1b\\)/iy;
const SS3 = /\x1bO()(\d?)(.)/sy;
/** Function keys as Node on Windows, the Linux console and rxvt send them. They break the rules of a CSI sequence. */
const ODD_FUNCTION_KEY = /\x1b\[(?:\[[A-E]|\d+\$)/y;
const UNFINISHED = /\x1b(?:\[[<>?]?[\d;:]*|\[\[|O\d?|\](?:11?|11;[\da-grA-F:/]{0,24}\x1b?)?)?$/y;

const BY_LETTER: Record<string, string> = {
  A: 'up',
  B: 'down',
  C: 'right',
  D: 'left',
  H: 'home',
  F: 'end',
  M: 'enter',
};
const BY_NUMBER: Record<number, string> = {
  1: 'home',
  3: 'delete',
  4: 'end',
  5: 'pageup',
  6: 'pagedown',
  7: 'home',
  8: 'end',
};
const BY_CODE: Record<number, string> = { 8: 'backspace', 9: 'tab', 13: 'enter', 27: 'escape', 127: 'backspace' };
const MOUSE_ACTIONS: Record<number, Mouse['action']> = { 0: 'click', 64: 'wheel-up', 65: 'wheel-down' };

const [SHIFT, ALT, CTRL] = [1, 2, 4];
const MODIFIERS = [
  [32, 'meta'],
  [16, 'hyper'],
  [8, 'super'],
  [CTRL, 'ctrl'],
  [ALT, 'alt'],
  [SHIFT, 'shift'],
] as const;
const ALL_BITS = 255;
const RELEASE = 3;
/** The kitty protocol numbers the keys that type nothing in Unicode's private use area. */
const [FIRST_FUNCTION_KEY, LAST_FUNCTION_KEY] = [0xe000, 0xf8ff];
const FIRST_KEYPAD_KEY = 57399;
const KEYPAD =
  '0 1 2 3 4 5 6 7 8 9 . / * - + enter = , left right up down pageup pagedown home end insert delete'.split(' ');
/** A terminal without the newer mouse reports sends this and three characters, which are no keys. */
const OLD_MOUSE = '\x1b[M';

function keyOf(code: number): Key {
  const named = BY_CODE[code];
  if (named) return { name: named };
  if (code < 32) return { name: `ctrl+${String.fromCharCode(code + 64).toLowerCase()}` };
  const text = String.fromCodePoint(code);
  return { name: text, text };
}

const isKeyCode = (code: number) =>
  code in BY_CODE || (code <= 0x10ffff && !/[\p{Cc}\p{Cs}]/u.test(String.fromCodePoint(code)));

/** The bits for caps lock and num lock are left out: they are states, and no modifiers. */
function modified(key: Key, modifiers: number): Key {
  const bits = modifiers - 1;
  const held = MODIFIERS.flatMap(([bit, name]) => (bits & bit && !(bit === SHIFT && key.text) ? `${name}+` : []));
  return held.length > 0 ? { name: held.join('') + key.name } : key;
}

/** A key by its code, with the codes that it has with Shift and on a US layout, where the terminal reports them. */
function codedKey([code = 0, shifted, base]: number[], modifiers: number): Key | undefined {
  const bits = modifiers - 1;
  if (code >= FIRST_FUNCTION_KEY && code <= LAST_FUNCTION_KEY) {
    const name = KEYPAD[code - FIRST_KEYPAD_KEY];
    return name ? modified(name.length === 1 ? { name, text: name } : { name }, modifiers) : undefined;
  }
  if (!isKeyCode(code) || [shifted, base].some((other) => other && !isKeyCode(other))) return undefined;
  // Ctrl+C has to work on a layout that has no C.
  const latin = bits & (CTRL | ALT) && code > 127 && base;
  const key = keyOf(latin || code);
  const text = bits & SHIFT && key.text && (shifted && !latin ? keyOf(shifted).text : key.text.toUpperCase());
  return modified(text ? { name: text, text } : key, modifiers);
}

function fromCsi(marker: string, parameters: string, final: string): Key | Mouse | undefined {
  const fields = parameters.split(';').map((field) => field.split(':').map((part) => Number.parseInt(part, 10) || 0));
  const [first = 0, second, third = 0] = fields.map(([number]) => number);
  if (marker === '<') {
    const action = final === 'M' && MOUSE_ACTIONS[first];
    return action ? { action, x: (second ?? 1) - 1, y: third - 1 } : undefined;
  }
  const modifiers = second || 1;
  if (marker || fields[1]?.[1] === RELEASE || modifiers - 1 > ALL_BITS) return undefined;
  if (final === 'u') return codedKey(fields[0] ?? [], modifiers);
  if (final === '~' && first === 27) return codedKey([third], modifiers);
  if (final === 'Z') return modified({ name: 'tab' }, ((modifiers - 1) | SHIFT) + 1);
  const name = final === '~' ? BY_NUMBER[first] : BY_LETTER[final];
  return name ? modified({ name }, modifiers) : undefined;
}

/** From `rrrr/gggg/bbbb`, with one to four digits each. */
function backgroundOf(colour: string): Background {
  const [red = 0, green = 0, blue = 0] = colour
    .split('/')
    .map((part) => Number.parseInt(part, 16) / (16 ** part.length - 1));
  return 0.3 * red + 0.59 * green + 0.11 * blue > 0.5 ? 'light' : 'dark';
}

/** Turns terminal input into keys, however it is split across reads. blessed's own decoder loses pastes, Alt+Enter and emoji. */
export class KeyDecoder {
  #held = '';
  #paste?: string;

  /** It holds an Esc that may be the start of a sequence. If nothing follows soon, call `flush`. */
  get isWaiting(): boolean {
    return this.#held !== '' && this.#paste === undefined;
  }

  flush(): Input[] {
    if (this.#held !== '\x1b' && this.#held.length > 2) return [];
    const [, letter] = this.#held;
    this.#held = '';
    return [{ name: letter ? `alt+${letter}` : 'escape' }];
  }

  decode(input: string): Input[] {
    const text = this.#held + input;
    const events: Input[] = [];
    let at = 0;
    while (at < text.length) {
      const length = this.#paste === undefined ? this.#readKey(text, at, events) : this.#readPaste(text, at, events);
      if (length === 0) break;
      at += length;
    }
    this.#held = text.slice(at);
    return events;
  }

  #readPaste(text: string, at: number, events: Input[]): number {
    const end = text.indexOf(PASTE_END, at);
    // The end marker itself may be split, so its length is held back.
    const taken = text.slice(at, end >= 0 ? end : Math.max(at, text.length - PASTE_END.length));
    this.#paste += taken;
    if (end < 0) return taken.length;
    events.push({ name: 'paste', text: this.#paste });
    this.#paste = undefined;
    return taken.length + PASTE_END.length;
  }

  #readKey(text: string, at: number, events: Input[]): number {
    const code = text.codePointAt(at) as number;
    if (code !== 27) {
      events.push(keyOf(code));
      return code > 0xffff ? 2 : 1;
    }
    if (text.startsWith(PASTE_START, at)) {
      this.#paste = '';
      return PASTE_START.length;
    }
    if (text.startsWith(OLD_MOUSE, at)) return text.length - at < OLD_MOUSE.length + 3 ? 0 : OLD_MOUSE.length + 3;
    for (const pattern of [UNFINISHED, BACKGROUND, ODD_FUNCTION_KEY, CSI, SS3]) pattern.lastIndex = at;
    if (UNFINISHED.test(text)) return 0;
    const [report, colour] = BACKGROUND.exec(text) ?? [];
    if (colour) events.push({ background: backgroundOf(colour) });
    if (report) return report.length;
    if (ODD_FUNCTION_KEY.test(text)) return ODD_FUNCTION_KEY.lastIndex - at;
    const [sequence, marker = '', parameters = '', final = ''] = CSI.exec(text) ?? SS3.exec(text) ?? [];
    if (sequence) {
      // The only parameter that SS3 can have is the modifiers.
      const event = fromCsi(marker, sequence[1] === 'O' ? `1;${parameters}` : parameters, final);
      if (event) events.push(event);
      return sequence.length;
    }
    const next = text.codePointAt(at + 1) as number;
    const isAlt = next !== 27 && next < 128;
    events.push(isAlt ? { name: `alt+${keyOf(next).name}` } : { name: 'escape' });
    return isAlt ? 2 : 1;
  }
}
