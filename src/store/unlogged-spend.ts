import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { atBestEffort } from '../base/errors';
import { namesIn, readVersioned, writePrivate } from '../base/files';
import type { Place } from '../events/entry';
import type { CallUsage } from '../events/usage';
import { NOTHING, sum } from '../events/usage';
import type { SessionRef } from './home/layout';
import { dataDir } from './home/layout';
import type { Reading } from './index/readings';

const VERSION = 1;
const SUFFIX = '.json';

/** The figures of events that are not in their session's log. It holds none of their text. */
export interface Excerpt {
  key: string;
  /** When they left the log. */
  time: number;
  readings: Reading[];
  /** Only of a whole log. Any other excerpt goes on from the counters of what came before it. */
  whole?: { createdAt?: number };
  place?: Place;
}

/** What a summary's model calls took. If the summary is accepted, its event gets this id, so that they count once. */
export type SummaryUsage = CallUsage & { id: string };

export const withCall = (earlier: SummaryUsage | undefined, call: CallUsage): SummaryUsage => ({
  ...call,
  amounts: sum(earlier?.amounts ?? NOTHING, call.amounts),
  id: earlier?.id ?? randomUUID(),
});

export const unloggedDir = (home: string): string => path.join(dataDir(home), 'spend');

export const unloggedFile = (home: string, id: string): string => path.join(unloggedDir(home), id + SUFFIX);

/** The sessions with spend that no log and no trash holds. */
export const unloggedIds = (home: string): string[] =>
  namesIn(unloggedDir(home)).flatMap((name) => (name.endsWith(SUFFIX) ? name.slice(0, -SUFFIX.length) : []));

export const readUnlogged = (home: string, id: string): Excerpt[] =>
  readVersioned<{ excerpts: Excerpt[] }>(unloggedFile(home, id), VERSION)?.excerpts ?? [];

/** Each takes the place of an earlier one with its key. */
export function addUnlogged(home: string, id: string, added: readonly Excerpt[]): void {
  const excerpts = new Map([...readUnlogged(home, id), ...added].map((excerpt) => [excerpt.key, excerpt]));
  writePrivate(unloggedFile(home, id), JSON.stringify({ version: VERSION, excerpts: [...excerpts.values()] }));
}

/** A summary is paid for when it is written, whether or not it is ever used. */
export function recordSummaryUsage({ home, id }: SessionRef, usage: SummaryUsage): void {
  const time = Date.now();
  const reading: Reading = { ...usage, kind: 'compaction', isOurs: true, time };
  // The summary matters more than its figure.
  atBestEffort(() => addUnlogged(home, id, [{ key: usage.id, time, readings: [reading] }]));
}
