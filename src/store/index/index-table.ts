import type fs from 'node:fs';
import path from 'node:path';
import { readText } from '../../base/files';
import { flatten, fold, lowerCase } from '../../base/text/fold';
import { knownKeys, mask } from '../../base/text/mask';
import { withoutSummaryTags } from '../../events/summary-text';
import type { CacheFolders } from '../cache';
import { dropOutdatedCaches, readCacheBytes, removeFrom, storeCacheDir, writeCacheBytes } from '../cache';
import { checkpointFiles, checkpointsDir } from '../home/checkpoints';
import type { SessionRef } from '../home/layout';
import { listSessions, sessionsDir } from '../home/layout';
import type { Log } from '../home/log';
import { fileStamp, statQuietly } from '../home/stamp';
import { bloomOf, gramsOf, mayHold } from './bloom';
import { writeTimeOf } from './cursor';
import type { Compaction } from './fold';
import type { Section } from './index-file';
import { indexDir, indexFile, messageIn, messageLine, readSection } from './index-file';
import type { SessionIndex } from './session-index';

const CACHE_NAME = 'index-table';
/** A log that was written this lately will soon grow again, so a large filter for it would be wasted work. */
const LIVE_MS = 600_000;
const LARGE_TEXT_BYTES = 500_000;

/** An array, because all rows are parsed for each search. */
type TableRow = [
  size: number,
  writeTime: number,
  lastUsed: number,
  bloomBytes: number,
  /** Absent where the messages need more than the index file: a half-written last one, or a checkpoint's own text. */
  messages: Section | null,
  checkpoints?: { names: string[]; stamp: string },
];

export interface TableEntry {
  row: TableRow;
  blooms: Buffer;
  bloomAt: number;
}

const isLive = (log: fs.Stats | undefined) => Date.now() - (log?.mtimeMs ?? 0) < LIVE_MS;

const checkpointsStamp = (ref: SessionRef, names: readonly string[]) =>
  names.map((name) => writeTimeOf(statQuietly(path.join(checkpointsDir(ref), name)))).join();

const SUMMARY_LINE = / (\d+) \d+ summary\t([^\n]*)/g;

/** What checkpoint files say that the log's summaries do not, as lines of messages. */
export function checkpointLines(ref: SessionRef, messages: string, compactions: readonly Compaction[]): string[] {
  const files = ref.flat ? [] : [...checkpointFiles(ref)];
  const summaries = new Map(
    Array.from(files.length > 0 ? messages.matchAll(SUMMARY_LINE) : [], ([, offset, text]) => [Number(offset), text]),
  );
  return files.flatMap(([number, name]) => {
    const text = flatten(withoutSummaryTags(mask(readText(path.join(checkpointsDir(ref), name)) ?? '')));
    const logged = compactions.findLast(({ checkpoint }) => checkpoint === number);
    if (!text || (logged && summaries.get(logged.offset)?.includes(text))) return [];
    const last = messageIn(messages.slice(messages.lastIndexOf('\n', messages.length - 2) + 1) || '0 0 0 summary\t');
    return messageLine({ ...(logged ?? last), kind: 'summary', text });
  });
}

function messagesAndExtras(index: SessionIndex): [messages: string, extras: string] {
  const messages = index.bytesOf('messages').toString();
  const unfinished = index.unfinished?.text ? messageLine(index.unfinished) : '';
  return [messages, unfinished + checkpointLines(index.ref, messages, index.read('compactions')).join('')];
}

/** All of a session's text that a search looks at, as lines of messages. */
export const searchedText = (index: SessionIndex): string => messagesAndExtras(index).join('');

/**
 * A row for each session's index, so that a search of thousands opens only the few that may hold its words. It holds
 * no text, and a row that is lost is made again from the index.
 */
export class IndexTable {
  readonly #entries = new Map<string, TableEntry>();
  readonly #keys = knownKeys().map((key) => gramsOf(fold(key)));
  readonly #stamp: string;
  #isSaved = true;

  constructor(private readonly folders: CacheFolders) {
    dropOutdatedCaches(folders);
    this.#stamp = this.#fileStamp();
    const bytes = readCacheBytes(folders, CACHE_NAME) ?? Buffer.from('[]\n');
    let bloomAt = bytes.indexOf('\n') + 1;
    for (const [id, row] of JSON.parse(bytes.toString('utf8', 0, bloomAt)) as [string, TableRow][]) {
      this.#entries.set(id, { row, blooms: bytes, bloomAt });
      bloomAt += row[3];
    }
  }

  #fileStamp(): string {
    return fileStamp(statQuietly(path.join(storeCacheDir(this.folders), CACHE_NAME)));
  }

  /** Someone has saved or removed the table since it was read. */
  get isOutdated(): boolean {
    return this.#stamp !== this.#fileStamp();
  }

  /** A session may have been removed since the table was saved. */
  get isOlderThanStore(): boolean {
    const savedAt = statQuietly(path.join(storeCacheDir(this.folders), CACHE_NAME))?.mtimeMs ?? 0;
    return (statQuietly(sessionsDir(this.folders.home))?.mtimeMs ?? savedAt) >= savedAt;
  }

  /** Undefined unless it is up to date with the session's log and checkpoints. */
  entryOf(ref: SessionRef, log: fs.Stats | undefined): TableEntry | undefined {
    const entry = this.#entries.get(ref.id);
    if (!entry || entry.row[0] !== (log?.size ?? 0) || entry.row[1] !== writeTimeOf(log)) return undefined;
    if (entry.row[3] === 0 && !isLive(log)) return undefined;
    const checkpoints = entry.row[5];
    if (checkpoints && checkpoints.stamp !== checkpointsStamp(ref, checkpoints.names)) return undefined;
    // A run that did not know a key may have saved it. Opening the index clears that.
    return entry.row[3] > 0 && this.#keys.some((grams) => this.mayHold(entry, grams)) ? undefined : entry;
  }

  /** How much of its log an index has read, as far as the table knows. */
  sizeOf(id: string): number {
    return this.#entries.get(id)?.row[0] ?? 0;
  }

  lastUsed({ row }: TableEntry): number {
    return row[2];
  }

  /** False only if neither its messages nor the paths of its logged changes can hold the needle. */
  mayHold({ row, blooms, bloomAt }: TableEntry, grams: readonly number[]): boolean {
    return mayHold(blooms, bloomAt, row[3], grams);
  }

  /** The session's `searchedText`, if that can be had without opening its index. */
  textOf(ref: SessionRef, { row }: TableEntry): string | undefined {
    return row[4] ? readSection(indexFile(this.folders, ref.id), row[4])?.toString() : undefined;
  }

  /** Saves an index that is up to date, and gives it a row. */
  put(index: SessionIndex, log: Log): TableEntry {
    const { ref, facts } = index;
    index.save();
    const names = ref.flat ? [] : [...checkpointFiles(ref).values()];
    const checkpoints = { names, stamp: checkpointsStamp(ref, names) };
    const modifiedAt = Math.floor(log.stats?.mtimeMs ?? 0);
    const isWasted = index.sizeOf('messages') > LARGE_TEXT_BYTES && isLive(log.stats);
    const [messages, extras] = isWasted ? ['', ''] : messagesAndExtras(index);
    const paths = () => [...new Set(index.read('changes').map(({ path }) => path))].join('\n').normalize();
    const blooms = isWasted ? Buffer.alloc(0) : bloomOf(Buffer.from(lowerCase(messages + extras + paths())));
    const lastUsed = facts.lastUsedAt || facts.lastEventAt || modifiedAt;
    const section = (!isWasted && !extras && (messages ? index.savedMessages : ([0, 0, 0] as Section))) || null;
    const row: TableRow = [log.stats?.size ?? 0, writeTimeOf(log.stats), lastUsed, blooms.length, section];
    if (names.length > 0) row.push(checkpoints);
    const entry = { row, blooms, bloomAt: 0 };
    this.#entries.set(ref.id, entry);
    this.#isSaved = false;
    return entry;
  }

  /** Keeps the rows of the sessions that are still there, and those that another process has added meanwhile. */
  save(): void {
    if (this.#isSaved) return;
    const present = new Set(listSessions(this.folders.home).map(({ id }) => id));
    removeFrom(indexDir(this.folders), (id) => !present.has(id) && !id.endsWith('.tmp'));
    const others = this.isOutdated ? new IndexTable(this.folders).#entries : [];
    const newest = [...others].filter(([id, { row }]) => row[1] > (this.#entries.get(id)?.row[1] ?? -1));
    const entries = [...new Map([...this.#entries, ...newest])].filter(([id]) => present.has(id));
    const rows = Buffer.from(`${JSON.stringify(entries.map(([id, { row }]) => [id, row]))}\n`);
    const blooms = entries.map(([, { row, blooms, bloomAt }]) => blooms.subarray(bloomAt, bloomAt + row[3]));
    writeCacheBytes(this.folders, CACHE_NAME, Buffer.concat([rows, ...blooms]));
    this.#isSaved = true;
  }
}
