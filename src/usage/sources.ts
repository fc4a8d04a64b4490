import { setImmediate as nextTurnOfLoop } from 'node:timers/promises';
import type { Place } from '../events/entry';
import type { CacheFolders } from '../store/cache';
import type { SessionRef } from '../store/home/layout';
import { locateSession } from '../store/home/layout';
import { withLog } from '../store/home/log';
import type { Turn } from '../store/index/fold';
import type { Reading } from '../store/index/readings';
import { SessionIndex } from '../store/index/session-index';
import { entriesOf } from '../store/journal/entries';
import type { Excerpt } from '../store/unlogged-spend';
import { readUnlogged } from '../store/unlogged-spend';
import { firstsOf } from './spends';
import { createdAtOf, excerptOf, logsIn, placeIn } from './trashed';

/** All of a session's logs: the one in the store, and those that went to the trash. */
export interface Source {
  /** A long log has too many to hold, so they are parsed for each pass. */
  readings: Iterable<Reading>;
  /** Each is a whole log as it once was. */
  trashed: (readonly Reading[])[];
  place?: Place;
  /** A fork is later than its source. */
  createdAt(): number;
}

const SLICE_MS = 8;
/** Enough for the sessions that are live at one time. */
const KEPT = 40;

/** The end of a log goes on with the counters of its start and, until it names another, with its model. */
function continued(start: readonly Reading[], end: readonly Reading[]): Reading[] {
  const isOwnReply = (it: Reading): it is Reading & { kind: 'reply' } => it.kind === 'reply' && !it.agent;
  const model = start.findLast(isOwnReply)?.model;
  return [...start, ...end.map((it) => (isOwnReply(it) && !it.model ? { ...it, model } : it))];
}

/** Reads sources, and keeps the last few open, so that a live log is not read again for each call. */
export class SourceReader {
  readonly #indexes = new Map<string, SessionIndex>();
  readonly #trashed = new Map<string, Promise<Excerpt>>();

  constructor(private readonly folders: CacheFolders) {}

  /** It lets the thread do other work meanwhile. */
  async read(id: string): Promise<Source> {
    const { home } = this.folders;
    const ref = locateSession(home, id);
    const index = ref && (await this.#indexOf(ref));
    const excerpts = new Map(readUnlogged(home, id).map((excerpt) => [excerpt.key, excerpt]));
    for (const log of entriesOf(home, id).flatMap((entry) => logsIn(home, entry)))
      excerpts.set(log.key, await kept(this.#trashed, log.key, () => excerptOf(home, log)));
    const newestFirst = [...excerpts.values()].reverse().sort((a, b) => b.time - a.time);
    const readings = index?.each('readings') ?? [];
    let later = readings;
    const trashed = newestFirst.map((excerpt) => {
      const from = excerpt.whole ? 0 : (excerpt.readings[0]?.time ?? Number.POSITIVE_INFINITY);
      return (later = continued(
        [...later].filter(({ time }) => time < from),
        excerpt.readings,
      ));
    });
    return {
      readings,
      trashed,
      place: (index && placeIn(index.timeline)) ?? newestFirst.find(({ place }) => place)?.place,
      createdAt: () =>
        (ref ? createdAtOf(ref) : newestFirst.find(({ whole }) => whole)?.whole?.createdAt) ??
        firstsOf(later)[0]?.time ??
        0,
    };
  }

  async turnsOf(id: string): Promise<readonly Turn[]> {
    const ref = locateSession(this.folders.home, id);
    return ref ? (await this.#indexOf(ref)).list('turns') : [];
  }

  async #indexOf(ref: SessionRef): Promise<SessionIndex> {
    const isOpen = this.#indexes.has(ref.log);
    const index = kept(this.#indexes, ref.log, () => new SessionIndex(this.folders, ref));
    while (!withLog(ref.log, (log) => index.update(log, { deadline: Date.now() + SLICE_MS }))) await nextTurnOfLoop();
    if (!isOpen) index.save();
    return index;
  }
}

function kept<T>(recent: Map<string, T>, key: string, make: () => T): T {
  const value = recent.get(key) ?? make();
  recent.delete(key);
  recent.set(key, value);
  if (recent.size > KEPT) recent.delete(recent.keys().next().value as string);
  return value;
}
