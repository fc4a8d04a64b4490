import fs from 'node:fs';
import { crc32 } from 'node:zlib';
import { atBestEffort } from '../../base/errors';
import { flatten } from '../../base/text/fold';
import { knownKeys, mask } from '../../base/text/mask';
import { estimateTokens } from '../../base/text/tokens';
import type { CacheFolders } from '../cache';
import type { SessionRef } from '../home/layout';
import { type Log, withLog } from '../home/log';
import { statQuietly } from '../home/stamp';
import type { ActivityFold } from './activity';
import type { ContextFold, Overhead } from './context';
import { LogCursor, writeTimeOf } from './cursor';
import type { Facts, IndexItems, ListName, MessageText } from './fold';
import { IndexFold, wordsOf } from './fold';
import type { ContextUse, HeavyItem } from './gauge';
import { ContextMeter } from './gauge';
import type { Section } from './index-file';
import { indexFile, readHead, writeIndexFile } from './index-file';
import { emptyLists, LISTS, sinksOf } from './lists';
import type { Message } from './messages';
import { loggedLimitOf } from './models';
import { neighbourOverhead } from './neighbours';
import { noteLimits, storeLimits } from './store-limits';
import { spanOf, type Timeline } from './timeline';
import type { WindowParts } from './window-parts';
import { windowParts } from './window-parts';

/** A shorter log is read again whole if it changed while no one watched, which also catches an edit in its middle. */
const RESUMED_BYTES = 500_000;
/** A save rewrites the whole file, so while a log is being written it waits until this share of the log is new. */
const UNSAVED_SHARE = 0.002;
const LIVE_MS = 60_000;
/** So much of a key is enough to know it by, and more than its vendor's prefix. */
const TELLING_KEY_LENGTH = 20;

interface SavedIndex {
  home: string;
  cursor: LogCursor;
  fold: IndexFold;
  meter: ContextMeter;
  unfinished?: MessageText;
  /** Checksums of the keys that were masked in all of it. */
  masked: number[];
}

const keyChecksums = () => knownKeys().map((key) => crc32(key));

export interface UpdateOptions {
  /** Stop at this offset. */
  to?: number;
  /** Stop at this time. The next call goes on from there. */
  deadline?: number;
}

/**
 * The only answer to what a session holds. It is saved in the cache, and takes up where it was saved: `update` checks
 * the log, and folds only what is new. Reading a log blocks, so the thread that paints asks a worker.
 */
export class SessionIndex {
  /** Counts the times that it began again from nothing, which makes all earlier offsets void. */
  generation = 0;
  /** What is left of a last record that has no end yet. */
  unfinished?: MessageText;
  #cursor = new LogCursor();
  #lists = emptyLists();
  #fold = new IndexFold(sinksOf(this.#lists));
  #meter = new ContextMeter();
  #masked = keyChecksums();
  #isOpened = false;
  #isSaved = false;
  #savedTo = 0;
  readonly #file: string;

  constructor(
    private readonly folders: CacheFolders,
    readonly ref: SessionRef,
    /** `measure` may read other logs to find the model's limit. That is too slow for one who indexes them all. */
    private readonly seeksLimit = false,
  ) {
    this.#file = indexFile(folders, ref.id);
  }

  get timeline(): Timeline {
    return this.#fold.timeline;
  }

  get context(): ContextFold {
    return this.#fold.context;
  }

  get activity(): ActivityFold {
    return this.#fold.activity;
  }

  get facts(): Facts {
    return this.#fold.facts;
  }

  get cursor(): Readonly<LogCursor> {
    return this.#cursor;
  }

  /** Where the messages are in the saved file. Undefined while there is more than was saved. */
  get savedMessages(): Section | undefined {
    return this.#isSaved ? this.#lists.messages.section : undefined;
  }

  /** Brings the index up to the log. False if the deadline came first. */
  update(log: Log, { to = log.size, deadline = Number.POSITIVE_INFINITY }: UpdateOptions = {}): boolean {
    if (!this.#isOpened) this.#load(log);
    const isRewritten = log.size <= this.#cursor.size && writeTimeOf(log.stats) !== this.#cursor.writeTime;
    const isUsable = this.#cursor.isValidFor(log) && !this.#cursor.isInLineThatGrew(log);
    if (isRewritten || !isUsable || this.#cursor.offset > to) this.#reset();
    const { offset, writeTime } = this.#cursor;
    const entries = this.#cursor.advance(log, to);
    let next = entries.next();
    for (let count = 1; !next.done; next = entries.next(), count++) {
      this.#fold.push(next.value, log.entryAt);
      if (count % 32 === 0 && Date.now() >= deadline) break;
    }
    entries.return(undefined);
    const rest = next.done ? next.value : undefined;
    const text = flatten(mask((rest && wordsOf(rest)) ?? ''));
    this.unfinished = rest && { ...spanOf(rest), turn: this.timeline.turn, kind: 'aside', text };
    this.#isSaved &&= offset === this.#cursor.offset && writeTime === this.#cursor.writeTime;
    return Boolean(next.done);
  }

  /** The items of one list, oldest first. The array is kept, and grows with the index. */
  list<Name extends ListName>(name: Name): readonly IndexItems[Name][] {
    const items = this.#lists[name].items ?? this.read(name);
    return (this.#lists[name].items = items);
  }

  /** The same, without keeping it. */
  read<Name extends ListName>(name: Name): IndexItems[Name][] {
    return [...this.each(name)];
  }

  /** The same, with only a few in memory at a time. */
  each<Name extends ListName>(name: Name): Iterable<IndexItems[Name]> {
    const [list, parts] = [this.#lists[name], this.#partsOf(name)];
    return { [Symbol.iterator]: () => list.itemsIn(parts) };
  }

  sizeOf(name: ListName): number {
    return this.#lists[name].size;
  }

  bytesOf(name: ListName): Buffer {
    return Buffer.concat(this.#partsOf(name));
  }

  #partsOf(name: ListName): Buffer[] {
    return this.#lists[name].parts(this.#file) ?? this.#findAgain(name);
  }

  /** The size of the context. It loads the tokenizer only for what the log has no figure of, and was never counted. */
  async measure(log: Log): Promise<ContextUse> {
    const { offset } = this.#cursor;
    if (this.#meter.measured?.offset === offset) return this.#withStoreLimit(this.#meter.measured.use, this.seeksLimit);
    const [{ context }, typical] = [this, this.#typical()];
    const meter = this.#meter;
    const use = await meter.counting(context, (count) => meter.measure(context, log.entryAt, count, typical));
    if (this.#cursor.offset === offset) meter.measured = { offset, use };
    this.#isSaved = false;
    noteLimits(this.folders, context.limits);
    return this.#withStoreLimit(use, this.seeksLimit);
  }

  /** Other sessions change while this one does not, so what they say is never saved with it. */
  #withStoreLimit(use: ContextUse, mayRead = false): ContextUse {
    if (use.loggedLimit?.source === 'log' || !use.model) return use;
    return { ...use, loggedLimit: loggedLimitOf(this.context, {}, storeLimits(this.folders, mayRead)) };
  }

  /** The same at once, with an estimate for each message that was never counted. */
  estimate(log: Log): ContextUse {
    const meter = Object.assign(new ContextMeter(), structuredClone(this.#meter));
    return this.use ?? this.#withStoreLimit(meter.measure(this.context, log.entryAt, estimateTokens, this.#typical()));
  }

  #typical(): Overhead | undefined {
    const { context, facts, timeline } = this;
    return context.tools || context.items.length === 0 ? undefined : neighbourOverhead(this.ref, facts, timeline.cwd);
  }

  /** The last result of `measure`, if nothing has been logged since. */
  get use(): ContextUse | undefined {
    const { measured } = this.#meter;
    return measured?.offset === this.#cursor.offset ? this.#withStoreLimit(measured.use) : undefined;
  }

  /** By the items' counts where they have been counted, and otherwise by their estimates. */
  get parts(): WindowParts {
    return windowParts(this.context.items, ({ offset, estimate }) => this.#meter.counts[offset] ?? estimate);
  }

  heaviest(log: Log, most: number): Promise<HeavyItem[]> {
    const { context, timeline } = this;
    return this.#meter.counting(context, (count) =>
      this.#meter.heaviest(context, log.entryAt, count, most, timeline.cwd),
    );
  }

  /** The tokens that it would save to send each of these messages in place of the item at its offset. */
  savings(log: Log, messages: Map<number, Message>): Promise<Map<number, number>> {
    const { context } = this;
    return this.#meter.counting(context, (count) => this.#meter.savings(context, log.entryAt, count, messages));
  }

  /** Best effort: without its file an index is only slower to open. */
  save(): void {
    if (this.#isSaved || this.#cursor.size === 0) return;
    const { offset } = this.#cursor;
    const isLive = Date.now() - (statQuietly(this.ref.log)?.mtimeMs ?? 0) < LIVE_MS;
    if (isLive && offset > RESUMED_BYTES && offset - this.#savedTo < UNSAVED_SHARE * offset) return;
    const contents = LISTS.map((name): [ListName, Buffer[]] => [name, this.#partsOf(name)]);
    const head: SavedIndex = {
      home: this.ref.home,
      cursor: this.#cursor,
      fold: this.#fold,
      meter: this.#meter,
      unfinished: this.unfinished,
      masked: this.#masked,
    };
    const sections = writeIndexFile(this.#file, head, contents);
    if (!sections) return;
    // What was undone or deleted during the write must not come back into a cache that has been emptied.
    if (!withLog(this.ref.log, (log) => log.size > 0 && this.#cursor.isValidFor(log))) {
      fs.rmSync(this.#file, { force: true });
      return;
    }
    for (const name of LISTS) this.#lists[name].savedAs(sections[name]);
    [this.#isSaved, this.#savedTo] = [true, this.#cursor.offset];
  }

  #reset(): void {
    this.generation++;
    this.#cursor = new LogCursor();
    this.#lists = emptyLists();
    this.#fold = new IndexFold(sinksOf(this.#lists));
    this.#meter = new ContextMeter();
    this.#masked = keyChecksums();
    [this.#isSaved, this.#savedTo] = [false, 0];
  }

  #load(log: Log): void {
    this.#isOpened = true;
    const { head, sections } = readHead<SavedIndex, ListName>(this.#file) ?? {};
    if (!head || !sections || head.home !== this.ref.home) return;
    const hasChanged = head.cursor.writeTime !== writeTimeOf(log.stats);
    if ((hasChanged && log.size < RESUMED_BYTES) || this.#holdsKey(head)) return;
    Object.assign(this.#cursor, head.cursor);
    Object.assign(this.#meter, head.meter);
    this.#fold = new IndexFold(sinksOf(this.#lists), head.fold);
    for (const name of LISTS) this.#lists[name].savedAs(sections[name]);
    [this.#isSaved, this.#savedTo] = [true, this.#cursor.offset];
  }

  /** Whether a run that did not know one of the keys has saved it. */
  #holdsKey({ masked }: SavedIndex): boolean {
    const unmasked = knownKeys().filter((key) => !masked.includes(crc32(key)));
    const bytes = unmasked.length > 0 ? atBestEffort(() => fs.readFileSync(this.#file)) : undefined;
    return unmasked.some((key) => bytes?.includes(key.slice(0, TELLING_KEY_LENGTH)));
  }

  /** Another process has replaced or removed the file. A newer one has each list further on, with the same start. */
  #findAgain(name: ListName): Buffer[] {
    const list = this.#lists[name];
    const [, bytes, checksum] = list.section;
    list.section = [readHead<SavedIndex, ListName>(this.#file)?.sections[name][0] ?? 0, bytes, checksum];
    const found = list.parts(this.#file);
    if (found) return found;
    const [{ generation }, to, meter] = [this, this.#cursor.offset, this.#meter];
    withLog(this.ref.log, (log) => {
      const isSameLog = this.#cursor.isValidFor(log);
      this.#reset();
      this.update(log, isSameLog ? { to } : {});
      if (isSameLog) [this.generation, this.#meter] = [generation, meter];
    });
    return this.#partsOf(name);
  }
}

/** Opens a session's index and its log for the length of one call, and saves what the index has learnt. */
export function withIndex<T>(
  folders: CacheFolders,
  ref: SessionRef,
  use: (index: SessionIndex, log: Log) => T | Promise<T>,
): Promise<T> {
  return withLog(ref.log, async (log) => {
    const index = new SessionIndex(folders, ref, true);
    index.update(log);
    const result = await use(index, log);
    index.save();
    return result;
  });
}
