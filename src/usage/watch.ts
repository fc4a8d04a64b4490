import { setImmediate as nextTurnOfLoop, setTimeout as sleep } from 'node:timers/promises';
import { formatDate, startOfDay } from '../base/text/format';
import type { CacheFolders } from '../store/cache';
import type { Tally } from './report';
import { totalOf } from './report';
import { UsageTable } from './table';

/** A live session writes many times a second, and is counted at most this often. */
const COUNT_EVERY_MS = 1500;
const SAVE_EVERY_MS = 30_000;
const PROGRESS_MS = 250;
/** Copilot's database can be large, and has to be copied. It gets at most this share of the time. */
const DATABASE_SHARE = 1 / 300;
const DATABASE_EVERY_MS = 3000;

/** What has been spent so far. */
export interface Glance {
  /** Absent until all that could have added to this month has been counted. */
  spent?: { today: Tally; month: Tally };
  /** Sessions that are still to count. */
  remaining: number;
}

export interface WatchHost {
  /** While this is true, the session is left for later. */
  mustWait(id: string): boolean;
  /** `ids` have been counted again. */
  onChange(glance: Glance, ids: readonly string[]): void;
}

/** Keeps a store's usage table up with its sessions, for as long as the dashboard is open. */
export class UsageWatch {
  readonly table: UsageTable;
  /** With the time at which each was last written, the latest first. */
  #due = new Map<string, number>();
  readonly #touched = new Set<string>();
  #counted: string[] = [];
  #day = '';
  #saveAt = 0;
  #databaseAt = 0;

  constructor(
    folders: CacheFolders,
    private readonly host: WatchHost,
  ) {
    this.table = new UsageTable(folders);
  }

  /** The session has changed, or gone. */
  touch(id: string): void {
    this.#touched.add(id);
  }

  async run(): Promise<never> {
    for (let only: string[] | undefined; ; only = [...this.#touched]) {
      this.#touched.clear();
      await this.#survey(only);
      const hasRested = await this.#countSome();
      if (this.#counted.length > 0 || this.#day !== formatDate(Date.now())) await this.#tell();
      // The table is written whole, so it waits while sessions keep changing.
      if (Date.now() >= this.#saveAt || (hasRested && !only?.length)) {
        this.table.save(this.#due.size === 0);
        this.#saveAt = Date.now() + SAVE_EVERY_MS;
      }
      if (hasRested) await sleep(this.#due.size > 0 ? PROGRESS_MS : COUNT_EVERY_MS);
    }
  }

  async #survey(only: string[] | undefined): Promise<void> {
    const start = Date.now();
    const checksDatabase = start >= this.#databaseAt;
    const stale = await this.table.survey(only, checksDatabase);
    if (checksDatabase)
      this.#databaseAt = Date.now() + Math.max(DATABASE_EVERY_MS, only ? (Date.now() - start) / DATABASE_SHARE : 0);
    if (stale.length > 0)
      this.#due = new Map([...stale.map(({ id, writtenAt }) => [id, writtenAt] as const), ...this.#due]);
  }

  /** False if it stopped only to show its progress. */
  async #countSome(): Promise<boolean> {
    const deadline = Date.now() + PROGRESS_MS;
    for (const id of this.#due.keys()) {
      if (this.host.mustWait(id)) continue;
      await this.table.count(id);
      this.#due.delete(id);
      this.#counted.push(id);
      await nextTurnOfLoop();
      if (Date.now() > deadline) return false;
    }
    return true;
  }

  async #tell(): Promise<void> {
    await this.table.settle();
    const now = Date.now();
    const monthStart = new Date(startOfDay(now)).setDate(1);
    const recent = this.table.sessions(formatDate(monthStart));
    const since = (time: number) => totalOf(recent, formatDate(time));
    const isCounted = [...this.#due.values()].every((writtenAt) => writtenAt < monthStart);
    const spent = isCounted ? { today: since(now), month: since(monthStart) } : undefined;
    this.host.onChange({ spent, remaining: this.#due.size }, this.#counted);
    [this.#counted, this.#day] = [[], formatDate(now)];
  }
}
