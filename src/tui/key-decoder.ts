import type { Key, Mouse } from '../app/keys';

const PASTE_START = '\x1b[200~';
const PASTE_END = '\x1b[201~';
const CSI = /\x1b\[([<>?]?)([\d;:]*)([ -/]*[@-~])/y;
const UNFINISHED = /\x1b(?:\[[<>?]?[\d;:]*|O)?$/y;

const BY_LETTER: Record<string, string> = {
  A: 'up',
  B: 'down',
  C: 'right',
  D: 'left',
  H: 'home',
  F: 'end',
  M: 'enter',
  Z: 'shift+tab',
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

function keyOf(code: number): Key {
  const named = BY_CODE[code];
  if (named) return { name: named };
  if (code < 32) return { name: `ctrl+${String.fromCharCode(code + 64).toLowerCase()}` };
  const text = String.fromCodePoint(Math.min(code, 0x10ffff));
  return { name: text, text };
}

function modified(key: Key, modifiers = 1): Key {
  const bits = modifiers - 1;
  const prefix = (bits & 4 ? 'ctrl+' : '') + (bits & 2 ? 'alt+' : '') + (bits & 1 && !key.text ? 'shift+' : '');
  return prefix ? { name: prefix + key.name } : key;
}

function fromCsi(marker: string, parameters: string, final: string): Key | Mouse | undefined {
  const [first = 0, second, third = 0] = parameters.split(';').map((part) => Number.parseInt(part, 10) || 0);
  if (marker === '<') {
    const action = final === 'M' && MOUSE_ACTIONS[first];
    return action ? { action, x: (second ?? 1) - 1, y: third - 1 } : undefined;
  }
  if (marker) return undefined;
  if (final === 'u') return modified(keyOf(first), second || 1);
  if (final === '~' && first === 27) return modified(keyOf(third), second || 1);
  const name = final === '~' ? BY_NUMBER[first] : BY_LETTER[final];
  return name ? modified({ name }, second || 1) : undefined;
}

/** Turns terminal input into keys, however it is split across reads. blessed's own decoder loses pastes, Alt+Enter and emoji. */
export class KeyDecoder {
  #held = '';
  #paste?: string;

  /** It holds an Esc that may be the start of a sequence. If nothing follows soon, call `flush`. */
  get isWaiting(): boolean {
    return this.#held !== '' && this.#paste === undefined;
  }

  flush(): (Key | Mouse)[] {
    if (this.#held !== '\x1b' && this.#held.length > 2) return [];
    const [, letter] = this.#held;
    this.#held = '';
    return [{ name: letter ? `alt+${letter}` : 'escape' }];
  }

  decode(input: string): (Key | Mouse)[] {
    const text = this.#held + input;
    const events: (Key | Mouse)[] = [];
    let at = 0;
    while (at < text.length) {
      const length = this.#paste === undefined ? this.#readKey(text, at, events) : this.#readPaste(text, at, events);
      if (length === 0) break;
      at += length;
    }
    this.#held = text.slice(at);
    return events;
  }

  #readPaste(text: string, at: number, events: (Key | Mouse)[]): number {
    const end = text.indexOf(PASTE_END, at);
    // The end marker itself may be split, so its length is held back.
    const taken = text.slice(at, end >= 0 ? end : Math.max(at, text.length - PASTE_END.length));
    this.#paste += taken;
    if (end < 0) return taken.length;
    events.push({ name: 'paste', text: this.#paste });
    this.#paste = undefined;
    return taken.length + PASTE_END.length;
  }

  #readKey(text: string, at: number, events: (Key | Mouse)[]): number {
    const code = text.codePointAt(at) as number;
    if (code !== 27) {
      events.push(keyOf(code));
      return code > 0xffff ? 2 : 1;
    }
    if (text.startsWith(PASTE_START, at)) {
      this.#paste = '';
      return PASTE_START.length;
    }
    UNFINISHED.lastIndex = CSI.lastIndex = at;
    if (UNFINISHED.test(text)) return 0;
    const [sequence, marker = '', parameters = '', final = ''] =
      CSI.exec(text) ?? (text[at + 1] === 'O' ? [text.slice(at, at + 3), '', '', text[at + 2]] : []);
    if (sequence) {
      const event = fromCsi(marker, parameters, final);
      if (event) events.push(event);
      return sequence.length;
    }
    const next = text.codePointAt(at + 1) as number;
    const isAlt = next !== 27 && next < 128;
    events.push(isAlt ? { name: `alt+${keyOf(next).name}` } : { name: 'escape' });
    return isAlt ? 2 : 1;
  }
}
