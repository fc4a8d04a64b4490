import { type CacheFolders, readCache, writeCache } from '../../../store/cache';
import { type SessionSummary, statusOf } from '../../../store/catalog/summary';

const CACHE_NAME = 'looks';
const KEPT = 200;
const SAVE_AFTER_MS = 1000;

/** When the user last had each live session on screen. It outlasts the dashboard, as those sessions do. */
export class Looks {
  /** By id: the time of the last message that was shown. `since` stands for those that never were. */
  readonly #shown: Map<string, number>;
  readonly #since: number;
  readonly #startedAt = Date.now();
  /** The sessions that have spoken while this dashboard was open, and may have been closed since. */
  readonly spoken = new Set<string>();
  #timer?: NodeJS.Timeout;

  constructor(private readonly folders: CacheFolders) {
    const saved = readCache<{ since: number; shown: [string, number][] }>(folders, CACHE_NAME);
    this.#shown = new Map(saved?.shown);
    this.#since = saved?.since ?? this.#startedAt;
    if (!saved) this.#saveSoon();
  }

  noteChange({ id, updatedAt }: SessionSummary): void {
    if (updatedAt > this.#startedAt && updatedAt <= Date.now()) this.spoken.add(id);
  }

  /** Whether it has ended a turn since the user last looked. */
  hasFinished(summary: SessionSummary): boolean {
    const { id, hasPrompt, updatedAt } = summary;
    const isOver = statusOf(summary) === 'idle' || (statusOf(summary) === 'closed' && this.spoken.has(id));
    return isOver && hasPrompt && updatedAt > (this.#shown.get(id) ?? this.#since);
  }

  look(summary: SessionSummary): void {
    if (!this.hasFinished(summary)) return;
    this.#shown.delete(summary.id);
    this.#shown.set(summary.id, summary.updatedAt);
    this.#saveSoon();
  }

  save(): void {
    if (this.#timer) writeCache(this.folders, CACHE_NAME, { since: this.#since, shown: [...this.#shown].slice(-KEPT) });
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #saveSoon(): void {
    this.#timer ??= setTimeout(() => this.save(), SAVE_AFTER_MS);
  }
}
