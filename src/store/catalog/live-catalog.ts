import type fs from 'node:fs';
import path from 'node:path';
import { setImmediate as nextTurnOfLoop, setTimeout as sleep } from 'node:timers/promises';
import { inSlices } from '../../base/async';
import type { Environment } from '../../base/environment';
import { watchPath } from '../../base/files';
import { listSessions, locateSession, type SessionRef, sessionRef, sessionsDir } from '../home/layout';
import { fileStamp, newestFirst, statQuietly } from '../home/stamp';
import { Catalog } from './catalog';
import type { Indexer } from './indexer';
import type { SessionSummary } from './summary';
import { byRecency, statusOf } from './summary';

const FIRST_BATCH = 40;
const SLICE_MS = 4;
/** Watching every folder would use up the system's watches. The rest are checked in turn. */
const WATCHED_SESSIONS = 500;
const SWEPT_PER_TICK = 200;
const TICK_MS = 1000;
const SETTLE_MS = 25;
const FIRST_SAVE_MS = 800;
const SAVE_WHILE_LOADING_MS = 2000;
const SAVE_WHILE_INDEXING_MS = 10_000;
const INDEX_SLICE_MS = 10;
const LONG_LOG_BYTES = 20_000_000;
/** A session is indexed once its log has been still for this long. */
const QUIET_MS = 3000;

export type CatalogListener = (id: string, now: SessionSummary | undefined, before: SessionSummary | undefined) => void;

/** A catalog that loads newest first, and then keeps up with the disk. It blocks in short slices, so it belongs in a worker. */
export class LiveCatalog {
  readonly catalog: Catalog;
  /** How many sessions have yet to be checked for the first time. */
  remaining = 0;
  readonly #watchers = new Map<string, fs.FSWatcher | undefined>();
  readonly #due = new Set<string>();
  /** The sessions that some process has open. */
  readonly openIds = new Set<string>();
  #rootWatchers: (fs.FSWatcher | undefined)[] = [];
  #rootStamp = '';
  #sweep: Iterator<string> = [][Symbol.iterator]();
  /** The sessions to index, the next one last. */
  #backlog: SessionSummary[] = [];
  #mayHaveBacklog = true;
  readonly #changedAt = new Map<string, number>();

  constructor(
    private readonly environment: Environment,
    private readonly listener: CatalogListener,
  ) {
    this.catalog = new Catalog(environment);
  }

  /** Returns once the newest sessions are checked. The promise resolves when all are. */
  start(): Promise<void> {
    const ordered = newestFirst(this.#list());
    const check = ({ ref, log }: (typeof ordered)[number]) => {
      this.remaining--;
      // One that went away while it waited must not come back as an empty session.
      if (this.catalog.summaries.has(ref.id) && !this.#due.has(ref.id)) this.#refresh(ref, log);
      else this.refresh(ref.id);
    };
    this.remaining = ordered.length;
    // A Copilot that was just launched has no log yet, and is about to matter most.
    const unused = ordered
      .filter(({ log }) => !log)
      .map(({ ref }) => ({ ref, time: statQuietly(ref.dir)?.mtimeMs ?? 0 }));
    for (const { ref } of [
      ...ordered.slice(0, WATCHED_SESSIONS),
      ...unused.sort((a, b) => b.time - a.time).slice(0, FIRST_BATCH),
    ])
      this.#watch(ref);
    for (const { ref } of ordered.slice(0, FIRST_BATCH)) check({ ref });
    for (const { id, holders } of [...this.catalog.summaries.values()]) if (holders.length > 0) this.refresh(id);
    setInterval(() => this.#tick(), TICK_MS);
    let saveAt = Date.now() + FIRST_SAVE_MS;
    // A short first visit should leave the next one less to do.
    const saveNowAndThen = () => {
      if (Date.now() > saveAt) {
        this.catalog.save();
        saveAt = Date.now() + SAVE_WHILE_LOADING_MS;
      }
      return true;
    };
    return inSlices(ordered.slice(FIRST_BATCH), SLICE_MS, check, saveNowAndThen).then(() => this.catalog.save());
  }

  /** Indexes one session for a slice of time, the quick and recent ones first. False if none is due. */
  async #indexSome(indexer: Indexer, isShown: (id: string) => boolean): Promise<boolean> {
    // The thread of the panes indexes the session that they show.
    const isQuiet = ({ id }: SessionSummary) => !isShown(id) && Date.now() - (this.#changedAt.get(id) ?? 0) > QUIET_MS;
    if (this.#backlog.length === 0 && this.#mayHaveBacklog) {
      const due = [...this.catalog.summaries.values()].filter(({ isIndexed }) => !isIndexed);
      const isLong = ({ bytes }: SessionSummary) => Number(bytes > LONG_LOG_BYTES);
      this.#mayHaveBacklog = !due.every(isQuiet);
      this.#backlog = due.filter(isQuiet).sort((a, b) => isLong(b) - isLong(a) || byRecency(b, a));
    }
    const before = this.#backlog.at(-1);
    const ref = before && locateSession(this.environment.home, before.id);
    if (ref && !(await indexer.index(ref, Date.now() + INDEX_SLICE_MS))) return true;
    this.#backlog.pop();
    const now = this.catalog.summaries.get(before?.id ?? '');
    // It may have been opened or closed just then, which is more than a new figure.
    if (now && now !== before) this.listener(now.id, now, before && statusOf(now) !== statusOf(before) ? before : now);
    return before !== undefined;
  }

  /** Goes on for as long as the dashboard is open, and rests whenever `isBusy` or there is nothing to do. */
  async fillIndexes(isBusy: () => boolean, isShown: (id: string) => boolean): Promise<void> {
    const indexer = new (await import('./indexer')).Indexer(this.environment, this.catalog);
    let unsavedSince: number | undefined;
    for (;;) {
      const hasWorked = !isBusy() && (await this.#indexSome(indexer, isShown));
      if (hasWorked) unsavedSince ??= Date.now();
      const waitMs = hasWorked || this.openIds.size > 0 ? SAVE_WHILE_INDEXING_MS : 0;
      if (unsavedSince !== undefined && Date.now() - unsavedSince >= waitMs) {
        indexer.save();
        unsavedSince = undefined;
      }
      await (hasWorked ? nextTurnOfLoop() : sleep(TICK_MS));
    }
  }

  refresh(id: string): void {
    const ref = locateSession(this.environment.home, id);
    if (ref) this.#refresh(ref);
    else this.#forget(id);
  }

  #refresh(ref: SessionRef, log?: fs.Stats): void {
    const before = this.catalog.summaries.get(ref.id);
    const now = this.catalog.refresh(ref, log);
    if (now.holders.length > 0) {
      this.openIds.add(ref.id);
      this.#watch(ref);
    } else this.openIds.delete(ref.id);
    if (now === before) return;
    this.#mayHaveBacklog = true;
    if (now.holders.length > 0) this.#changedAt.set(ref.id, Date.now());
    this.listener(ref.id, now, before);
  }

  #forget(id: string): void {
    const before = this.catalog.summaries.get(id);
    this.catalog.forget(id);
    this.openIds.delete(id);
    this.#changedAt.delete(id);
    this.#watchers.get(id)?.close();
    this.#watchers.delete(id);
    if (before) this.listener(id, undefined, before);
  }

  /** Lists the store, forgets what has gone, and watches the store afresh, since it may have been made or replaced. */
  #list(): SessionRef[] {
    const root = sessionsDir(this.environment.home);
    const onName = (name: string | null) =>
      name && !name.startsWith('.') && this.#schedule(name.replace(/\.(?:jsonl|lock)$/, ''));
    for (const watcher of this.#rootWatchers) watcher?.close();
    this.#rootWatchers = [root, path.join(root, '.session-operation-locks')].map((dir) => watchPath(dir, onName));
    this.#rootStamp = fileStamp(statQuietly(root));
    const refs = listSessions(this.environment.home);
    const present = new Set(refs.map((ref) => ref.id));
    for (const id of [...this.catalog.summaries.keys()]) if (!present.has(id)) this.#forget(id);
    return refs;
  }

  #watch(ref: SessionRef): void {
    if (!ref.flat && !this.#watchers.has(ref.id))
      this.#watchers.set(
        ref.id,
        watchPath(ref.dir, () => this.#schedule(ref.id)),
      );
  }

  #schedule(id: string): void {
    if (this.#due.size === 0) {
      setTimeout(() => {
        const ids = [...this.#due];
        this.#due.clear();
        void inSlices(ids, SLICE_MS, (due) => {
          if (!this.catalog.summaries.has(due) && locateSession(this.environment.home, due))
            this.#watch(sessionRef(this.environment.home, due));
          this.refresh(due);
        });
      }, SETTLE_MS);
    }
    this.#due.add(id);
  }

  #tick(): void {
    // A process that is killed leaves its lock, and nothing on disk changes.
    for (const id of new Set([...this.openIds, ...this.catalog.checkOpenSessions()]))
      if (Date.now() - (this.#changedAt.get(id) ?? 0) >= TICK_MS) this.refresh(id);
    if (this.remaining > 0) return;
    const { home } = this.environment;
    const { summaries } = this.catalog;
    if (fileStamp(statQuietly(sessionsDir(home))) !== this.#rootStamp) {
      for (const { id } of this.#list()) if (!summaries.has(id)) this.#schedule(id);
    }
    for (let count = 0; count < SWEPT_PER_TICK; count++) {
      const { done, value: id } = this.#sweep.next();
      if (done) {
        this.#sweep = summaries.keys();
        break;
      }
      this.#sweepOne(summaries.get(id) as SessionSummary);
    }
  }

  /** Whoever opens a session puts a lock in its folder, so one stat is enough to pass over an untouched one. */
  #sweepOne({ id, flat, stamp }: SessionSummary): void {
    const lacksWatch = this.#watchers.has(id) && !this.#watchers.get(id);
    if (flat || lacksWatch || !stamp.endsWith(`/${statQuietly(sessionRef(this.environment.home, id).dir)?.mtimeMs}`))
      this.refresh(id);
  }
}
