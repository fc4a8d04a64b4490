import type { Environment } from '../base/environment';
import { explain, isExpected } from '../base/errors';
import { fold } from '../base/text/fold';
import { oneLine } from '../base/text/inert';
import { asksUser } from '../events/speech';
import type { Catalog } from '../store/catalog/catalog';
import type { SessionSummary } from '../store/catalog/summary';
import type { SessionRef } from '../store/home/layout';
import { listSessions } from '../store/home/layout';
import { withLog } from '../store/home/log';
import { fileStamp, statQuietly } from '../store/home/stamp';
import { gramsOf } from '../store/index/bloom';
import type { Compaction, MessageText } from '../store/index/fold';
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
  /** Look only at what the user typed. */
  onlyPrompts?: boolean;
  /** For the hits that are the phrase, and again for those that are not. */
  limit?: number;
  isCancelled?(): boolean;
  /** Some of one session's hits: all are the phrase, or none is. Sessions come last used first. */
  onHits(hits: Hit[]): void | Promise<void>;
}

export interface SearchOutcome {
  count: number;
  /** False if the limit or a cancellation ended it. */
  isComplete: boolean;
  unreadable: { id: string; reason: string }[];
}

interface Wanted {
  matcher: Matcher;
  /** Set if tools are searched too. */
  finder?: Finder;
  kind?: MessageText['kind'];
  limit: number;
}

const byLastUse = (a: Candidate, b: Candidate) => b.time - a.time || (a.ref.id < b.ref.id ? -1 : 1);
const wholeLine = (excerpt: string) => ({ excerpt, range: { start: 0, end: 0 }, isPhrase: true });

/** The searched text of a session that has no index. Only its messages are decoded, which is five times faster. */
function skimmedText(ref: SessionRef): string {
  const [lines, compactions]: [string[], Compaction[]] = [[], []];
  const fold = new IndexFold({
    messages: (it) => lines.push(messageLine(it)),
    compactions: (it) => compactions.push(it),
  });
  withLog(ref.log, (log) => {
    const skimmed = [...entriesFound(log, findMessages)];
    // An answer to a question looks like any other result.
    const hasAnswers = skimmed.some((entry) => entry.kind === 'reply' && entry.calls.some(asksUser));
    for (const entry of hasAnswers ? log.entries() : skimmed) fold.push(entry);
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
    { tools = false, onlyPrompts, limit = Infinity, isCancelled, onHits }: SearchOptions,
  ): Promise<SearchOutcome> {
    const outcome: SearchOutcome = { count: 0, isComplete: false, unreadable: [] };
    const matcher = new Matcher(query.text, tools);
    const phraseGrams = gramsOf(matcher.phrase);
    /** How many more of each kind of hit are wanted. */
    let [phrases, others] = [limit, matcher.terms.length > 1 ? limit : 0];
    const pattern = rawPattern(matcher.needle);
    const finder = tools ? findPattern(pattern) : undefined;
    const { since = -Infinity, before = Infinity } = query;
    const scans = new AbortController();
    const skip = ({ ref }: Candidate, error: unknown) => {
      if (!isExpected(error)) throw error;
      outcome.unreadable.push({ id: ref.id, reason: explain(error) });
    };
    try {
      const all = (await this.survey(matcher.terms, tools)).filter(({ time }) => time >= since);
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
          if (isCancelled?.() || phrases === 0) return outcome;
          const { entry } = candidate;
          if (others === 0 && entry && !tools && !this.#table.mayHold(entry, phraseGrams)) continue;
          const wanted = {
            matcher,
            finder,
            kind: onlyPrompts ? ('prompt' as const) : undefined,
            limit: phrases + others,
          };
          const hits = (await this.#hitsOf(candidate, query, wanted).catch((error) => skip(candidate, error))) ?? [];
          const whole = hits.filter(({ isPhrase }) => isPhrase).slice(0, phrases);
          const apart = hits.filter(({ isPhrase }) => !isPhrase).slice(0, others);
          [phrases, others] = [phrases - whole.length, others - apart.length];
          outcome.count += whole.length + apart.length;
          for (const some of [whole, apart]) if (some.length > 0) await onHits(some);
        }
      }
      return { ...outcome, isComplete: phrases > 0 && (others > 0 || matcher.terms.length < 2) };
    } finally {
      scans.abort();
    }
  }

  /** Compares the table with the store. Gives the sessions that may hold the terms, newest first. */
  async survey(terms: readonly string[] = [], tools = false): Promise<Candidate[]> {
    if (this.#table.isOutdated) this.#table = new IndexTable(this.environment);
    const [table, grams] = [this.#table, terms.flatMap(gramsOf)];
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
        needsScan: terms.length > 0 && (tools || !entry),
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

  async #hitsOf(candidate: Candidate, query: Query, { matcher, finder, kind, limit }: Wanted): Promise<Hit[]> {
    const { ref } = candidate;
    const placed = query.repo || query.branch ? await this.#summaryOf(ref) : undefined;
    if (placed && !isInPlace(placed, query)) return [];
    let hits = query.file ? (await this.#fileHits(candidate, query.file)).slice(0, limit) : undefined;
    if (hits?.length === 0) return [];
    if (matcher.needle) {
      const text = await this.#textOf(candidate);
      hits = finder ? allHits(ref, text, matcher, limit, finder) : messageHits(text, matcher, limit, kind);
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
