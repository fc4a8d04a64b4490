import type { Entry } from '../../../events/entry';
import { withLog } from '../../../store/home/log';
import { type Page, type PageRequest, readPage } from '../../../store/home/pages';
import { LogCursor } from '../../../store/index/cursor';

/** A longer line is decoded in a worker. */
const DIRECT_BYTES = 400_000;

export interface TranscriptHost {
  readLargePage(request: PageRequest): Promise<Page | undefined>;
  onChange(): void;
  onFailure(error: unknown): void;
}

/** A stretch of one log that slides to wherever the reader is. It needs no index, so it opens any log at once. */
export class Transcript {
  entries: Entry[] = [];
  from = 0;
  to = 0;
  unfinished?: Entry;
  /** The size of the log when it was last looked at. */
  size = 0;
  isLoading = false;
  /** Counts changes to the entries. */
  version = 0;
  /** Set if it holds only some of the entries. After a change, call `moveTo`. */
  filter?: (entry: Entry) => boolean;
  #readTo = 0;
  #generation = 0;
  #cursor = new LogCursor();

  constructor(
    private readonly file: string,
    private readonly host: TranscriptHost,
  ) {}

  get hasEarlier(): boolean {
    return this.from > 0;
  }

  get hasLater(): boolean {
    return this.#readTo < this.size;
  }

  /** Empties the stretch and puts it at this offset, which has to be between records, or at the end. */
  moveTo(offset?: number): void {
    withLog(this.file, (log) => {
      this.size = log.size;
      this.#cursor.moveTo(log, log.size);
    });
    this.from = this.to = this.#readTo = Math.min(offset ?? this.size, this.size);
    this.entries = [];
    this.unfinished = undefined;
    this.isLoading = false;
    this.#generation++;
    this.version++;
    if (offset === undefined) this.loadEarlier();
  }

  /** Looks at the log again. False if it was cut or replaced, and has been opened afresh at its end. */
  check(): boolean {
    const isSame = withLog(this.file, (log) => {
      if (!this.#cursor.isValidFor(log)) return false;
      this.size = log.size;
      this.#cursor.moveTo(log, log.size);
      return true;
    });
    if (!isSame) this.moveTo();
    return isSame;
  }

  /** With `ifQuick`, a page that needs a worker is left where it is. */
  loadEarlier({ ifQuick = false } = {}): void {
    const isFirst = this.from === this.#readTo;
    this.#load({ before: this.from }, ifQuick, (page) => {
      this.entries = [...page.entries, ...this.entries];
      this.from = page.from;
      if (isFirst) [this.to, this.unfinished] = [page.to, page.unfinished];
    });
  }

  loadLater({ ifQuick = false } = {}): void {
    const { size } = this;
    this.#load({ after: this.to }, ifQuick, (page) => {
      this.entries = [...this.entries, ...page.entries];
      this.#readTo = page.unfinished || page.to === this.to ? size : page.to;
      [this.to, this.unfinished] = [page.to, page.unfinished];
    });
  }

  /** Lets go of the entries outside these offsets. */
  keep(from: number, to: number): void {
    const first = this.entries.find((entry) => entry.offset >= from);
    const beyond = this.entries.find((entry) => entry.offset > to);
    if (!first || this.isLoading || (first === this.entries[0] && !beyond)) return;
    if (first !== this.entries[0]) this.from = first.offset;
    if (beyond) [this.to, this.#readTo, this.unfinished] = [beyond.offset, beyond.offset, undefined];
    this.entries = this.entries.filter((entry) => entry.offset >= from && entry.offset <= to);
    this.version++;
  }

  #load(request: PageRequest, ifQuick: boolean, take: (page: Page) => void): void {
    if (this.isLoading) return;
    const accept = (page: Page) => {
      take(this.filter ? { ...page, entries: page.entries.filter(this.filter) } : page);
      this.version++;
    };
    const page = withLog(this.file, (log) => readPage(log, request, DIRECT_BYTES));
    if (page) accept(page);
    if (page || ifQuick) return;
    const generation = this.#generation;
    this.isLoading = true;
    this.host.readLargePage(request).then((large) => {
      if (generation !== this.#generation) return;
      this.isLoading = false;
      if (large) accept(large);
      this.host.onChange();
    }, this.host.onFailure);
  }
}
