import type { Command } from '../commands/command';
import type { FramedBox } from '../screen/boxes';
import type { Size } from '../screen/screen';
import type { Editor } from '../text/editor';
import type { ListPosition } from '../text/scroll';

export interface TextBox {
  /** While it has the keys, only the commands of this scope and those of `everywhere` apply. */
  scope?: string;
  editor: Editor;
  onInput?(): void;
  onCaretMove?(): void;
}

/** A part of the screen. Its folder holds its state, its rows and its keys, and `wiring.ts` lists it. */
export interface Pane {
  name: string;
  column: 'left' | 'centre' | 'right';
  /** Set on a pane that is in sight only at times, in place of others. Tab passes over it. */
  standsIn?: { for: string[]; isHere(): boolean };
  /** The columns that a side pane takes while it has the focus, if it needs more than usual. */
  width?(screen: number): number | undefined;
  /** The scopes of its commands, each with its heading in the help. */
  scopes: Record<string, string>;
  /** Those that apply while it has the focus. By default, the one with its name. */
  keyScopes?: string[];
  commands: Command[];
  /** The rows that it takes in its column, with the border. One pane in each column has none, and takes the rest. */
  height?(column: Size): number;
  /** Called whether or not the pane is in sight. */
  beforeFrame?(): void;
  /** Gives the box its visible rows. */
  draw(box: FramedBox): void;
  /** Moves the selection. Nothing wraps around. */
  move?(steps: number): void;
  pageRows?(): number;
  /** Without this, the wheel moves the selection. */
  wheel?(direction: 1 | -1): void;
  /** `row` counts from the first row inside the border. */
  click?(row: number, wasFocused: boolean): void;
  textBox?(): TextBox | undefined;
  /** While it has the focus: the time after a key, to prepare for the next. */
  afterKeys?(): void;
}

/** The keys and the mouse of a pane that is a list. `headRows` are above its first item. */
export function listControls(
  listOf: () => { items: readonly unknown[]; position: ListPosition; headRows?: number } | undefined,
): Pick<Pane, 'move' | 'pageRows' | 'click'> {
  return {
    move(steps) {
      const list = listOf();
      list?.position.moveTo(list.position.index + steps, list.items.length);
    },
    pageRows: () => listOf()?.position.visible ?? 1,
    click(row) {
      const list = listOf();
      const at = row - (list?.headRows ?? 0);
      if (at >= 0) list?.position.moveTo(list.position.top + at, list.items.length);
    },
  };
}
