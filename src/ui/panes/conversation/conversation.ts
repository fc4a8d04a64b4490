import { fold } from '../../../base/text/fold';
import type { Entry } from '../../../events/entry';
import { endOf } from '../../../events/record';
import type { Viewport } from '../../text/block-view';
import { heightsOf } from '../../text/block-view';
import type { Block } from '../../text/blocks';
import { advance, type Heights, isBefore, lastScreen, type ScrollPosition, scrolled } from '../../text/scroll';
import { blocksOf, isInBrief } from './blocks';
import type { Transcript } from './transcript';

/**
 * A block by its key or, once that has gone, by its offset. A block of the overlay gets another key when it reaches
 * the log, so that is known by the `start` of its text, and `offset` is the earliest place where it can be logged.
 */
type Bookmark = { key: string; offset: number; row: number; start?: string };

const PAGES_PER_FRAME = 4;
/** When more than this was appended, it is quicker to open the log at its end again. */
const CATCH_UP_BYTES = 1_000_000;
const KEPT_ENTRIES = 400;
const KEPT_BLOCKS_AROUND = 40;
const LINES_PER_STEP = 3;
const TELLING_LENGTH = 60;

const offsetOf = (block: Block | undefined) => block?.entries[0]?.offset ?? Number.POSITIVE_INFINITY;

/** What the conversation pane shows of a transcript: where it is scrolled, what is selected and what is unfolded. */
export class Conversation {
  blocks: Block[] = [];
  /** The first row in view. */
  top: ScrollPosition = { index: 0, row: 0 };
  selected = -1;
  /** What is being searched for, as it was typed, and its terms, which are highlighted. */
  search?: { query: string; terms: string[] };
  /** The offset of the last jump. */
  landedOn?: number;
  cwd = '';
  /** Half a line is only damage if no one is still writing it. */
  isLive = false;
  /** What follows the log: text that is still streaming, and queued prompts. */
  overlay: Block[] = [];
  #viewport: Viewport = { height: 1, heightOf: () => 1 };
  #logged: Block[] = [];
  #builtFrom = '';
  /** Absent while the pane follows the end. */
  #anchor?: Bookmark;
  #selection?: Bookmark;
  #owedRows = 0;
  #target?: number;
  #allOpen = false;
  #foldChanges = 0;
  readonly #toggled = new Set<string>();

  constructor(readonly transcript: Transcript) {}

  get isFollowing(): boolean {
    return !this.#anchor && this.#target === undefined;
  }

  get selectedBlock(): Block | undefined {
    return this.blocks[this.selected];
  }

  /** How far a page key scrolls. */
  get pageRows(): number {
    return Math.max(2, this.#viewport.height - 2);
  }

  /** Where in the log the reader is. */
  get offset(): number {
    return this.#target ?? Math.min(offsetOf(this.selectedBlock), this.transcript.size);
  }

  get #heights(): Heights {
    return heightsOf(this.blocks, this.#viewport);
  }

  /** Loads what the view needs and works out what it shows. False if it ran out of time and wants another frame. */
  settle(viewport = this.#viewport): boolean {
    this.#viewport = viewport;
    for (let page = 0; page <= PAGES_PER_FRAME; page++) {
      this.#rebuild();
      const load = this.#place();
      if (!load || this.transcript.isLoading) {
        if (!load) this.#trim();
        return true;
      }
      if (page < PAGES_PER_FRAME) load();
    }
    return false;
  }

  /** Loads and lays out the screens above and below, so that the key which asks for one has little left to do. */
  readAhead(): void {
    const { transcript } = this;
    const { height } = this.#viewport;
    const lacks = (rows: number) => advance(this.top, rows, this.#heights).short > 0;
    for (let page = 0; page < PAGES_PER_FRAME; page++) {
      const { version } = transcript;
      if (lacks(-height) && transcript.hasEarlier) transcript.loadEarlier({ ifQuick: true });
      else if (lacks(2 * height) && transcript.hasLater) transcript.loadLater({ ifQuick: true });
      if (transcript.version === version) return;
      this.settle();
    }
  }

  /** Shows prompts and answers alone, or all again, from the same place. */
  setBrief(isBrief: boolean): void {
    const { transcript, isFollowing, offset } = this;
    if (isBrief === Boolean(transcript.filter)) return;
    transcript.filter = isBrief ? isInBrief : undefined;
    transcript.moveTo(isFollowing ? undefined : offset);
    if (isFollowing) this.follow();
    else this.#target = offset;
  }

  follow(): void {
    this.#anchor = this.#selection = this.#target = undefined;
    this.#owedRows = 0;
    if (this.transcript.hasLater) this.transcript.moveTo();
  }

  /** Shows and selects the entry at this offset. If it is folded away and holds the query, it is unfolded. */
  jumpTo(offset: number): void {
    if (offset < this.transcript.from || offset >= this.transcript.to) this.transcript.moveTo(offset);
    this.#target = this.landedOn = offset;
    this.#owedRows = 0;
  }

  scroll(rows: number): void {
    if (rows > 0 && this.isFollowing) return;
    if (this.#target === undefined && !this.#isAnchored) this.#anchor = this.#anchorAt(this.top);
    this.#owedRows += rows;
    this.settle();
  }

  /** Selects the next or the previous block, scrolling through one that is taller than the view. */
  step(direction: 1 | -1): void {
    this.settle();
    const { height } = this.#viewport;
    const bottom = advance(this.top, height, this.#heights);
    const isCutOff =
      direction < 0 ? isBefore({ index: this.selected, row: 0 }, this.top) : bottom.index <= this.selected;
    const next = this.selected + direction;
    if (isCutOff || !this.blocks[next]) {
      this.scroll(direction * LINES_PER_STEP);
      return;
    }
    this.select(next);
    if (next < this.top.index) this.scroll(-Math.min(this.#heights.heightAt(next), LINES_PER_STEP));
    else if (direction > 0 && next >= bottom.index)
      this.scroll(Math.min(this.#heights.heightAt(next) - bottom.row, LINES_PER_STEP));
  }

  select(index: number): void {
    this.selected = index;
    this.#selection =
      index < this.blocks.length - 1 || !this.isFollowing ? this.#anchorAt({ index, row: 0 }) : undefined;
  }

  blockAtRow(row: number): number | undefined {
    const { index } = advance(this.top, row, this.#heights);
    return index < this.blocks.length ? index : undefined;
  }

  /** The fold that is selected, or that the selection is inside. */
  get selectedFold(): number {
    const depth = this.selectedBlock?.depth ?? 0;
    if (this.selectedBlock?.isOpen !== undefined) return this.selected;
    return depth > 0 ? this.blocks.findLastIndex((block, index) => index < this.selected && block.depth < depth) : -1;
  }

  toggleFold(): void {
    const index = this.selectedFold;
    const block = this.blocks[index];
    if (!block) return;
    this.#anchor = this.#anchorAt(index < this.top.index ? { index, row: 0 } : this.top);
    this.#selection = this.#anchorAt({ index, row: 0 });
    const isLow = advance(this.top, this.#viewport.height >> 1, this.#heights).index < index;
    // What unfolds near the bottom edge would be out of sight.
    if (!block.isOpen && isLow)
      this.#anchor = this.#anchorAt(advance({ index, row: 0 }, -(this.#viewport.height >> 1), this.#heights));
    this.#toggle(block.key);
  }

  toggleAllFolds(): void {
    this.#allOpen = !this.#allOpen;
    this.#toggled.clear();
    this.#foldChanges++;
  }

  #toggle(key: string): void {
    if (!this.#toggled.delete(key)) this.#toggled.add(key);
    this.#foldChanges++;
  }

  #rebuild(): void {
    const { entries, unfinished, version, hasLater } = this.transcript;
    const from = `${version} ${this.#foldChanges} ${this.isLive} ${hasLater} ${this.cwd}`;
    if (from !== this.#builtFrom) {
      const shown: Entry[] = unfinished && !this.isLive ? [...entries, unfinished] : entries;
      this.#logged = blocksOf(shown, {
        cwd: this.cwd,
        hasLater,
        isBrief: Boolean(this.transcript.filter),
        isOpen: (key, isOpenAtFirst) => (this.#allOpen || isOpenAtFirst) !== this.#toggled.has(key),
      });
      this.#builtFrom = from;
    }
    this.blocks = this.overlay.length > 0 && !hasLater ? [...this.#logged, ...this.overlay] : this.#logged;
  }

  #anchorAt({ index, row }: ScrollPosition): Bookmark | undefined {
    const block = this.blocks[index];
    if (!block || block.entries.length > 0 || !('text' in block))
      return block && { key: block.key, offset: offsetOf(block), row };
    return { key: block.key, offset: this.transcript.to, row, start: block.text.trim().slice(0, TELLING_LENGTH) };
  }

  #indexOf({ key, offset, start }: Bookmark): number {
    return this.blocks.findIndex((block) =>
      start === undefined
        ? block.key === key
        : offsetOf(block) >= offset && 'text' in block && block.text.trim().startsWith(start),
    );
  }

  /** False also while the anchor's text has left the overlay and is not yet in the log. */
  get #isAnchored(): boolean {
    return this.#anchor !== undefined && (this.#anchor.start === undefined || this.#indexOf(this.#anchor) >= 0);
  }

  #find(anchor: Bookmark): ScrollPosition {
    const { offset, row } = anchor;
    const index = this.#indexOf(anchor);
    if (index >= 0) return { index, row: Math.min(row, this.#heights.heightAt(index) - 1) };
    return {
      index: Math.max(
        0,
        this.blocks.findLastIndex((block) => block.depth === 0 && offsetOf(block) <= offset),
      ),
      row: 0,
    };
  }

  /** Sets `top` and `selected`, and returns the load that the view still needs. */
  #place(): (() => void) | undefined {
    const { transcript } = this;
    const { height } = this.#viewport;
    const earlier = transcript.hasEarlier ? () => transcript.loadEarlier() : undefined;
    const later = transcript.hasLater ? () => transcript.loadLater() : undefined;
    if (this.#target !== undefined) {
      if (later && transcript.to <= this.#target) return later;
      // A result is shown with its call, which comes before it.
      if (earlier && transcript.from === this.#target) return earlier;
      this.#land(this.#target);
    }
    const heights = this.#heights;
    let load: (() => void) | undefined;
    if (this.#anchor && this.#isAnchored) {
      const moved = advance(this.#find(this.#anchor), this.#owedRows, heights);
      const reachesEnd = advance(moved, height, heights).index >= heights.count;
      const wentDown = this.#owedRows > 0;
      if (reachesEnd && later) return later;
      this.top = scrolled(moved, 0, height, heights);
      load = this.top.index === 0 ? earlier : undefined;
      this.#owedRows = load && !wentDown ? -moved.short : 0;
      this.#anchor =
        reachesEnd && (wentDown || (!earlier && this.top.index + this.top.row === 0 && !this.#selection))
          ? undefined
          : this.#anchorAt(this.top);
    } else {
      this.top = lastScreen(height, heights);
      if (later) return transcript.size - transcript.to > CATCH_UP_BYTES ? () => transcript.moveTo() : later;
      load = this.top.index === 0 ? earlier : undefined;
    }
    const last = advance(this.top, height - 1, heights).index;
    const wanted = this.#selection ? this.#find(this.#selection).index : this.blocks.length - 1;
    this.selected = Math.min(Math.max(wanted, this.top.index), last, this.blocks.length - 1);
    if (this.selected !== wanted) this.select(this.selected);
    return load;
  }

  #land(offset: number): void {
    const holds = (block: Block) => block.entries.some((entry) => entry.offset <= offset && offset < endOf(entry));
    const terms = this.search?.terms ?? [];
    const textOf = (block: Block) =>
      holds(block) && 'text' in block && block.isOpen === undefined ? fold(block.text) : '';
    /** The phrase is best, and any of the words will do. */
    const needleIn = (block: Block | undefined, wanted = [terms.join(' '), ...terms]) =>
      block && wanted.find((term) => term && textOf(block).includes(term));
    const hasAll = () => terms.every((term) => this.blocks.some((block) => needleIn(block, [term])));
    const isInWay = (block: Block) =>
      block.isOpen === false && holds(block) && (block.tag === 'run' ? terms.length === 0 || !hasAll() : !hasAll());
    for (let folded = this.blocks.find(isInWay); folded; folded = this.blocks.find(isInWay)) {
      this.#toggle(folded.key);
      this.#rebuild();
    }
    const tests = [
      (block: Block) => needleIn(block, [terms.join(' ')]),
      (block: Block) => needleIn(block),
      (block: Block) => holds(block) && block.tag !== 'run',
      (block: Block) => offsetOf(block) >= offset,
    ];
    const index =
      tests.map((test) => this.blocks.findIndex(test)).find((found) => found >= 0) ?? this.blocks.length - 1;
    const block = this.blocks[index];
    const needle = needleIn(block);
    const at = block && needle ? textOf(block).indexOf(needle) / textOf(block).length : 0;
    const row = at > 0 ? Math.floor(at * this.#heights.heightAt(index)) : 0;
    this.#selection = this.#anchorAt({ index, row: 0 });
    this.#anchor = this.#anchorAt({ index, row });
    this.#owedRows = terms.length > 0 ? -(this.#viewport.height >> 1) : 0;
    this.#target = undefined;
  }

  #trim(): void {
    if (this.transcript.entries.length <= KEPT_ENTRIES) return;
    const last = advance(this.top, this.#viewport.height, this.#heights).index;
    const first = this.blocks[this.top.index - KEPT_BLOCKS_AROUND];
    this.transcript.keep(first ? offsetOf(first) : 0, offsetOf(this.blocks[last + KEPT_BLOCKS_AROUND]));
  }
}
