import fs from 'node:fs';
import { diffBytes } from '../base/text/diff';
import { mask, maskAll } from '../base/text/mask';
import { countDiff, editsOf } from '../events/edits';
import { displayPath, pathKey, resolveLogged } from '../events/paths';
import { hashOf } from '../store/captures/blobs';
import { type CapturedState, capturedTurns } from '../store/captures/records';
import type { Log } from '../store/home/log';
import { readSnapshots, type SnapshotState } from '../store/home/snapshots';
import { statQuietly } from '../store/home/stamp';
import { commandsOf } from '../store/index/chronicle';
import type { Change } from '../store/index/fold';
import type { SessionIndex } from '../store/index/session-index';
import { callIn } from '../store/index/timeline';
import { CaptureReader } from './capture/unfinished';
import { claimsOn, doubtAbout } from './history/others';
import { isOfTurn } from './history/snapshot';

const MAX_DIFFED_BYTES = 5_000_000;

function readCopy(file: string | null | undefined): Buffer | undefined {
  if (file === null) return Buffer.alloc(0);
  const stats = file === undefined ? undefined : statQuietly(file);
  return stats?.isFile() && stats.size <= MAX_DIFFED_BYTES ? fs.readFileSync(file as string) : undefined;
}

const diffOf = (before: Buffer | undefined, after: Buffer | undefined) =>
  before && after
    ? diffBytes(before, after)
    : [`\\ No copy of the file ${before ? 'after' : 'before'} this change was kept`];

/** Gives the diff of a session's change, for display. */
export function diffReader(
  index: SessionIndex,
  log: Log,
  captures = new CaptureReader(index.ref),
): (change: Change) => string[] {
  return ({ source, path, kind }) => {
    if ('eventId' in source) {
      const read = (hash: string | null | undefined) =>
        hash === null
          ? Buffer.alloc(0)
          : hash && (captures.contentOf(hash) ?? captures.contentIn(source.eventId, hash));
      return diffOf(read(source.before) || undefined, read(source.after) || undefined);
    }
    if (!('result' in source)) return diffOf(readCopy(source.before), readCopy(source.after));
    const result = log.entryAt(source.result);
    if (result?.kind !== 'callEnd') return [];
    const edits = editsOf(
      callIn(source.call && log.entryAt(source.call), result.callId),
      result,
      index.timeline.placeAt(result.offset)?.cwd ?? '',
    );
    return edits.filter((edit) => mask(edit.path) === path && edit.kind === kind).flatMap((edit) => edit.diff);
  };
}

/** Copilot keeps no copy of what a turn left. The file itself serves while it is still that, and inside the session's folder. */
function copyOf(image: SnapshotState, file: string, cwd: string): string | null | undefined {
  if (image.kind !== 'content') return image.kind === 'absent' ? null : undefined;
  if (image.backup && fs.existsSync(image.backup)) return image.backup;
  const current = displayPath(cwd, file) === file ? undefined : readCopy(file);
  return current && hashOf(current) === image.hash ? file : undefined;
}

const blobOf = (state: CapturedState) =>
  state.kind === 'file' ? state.hash : state.kind === 'absent' ? null : undefined;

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
  const cwd = index.timeline.cwd;
  const realCwd = statQuietly(cwd) ? fs.realpathSync(cwd) : cwd;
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
        // A scan names a file by its real path, and the log by the path of the working folder.
        const path = resolveLogged(cwd, displayPath(realCwd, real));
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
