import { explain, isExpected } from '../base/errors';
import { formatDate } from '../base/text/format';
import { mask } from '../base/text/mask';
import { baseName } from '../events/paths';
import type { Amounts } from '../events/usage';
import { addTo, NOTHING } from '../events/usage';
import type { CacheFolders } from '../store/cache';
import { readCache, shortHash, writeCache } from '../store/cache';
import { databaseStamp } from '../store/home/database';
import type { SessionRef } from '../store/home/layout';
import { listSessions, locateSession } from '../store/home/layout';
import { statQuietly } from '../store/home/stamp';
import { writeTimeOf } from '../store/index/cursor';
import type { Turn } from '../store/index/fold';
import { entryDirsOf, journalledIds } from '../store/journal/entries';
import { unloggedDir, unloggedFile, unloggedIds } from '../store/unlogged-spend';
import type { DatabaseSession } from './database';
import type { Source, SourceReader } from './sources';
import type { Spend } from './spends';
import { firstsOf, spendsOf, withRows } from './spends';

const CACHE_NAME = 'usage';
/** The stamp of a session that has nothing in the store or the trash. */
const NO_LOG = '   ';

/** What one model took on one local day. */
export type DayRow = [day: string, model: string, gaps: number, amounts: Amounts];

/** An array, because all are parsed for each report. */
type SessionRow = [
  stamp: string,
  /** How many calls Copilot's database had of it. */
  calls: number,
  /** Hashes of its first events. Forks share one. */
  marks: string[],
  repository: string,
  days: DayRow[],
];

export interface SessionDays {
  id: string;
  repository: string;
  days: readonly DayRow[];
}

interface Saved {
  /** Days are local, so the rows hold for one time zone. */
  zone: string;
  database: string;
  rows: [id: string, row: SessionRow][];
}

/** `isInherited` for a fork's copied turns, which count for its source. */
export type OnSpend = (spend: Spend, isInherited: boolean) => void;

const zoneOf = () => [0, 6].map((month) => new Date(new Date().getFullYear(), month).getTimezoneOffset()).join();

export function daysOf(spends: Iterable<Spend>, onEach?: (spend: Spend) => void): DayRow[] {
  const rows = new Map<string, DayRow>();
  for (const spend of spends) {
    const { time, model = '', gaps, amounts } = spend;
    onEach?.(spend);
    const day = time ? formatDate(time) : '';
    let row = rows.get(`${day} ${model}`);
    if (!row) rows.set(`${day} ${model}`, (row = [day, mask(model), 0, [...NOTHING]]));
    row[2] |= gaps;
    addTo(row[3], amounts);
  }
  return [...rows.values()];
}

/**
 * What each session has spent, by day and model, so that a report of thousands opens only those that have changed.
 * Each call counts once: a fork's copies count for its source, or for the first fork if the source is gone.
 */
export class UsageTable {
  /** Why Copilot's database, or a session, could not be read. */
  readonly faults = new Map<string, string>();
  readonly #rows: Map<string, SessionRow>;
  readonly #stamps = new Map<string, string>();
  /** Sessions that were counted as if they had no relatives. */
  readonly #unsettled = new Set<string>();
  #byMark?: Map<string, Set<string>>;
  readonly #unsavedCalls = new Map<string, DatabaseSession>();
  #databaseStamp: string;
  #unloggedAt?: number;
  #reader?: SourceReader;
  #isSaved = true;

  constructor(private readonly folders: CacheFolders) {
    const saved = readCache<Saved>(folders, CACHE_NAME);
    const isUsable = saved?.zone === zoneOf();
    this.#rows = new Map(isUsable ? saved.rows : []);
    this.#databaseStamp = isUsable ? saved.database : '';
  }

  /** With `firstDay`, only those that have spent since. */
  sessions(firstDay?: string): SessionDays[] {
    const found: SessionDays[] = [];
    this.#rows.forEach((row, id) => {
      if (!firstDay || row[4].some((day) => day[0] >= firstDay)) found.push({ id, repository: row[3], days: row[4] });
    });
    return found;
  }

  daysOf(id: string): readonly DayRow[] | undefined {
    return this.#rows.get(id)?.[4];
  }

  /** Compares the table with the store, or with these sessions of it. It gives those to `count`, the last written first. */
  async survey(only?: Iterable<string>, checksDatabase = true): Promise<{ id: string; writtenAt: number }[]> {
    const { home } = this.folders;
    const unlogged = new Set(unloggedIds(home));
    const unloggedAt = statQuietly(unloggedDir(home))?.mtimeMs;
    // A summary that is turned down changes nothing in its session.
    if (only && unloggedAt !== this.#unloggedAt) only = [...only, ...unlogged];
    this.#unloggedAt = unloggedAt;
    const journalled = new Set(journalledIds(home));
    const refs = new Map<string, SessionRef | undefined>();
    for (const ref of only ? [] : listSessions(home)) refs.set(ref.id, ref);
    for (const id of only ?? [...journalled, ...unlogged, ...this.#rows.keys()])
      if (!refs.has(id)) refs.set(id, only && locateSession(home, id));
    const stale = new Map<string, number>();
    for (const [id, ref] of refs) {
      const log = ref && statQuietly(ref.log);
      const entries = journalled.has(id) ? entryDirsOf(home, id).map((dir) => statQuietly(dir)?.mtimeMs ?? 0) : [];
      const record = unlogged.has(id) ? statQuietly(unloggedFile(home, id)) : undefined;
      const stamp = `${log?.size ?? ''} ${log ? writeTimeOf(log) : ''} ${entries} ${record?.mtimeMs ?? ''}`;
      if (stamp === (this.#rows.get(id)?.[0] ?? NO_LOG)) continue;
      this.#stamps.set(id, stamp);
      stale.set(id, Math.max(log?.mtimeMs ?? (ref ? 0 : Date.now()), record?.mtimeMs ?? 0, ...entries));
    }
    if (checksDatabase && databaseStamp(home) !== this.#databaseStamp) {
      await this.#readDatabase();
      for (const [id, { rows }] of this.#unsavedCalls)
        if (rows.length !== (this.#rows.get(id)?.[1] ?? 0))
          stale.set(id, Math.max(stale.get(id) ?? 0, rows.at(-1)?.time ?? Date.now()));
    }
    return Array.from(stale, ([id, writtenAt]) => ({ id, writtenAt })).sort((a, b) => b.writtenAt - a.writtenAt);
  }

  /** Takes the calls of each session that has not as many as were counted, and those of `alsoWanted`. */
  async #readDatabase(alsoWanted?: string): Promise<void> {
    const stamp = databaseStamp(this.folders.home);
    const counted = new Map([...this.#rows].flatMap(([id, [, calls]]) => (calls > 0 ? [[id, calls]] : [])));
    if (alsoWanted) counted.set(alsoWanted, -1);
    try {
      for (const [id, session] of await (await import('./database')).readDatabase(this.folders.home, counted))
        this.#unsavedCalls.set(id, session);
      this.faults.delete('');
      if (!alsoWanted) [this.#databaseStamp, this.#isSaved] = [stamp, false];
    } catch (error) {
      if (!isExpected(error)) throw error;
      this.faults.set('', explain(error));
    }
  }

  /** A session's calls in the database. They are cached, since each look at it takes a copy of all of it. */
  async #callsOf(id: string): Promise<DatabaseSession | undefined> {
    const name = `calls/${encodeURIComponent(id)}.json`;
    const counted = this.#rows.get(id)?.[1];
    if (counted && !this.#unsavedCalls.has(id)) {
      const saved = readCache<DatabaseSession>(this.folders, name);
      if (saved && saved.rows.length >= counted) return saved;
      if (!this.faults.has('')) await this.#readDatabase(id);
    }
    const session = this.#unsavedCalls.get(id);
    if (session && writeCache(this.folders, name, session)) this.#unsavedCalls.delete(id);
    return session;
  }

  /** Counts one session by itself. Call `settle` before the figures are used. */
  async count(id: string): Promise<void> {
    for (const relative of this.#familyOf(id)) this.#unsettled.add(relative);
    // Showing a session counts it too.
    const stamp = this.#rows.get(id)?.[0];
    if (stamp === undefined || stamp !== this.#stamps.get(id) || this.#unsavedCalls.has(id))
      await this.#countTogether([id]);
    const family = this.#familyOf(id);
    if (family.length > 1) for (const relative of family) this.#unsettled.add(relative);
    else this.#unsettled.delete(id);
  }

  /** Takes out of each fork what its relatives have counted. */
  async settle(): Promise<void> {
    for (const id of this.#unsettled) {
      const family = this.#familyOf(id);
      await this.#countTogether(family);
      for (const relative of family) this.#unsettled.delete(relative);
    }
  }

  /** Counts one session as of now, and passes on each of its calls. */
  eachSpend(id: string, onSpend: OnSpend): Promise<void> {
    return this.#countTogether(this.#familyOf(id), { id, onSpend });
  }

  /** Those of its own calls that pass a test. */
  async spendsOf(id: string, isWanted: (spend: Spend) => boolean): Promise<Spend[]> {
    const spends: Spend[] = [];
    await this.eachSpend(id, (spend, isInherited) => !isInherited && isWanted(spend) && spends.push(spend));
    return spends;
  }

  async turnsOf(id: string): Promise<readonly Turn[]> {
    return (await this.#openReader()).turnsOf(id);
  }

  async #openReader(): Promise<SourceReader> {
    const { SourceReader } = await import('./sources');
    return (this.#reader ??= new SourceReader(this.folders));
  }

  #familyOf(id: string): string[] {
    if (!this.#byMark) {
      this.#byMark = new Map();
      for (const [member, row] of this.#rows) this.#noteMarks(member, row[2]);
    }
    const family = new Set([id]);
    const marks = new Set(this.#rows.get(id)?.[2]);
    for (const mark of marks)
      for (const member of this.#byMark.get(mark) ?? []) {
        family.add(member);
        for (const other of this.#rows.get(member)?.[2] ?? []) marks.add(other);
      }
    return [...family];
  }

  #noteMarks(id: string, marks: readonly string[]): void {
    for (const mark of marks) this.#byMark?.set(mark, (this.#byMark.get(mark) ?? new Set()).add(id));
  }

  async #countTogether(ids: readonly string[], wanted?: { id: string; onSpend: OnSpend }): Promise<void> {
    const reader = await this.#openReader();
    const sources: (Source & { id: string; known?: DatabaseSession })[] = [];
    for (const id of ids) {
      this.faults.delete(id);
      const source = await reader.read(id).catch((error): Source => {
        if (!isExpected(error)) throw error;
        this.faults.set(id, explain(error));
        return { readings: [], trashed: [], createdAt: () => 0 };
      });
      sources.push({ ...source, id, known: await this.#callsOf(id) });
    }
    const seen = new Set<string>();
    const ages = new Map(sources.map(({ id, createdAt }) => [id, sources.length > 1 ? createdAt() : 0]));
    for (const { id, readings, trashed, place, known } of sources.sort(
      (a, b) => Number(ages.get(a.id)) - Number(ages.get(b.id)),
    )) {
      const onSpend = id === wanted?.id ? wanted.onSpend : undefined;
      const copied = onSpend && seen.size > 0 ? [...readings].filter((it) => seen.has(it.id)) : [];
      for (const spend of spendsOf([copied], new Set())) onSpend?.(spend, true);
      const own = withRows(spendsOf([readings, ...trashed], seen), known?.rows ?? []);
      const days = daysOf(own, (spend) => onSpend?.(spend, false));
      const { repository, gitRoot, cwd = '' } = { gitRoot: undefined, ...(place ?? known?.place) };
      const firsts = [readings, ...trashed].flatMap(firstsOf);
      const marks = [...new Set(firsts.flatMap((reading) => (reading.id ? shortHash(reading.id) : [])))];
      // What could not be read is tried again next time.
      const stamp =
        this.faults.has(id) || this.faults.has('') ? '' : (this.#stamps.get(id) ?? this.#rows.get(id)?.[0] ?? NO_LOG);
      for (const mark of this.#rows.get(id)?.[2] ?? []) this.#byMark?.get(mark)?.delete(id);
      if (stamp === NO_LOG && days.length === 0) this.#rows.delete(id);
      else
        this.#rows.set(id, [stamp, known?.rows.length ?? 0, marks, mask(repository ?? baseName(gitRoot ?? cwd)), days]);
      this.#noteMarks(id, marks);
      this.#isSaved = false;
    }
  }

  /** With sessions still to count, the database has to be looked at again next time. */
  save(isComplete = true): void {
    if (this.#isSaved) return;
    const rows = [...this.#rows].map(([id, row]): Saved['rows'][number] => [
      id,
      this.#unsettled.has(id) ? (row.with(0, '') as SessionRow) : row,
    ]);
    writeCache(this.folders, CACHE_NAME, {
      zone: zoneOf(),
      database: isComplete ? this.#databaseStamp : '?',
      rows,
    } satisfies Saved);
    this.#isSaved = isComplete;
  }
}
