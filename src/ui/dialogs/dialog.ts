import type { Marked } from '../../base/text/roles';
import { type Block, type Passage, passageBlocks } from '../../sessions/blocks';
import type { Binding } from '../commands/command';
import type { Viewport } from '../panes/conversation/conversation';
import type { Key } from '../screen/keys';
import type { Editor } from '../text/editor';
import { advance, type Heights, ListPosition, type ScrollPosition } from '../text/scroll';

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
  top?: ScrollPosition;
  /** It takes only the room that it needs, so that the panes stay in sight. */
  isSmall?: boolean;
  /** How much of the body has been on screen. */
  shown?: 'start' | 'end';
  /** It cannot be agreed to until the end of its body has been on screen. */
  mustBeRead?: boolean;
  bindings?: Binding[];
  /** Gets each key first, and returns true to keep it from the bindings. */
  intercept?(key: Key): boolean;
  onInput?(): void;
  onMove?(): void;
  /** However it is closed. */
  onClose?(): void;
}

export const heightsOf = (body: readonly Block[], viewport: Viewport): Heights => ({
  count: body.length,
  heightAt: (index) => viewport.heightOf(body[index] as Block, body[index - 1]),
});

export const hasMoreBelow = ({ body = [], top = { index: 0, row: 0 } }: Dialog, viewport: Viewport): boolean =>
  advance(top, viewport.height, heightsOf(body, viewport)).index < body.length;

/** The dialog is about to be painted in this viewport. */
export function noteShown(dialog: Dialog, viewport: Viewport): void {
  if (dialog.shown !== 'end') dialog.shown = hasMoreBelow(dialog, viewport) ? 'start' : 'end';
}

/** Whether the user has had the chance to read what a yes would agree to. */
export const wasShown = ({ shown, mustBeRead }: Dialog): boolean =>
  mustBeRead ? shown === 'end' : shown !== undefined;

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
