/** A scan sees a change, and not who made it. This finds what other sessions were doing at the same time. */

import { isExpected } from '../../base/errors';
import { commandOf } from '../../events/calls';
import { boundaryAfter } from '../../events/decode';
import { editsOf } from '../../events/edits';
import type { Entry } from '../../events/entry';
import { type CapturedChange, type CaptureRecord, capturesSince } from '../../store/captures/records';
import { summarize } from '../../store/catalog/summarize';
import { listSessions, type SessionRef } from '../../store/home/layout';
import { holdersOf } from '../../store/home/locks';
import { type Log, withLog } from '../../store/home/log';
import { statQuietly } from '../../store/home/stamp';
import { Timeline } from '../../store/index/timeline';
import { contains, realPathOf } from '../../workspace/containment';
import { gitRootOf } from '../../workspace/place';

/** A result is logged a moment after its edit. */
const LATE_MS = 1000;
/** A call may have waited or run this long. */
const CALL_MS = 600_000;
/** By then, every other session has logged what it did during a scan. */
const SETTLED_MS = 5000;
const BISECTED_BYTES = 65_536;

/** Another session's part in a change. */
export interface Claim {
  session: string;
  /** Its file tool wrote the file. Otherwise one of its commands ran at the same time. */
  isSure: boolean;
}

interface Period {
  from: number;
  to: number;
}

interface OthersWork {
  edits: { eventId: string; path: string; time: number }[];
  commands: (Period & { eventId: string })[];
}

const overlaps = (a: Period, b: Period) => a.from <= b.to && a.to >= b.from;
const keyOf = ({ from, to }: Period) => `${from}:${to}`;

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

/** The entries that can bear on these scans, which are oldest first. The hours between two scans are not read. */
function* entriesAround(log: Log, scans: readonly Period[]): Generator<Entry> {
  let offset = 0;
  for (const { from, to } of scans)
    for (const entry of log.entries(Math.max(offset, offsetBefore(log, from - CALL_MS)))) {
      if (entry.time > to + LATE_MS) break;
      offset = entry.offset + entry.length;
      yield entry;
    }
}

function activityOf(ref: SessionRef, cwd: string, scans: readonly Period[]): OthersWork {
  const activity: OthersWork = { edits: [], commands: [] };
  const timeline = Timeline.at(0, cwd);
  const running = new Map<string, OthersWork['commands'][number]>();
  withLog(ref.log, (log) => {
    const end = holdersOf(ref).length > 0 ? Number.POSITIVE_INFINITY : (log.stats?.mtimeMs ?? 0);
    for (const entry of entriesAround(log, scans)) {
      const { id: eventId, time } = entry;
      const { call } = timeline.push(entry) ?? {};
      const edits = entry.kind === 'callEnd' ? editsOf(call, entry, timeline.cwd) : [];
      activity.edits.push(...edits.map(({ path }) => ({ eventId, path: realPathOf(path) ?? path, time })));
      const latest = [...running.values()].at(-1);
      if (entry.kind === 'callStart' && commandOf(entry.call) !== undefined) {
        running.set(entry.call.callId, { eventId, from: time, to: end });
        activity.commands.push(running.get(entry.call.callId) as OthersWork['commands'][number]);
      } else if (entry.kind === 'permissionAsked' && latest) latest.from = Number.POSITIVE_INFINITY;
      else if (entry.kind === 'permissionAnswered') {
        for (const command of running.values()) if (command.from > time) command.from = time;
      } else {
        const endsAll = entry.kind === 'abort' || entry.kind === 'shutdown';
        for (const [callId, command] of running)
          if (endsAll || (entry.kind === 'callEnd' && entry.callId === callId)) {
            command.to = time;
            running.delete(callId);
          }
      }
    }
  });
  return activity;
}

/** A fork repeats its source's events and records. Those that this session has too are no one else's. */
function ownOf(ref: SessionRef, scans: readonly Period[]): Set<string> {
  const { edits, commands } = activityOf(ref, '', scans);
  const records = capturesSince(ref, (scans[0]?.from ?? 0) - LATE_MS);
  return new Set([...[...edits, ...commands].map(({ eventId }) => eventId), ...[...scans, ...records].map(keyOf)]);
}

function addClaims(other: SessionRef, claims: Map<CaptureRecord, Map<string, Claim>>, own: () => Set<string>): void {
  const scans = [...claims.keys()];
  const { cwd, name: session } = summarize(other);
  const activity = activityOf(other, cwd, scans);
  const records = capturesSince(other, (scans[0]?.from ?? 0) - LATE_MS).filter(({ by }) => by === 'scan');
  const real = (cwd && realPathOf(cwd)) || other.home;
  const folder = gitRootOf(real) ?? real;
  for (const [scan, found] of claims) {
    const theirs = records.filter((record) => overlaps(record, scan) && !own().has(keyOf(record)));
    const listed = new Set(theirs.flatMap(({ changes }) => changes.map(({ path }) => path)));
    // With no scan of its own, a command may have changed anything in its repository.
    const unscanned = activity.commands
      .filter((command) => overlaps(command, scan) && !contains(folder, other.home) && !own().has(command.eventId))
      .filter((command) => !records.some((record) => overlaps(record, command)));
    const mayBeTheirs = ({ path, at }: CapturedChange) =>
      unscanned.some(
        (command) => (at === undefined || overlaps(command, { from: at, to: at })) && contains(folder, path),
      );
    for (const change of scan.changes)
      if (!found.has(change.path) && (listed.has(change.path) || mayBeTheirs(change)))
        found.set(change.path, { session, isSure: false });
    for (const { eventId, path, time } of activity.edits)
      if (time >= scan.from && time <= scan.to + LATE_MS && !own().has(eventId))
        found.set(path, { session, isSure: true });
  }
}

/** An open session's chronicle asks again after each event. */
const settled = new Map<string, Map<string, Claim>>();

/** Gives, for a change in one of these records, the other session that made it or may have. */
export function claimsOn(
  ref: SessionRef,
  records: readonly CaptureRecord[],
): (record: CaptureRecord, file: string) => Claim | undefined {
  const idOf = (scan: CaptureRecord) => `${ref.dir}:${keyOf(scan)}`;
  const scans = records
    .filter((record) => record.by === 'scan' && record.changes.length > 0 && !settled.has(idOf(record)))
    .sort((a, b) => a.from - b.from);
  const claims = new Map(scans.map((scan) => [scan, new Map<string, Claim>()]));
  const [from, to] = [scans[0]?.from ?? 0, scans.reduce((latest, scan) => Math.max(latest, scan.to), 0)];
  let own: Set<string> | undefined;
  for (const other of scans.length > 0 ? listSessions(ref.home) : []) {
    if (other.id === ref.id || (statQuietly(other.log)?.mtimeMs ?? 0) < from - CALL_MS) continue;
    if ((statQuietly(other.dir)?.birthtimeMs ?? 0) > to + LATE_MS) continue;
    try {
      addClaims(other, claims, () => (own ??= ownOf(ref, scans)));
    } catch (error) {
      // A session that cannot be read tells nothing, and the change stays listed as a scan's.
      if (!isExpected(error)) throw error;
    }
  }
  for (const [scan, found] of claims) if (scan.to < Date.now() - SETTLED_MS) settled.set(idOf(scan), found);
  const noted = new Map(records.flatMap((record) => record.claims ?? []).map((it) => [`${it.scan} ${it.path}`, it]));
  return (record, file) =>
    (claims.get(record) ?? settled.get(idOf(record)))?.get(file) ?? noted.get(`${keyOf(record)} ${file}`);
}

/** All claims on these records, as a record keeps them. */
export function findClaims(ref: SessionRef, records: readonly CaptureRecord[]): NonNullable<CaptureRecord['claims']> {
  const claimOn = claimsOn(ref, records);
  return records.flatMap((record) =>
    record.changes.flatMap(({ path }) => {
      const claim = claimOn(record, path);
      return claim ? { ...claim, scan: keyOf(record), path } : [];
    }),
  );
}

/** Why a change may not be this session's, as a clause. */
export function doubtAbout(change: CapturedChange, claim: Claim | undefined): string | undefined {
  if (claim) return `a command of the session "${claim.session}" ran at the same time`;
  return change.isLate ? 'it was changed after ctxdeck last saw the command run' : undefined;
}
