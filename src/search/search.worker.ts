import type { Environment } from '../base/environment';
import { notify, serve } from '../base/threads';
import { SearchEngine, type SearchOutcome } from './engine';
import type { Hit } from './hits';
import type { Query } from './query';

export interface Request {
  serial: number;
  query: Query;
  tools?: boolean;
  limit: number;
}

export interface Found {
  serial: number;
  hits: Hit[];
}

/** The cache is filled once typing has paused for this long. */
const IDLE_MS = 400;
const SLICE_MS = 250;
/** On Windows an open file keeps other ctxdecks from renewing it. */
const KEPT_OPEN_MS = 30_000;

let engine: SearchEngine;
/** Shared with the starter, which writes the serial of the search that it wants now. */
let wanted: Int32Array;
let queue: Promise<unknown> = Promise.resolve();
let idle: NodeJS.Timeout | undefined;

function inTurn<T>(work: () => Promise<T>): Promise<T> {
  clearTimeout(idle);
  const result = queue.then(work);
  const settled: Promise<unknown> = result.catch(() => {}).then(() => queue === settled && fillAfter(IDLE_MS));
  queue = settled;
  return result;
}

function fillAfter(delay: number): void {
  clearTimeout(idle);
  idle = setTimeout(() => {
    // In slices, since a search may have been sent just before the serial was read.
    const [serial, deadline] = [Atomics.load(wanted, 0), Date.now() + SLICE_MS];
    if (!engine.fillCache(() => Atomics.load(wanted, 0) !== serial || Date.now() > deadline)) return fillAfter(0);
    engine.save();
    idle = setTimeout(() => engine.close(), KEPT_OPEN_MS);
  }, delay);
}

const service = {
  async open(environment: Environment, shared: Int32Array): Promise<void> {
    engine = new SearchEngine(environment);
    wanted = shared;
    await inTurn(() => Promise.all([import('./summaries'), Atomics.load(wanted, 0) === 0 && engine.survey()]));
  },

  search: ({ serial, query, tools, limit }: Request): Promise<SearchOutcome | undefined> =>
    inTurn(async () => {
      const isCancelled = () => Atomics.load(wanted, 0) !== serial;
      if (isCancelled()) return undefined;
      return engine.search(query, { tools, limit, isCancelled, onHits: (hits) => notify<Found>({ serial, hits }) });
    }),
};
export type SearchService = typeof service;

serve(service);
