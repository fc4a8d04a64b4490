import type { Entry } from '../../events/entry';
import { inSlices } from '../../runtime/slices';
import { Matcher } from '../../search/match';
import type { Log } from '../../store/log';
import { type Page, readPage } from '../../store/pages';

const SLICE_MS = 20;

function* entriesBefore(log: Log, offset: number): Generator<Entry> {
  for (let before = offset; before > 0; ) {
    const page = readPage(log, { before }) as Page;
    yield* page.entries.reverse();
    before = page.from;
  }
}

/** The offset of the nearest entry that holds the query, on from an offset or back from it. It goes round the log once. */
export async function findInLog(
  log: Log,
  query: string,
  from: number,
  direction: 1 | -1,
  isWanted: () => boolean,
): Promise<number | undefined> {
  const matcher = new Matcher(query, true);
  // A call's arguments are logged twice, and the reply is the one that is always there.
  const holds = (entry: Entry) =>
    (entry.kind !== 'callStart' || entry.byUser) &&
    (matcher.inEntry(entry) ||
      (entry.kind === 'reply' && matcher.inText(entry.reasoning)) ||
      (entry.kind === 'error' && matcher.inText(entry.text)));
  let found: number | undefined;
  function* candidates(): Generator<Entry> {
    const start = Math.min(from, log.size);
    const laps =
      direction > 0
        ? [log.entries(start), log.entries(0, start)]
        : [entriesBefore(log, start), entriesBefore(log, log.size)];
    for (const entries of laps) {
      for (const entry of entries) {
        if (direction < 0 && entries === laps[1] && entry.offset < start) return;
        yield entry;
        if (found !== undefined) return;
      }
    }
  }
  const visit = (entry: Entry) => {
    if (holds(entry)) found = entry.offset;
  };
  await inSlices(candidates(), SLICE_MS, visit, isWanted);
  return found;
}
