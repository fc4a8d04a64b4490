import { serialQueue } from '../base/async';
import type { Environment } from '../base/environment';
import { notify, serve } from '../base/threads';
import type { SearchOutcome } from './engine';
import { SearchEngine } from './engine';
import type { Hit } from './hits';
import type { Query } from './query';

export interface SearchRequest {
  serial: number;
  query: Query;
  tools?: boolean;
  onlyPrompts?: boolean;
  limit: number;
}

export interface FoundHits {
  serial: number;
  hits: Hit[];
}

let engine: SearchEngine;
/** Shared with the starter, which writes the serial of the search that it wants now. */
let wanted: Int32Array;
const inTurn = serialQueue();

const service = {
  async open(environment: Environment, shared: Int32Array): Promise<void> {
    engine = new SearchEngine(environment);
    wanted = shared;
    await inTurn(() =>
      Promise.all([import('../store/catalog/catalog'), Atomics.load(wanted, 0) === 0 && engine.survey()]),
    );
  },

  search: ({ serial, query, ...options }: SearchRequest): Promise<SearchOutcome | undefined> =>
    inTurn(() => {
      const isCancelled = () => Atomics.load(wanted, 0) !== serial;
      if (isCancelled()) return undefined;
      return engine.search(query, { ...options, isCancelled, onHits: (hits) => notify<FoundHits>({ serial, hits }) });
    }),
};

export type SearchService = typeof service;

serve(service);
