import type { Environment } from '../base/environment';
import { explain, isExpected } from '../base/errors';
import { fold } from '../base/text/fold';
import { oneLine } from '../base/text/inert';
import type { Catalog } from '../store/catalog/catalog';
import type { SessionSummary } from '../store/catalog/summary';
import type { SessionRef } from '../store/home/layout';
import { listSessions } from '../store/home/layout';
import { withLog } from '../store/home/log';
import { fileStamp, statQuietly } from '../store/home/stamp';
import { gramsOf } from '../store/index/bloom';
import type { Compaction } from '../store/index/fold';
import { IndexFold } from '../store/index/fold';
import { indexedIds, messageLine } from '../store/index/index-file';
import { checkpointLines, IndexTable, searchedText } from '../store/index/index-table';
import { SessionIndex, withIndex } from '../store/index/session-index';
import type { Candidate } from './candidates';
import { inBatches } from './candidates';
import type { Hit, TurnHit } from './hits';
import { allHits, messageHits } from './hits';
import { Matcher } from './match';
import type { Query } from './query';
import { fileTest, isInPlace } from './query';
import { rawPattern } from './raw-pattern';
import type { Finder } from './scan';
import { entriesFound, findMessages, findPattern } from './scan';

/** Up to this much is indexed before a search begins. More is searched with ripgrep, and indexed afterwards. */
const INDEXED_AT_ONCE_BYTES = 8 << 20;
/** A few summaries are quicker to read than the whole catalog is. */
const SUMMARISED_SINGLY = 30;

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

const byLastUse = (a: Candidate, b: Candidate) => b.time - a.time || (a.ref.id < b.ref.id ? -1 : 1);
const wholeLine = (excerpt: string) => ({ excerpt, range: { start: 0, end: 0 } });

/** The searched text of a session that has no index. Only its messages are decoded, which is five times faster. */
function skimmedText(ref: SessionRef): string {
  const [lines, compactions]: [string[], Compaction[]] = [[], []];
  const fold = new IndexFold({
    messages: (it) => lines.push(messageLine(it)),
    compactions: (it) => compactions.push(it),
  });
  withLog(ref.log, (log) => {
    for (const entry of entriesFound(log, findMessages)) fold.push(entry);
  });
  const messages = lines.join('');
  return messages + checkpointLines(ref, messages, compactions).join('');
}

/** Searches one store, one search at a time. It blocks its thread: the screen uses it through `Searcher`. */
export class SearchEngine {
  #table: IndexTable;
  #catalog?: Catalog;
  #summarised = 0;
  #unindexed: Candidate[] = [];
  /** The share of the store's bytes that the last search had to give to ripgrep. */
  scannedShare = 0;

  constructor(private readonly environment: Environment) {
    this.#table = new IndexTable(environment);
  }

  async search(
    query: Query,
    { tools = false, limit = Infinity, isCancelled, onHits }: SearchOptions,
  ): Promise<SearchOutcome> {
    const outcome: SearchOutcome = { count: 0, isComplete: false, unreadable: [] };
    const matcher = new Matcher(query.phrase, tools);
    const pattern = rawPattern(matcher.needle);
    const finder = tools ? findPattern(pattern) : undefined;
    const { since = -Infinity, before = Infinity } = query;
    const scans = new AbortController();
    const skip = ({ ref }: Candidate, error: unknown) => {
      if (!isExpected(error)) throw error;
      outcome.unreadable.push({ id: ref.id, reason: explain(error) });
    };
    try {
      const all = (await this.survey(matcher.needle, tools)).filter(({ time }) => time >= since);
      let waiting: Candidate[] = [];
      for await (const batch of inBatches(all, pattern, scans.signal)) {
        for (const candidate of batch.candidates) {
          if (isCancelled?.()) return outcome;
          if (candidate.needsScan && !batch.fitting.has(candidate) && !candidate.mayHold) continue;
          if (!candidate.entry) candidate.time = (await this.#summaryOf(candidate.ref)).updatedAt;
          if (candidate.time >= since && candidate.time < before) waiting.push(candidate);
        }
        const due = waiting.filter(({ time }) => time >= batch.horizon).sort(byLastUse);
        waiting = waiting.filter(({ time }) => time < batch.horizon);
        for (const candidate of due) {
          if (isCancelled?.() || outcome.count >= limit) return outcome;
          const left = limit - outcome.count;
          const hits = await this.#hitsOf(candidate, query, matcher, left, finder).catch((error) =>
            skip(candidate, error),
          );
          outcome.count += hits?.length ?? 0;
          if (hits?.length) await onHits(hits);
        }
      }
      return { ...outcome, isComplete: outcome.count < limit };
    } finally {
      scans.abort();
    }
  }

  /** Compares the table with the store. Gives the sessions that may hold the needle, newest first. */
  async survey(needle = '', tools = false): Promise<Candidate[]> {
    if (this.#table.isOutdated) this.#table = new IndexTable(this.environment);
    const [table, grams] = [this.#table, gramsOf(needle)];
    const refs = listSessions(this.environment.home);
    const candidates: Candidate[] = [];
    let allBytes = 0;
    for (const ref of refs) {
      const log = statQuietly(ref.log);
      const entry = table.entryOf(ref, log);
      const mayHold = entry !== undefined && table.mayHold(entry, grams);
      allBytes += log?.size ?? 0;
      if (entry && !mayHold && !tools) continue;
      const time = entry ? table.lastUsed(entry) : (log?.mtimeMs ?? 0);
      candidates.push({
        ref,
        log: entry && mayHold ? log : undefined,
        size: log?.isFile() ? log.size : 0,
        time,
        entry,
        mayHold,
        needsScan: needle !== '' && (tools || !entry),
      });
    }
    if (table.isOlderThanStore) await this.#forgetRemoved(refs);
    const unindexed = candidates.filter(({ entry }) => !entry);
    const unread = ({ ref, size }: Candidate) => (size > table.sizeOf(ref.id) ? size - table.sizeOf(ref.id) : size);
    if (unindexed.reduce((sum, candidate) => sum + unread(candidate), 0) <= INDEXED_AT_ONCE_BYTES)
      for (const candidate of unindexed) this.#indexNow(candidate, tools);
    this.#unindexed = unindexed.filter(({ entry }) => !entry).sort(byLastUse);
    this.scannedShare = this.#unindexed.reduce((sum, { size }) => sum + size, 0) / (allBytes || 1);
    return candidates.sort(byLastUse);
  }

  /** Indexes what the last search found missing until the deadline, and saves all that has been learnt. */
  async fill(deadline: number): Promise<void> {
    if (this.#unindexed.length === 0) {
      this.#table.save();
      this.#catalog?.save();
      return;
    }
    const { Indexer } = await import('../store/catalog/indexer');
    const indexer = new Indexer(this.environment, await this.#openCatalog(), this.#table);
    await indexer.fill(
      this.#unindexed.map(({ ref }) => ref),
      deadline,
    );
    indexer.save();
  }

  /** A session that was removed by someone else leaves the caches too. */
  async #forgetRemoved(refs: readonly SessionRef[]): Promise<void> {
    const indexed = indexedIds(this.environment);
    for (const { id } of refs) indexed.delete(id);
    if (indexed.size > 0)
      (await import('../store/catalog/forget')).forgetSessions(
        this.environment,
        [...indexed],
        await this.#openCatalog(),
      );
  }

  /** A session that cannot be read stays unindexed, and the search that needs it says so. */
  #indexNow(candidate: Candidate, tools: boolean): void {
    try {
      withLog(candidate.ref.log, (log) => {
        const index = new SessionIndex(this.environment, candidate.ref);
        index.update(log);
        const entry = this.#table.put(index, log);
        Object.assign(candidate, {
          entry,
          time: this.#table.lastUsed(entry),
          mayHold: true,
          needsScan: candidate.needsScan && tools,
        });
      });
    } catch (error) {
      if (!isExpected(error)) throw error;
      candidate.mayHold = true;
    }
  }

  async #openCatalog(): Promise<Catalog> {
    return (this.#catalog ??= new (await import('../store/catalog/catalog')).Catalog(this.environment));
  }

  async #summaryOf(ref: SessionRef): Promise<SessionSummary> {
    if (this.#catalog || ++this.#summarised > SUMMARISED_SINGLY)
      return (this.#catalog ?? (await this.#openCatalog())).refresh(ref);
    return (await import('../store/catalog/summarize')).summarize(ref);
  }

  #textOf({ ref, entry }: Candidate): string | Promise<string> {
    if (!entry && this.#table.sizeOf(ref.id) === 0) return skimmedText(ref);
    return (entry && this.#table.textOf(ref, entry)) ?? withIndex(this.environment, ref, searchedText);
  }

  async #hitsOf(candidate: Candidate, query: Query, matcher: Matcher, limit: number, finder?: Finder): Promise<Hit[]> {
    const { ref } = candidate;
    const placed = query.repo || query.branch ? await this.#summaryOf(ref) : undefined;
    if (placed && !isInPlace(placed, query)) return [];
    let hits = query.file ? (await this.#fileHits(candidate, query.file)).slice(0, limit) : undefined;
    if (hits?.length === 0) return [];
    if (matcher.needle) {
      const text = await this.#textOf(candidate);
      hits = finder ? allHits(ref, text, matcher, limit, finder) : messageHits(text, matcher, limit);
      if (hits.length === 0) return [];
    }
    const { name, firstPrompt } =
      placed ?? (candidate.log && this.#catalog?.named(ref, fileStamp(candidate.log))) ?? (await this.#summaryOf(ref));
    hits ??= [{ ...wholeLine(firstPrompt), turn: firstPrompt ? 1 : 0, offset: 0 }];
    return hits.map((hit) => Object.assign({ id: ref.id, name, updatedAt: candidate.time }, hit));
  }

  /** One hit for each turn that changed the file, last turn first. These are the changes that the chronicle lists. */
  async #fileHits({ ref, entry }: Candidate, wanted: string): Promise<TurnHit[]> {
    const { hasUnloggedChanges, readChanges } = await import('../rewind/changes');
    const name = fold(/[^\\/]*$/.exec(wanted)?.[0] ?? '');
    if (entry && !this.#table.mayHold(entry, gramsOf(name)) && !hasUnloggedChanges(ref)) return [];
    const fits = fileTest(wanted);
    return withIndex(this.environment, ref, async (index, log) => {
      if (!entry) this.#table.put(index, log);
      const hits = [...(await readChanges(index, log))]
        .filter(({ path }) => fits(path))
        .map(({ path, turn, source }): [number, TurnHit] => {
          const { offset = 0 } = 'result' in source ? source.result : (index.list('turns')[turn - 1] ?? {});
          return [turn, { ...wholeLine(oneLine(path)), turn, offset }];
        });
      return [...new Map(hits.reverse()).values()].sort((a, b) => b.turn - a.turn);
    });
  }
}
