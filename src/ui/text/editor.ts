import { inert } from '../../base/text/inert';
import { takeColumns, textWidth } from '../../base/text/width';
import type { Key } from '../screen/keys';

/** No character, however composed, is longer than this. */
const GRAPHEME_REACH = 40;
const WORD_REACH = 400;
const MAX_UNDO = 100;
/** A paste with this many lines or characters is shown as one line. */
const LONG_PASTE = { lines: 6, length: 1000 };

interface FoldedPaste {
  from: number;
  to: number;
  label: string;
}

let segmenter: Intl.Segmenter | undefined;
const graphemesOf = (text: string) =>
  Array.from((segmenter ??= new Intl.Segmenter()).segment(text), ({ segment }) => segment);

/** A text box with readline's keys. */
export class Editor {
  text = '';
  /** The caret, as an index into the text. */
  caret = 0;
  #killed = '';
  /** In order. The caret is never inside one. */
  #pastes: FoldedPaste[] = [];
  readonly #undo: [string, number, FoldedPaste[]][] = [];

  constructor(private readonly isMultiline = false) {}

  set(text: string): void {
    this.replace(0, this.text.length, text);
  }

  replace(from: number, to: number, given: string): void {
    const text = this.isMultiline ? inert(given) : inert(given).replace(/[\n\t]/g, ' ');
    const isTypingOn = from === to && /^\w$/.test(text) && /\w/.test(this.text[from - 1] ?? '');
    if (!isTypingOn && this.#undo.push([this.text, this.caret, this.#pastes]) > MAX_UNDO) this.#undo.shift();
    this.text = this.text.slice(0, from) + text + this.text.slice(to);
    this.caret = from + text.length;
    const shift = this.caret - to;
    this.#pastes = this.#pastes.flatMap((paste) =>
      paste.to <= from ? paste : paste.from >= to ? { ...paste, from: paste.from + shift, to: paste.to + shift } : [],
    );
  }

  /** The text with a label in place of each long paste. */
  get shown(): { text: string; caret: number } {
    let { text, caret } = this;
    for (const { from, to, label } of this.#pastes.toReversed()) {
      text = text.slice(0, from) + label + text.slice(to);
      if (this.caret >= to) caret += label.length - (to - from);
    }
    return { text, caret };
  }

  get hasFoldedPaste(): boolean {
    return this.#pastes.length > 0;
  }

  unfoldPastes(): void {
    this.#pastes = [];
  }

  #paste(text: string): void {
    const from = this.caret;
    this.insert(text);
    const lines = this.text.slice(from, this.caret).trimEnd().split('\n').length;
    if (!this.isMultiline || (lines < LONG_PASTE.lines && text.length < LONG_PASTE.length)) return;
    const label = `⟦pasted ${lines > 1 ? `${lines} lines` : `${this.caret - from} characters`}⟧`;
    this.#pastes = [...this.#pastes, { from, to: this.caret, label }].sort((a, b) => a.from - b.from);
  }

  /** A move or a cut that would end inside a folded paste takes all of it. */
  #outsidePaste(target: number): number {
    const paste = this.#pastes.find(({ from, to }) => from < target && target < to);
    return paste ? (target < this.caret ? paste.from : paste.to) : target;
  }

  insert(text: string): void {
    this.replace(this.caret, this.caret, text);
  }

  /** False if the key means nothing here, as Up does on the first line. */
  handle({ name, text }: Key): boolean {
    if (text !== undefined) {
      if (name === 'paste') this.#paste(text);
      else this.insert(text);
      return true;
    }
    const target = this.#targetOf(name);
    if (target !== undefined) this.caret = this.#outsidePaste(target);
    return target !== undefined || this.#edit(name);
  }

  #targetOf(name: string): number | undefined {
    const { text, caret } = this;
    const before = (reach: number) => text.slice(Math.max(0, caret - reach), caret);
    switch (name) {
      case 'left':
      case 'ctrl+b':
        return caret - (graphemesOf(before(GRAPHEME_REACH)).at(-1)?.length ?? 0);
      case 'right':
      case 'ctrl+f':
        return caret + (graphemesOf(text.slice(caret, caret + GRAPHEME_REACH))[0]?.length ?? 0);
      case 'alt+b':
      case 'alt+left':
      case 'ctrl+left':
        return caret - (/[\p{L}\p{N}\p{M}]*[^\p{L}\p{N}\p{M}]*$/u.exec(before(WORD_REACH))?.[0].length ?? 0);
      case 'alt+f':
      case 'alt+right':
      case 'ctrl+right':
        return (
          caret + (/^[^\p{L}\p{N}]*[\p{L}\p{N}\p{M}]*/u.exec(text.slice(caret, caret + WORD_REACH))?.[0].length ?? 0)
        );
      case 'home':
      case 'ctrl+a':
        return this.lineStart(caret);
      case 'end':
      case 'ctrl+e':
        return this.lineEnd(caret);
      case 'up':
        return this.lineStart(caret) > 0 ? this.#sameColumn(this.lineStart(this.lineStart(caret) - 1)) : undefined;
      case 'down':
        return this.lineEnd(caret) < text.length ? this.#sameColumn(this.lineEnd(caret) + 1) : undefined;
      default:
        return undefined;
    }
  }

  #edit(name: string): boolean {
    const { text, caret } = this;
    const removeTo = (target: number | undefined, keeps = true) => {
      const end = this.#outsidePaste(target ?? caret);
      const [from, to] = [Math.min(caret, end), Math.max(caret, end)];
      if (keeps && to > from) this.#killed = text.slice(from, to);
      this.replace(from, to, '');
    };
    const edits: Record<string, () => void> = {
      backspace: () => removeTo(this.#targetOf('left'), false),
      delete: () => removeTo(this.#targetOf('right'), false),
      'ctrl+d': () => removeTo(this.#targetOf('right'), false),
      'ctrl+w': () =>
        removeTo(caret - (/\S*\s*$/.exec(text.slice(Math.max(0, caret - WORD_REACH), caret))?.[0].length ?? 0)),
      'alt+backspace': () => removeTo(this.#targetOf('alt+b')),
      'alt+d': () => removeTo(this.#targetOf('alt+f')),
      'ctrl+u': () => removeTo(this.lineStart(caret)),
      'ctrl+k': () => removeTo(Math.max(this.lineEnd(caret), Math.min(text.length, caret + 1))),
      'ctrl+y': () => this.insert(this.#killed),
      'ctrl+_': () => {
        [this.text, this.caret, this.#pastes] = this.#undo.pop() ?? [text, caret, this.#pastes];
      },
    };
    edits[name]?.();
    return name in edits;
  }

  lineStart(at: number): number {
    return at === 0 ? 0 : this.text.lastIndexOf('\n', at - 1) + 1;
  }

  lineEnd(at: number): number {
    const end = this.text.indexOf('\n', at);
    return end < 0 ? this.text.length : end;
  }

  #sameColumn(start: number): number {
    const columns = textWidth(this.text.slice(this.lineStart(this.caret), this.caret));
    return start + takeColumns(this.text.slice(start, this.lineEnd(start)), columns).length;
  }
}
