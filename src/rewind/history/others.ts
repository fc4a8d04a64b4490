import { boundaryAfter } from '../../events/decode';
import { isExpected } from '../../runtime/errors';
import { type CaptureRecord, capturesSince } from '../../store/captures';
import { listSessions, type SessionRef } from '../../store/layout';
import { type Log, withLog } from '../../store/log';
import { statQuietly } from '../../store/stamp';
import { summarize } from '../../store/summarize';
import { realPathOf } from '../../workspace/containment';
import { EditFold } from './edit-fold';

/** A result is logged a moment after its edit. */
const LATE_MS = 1000;
/** A call may have waited this long for permission. */
const CALL_MS = 600_000;
const BISECTED_BYTES = 65_536;

/** A place in the log that is not later than this time. Times go backwards too seldom to matter here. */
function offsetBefore(log: Log, time: number): number {
  let [low, high] = [0, log.size];
  while (high - low > BISECTED_BYTES) {
    const middle = Math.floor((low + high) / 2);
    const at = boundaryAfter(log, middle);
    const entry = log.entries(at).next().value;
    if (entry?.time && entry.time < time && at < high) low = at;
    else high = middle;
  }
  return low;
}

/** Two commands that overlap both see a change. It is taken to be that of the shorter, which pins it down better. */
const isLikelier = (theirs: CaptureRecord, ours: CaptureRecord) =>
  theirs.from <= ours.to && theirs.to >= ours.from && theirs.to - theirs.from < ours.to - ours.from;

/**
 * For each scan, the files that another session changed while it was open, with that session's name.
 * A fork repeats its source's events, so those in `ownEvents` are no one else's.
 */
export function editsOfOthers(
  ref: SessionRef,
  scans: readonly CaptureRecord[],
  ownEvents: ReadonlySet<string>,
): Map<CaptureRecord, Map<string, string>> {
  const found = new Map(scans.map((scan) => [scan, new Map<string, string>()]));
  if (scans.length === 0) return found;
  const from = scans.reduce((earliest, scan) => Math.min(earliest, scan.from), Number.POSITIVE_INFINITY);
  const to = scans.reduce((latest, scan) => Math.max(latest, scan.to), 0) + LATE_MS;
  for (const other of listSessions(ref.home)) {
    if (other.id === ref.id || (statQuietly(other.log)?.mtimeMs ?? 0) < from - LATE_MS) continue;
    const { cwd, name } = summarize(other);
    const fold = new EditFold(cwd);
    try {
      for (const theirs of capturesSince(other, from - LATE_MS).filter(({ by }) => by === 'scan'))
        for (const scan of scans.filter((ours) => isLikelier(theirs, ours)))
          for (const { path } of theirs.changes) found.get(scan)?.set(path, name);
      withLog(other.log, (log) => {
        for (const entry of log.entries(offsetBefore(log, from - CALL_MS))) {
          if (entry.time > to) return;
          for (const { path, time, eventId } of fold.push(entry)) {
            const during = ownEvents.has(eventId)
              ? []
              : scans.filter((scan) => time >= scan.from && time <= scan.to + LATE_MS);
            for (const scan of during) found.get(scan)?.set(realPathOf(path) ?? path, name);
          }
        }
      });
    } catch (error) {
      // A session that cannot be read tells nothing, and the change stays listed as a scan's.
      if (!isExpected(error)) throw error;
    }
  }
  return found;
}
