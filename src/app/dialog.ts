import { type Block, type Passage, passageBlocks } from '../session/blocks';
import type { Marked } from '../text/roles';
import type { Binding } from './commands/command';
import type { Editor } from './editor';
import { ListPosition } from './list-position';
import type { Place } from './scroll';

export interface ListLine {
  left: Marked[];
  right?: Marked[];
  /** Pieces of text to highlight. */
  terms?: string[];
}

export class DialogList<T> {
  readonly position = new ListPosition();

  constructor(
    public items: readonly T[],
    readonly lineOf: (item: T) => ListLine,
    /** What to say when there are no items. */
    public whenEmpty = '',
  ) {}

  get selected(): T | undefined {
    return this.items[this.position.index];
  }
}

/** A box over the panes. From the top, it has any of: a text box, a list, and text that scrolls. */
export interface Dialog {
  title: string;
  /** In the bottom border. */
  note?: string;
  input?: Editor;
  placeholder?: string;
  // biome-ignore lint/suspicious/noExplicitAny: a list of any item has to fit
  list?: DialogList<any>;
  body?: Block[];
  top?: Place;
  /** It takes only the room that it needs, so that the panes stay in sight. */
  isSmall?: boolean;
  bindings?: Binding[];
  onInput?(): void;
  onMove?(): void;
  /** However it is closed. */
  onClose?(): void;
}

let bodies = 0;

export const bodyOf = (...passages: Passage[]): Block[] =>
  passages.flatMap((passage) => passageBlocks(`dialog${++bodies}`, passage));

export const markdown = (text: string): Passage => ({ text, format: 'markdown' });
export const plain = (text: string, role?: Passage['role']): Passage => ({ text, format: 'plain', role });
export const diff = (lines: readonly string[]): Passage => ({ text: lines.join('\n'), format: 'diff' });
export const pairs = (rows: readonly (readonly [label: string, value: string])[]): Passage => ({
  text: rows.map(([label, value]) => `${label}\t${value.replace(/\s+/g, ' ')}`).join('\n'),
  format: 'pairs',
});
