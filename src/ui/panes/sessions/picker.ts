import type { Environment } from '../../../base/environment';
import type { Settings } from '../../../base/settings/settings';
import { startThread, type Thread } from '../../../base/threads';
import type { PrunePlan } from '../../../sessions/prune';
import type { SessionSummary } from '../../../store/catalog/summary';
import type { SessionRef } from '../../../store/home/layout';
import { readPins } from '../../../store/home/pins';
import type { Glance } from '../../../usage/watch';
import { Editor } from '../../text/editor';
import { ListPosition } from '../../text/scroll';
import type { CatalogNotice, CatalogService } from './catalog.worker';
import { DEFAULT_FILTER, type Filter, type Listing, type PickerRow } from './listing';

const REFILL_MARGIN = 50;

export interface PickerListener {
  onChange(): void;
  onNotice(notice: CatalogNotice): void;
  onFailure(error: unknown): void;
}

/** The session list: its filter, its selection, and the rows near that. A worker holds the rest. */
export class Picker {
  filter = DEFAULT_FILTER;
  readonly search = new Editor();
  isSearching = false;
  readonly position = new ListPosition();
  readonly marked = new Set<string>();
  pins = new Set<string>();
  /** Absent until the store's spend has been looked at. */
  glance?: Glance;
  /** The selection is this session, wherever it moves. Without one, it is whichever row is at the position. */
  #selectedId?: string;
  #thread?: Thread<CatalogService>;
  /** Counts the requests after which the rows on screen are not what the user asked for. */
  #asked = 0;
  #answered = 0;
  #isStale = false;
  #isFetching = false;
  #listener?: PickerListener;

  constructor(
    public listing: Listing,
    selectedId?: string,
  ) {
    this.#selectedId = selectedId;
    this.position.index = Math.max(
      0,
      listing.rows.findIndex((row) => row.id === selectedId),
    );
  }

  get selected(): PickerRow | undefined {
    const row = this.rowAt(this.position.index);
    return this.#selectedId === undefined || row?.id === this.#selectedId ? row : undefined;
  }

  /** False while the rows still answer an earlier query or position. A key that acts on the selection has to wait. */
  get isSettled(): boolean {
    return this.#answered === this.#asked;
  }

  rowAt(index: number): PickerRow | undefined {
    return this.listing.rows[index - this.listing.start];
  }

  start(environment: Environment, settings: Settings, listener: PickerListener): void {
    this.#listener = listener;
    this.pins = readPins(environment.home);
    this.#thread = startThread<CatalogService, CatalogNotice>('catalog', (notice) => {
      if (notice.kind === 'changed') return this.#fetch();
      if (notice.kind !== 'spent') return listener.onNotice(notice);
      this.glance = notice.glance;
      listener.onChange();
    });
    this.#thread.call('start', environment, settings).catch(listener.onFailure);
    // A session that was asked for by name may be the last to load.
    if (this.#selectedId) this.#thread.call('refresh', [this.#selectedId]).catch(listener.onFailure);
    this.#fetch();
  }

  /** From the first key on, rows that arrive do not take the selection. */
  hold(): void {
    if (this.isSettled) this.#selectedId ??= this.selected?.id;
  }

  moveTo(index: number): void {
    const { start, rows, total } = this.listing;
    this.position.moveTo(index, total);
    const at = this.position.index;
    this.#selectedId = this.rowAt(at)?.id;
    const isNearEdge =
      (start > 0 && at - start < REFILL_MARGIN) ||
      (start + rows.length < total && start + rows.length - at < REFILL_MARGIN);
    if (!this.#selectedId) this.#ask();
    else if (isNearEdge || this.rowAt(at)?.isFinished) this.#fetch();
  }

  /** A new query selects its best match. Any other change keeps the selection if it can. */
  setFilter(changes: Partial<Filter>): void {
    const isNewQuery = changes.query?.trim() && changes.query !== this.filter.query;
    this.filter = { ...this.filter, ...changes };
    if (isNewQuery || changes.sort || changes.onlyHere !== undefined) this.position.top = 0;
    if (isNewQuery) {
      this.#selectedId = undefined;
      this.position.index = 0;
    }
    this.#ask();
  }

  /** Selects a session that this process has just made or changed, dropping a filter that might hide it. */
  async reveal(id: string): Promise<void> {
    if (!this.listing.rows.some((row) => row.id === id)) {
      this.search.set('');
      this.filter = { ...this.filter, query: '', onlyHere: false };
    }
    this.#selectedId = id;
    await this.refresh([id]);
  }

  async refresh(ids: string[]): Promise<(SessionSummary | undefined)[]> {
    const summaries = this.#thread?.call('refresh', ids);
    this.#ask();
    return (await summaries) ?? [];
  }

  async summaryOf(id: string): Promise<SessionSummary | undefined> {
    return (await this.thread.call('refresh', [id]))[0];
  }

  /** Brings the caches up to date, so that they hold nothing of a deleted session. */
  save(): Promise<void> {
    return this.thread.call('save');
  }

  /** What delete-all would take. */
  selectAll(): Promise<PrunePlan> {
    return this.thread.call('selectAll');
  }

  /** The models that the store's sessions use, each with their number, most used first. */
  models(): Promise<Map<string, number>> {
    return this.thread.call('models');
  }

  emptyIds(): Promise<string[]> {
    return this.thread.call('emptyIds', this.filter);
  }

  /** The session that an id, an id prefix or a name stands for. */
  resolve(given: string): Promise<SessionRef> {
    return this.thread.call('resolve', given);
  }

  get thread(): Thread<CatalogService> {
    if (!this.#thread) throw new Error('The picker has not been started.');
    return this.#thread;
  }

  #ask(): void {
    this.#asked++;
    this.#fetch();
  }

  #fetch(): void {
    this.#isStale = true;
    if (this.#isFetching || !this.#thread) return;
    this.#isFetching = true;
    this.#isStale = false;
    const asked = this.#asked;
    this.#thread
      .call('list', this.filter, this.#selectedId, this.position.index)
      .then((listing) => {
        this.#isFetching = false;
        if (asked === this.#asked) this.#accept(listing);
        if (this.#isStale) this.#fetch();
        this.#listener?.onChange();
      })
      .catch(this.#listener?.onFailure);
  }

  #accept(listing: Listing & { index: number }): void {
    const wasAsked = !this.isSettled;
    const found = listing.rows.findIndex((row) => row.id === this.#selectedId);
    const index = found >= 0 ? listing.start + found : listing.index;
    // At the top of the list, new rows push the selection down so that they are seen. Elsewhere it keeps its place on screen.
    if (this.position.top > 0 && !wasAsked) this.position.top += index - this.position.index;
    this.position.index = index;
    this.listing = listing;
    this.#answered = this.#asked;
    this.#selectedId = this.rowAt(index)?.id;
  }
}
