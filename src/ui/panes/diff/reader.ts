import { explain } from '../../../base/errors';
import type { Size } from '../../screen/screen';
import type { OpenSession } from '../../session/open-session';
import type { Highlight } from '../../text/markdown';
import type { Row } from '../../text/row';
import type { Heights, ScrollPosition } from '../../text/scroll';
import { advance, isBefore, scrolled } from '../../text/scroll';
import type { DiffScope, Review, ReviewHunk, ReviewLine } from './review';
import { ReviewRows } from './rows';

/** The diff that the pane shows of one session, and where the reader is in it. */
export class DiffReader {
  scope?: DiffScope;
  review?: Review;
  failure?: string;
  cursor = 0;
  query = '';
  /** Resolves once the review of the wanted scope is here. */
  loaded: Promise<void> = Promise.resolve();
  #top: ScrollPosition = { index: 0, row: 0 };
  #size: Size = { width: 80, height: 1 };
  #rows?: ReviewRows;
  #wanted = '';

  constructor(
    private readonly session: OpenSession,
    private readonly highlight: Highlight,
    private readonly onChange: () => void,
  ) {}

  get line(): ReviewLine | undefined {
    return this.review?.lines[this.cursor];
  }

  get hunk(): ReviewHunk | undefined {
    return this.review?.hunks[this.line?.hunk ?? -1];
  }

  get pageRows(): number {
    return Math.max(2, this.#size.height - 2);
  }

  get #heights(): Heights {
    return {
      count: this.review?.lines.length ?? 0,
      heightAt: (index) => this.#rows?.heightAt(index, this.#size.width) ?? 1,
    };
  }

  /** `version` changes when the scope has gained changes. The reader then keeps its place. */
  want(scope: DiffScope, version: unknown): void {
    const wanted = JSON.stringify([scope, version]);
    if (wanted === this.#wanted) return;
    this.#wanted = wanted;
    // A held key passes over files faster than they are read.
    this.loaded = this.loaded.then(async () => {
      if (wanted !== this.#wanted) return;
      const { thread, ref } = this.session;
      try {
        this.#take(scope, await thread().call('review', ref, scope));
      } catch (error) {
        Object.assign(this, { scope, review: undefined, failure: explain(error) });
      }
      this.onChange();
    });
  }

  #take(scope: DiffScope, review: Review): void {
    const isSame = JSON.stringify(scope) === JSON.stringify(this.scope) && this.cursor < review.lines.length;
    Object.assign(this, { scope, review, failure: undefined });
    this.#rows = new ReviewRows(review, this.highlight);
    if (!isSame) [this.cursor, this.#top] = [0, { index: 0, row: 0 }];
  }

  /** Puts the cursor on a line, with `above` rows over it. Without that, it scrolls as little as it can. */
  goTo(index: number, above?: number): void {
    const heights = this.#heights;
    const { height } = this.#size;
    this.cursor = Math.max(0, Math.min(index, heights.count - 1));
    const start = { index: this.cursor, row: 0 };
    if (above !== undefined || isBefore(start, this.#top)) this.#top = scrolled(start, -(above ?? 0), height, heights);
    else if (advance(this.#top, height, heights).index <= this.cursor)
      this.#top = scrolled(start, Math.min(0, heights.heightAt(this.cursor) - height), height, heights);
  }

  scroll(rows: number): void {
    const [heights, before] = [this.#heights, this.#top];
    this.#top = scrolled(before, rows, this.#size.height, heights);
    const last = Math.min(heights.count - 1, advance(this.#top, this.#size.height - 1, heights).index);
    const isStuck = !isBefore(before, this.#top) && !isBefore(this.#top, before);
    this.cursor = Math.max(this.#top.index, Math.min(last, isStuck ? this.cursor + rows : this.cursor));
  }

  /** The rows in view, each with the index of its line. */
  rowsIn(size: Size): { row: Row; index: number }[] {
    this.#size = size;
    const heights = this.#heights;
    this.#top = scrolled(this.#top, 0, size.height, heights);
    const rows = [];
    for (let { index } = this.#top; index < heights.count && rows.length < this.#top.row + size.height; index++)
      for (const row of this.#rows?.rowsAt(index, size.width) ?? []) rows.push({ row, index });
    return rows.slice(this.#top.row, this.#top.row + size.height);
  }
}
