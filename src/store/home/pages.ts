import { formatBytes } from '../../base/text/format';
import { boundaryAfter, boundaryBefore } from '../../events/decode';
import type { Entry } from '../../events/entry';
import type { Log } from './log';

const PAGE_BYTES = 48_000;
/** The screen shows this much of one text. `ctxdeck show` prints all of it. */
const MAX_SHOWN_LENGTH = 1_000_000;

export type PageRequest = { before: number } | { after: number };

export interface Page {
  from: number;
  to: number;
  entries: Entry[];
  /** Half a line at the end of the log. It is not within `from` and `to`. */
  unfinished?: Entry;
}

function clipped<T>(value: T): T {
  if (typeof value === 'string' && value.length > MAX_SHOWN_LENGTH) {
    const half = MAX_SHOWN_LENGTH / 2;
    return `${value.slice(0, half)}\n\n[… ${formatBytes(value.length - MAX_SHOWN_LENGTH)} left out here; ctxdeck show --full prints it all …]\n\n${value.slice(-half)}` as T;
  }
  if (typeof value !== 'object' || value === null) return value;
  return (
    Array.isArray(value)
      ? value.map(clipped)
      : Object.fromEntries(Object.entries(value).map(([key, child]) => [key, clipped(child)]))
  ) as T;
}

/** The records that follow a very long one make a page by themselves, so that they need not wait for it. */
function startBefore(log: Log, end: number, budget: number): number {
  const start = boundaryBefore(log, Math.max(0, end - PAGE_BYTES), Math.max(0, end - budget));
  const nearer = start < 0 ? boundaryAfter(log, end - PAGE_BYTES, end) : start;
  return nearer < end || start >= 0 ? nearer : -1;
}

/** Whole records next to an offset. Undefined if that takes more than `budget` bytes, because of a very long line. */
export function readPage(log: Log, request: PageRequest, budget = Number.POSITIVE_INFINITY): Page | undefined {
  const from = 'after' in request ? request.after : startBefore(log, request.before, budget);
  const end = 'before' in request ? request.before : boundaryAfter(log, from + PAGE_BYTES, from + budget);
  if (from < 0 || end < 0) return undefined;
  const entries = Array.from(log.entries(from, end), (entry) =>
    entry.length > MAX_SHOWN_LENGTH ? clipped(entry) : entry,
  );
  const last = entries.at(-1);
  const unfinished = last?.kind === 'damage' && last.damage === 'unfinished' ? entries.pop() : undefined;
  return { from, to: unfinished?.offset ?? end, entries, unfinished };
}
