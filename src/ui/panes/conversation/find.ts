import { nextTurnOfLoop } from '../../../base/async';
import { boundaryAfter, boundaryBefore } from '../../../events/decode';
import type { Entry } from '../../../events/entry';
import { Matcher } from '../../../search/match';
import { rawPattern } from '../../../search/raw-pattern';
import { entriesFound, findPattern } from '../../../search/scan';
import type { Log } from '../../../store/home/log';

const STRETCH_BYTES = 1_000_000;

/** The log between two offsets in stretches of whole records, in the order of the search. */
function* stretches(log: Log, from: number, to: number, direction: 1 | -1): Generator<[from: number, to: number]> {
  for (let [start, end] = [from, to]; start < end; ) {
    if (direction > 0) yield [start, (start = Math.min(end, boundaryAfter(log, start + STRETCH_BYTES)))];
    else {
      const last = end;
      end = Math.max(start, boundaryBefore(log, Math.max(0, end - STRETCH_BYTES)));
      yield [end, last];
    }
  }
}

/** The offset of the nearest entry that holds the terms, on from an offset or back from it. It goes round the log once. */
export async function findInLog(
  log: Log,
  terms: readonly string[],
  from: number,
  direction: 1 | -1,
  isWanted: () => boolean,
): Promise<number | undefined> {
  const matcher = new Matcher(terms, true);
  const finder = findPattern(rawPattern(matcher.needle));
  const holds = (entry: Entry) => {
    // A call's arguments are logged twice, and the reply is the one that is always there.
    if (entry.kind === 'callStart' && !entry.byUser) return false;
    return (
      matcher.inEntry(entry) ||
      (entry.kind === 'reply' && matcher.inText(entry.reasoning)) ||
      (entry.kind === 'error' && matcher.inText(entry.text))
    );
  };
  const start = Math.min(from, log.size);
  const laps = [stretches(log, start, log.size, direction), stretches(log, 0, start, direction)];
  for (const lap of direction > 0 ? laps : laps.reverse()) {
    for (const stretch of lap) {
      const entries = [...entriesFound(log, finder, ...stretch)];
      const found = direction > 0 ? entries.find(holds) : entries.findLast(holds);
      if (found) return found.offset;
      await nextTurnOfLoop();
      if (!isWanted()) return undefined;
    }
  }
  return undefined;
}
