import type { Block } from '../../sessions/blocks';
import type { App } from '../app';
import type { Viewport } from '../panes/conversation/conversation';
import { type BlockContext, blockRows, hasGap } from './blocks';
import type { Row } from './row';
import type { ScrollPosition } from './scroll';

export interface Charts {
  /** For each of `width` cells, which of the shares covers it, or -1. */
  bar(shares: number[], width: number): number[];
  /** One character for each value, on a scale from 0 to `max`. */
  sparkline(values: number[], max: number): string;
}

/** What the view draws with. The first frame comes before the optional parts are loaded, and leaves their places empty. */
export interface Painter {
  now: number;
  markdown?: BlockContext['markdown'];
  charts?: Charts;
}

export interface BlockPainter extends Viewport {
  /** The rows in view, each with the index of its block. A gap between blocks has none. */
  rowsFrom(blocks: readonly Block[], top: ScrollPosition): { row: Row; index?: number }[];
}

export function blockPainter(app: App, { markdown, now }: Painter, width: number, height: number): BlockPainter {
  const { session } = app;
  const context = {
    width,
    now,
    markdown,
    cwd: session?.cwd ?? '',
    isLive: session?.summary?.activity !== 'idle' && Boolean(session?.summary?.holders.length),
    turnAt: (offset: number) => app.session?.turnAt(offset),
    highlight: app.highlighter.lookUp,
  };
  // Placing the view asks for the same blocks several times in one frame.
  const laidOut = new Map<Block, Row[]>();
  const rowsOf = (block: Block) =>
    laidOut.get(block) ?? (laidOut.set(block, blockRows(block, context)).get(block) as Row[]);
  return {
    height,
    heightOf: (block, previous) => rowsOf(block).length + Number(hasGap(block, previous)),
    rowsFrom(blocks, top) {
      const rows: { row: Row; index?: number }[] = [];
      for (let index = top.index; index < blocks.length && rows.length < top.row + height; index++) {
        const block = blocks[index] as Block;
        if (hasGap(block, blocks[index - 1])) rows.push({ row: [] });
        for (const row of rowsOf(block)) rows.push({ row, index });
      }
      return rows.slice(top.row, top.row + height);
    },
  };
}
