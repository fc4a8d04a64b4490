import type { Environment } from '../base/environment';
import { startThread, type Thread } from '../base/threads';
import type { SearchOutcome } from './engine';
import type { Hit } from './hits';
import { hasFilters, parseQuery } from './query';
import type { FoundHits, SearchService } from './search.worker';

export type { Hit, SearchOutcome };

const DEFAULT_LIMIT = 500;

export interface LiveSearch {
  tools?: boolean;
  onlyPrompts?: boolean;
  limit?: number;
  signal?: AbortSignal;
  /** All the hits so far, phrases first. Never called once the search has been superseded or aborted. */
  onHits(hits: Hit[]): void;
}

/** Searches on a thread of its own. Make it when the search box opens, and keep it. */
export class Searcher {
  readonly #thread: Thread<SearchService>;
  // In shared memory, so that a busy thread sees at once that its search is no longer wanted.
  readonly #wanted = new Int32Array(new SharedArrayBuffer(4));
  #onHits?: LiveSearch['onHits'];

  constructor(environment: Environment) {
    this.#thread = startThread<SearchService, FoundHits>('search', ({ serial, hits }) => {
      if (this.#isWanted(serial)) this.#onHits?.(hits);
    });
    // Whatever fails here fails the first search too, which reports it.
    this.#thread.call('open', environment, this.#wanted).catch(() => {});
  }

  /** Supersedes the search before. Resolves to undefined if it is itself superseded or aborted, and rejects for a bad filter. */
  async search(
    typed: string,
    { tools, onlyPrompts, limit = DEFAULT_LIMIT, signal, onHits }: LiveSearch,
  ): Promise<SearchOutcome | undefined> {
    const serial = this.#supersede();
    const query = parseQuery(typed);
    if (signal?.aborted) return undefined;
    if (!query.text && !hasFilters(query)) return { count: 0, isComplete: true, unreadable: [] };
    const abort = () => this.#isWanted(serial) && this.#supersede();
    const [phrases, others]: [Hit[], Hit[]] = [[], []];
    this.#onHits = (hits) => {
      (hits[0]?.isPhrase ? phrases : others).push(...hits);
      onHits([...phrases, ...others]);
    };
    signal?.addEventListener('abort', abort);
    try {
      const outcome = await this.#thread.call('search', { serial, query, tools, onlyPrompts, limit });
      return this.#isWanted(serial) ? outcome : undefined;
    } catch (error) {
      if (this.#isWanted(serial)) throw error;
      return undefined;
    } finally {
      signal?.removeEventListener('abort', abort);
    }
  }

  stop(): void {
    this.#supersede();
    this.#thread.stop();
  }

  #isWanted(serial: number): boolean {
    return Atomics.load(this.#wanted, 0) === serial;
  }

  #supersede(): number {
    return Atomics.add(this.#wanted, 0, 1) + 1;
  }
}
