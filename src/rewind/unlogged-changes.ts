import { maskAll } from '../base/text/mask';
import { countDiff } from '../events/edits';
import { pathKey, resolveLogged } from '../events/paths';
import { capturedTurns } from '../store/captures/records';
import type { Log } from '../store/home/log';
import { readSnapshots } from '../store/home/snapshots';
import { commandsOf } from '../store/index/chronicle';
import type { Change } from '../store/index/fold';
import type { SessionIndex } from '../store/index/session-index';
import { CaptureReader } from './capture/unfinished';
import { blobOf, copyOf, diffReader, loggedSpelling } from './change-content';
import { claimsOn, doubtAbout } from './history/others';
import { isOfTurn } from './history/snapshot';

const kindOf = (before: { kind: string }, after: { kind: string }) =>
  after.kind === 'absent' ? 'delete' : before.kind === 'absent' ? 'create' : 'edit';

/** Blobs never change, and a live session asks again and again. */
const lineCounts = new Map<string, ReturnType<typeof countDiff>>();

const keyOf = (turn: number, file: string) => `${turn}:${pathKey(file)}`;

/** What ctxdeck's scans found changed around commands. */
function readScannedChanges(index: SessionIndex, log: Log, known: readonly Change[]): Change[] {
  const { ref } = index;
  const turns = capturedTurns(ref, index.list('turns'));
  if (turns.length === 0) return [];
  const asLogged = loggedSpelling(index.timeline.cwd);
  const logged = new Set(known.map(({ turn, path }) => keyOf(turn, path)));
  const captures = new CaptureReader(ref);
  const readDiff = diffReader(index, log, captures);
  const recordsByTurn = turns.map(({ eventId }) => captures.recordsOf(eventId));
  const claimOn = claimsOn(ref, recordsByTurn.flat());
  return turns.flatMap(({ eventId, number: turn }, at) => {
    const recordsBy = (by: string) => recordsByTurn[at]?.filter((record) => record.by === by) ?? [];
    const ofTools = new Set(recordsBy('tool').flatMap(({ changes }) => changes.map(({ path }) => path)));
    return recordsBy('scan').flatMap((record) =>
      record.changes.flatMap((found) => {
        const { path: real, before, after } = found;
        const path = asLogged(real);
        const claim = claimOn(record, real);
        // An edit that did not wait for its capture is found by the next scan, and is in the log as well.
        if (claim?.isSure || (logged.has(keyOf(turn, path)) && !ofTools.has(real))) return [];
        const source = { eventId, before: blobOf(before), after: blobOf(after) };
        const change: Change = { turn, path, kind: kindOf(before, after), added: 0, removed: 0, by: 'shell', source };
        const blobs = `${source.before}\0${source.after}`;
        if (!lineCounts.has(blobs)) lineCounts.set(blobs, countDiff(readDiff(change)));
        return { ...change, ...lineCounts.get(blobs), doubt: doubtAbout(found, claim) };
      }),
    );
  });
}

/** What ctxdeck's scans found besides the logged edits, and then what else Copilot's snapshots record. */
export function readUnloggedChanges(index: SessionIndex, log: Log, logged: readonly Change[]): Change[] {
  const scanned = maskAll(readScannedChanges(index, log, logged));
  return [...scanned, ...maskAll(readSnapshotChanges(index, log, [...logged, ...scanned]))];
}

function readSnapshotChanges(index: SessionIndex, log: Log, known: readonly Change[]): Change[] {
  const snapshots = readSnapshots(index.ref);
  if (snapshots.length === 0) return [];
  const cwd = index.timeline.cwd;
  const all = index.list('turns');
  const turns = new Map(all.map((turn) => [turn.eventId, turn]));
  const withCommands = new Set(
    snapshots.some(({ commit }) => commit !== undefined) ? commandsOf(index).map(({ turn }) => turn) : [],
  );
  const readDiff = diffReader(index, log);
  const logged = new Set(known.map((change) => keyOf(change.turn, change.path)));
  return snapshots.flatMap(({ eventId, files, commit }) =>
    files.flatMap(({ before, after, added, removed, ...file }): Change[] => {
      const { number: turn, time: from = 0 } = turns.get(eventId) ?? {};
      const to = all[turn ?? 0]?.idleSince ?? index.facts.lastUsedAt;
      const path = resolveLogged(cwd, file.path);
      const isUnchanged =
        before.kind === 'content' && after.kind === 'content'
          ? before.hash === after.hash
          : before.kind === 'absent' && after.kind === 'absent';
      if (!turn || !file.path || isUnchanged || logged.has(keyOf(turn, path))) return [];
      const period = { from, to, hasCommands: withCommands.has(turn) };
      if (commit !== undefined && !isOfTurn({ path, before, after }, period, false)) return [];
      const kind = kindOf(before, after);
      const source = { before: copyOf(before, path, cwd), after: copyOf(after, path, cwd) };
      const change: Change = { turn, path, kind, added: added ?? 0, removed: removed ?? 0, by: 'shell', source };
      return [added === undefined ? { ...change, ...countDiff(readDiff(change)) } : change];
    }),
  );
}
