import type { Marked } from '../../base/text/roles';
import type { Passage } from '../../sessions/passages';
import type { Binding } from '../commands/command';
import type { Key } from '../screen/keys';
import type { Viewport } from '../text/block-view';
import { heightsOf } from '../text/block-view';
import { type Block, passageBlocks } from '../text/blocks';
import type { Editor } from '../text/editor';
import type { Row } from '../text/row';
import { highlighted, rowOf, spread } from '../text/row';
import { advance, FAR, ListPosition, lastScreen, type ScrollPosition, scrolled } from '../text/scroll';

export interface ListLine {
  left: Marked[];
  right?: Marked[];
  /** Pieces of text to highlight. */
  terms?: string[];
}

export const lineRow = ({ left, right = [], terms }: ListLine, width: number): Row =>
  spread(highlighted(rowOf(...left), terms), rowOf(...right), width);

export const tickBox = (isTicked: boolean): Marked => (isTicked ? ['[✓] ', 'ok'] : ['[ ] ', 'muted']);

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
  /** Where the body was last drawn. */
  viewport?: Viewport;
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

export const hasMoreBelow = ({ body = [], top = { index: 0, row: 0 } }: Dialog, viewport: Viewport): boolean =>
  advance(top, viewport.height, heightsOf(body, viewport)).index < body.length;

export function scrollDialog(dialog: Dialog, rows: number): void {
  const { body = [], top = { index: 0, row: 0 }, viewport } = dialog;
  if (!viewport) return;
  const heights = heightsOf(body, viewport);
  if (Math.abs(rows) < FAR) dialog.top = scrolled(top, rows, viewport.height, heights);
  else dialog.top = rows > 0 ? lastScreen(viewport.height, heights) : undefined;
}

/** Moves the selection or, in a dialog with no list, scrolls. */
export function moveIn(dialog: Dialog, steps: number): void {
  const { list } = dialog;
  const before = list?.position.index;
  if (list) list.position.moveTo(list.position.index + steps, list.items.length);
  else scrollDialog(dialog, steps);
  if (list?.position.index !== before) dialog.onMove?.();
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
