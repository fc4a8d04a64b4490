import type fs from 'node:fs';
import path from 'node:path';
import type { Environment } from '../../base/environment';
import { watchPath } from '../../base/files';
import { inSlices } from '../../base/slices';
import { listSessions, locateSession, type SessionRef, sessionRef, sessionsDir } from '../home/layout';
import { fileStamp, newestFirst, statQuietly } from '../home/stamp';
import { Catalog } from './catalog';
import type { SessionSummary } from './summary';

const FIRST_BATCH = 40;
const SLICE_MS = 4;
/** Watching every folder would use up the system's watches. The rest are checked in turn. */
const WATCHED_SESSIONS = 500;
const SWEPT_PER_TICK = 200;
const TICK_MS = 1000;
const SETTLE_MS = 25;
const SAVE_EVERY_TICKS = 60;

export type CatalogListener = (id: string, now: SessionSummary | undefined, before: SessionSummary | undefined) => void;

/** A catalog that loads newest first, and then keeps up with the disk. It blocks in short slices, so it belongs in a worker. */
export class LiveCatalog {
  readonly catalog: Catalog;
  /** How many sessions have yet to be checked for the first time. */
  remaining = 0;
  readonly #watchers = new Map<string, fs.FSWatcher | undefined>();
  readonly #due = new Set<string>();
  readonly #live = new Set<string>();
  #rootWatchers: (fs.FSWatcher | undefined)[] = [];
  #rootStamp = '';
  #sweep: Iterator<string> = [][Symbol.iterator]();
  #ticks = 0;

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
    return inSlices(ordered.slice(FIRST_BATCH), SLICE_MS, check).then(() => this.catalog.save());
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
      this.#live.add(ref.id);
      this.#watch(ref);
    } else this.#live.delete(ref.id);
    if (now !== before) this.listener(ref.id, now, before);
  }

  #forget(id: string): void {
    const before = this.catalog.summaries.get(id);
    this.catalog.forget(id);
    this.#live.delete(id);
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
    for (const id of new Set([...this.#live, ...this.catalog.checkOpenSessions()])) this.refresh(id);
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
    if (++this.#ticks % SAVE_EVERY_TICKS === 0 && this.#live.size === 0) this.catalog.save();
  }

  /** Whoever opens a session puts a lock in its folder, so one stat is enough to pass over an untouched one. */
  #sweepOne({ id, flat, stamp }: SessionSummary): void {
    const lacksWatch = this.#watchers.has(id) && !this.#watchers.get(id);
    if (flat || lacksWatch || !stamp.endsWith(`/${statQuietly(sessionRef(this.environment.home, id).dir)?.mtimeMs}`))
      this.refresh(id);
  }
}
