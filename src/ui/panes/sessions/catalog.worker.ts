import type { Environment } from '../../../base/environment';
import { explain } from '../../../base/errors';
import type { Settings } from '../../../base/settings/settings';
import { notify, serve, yieldToScreen } from '../../../base/threads';
import { providerOf } from '../../../model/provider';
import { matchSessions } from '../../../sessions/fuzzy';
import { type Here, sortSessions } from '../../../sessions/order';
import type { PrunePlan } from '../../../sessions/prune';
import { writeCache } from '../../../store/cache';
import { forgetSessions } from '../../../store/catalog/forget';
import { LiveCatalog } from '../../../store/catalog/live-catalog';
import { resolveSession } from '../../../store/catalog/resolve';
import type { SessionSummary } from '../../../store/catalog/summary';
import { byRecency, statusOf } from '../../../store/catalog/summary';
import type { SessionRef } from '../../../store/home/layout';
import type { Status } from '../../../store/index/activity';
import { withStoreLimit } from '../../../store/index/models';
import { storeLimits } from '../../../store/index/store-limits';
import type { Tally } from '../../../usage/report';
import { totalOf } from '../../../usage/report';
import type { Glance, UsageWatch } from '../../../usage/watch';
import { placeOf } from '../../../workspace/place';
import { isIn } from '../../../workspace/same-folder';
import type { Period, SessionCosts, TurnCost, UsageReport } from '../usage/figures';
import { alertFor } from './alerts';
import { firstListingName } from './first-listing';
import type { Attention } from './listing';
import { DEFAULT_FILTER, EMPTY_ROW, type Filter, isEmptySession, type Listing, type PickerRow } from './listing';
import { Looks } from './looks';

export type CatalogNotice =
  | { kind: 'changed' }
  | { kind: 'alert'; id?: string; text: string }
  | { kind: 'spent'; glance: Glance }
  | { kind: 'gone'; id: string };

const ROWS_AROUND = 120;
const FIRST_ROWS = 40;
const FORGET_AFTER_MS = 300;
const NOTICE_MS = 30;
const LOADING_NOTICE_MS = 200;
/** For a change of a step or a figure. Twenty sessions at work would otherwise have the screen painted all the time. */
const STEP_NOTICE_MS = 500;
const FIRST_SAVE_MS = 500;
/** Indexing waits this long after the start and after a request, so that it never holds up a key. */
const BUSY_MS = 1000;
/** The thread of the panes indexes the session that they show, and has this long to do it. */
const SHOWN_WAIT_MS = 20_000;

let live: LiveCatalog;
let environment: Environment;
let here: Here;
let looks: Looks;
let usage: UsageWatch | undefined;
let watchUsage: () => Promise<UsageWatch>;
/** The session whose costs were last asked for. Its index is on disk. */
let costedId: string | undefined;
let arranged: { filter: string; rows: PickerRow[]; sessionCount: number; emptyCount: number } | undefined;
let notice: { timer: NodeJS.Timeout; at: number } | undefined;
let savedFirst = '';
let shownRows: PickerRow[] = [];
/** When the user last moved or searched. */
let askedAt = 0;
let selectedId: string | undefined;
/** The selected session stays listed when it changes so that the filter no longer fits it. */
let kept: { filter?: string; id?: string } = {};
const gone: string[] = [];
const unfolded = new Set<string>();

const isFolded = (summary: SessionSummary) => isEmptySession(summary) && !unfolded.has(summary.id);

function arrange(filter: Filter) {
  if (arranged?.filter === JSON.stringify(filter)) return arranged;
  const isKept = ({ id }: SessionSummary) => kept.filter === JSON.stringify(filter) && kept.id === id;
  const all = [...live.catalog.summaries.values()].filter(
    (summary) => !filter.onlyHere || isIn(summary, here.folder) || isKept(summary),
  );
  const matches = filter.query.trim() ? matchSessions(all, filter.query) : undefined;
  const sorted = sortSessions(
    matches ? all.filter((summary) => matches.has(summary.id) || isKept(summary)) : all,
    filter.sort,
    here,
    { scores: matches, isByDay: true },
  );
  const rowOf = (summary: SessionSummary): PickerRow => ({
    id: summary.id,
    summary,
    terms: matches?.get(summary.id)?.terms,
  });
  const empty = sorted.filter(isFolded);
  const fold = empty.length > 0 ? [{ id: EMPTY_ROW }, ...(filter.showsEmpty ? empty.map(rowOf) : [])] : [];
  const rows = [...sorted.filter((summary) => !isFolded(summary)).map(rowOf), ...fold];
  arranged = { filter: JSON.stringify(filter), rows, sessionCount: sorted.length, emptyCount: empty.length };
  return arranged;
}

function attentionOf(): Attention {
  const summariesOf = (ids: Iterable<string>) => [...ids].flatMap((id) => live.catalog.summaries.get(id) ?? []);
  const open = sortSessions(summariesOf(live.openIds), 'relevance', here);
  const idsOf = (status: Status) => open.flatMap((summary) => (statusOf(summary) === status ? summary.id : []));
  const finished = summariesOf(new Set([...live.openIds, ...looks.spoken])).filter((summary) =>
    looks.hasFinished(summary),
  );
  return {
    waiting: idsOf('waiting'),
    finished: finished.sort(byRecency).map(({ id }) => id),
    working: idsOf('working').length,
    idle: idsOf('idle').length,
  };
}

function listingOf(filter: Filter, start: number, end: number): Listing {
  const { rows, sessionCount, emptyCount } = arrange(filter);
  const recorded = storeLimits(environment, false);
  return {
    start,
    rows: rows.slice(start, end).map((row) => {
      const summary = live.catalog.summaries.get(row.id);
      return {
        ...row,
        summary: summary && withStoreLimit(summary, recorded),
        isFinished: summary && looks.hasFinished(summary),
      };
    }),
    total: rows.length,
    sessionCount,
    storeCount: live.catalog.summaries.size,
    emptyCount,
    remaining: live.remaining,
  };
}

function saveFirstListing(): void {
  const listing = listingOf(DEFAULT_FILTER, 0, FIRST_ROWS);
  const ids = listing.rows
    .map(({ id, summary }) => `${id} ${summary?.name} ${Math.floor((summary?.updatedAt ?? 0) / 60_000)}`)
    .join();
  if (ids === savedFirst) return;
  const summaries = listing.rows.flatMap(({ summary }) => summary ?? []);
  if (live.catalog.fitToCache(summaries).length < summaries.length) return;
  savedFirst = ids;
  // Who has a session open is not worth remembering until the next run.
  const closed = sortSessions(
    summaries.map((summary) => ({ ...summary, holders: [] })),
    'relevance',
    here,
    { isByDay: true },
  );
  const rows = [
    ...closed.map((summary) => ({ id: summary.id, summary })),
    ...listing.rows.filter(({ summary }) => !summary),
  ];
  writeCache(environment, firstListingName(environment), { ...listing, rows });
}

function save(): void {
  if (gone.length > 0) {
    forgetSessions(environment, gone.splice(0), live.catalog);
    savedFirst = '';
  }
  if (live.remaining === 0) saveFirstListing();
  looks.save();
}

/** Indexing changes a figure and not the order, and sorting the store again for each would take longer than it. */
function refigured(summary: SessionSummary): void {
  const row = shownRows.find(({ id }) => id === summary.id);
  if (row && JSON.stringify({ ...row.summary, isIndexed: true }) !== JSON.stringify(summary)) changed(true);
}

/** A session that goes on working keeps its place by relevance, so its steps need not sort the store again. */
const keepsPlace = (now: SessionSummary | undefined, before: SessionSummary | undefined) =>
  [now, before].every((summary) => summary && statusOf(summary) === 'working') &&
  now?.cwd === before?.cwd &&
  arranged?.filter === JSON.stringify(DEFAULT_FILTER);

function changed(keepsOrder = false): void {
  if (!keepsOrder) arranged = undefined;
  const waitMs = live.remaining > 0 ? LOADING_NOTICE_MS : keepsOrder ? STEP_NOTICE_MS : NOTICE_MS;
  if (notice && notice.at <= Date.now() + waitMs) return;
  clearTimeout(notice?.timer);
  const timer = setTimeout(() => {
    notice = undefined;
    notify<CatalogNotice>({ kind: 'changed' });
  }, waitMs);
  notice = { timer, at: Date.now() + waitMs };
}

async function startUsage({ budget }: Settings): Promise<UsageWatch> {
  const [{ UsageWatch }, { budgetAlert }] = await Promise.all([
    import('../../../usage/watch'),
    import('../../../usage/budget'),
  ]);
  usage = new UsageWatch(environment, {
    mustWait(id) {
      const quietMs = Date.now() - askedAt;
      const isIndexing = id === selectedId && id !== costedId && quietMs < SHOWN_WAIT_MS;
      return isIndexing || (quietMs < BUSY_MS && !usage?.table.daysOf(id));
    },
    onChange(glance, ids) {
      notify<CatalogNotice>({ kind: 'spent', glance });
      if (shownRows.some(({ id }) => ids.includes(id))) changed(true);
      const text = glance.spent && budgetAlert(environment, glance.spent.month, budget);
      if (text) notify<CatalogNotice>({ kind: 'alert', text });
    },
  });
  usage
    .run()
    .catch((error) => notify<CatalogNotice>({ kind: 'alert', text: `Usage is no longer counted: ${explain(error)}` }));
  return usage;
}

function spentBy({ id }: PickerRow): Tally | undefined {
  const days = usage?.table.daysOf(id);
  return days?.length ? totalOf([{ days }]) : undefined;
}

const service = {
  start(given: Environment, settings: Settings): void {
    environment = given;
    here = { folder: given.cwd, branch: placeOf(given.cwd).branch };
    const sources = { limits: settings.limits, provider: providerOf(given) };
    let isWatching = false;
    looks = new Looks(given);
    let watching: Promise<UsageWatch> | undefined;
    watchUsage = () => (watching ??= startUsage(settings));
    askedAt = Date.now();
    live = new LiveCatalog(given, (id, now, before) => {
      if (now && now === before) return refigured(now);
      // A cached summary may be days old, and what has happened since is not news.
      const isNews = isWatching && now;
      const text = isNews && before && alertFor(now, before, settings.compaction.startAt, sources);
      if (text) notify<CatalogNotice>({ kind: 'alert', id, text });
      if (!now) {
        notify<CatalogNotice>({ kind: 'gone', id });
        if (gone.push(id) === 1) setTimeout(save, FORGET_AFTER_MS);
      }
      if (now) looks.noteChange(now);
      usage?.touch(id);
      changed(keepsPlace(now, before));
    });
    void live.start().then(() => {
      saveFirstListing();
      notify<CatalogNotice>({ kind: 'changed' });
      void watchUsage();
      return live.fillIndexes(
        () => Date.now() - askedAt < BUSY_MS,
        (id) => id === selectedId,
      );
    });
    isWatching = true;
    // The newest sessions are checked by now, and are most of what the next visit shows first.
    setTimeout(saveFirstListing, FIRST_SAVE_MS);
  },

  /** The rows around the row with this id or, if there is none, around this index. */
  list(filter: Filter, id: string | undefined, index: number): Listing & { index: number } {
    // A selected session that turns out to have no prompt is not folded away under the user.
    const selected = live.catalog.summaries.get(id ?? '');
    if (selected && isEmptySession(selected) && !filter.showsEmpty && !unfolded.has(selected.id)) {
      unfolded.add(selected.id);
      arranged = undefined;
    }

    if (kept.filter !== JSON.stringify(filter) || (kept.id && kept.id !== id)) askedAt = Date.now();
    kept = { filter: JSON.stringify(filter), id: kept.filter === JSON.stringify(filter) ? id : undefined };
    const { rows } = arrange(filter);
    const found = id === undefined ? -1 : rows.findIndex((row) => row.id === id);
    const at = found >= 0 ? found : Math.max(0, Math.min(index, rows.length - 1));
    const shown = live.catalog.summaries.get(rows[at]?.id ?? '');
    if (shown) looks.look(shown);
    const listing = listingOf(filter, Math.max(0, at - ROWS_AROUND), at + ROWS_AROUND);
    if (live.remaining === 0 && arranged?.filter === JSON.stringify(DEFAULT_FILTER)) saveFirstListing();
    shownRows = listing.rows;
    selectedId = rows[at]?.id;
    for (const row of listing.rows) row.spent = spentBy(row);
    return { ...listing, attention: attentionOf(), index: at };
  },

  /** Checks these sessions now, because this process has just changed them. */
  refresh(ids: string[]): (SessionSummary | undefined)[] {
    for (const id of ids) live.refresh(id);
    return ids.map((id) => live.catalog.summaries.get(id));
  },

  save,

  async selectAll(): Promise<PrunePlan> {
    const { selectSessions } = await import('../../../sessions/prune');
    live.catalog.save();
    return selectSessions(environment, {});
  },

  models(): Map<string, number> {
    const counts = new Map<string, number>();
    for (const { model } of live.catalog.summaries.values()) if (model) counts.set(model, (counts.get(model) ?? 0) + 1);
    return new Map([...counts].sort((a, b) => b[1] - a[1]));
  },

  async costs(id: string): Promise<SessionCosts> {
    const costs = await (await import('../usage/report')).costsOf((await watchUsage()).table, id);
    costedId = id;
    return costs;
  },

  async turnCosts(id: string, period: Period): Promise<TurnCost[]> {
    return (await import('../usage/report')).turnCostsOf((await watchUsage()).table, id, period);
  },

  async usage(period: Period): Promise<UsageReport> {
    const [{ reportOf }, { nameOfSpender }] = await Promise.all([
      import('../usage/report'),
      import('../../../usage/names'),
    ]);
    const nameOf = (id: string) => nameOfSpender(environment.home, id, live.catalog.summaries.get(id));
    return reportOf((await watchUsage()).table, period, nameOf);
  },

  emptyIds: (filter: Filter): string[] =>
    arrange({ ...filter, showsEmpty: true }).rows.flatMap(({ id, summary }) =>
      summary && isFolded(summary) ? id : [],
    ),

  resolve(given: string): Promise<SessionRef> {
    live.catalog.save();
    return resolveSession(environment, given);
  },
};

export type CatalogService = typeof service;
yieldToScreen(10);
serve(service);
