import { blockRows, hasGap } from './block-rows';
import type { Block, BlockContext } from './blocks';
import type { Row } from './row';
import type { Heights, ScrollPosition } from './scroll';

export interface Viewport {
  height: number;
  heightOf(block: Block, previous: Block | undefined): number;
}

export interface BlockView extends Viewport {
  /** The rows in view, each with the index of its block. A gap between blocks has none. */
  rowsFrom(blocks: readonly Block[], top: ScrollPosition): { row: Row; index?: number }[];
}

export const heightsOf = (blocks: readonly Block[], viewport: Viewport): Heights => ({
  count: blocks.length,
  heightAt: (index) => viewport.heightOf(blocks[index] as Block, blocks[index - 1]),
});

/** Lays blocks out for one frame. */
export function blockView(context: BlockContext, height: number): BlockView {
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
