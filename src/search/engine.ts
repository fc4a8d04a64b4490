import type { Environment } from '../base/environment';
import { explain, isExpected } from '../base/errors';
import { oneLine } from '../base/text/inert';
import { listSessions } from '../store/home/layout';
import { withLog } from '../store/home/log';
import { statQuietly } from '../store/home/stamp';
import { shardOf } from '../store/index/search-files';
import { type Item, inBatches } from './candidates';
import { type Hit, hitsIn, type TurnHit } from './hits';
import { Matcher } from './match';
import { lastUsedIn, MessageIndex, stateOf } from './message-index';
import { fileTest, isInPlace, type Query } from './query';
import { rawPattern } from './raw-pattern';
import { type Finder, findPattern } from './scan';
import { ShardedCache } from './shelf';
import { gramsOf } from './sketch';
import type { Summaries } from './summaries';

/** Up to this much is indexed before a search begins. More is searched with ripgrep, and indexed afterwards. */
const INDEXED_AT_ONCE_BYTES = 16 << 20;

export interface SearchOptions {
  tools?: boolean;
  limit?: number;
  isCancelled?(): boolean;
  /** One session's hits. Sessions come last used first. */
  onHits(hits: Hit[]): void | Promise<void>;
}

export interface SearchOutcome {
  count: number;
  /** False if the limit or a cancellation ended it. */
  isComplete: boolean;
  unreadable: { id: string; reason: string }[];
}

const newestFirst = (a: Item, b: Item) => b.time - a.time || (a.ref.id < b.ref.id ? -1 : 1);
const wholeLine = (excerpt: string) => ({ excerpt, range: { start: 0, end: 0 } });

/** Searches one store, one search at a time. It blocks its thread: the screen uses it through `Searcher`. */
export class SearchEngine {
  readonly #messages: MessageIndex;
  readonly #files: ShardedCache<string>;
  #summaries?: Summaries;
  #unindexed: Item[] = [];
  #total = 0;

  constructor(private readonly environment: Environment) {
    this.#messages = new MessageIndex(environment);
    this.#files = new ShardedCache(environment, '.files');
  }

  async search(
    query: Query,
    { tools = false, limit = Infinity, isCancelled, onHits }: SearchOptions,
  ): Promise<SearchOutcome> {
    const outcome: SearchOutcome = { count: 0, isComplete: false, unreadable: [] };
    const matcher = new Matcher(query.phrase, tools);
    const needle = Buffer.from(matcher.needle);
    const pattern = rawPattern(matcher.needle);
    const finder = findPattern(pattern);
    const { since = -Infinity, before = Infinity } = query;
    const scans = new AbortController();
    const skip = ({ ref }: Item, error: unknown) => {
      if (!isExpected(error)) throw error;
      outcome.unreadable.push({ id: ref.id, reason: explain(error) });
    };
    try {
      const items = (await this.survey(tools, gramsOf(needle))).filter((item) => item.time >= since);
      if (needle.length === 0) for (const item of items) item.needsScan = false;
      let waiting: Item[] = [];
      for await (const batch of inBatches(items, pattern, scans.signal)) {
        for (const item of batch.items) {
          if (isCancelled?.()) return outcome;
          try {
            const mayHold = item.needsScan
              ? batch.fitting.has(item) || (item.isIndexed && this.#messages.hasFileText(item.ref))
              : needle.length === 0 || this.#messages.cached(item.ref).text.includes(needle);
            if (mayHold && !item.isIndexed) item.time = withLog(item.ref.log, lastUsedIn);
            if (mayHold && item.time >= since && item.time < before) waiting.push(item);
          } catch (error) {
            skip(item, error);
          }
        }
        const due = waiting.filter((item) => item.time >= batch.horizon).sort(newestFirst);
        waiting = waiting.filter((item) => item.time < batch.horizon);
        for (const item of due) {
          if (isCancelled?.() || outcome.count >= limit) return outcome;
          const hits = await this.#hitsOf(
            item,
            query,
            matcher,
            limit - outcome.count,
            tools ? finder : undefined,
          ).catch((error) => skip(item, error));
          outcome.count += hits?.length ?? 0;
          if (hits?.length) await onHits(hits);
        }
      }
      return { ...outcome, isComplete: outcome.count < limit };
    } finally {
      scans.abort();
    }
  }

  /** Compares the cache with the store. Gives the sessions newest first, less those whose sketch lacks one of `grams`. */
  async survey(tools = false, grams: readonly number[] = []): Promise<Item[]> {
    const { shelf } = this.#messages;
    shelf.revalidate();
    this.#files.revalidate();
    const refs = listSessions(this.environment.home);
    const items: Item[] = [];
    for (const ref of refs) {
      const log = statQuietly(ref.log);
      const state = stateOf(log);
      const lastUsed = this.#messages.lastUsed(ref, state);
      const isIndexed = lastUsed !== undefined;
      if (isIndexed && !tools && !shelf.mayHold(ref.id, grams)) continue;
      items.push({
        ref,
        size: state.size,
        time: lastUsed ?? log?.mtimeMs ?? 0,
        isIndexed,
        needsScan: tools || !isIndexed,
      });
    }
    const gone = shelf.savedApartFrom(refs);
    // The open files still serve this search.
    if (gone.length > 0) (await import('../store/catalog/forget')).forgetSessions(this.environment, gone);
    this.#total = refs.length;
    this.#unindexed = items.filter((item) => !item.isIndexed);
    const unread = this.#unindexed.reduce((sum, { ref, size }) => sum + this.#messages.bytesToRead(ref, size), 0);
    if (unread <= INDEXED_AT_ONCE_BYTES)
      for (const item of this.#unindexed) item.needsScan = this.#index(item) && tools;
    return items.sort(newestFirst);
  }

  /** How many sessions the last survey found missing from the cache, and how many in all. */
  get backlog(): { missing: number; total: number } {
    return { missing: this.#unindexed.filter((item) => !item.isIndexed).length, total: this.#total };
  }

  /** Indexes what the last survey found missing, until told to stop. True once nothing is left. */
  fillCache(shouldStop: () => boolean): boolean {
    // Shard by shard, so that each is written once.
    const queue = this.#unindexed
      .filter((item) => !item.isIndexed)
      .map((item) => ({ item, shard: shardOf(item.ref.id) }))
      .sort((a, b) => Number(a.shard) - Number(b.shard));
    let done = 0;
    for (const { item } of queue) {
      if (shouldStop()) break;
      this.#index(item);
      done++;
    }
    this.#unindexed = queue.slice(done).map(({ item }) => item);
    return this.#unindexed.length === 0;
  }

  save(): void {
    this.#messages.shelf.save();
    this.#files.save();
  }

  /** Keeps the summaries that were read for names and filters. A dashboard keeps the catalog itself. */
  saveCatalog(): void {
    this.#summaries?.save();
  }

  /** Lets go of the cache's files until the next search. */
  close(): void {
    this.#messages.shelf.close();
    this.#files.close();
  }

  /** A session that cannot be read stays unindexed, and the search that needs it says so. */
  #index(item: Item): boolean {
    try {
      item.time = this.#messages.refresh(item.ref).lastUsed;
      item.isIndexed = true;
    } catch (error) {
      if (!isExpected(error)) throw error;
    }
    return item.isIndexed;
  }

  async #hitsOf(item: Item, query: Query, matcher: Matcher, limit: number, finder?: Finder): Promise<Hit[]> {
    const { ref } = item;
    this.#summaries ??= new (await import('./summaries')).Summaries(this.environment);
    const placed = query.repo || query.branch ? this.#summaries.of(ref) : undefined;
    if (placed && !isInPlace(placed, query)) return [];
    let hits = query.file ? (await this.#fileHits(item, query.file)).slice(0, limit) : undefined;
    if (hits?.length === 0) return [];
    if (matcher.needle) {
      const messages = item.isIndexed ? this.#messages.cached(ref) : this.#messages.refresh(ref);
      item.isIndexed = true;
      hits = hitsIn(ref, messages, matcher, limit, finder);
      if (hits.length === 0) return [];
    }
    const { name, firstPrompt } = placed ?? this.#summaries.of(ref);
    hits ??= [{ ...wholeLine(firstPrompt), turn: firstPrompt ? 1 : 0, offset: 0 }];
    return hits.map((hit) => ({ id: ref.id, name, updatedAt: item.time, ...hit }));
  }

  /** One hit for each turn that changed the file, last turn first. */
  async #fileHits({ ref }: Item, wanted: string): Promise<TurnHit[]> {
    const { changedFiles } = await import('./changed-files');
    const fits = fileTest(wanted);
    const changes = changedFiles(this.#files, ref).filter(([path]) => fits(path));
    const byTurn = new Map(
      changes.toReversed().map(([path, turn, offset]) => [turn, { ...wholeLine(oneLine(path)), turn, offset }]),
    );
    return [...byTurn.values()].sort((a, b) => b.turn - a.turn);
  }
}
