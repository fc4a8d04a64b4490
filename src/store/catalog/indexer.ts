import type { Environment } from '../../base/environment';
import { isExpected } from '../../base/errors';
import type { SessionRef } from '../home/layout';
import { sessionRef } from '../home/layout';
import { withLog } from '../home/log';
import { stampOf, statQuietly } from '../home/stamp';
import { indexedIds, indexFile } from '../index/index-file';
import { IndexTable } from '../index/index-table';
import { SessionIndex } from '../index/session-index';
import { Catalog } from './catalog';
import { summarizeIndex } from './summarize';
import type { SessionSummary } from './summary';
import { byRecency } from './summary';

/** Indexes sessions for as long as the caller can spare, and passes what it learns to the catalog and the table. */
export class Indexer {
  /** One that a deadline has interrupted. */
  #begun?: SessionIndex;
  #table?: IndexTable;

  constructor(
    private readonly environment: Environment,
    private readonly catalog: Catalog,
    table?: IndexTable,
  ) {
    this.#table = table;
  }

  /** Indexes one session. False if the deadline came first: the next call for it goes on from there. */
  async index(ref: SessionRef, deadline: number): Promise<boolean> {
    if (this.#begun?.ref.log !== ref.log) this.#begun?.save();
    const index = this.#begun?.ref.log === ref.log ? this.#begun : new SessionIndex(this.environment, ref);
    this.#begun = undefined;
    try {
      await withLog(ref.log, async (log) => {
        const stamp = stampOf(ref, log.stats);
        if (!index.update(log, { deadline })) this.#begun = index;
        else {
          await index.measure(log);
          (this.#table ??= new IndexTable(this.environment)).put(index, log);
          this.catalog.put(summarizeIndex(index, log, stamp));
        }
      });
    } catch (error) {
      // Its row in the picker, or the search that needs it, says why it cannot be read.
      if (!isExpected(error)) throw error;
    }
    return !this.#begun;
  }

  /** Indexes these in order, until the deadline. */
  async fill(refs: Iterable<SessionRef>, deadline: number): Promise<void> {
    for (const ref of refs) if (Date.now() >= deadline || !(await this.index(ref, deadline))) return;
  }

  save(): void {
    this.#begun?.save();
    this.#table?.save();
    this.catalog.save();
  }
}

/** What `list` gives to sessions that were never indexed, and at most to those whose index only has to catch up. */
const FILL_MS = 100;
const CATCH_UP_MS = 1000;
/** A longer log is left to the dashboard, a search, or a command that needs it. */
const QUICK_BYTES = 10_000_000;

/** Every session as it is now, last used first. Each call indexes a little more of the store. */
export async function readIndexedCatalog(environment: Environment): Promise<SessionSummary[]> {
  const catalog = new Catalog(environment);
  const due = catalog
    .refreshAll()
    .filter(({ isIndexed }) => !isIndexed)
    .map(({ id, flat }) => sessionRef(environment.home, id, flat));
  const indexer = new Indexer(environment, catalog);
  const saved = due.length > 0 ? indexedIds(environment) : undefined;
  const lastSaved = (ref: SessionRef) => statQuietly(indexFile(environment, ref.id))?.mtimeMs ?? 0;
  const resumable = due.flatMap((ref) => (saved?.has(ref.id) ? { ref, time: lastSaved(ref) } : []));
  await indexer.fill(
    resumable.sort((a, b) => b.time - a.time).map(({ ref }) => ref),
    Date.now() + CATCH_UP_MS,
  );
  const isQuick = ({ id }: SessionRef) => !saved?.has(id) && (catalog.summaries.get(id)?.bytes ?? 0) < QUICK_BYTES;
  await indexer.fill(due.filter(isQuick), Date.now() + FILL_MS);
  indexer.save();
  return [...catalog.summaries.values()].sort(byRecency);
}
