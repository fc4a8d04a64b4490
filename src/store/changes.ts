import fs from 'node:fs';
import { type Change, callIn, type Digest } from '../session/digest';
import { countDiff, editsOf } from '../session/edits';
import { displayPath, pathKey, resolveLogged } from '../session/paths';
import { diffBytes } from '../text/diff';
import { blobFile, hashOf } from './blobs';
import { type CapturedState, capturedTurns, readCaptures } from './captures';
import type { SessionRef } from './layout';
import type { Log } from './log';
import { type Image, readSnapshots } from './snapshots';
import { statQuietly } from './stamp';

const MAX_DIFFED_BYTES = 5_000_000;

function readCopy(file: string | null | undefined): Buffer | undefined {
  if (file === null) return Buffer.alloc(0);
  const stats = file === undefined ? undefined : statQuietly(file);
  return stats?.isFile() && stats.size <= MAX_DIFFED_BYTES ? fs.readFileSync(file as string) : undefined;
}

/** The diff of one change, for display. */
export function readDiff(log: Log, { source, path, kind }: Change): string[] {
  if ('result' in source) {
    const result = log.entryAt(source.result);
    if (result?.kind !== 'callEnd') return [];
    const edits = editsOf(callIn(source.call && log.entryAt(source.call), result.callId), result, source.cwd);
    return edits.filter((edit) => edit.path === path && edit.kind === kind).flatMap((edit) => edit.diff);
  }
  const [before, after] = [readCopy(source.before), readCopy(source.after)];
  return before && after
    ? diffBytes(before, after)
    : [`\\ No copy of the file ${before ? 'after' : 'before'} this change was kept`];
}

/** Copilot keeps no copy of what a turn left. The file itself serves while it is still that, and inside the session's folder. */
function copyOf(image: Image, file: string, cwd: string): string | null | undefined {
  if (image.kind !== 'content') return image.kind === 'absent' ? null : undefined;
  if (image.backup && fs.existsSync(image.backup)) return image.backup;
  const current = displayPath(cwd, file) === file ? undefined : readCopy(file);
  return current && hashOf(current) === image.hash ? file : undefined;
}

function blobOf(home: string, state: CapturedState): string | null | undefined {
  if (state.kind === 'file') return blobFile(home, state.hash);
  return state.kind === 'absent' ? null : undefined;
}

const kindOf = (before: { kind: string }, after: { kind: string }) =>
  after.kind === 'absent' ? 'delete' : before.kind === 'absent' ? 'create' : 'edit';

/** Blobs never change, and a live session asks again and again. */
const lineCounts = new Map<string, ReturnType<typeof countDiff>>();

const keyOf = (turn: number, file: string) => `${turn}:${pathKey(file)}`;

/** What ctxdeck's scans found changed around commands. */
function readScannedChanges(ref: SessionRef, log: Log, digest: Digest): Change[] {
  const turns = capturedTurns(ref, digest.turns);
  if (turns.length === 0) return [];
  const cwd = digest.facts.cwd ?? '';
  const realCwd = statQuietly(cwd) ? fs.realpathSync(cwd) : cwd;
  const logged = new Set(digest.changes.map(({ turn, path }) => keyOf(turn, path)));
  return turns.flatMap(({ eventId, number: turn }) => {
    const records = readCaptures(ref, eventId);
    const changesBy = (by: string) => records.flatMap((record) => (record.by === by ? record.changes : []));
    const ofTools = new Set(changesBy('tool').map(({ path }) => path));
    return changesBy('scan').flatMap(({ path: real, before, after }) => {
      // A scan names a file by its real path, and the log by the path of the working folder.
      const path = resolveLogged(cwd, displayPath(realCwd, real));
      // An edit that did not wait for its capture is found by the next scan, and is in the log as well.
      if (logged.has(keyOf(turn, path)) && !ofTools.has(real)) return [];
      const source = { before: blobOf(ref.home, before), after: blobOf(ref.home, after) };
      const change: Change = { turn, path, kind: kindOf(before, after), added: 0, removed: 0, by: 'shell', source };
      const blobs = `${source.before}\0${source.after}`;
      if (!lineCounts.has(blobs)) lineCounts.set(blobs, countDiff(readDiff(log, change)));
      return { ...change, ...lineCounts.get(blobs) };
    });
  });
}

/** The changes that no logged edit explains: what ctxdeck's scans found, and what else Copilot's snapshots record. */
export function readShellChanges(ref: SessionRef, log: Log, digest: Digest): Change[] {
  const scanned = readScannedChanges(ref, log, digest);
  return [...scanned, ...readSnapshotChanges(ref, log, digest, [...digest.changes, ...scanned])];
}

function readSnapshotChanges(ref: SessionRef, log: Log, digest: Digest, known: readonly Change[]): Change[] {
  const snapshots = readSnapshots(ref);
  if (snapshots.length === 0) return [];
  const cwd = digest.facts.cwd ?? '';
  const turns = new Map(digest.turns.map((turn) => [turn.eventId, turn.number]));
  const logged = new Set(known.map((change) => keyOf(change.turn, change.path)));
  return snapshots.flatMap(({ eventId, files }) =>
    files.flatMap(({ before, after, added, removed, ...file }): Change[] => {
      const turn = turns.get(eventId);
      const path = resolveLogged(cwd, file.path);
      const isUnchanged =
        before.kind === 'content' && after.kind === 'content'
          ? before.hash === after.hash
          : before.kind === 'absent' && after.kind === 'absent';
      if (!turn || !file.path || isUnchanged || logged.has(keyOf(turn, path))) return [];
      const kind = kindOf(before, after);
      const source = { before: copyOf(before, path, cwd), after: copyOf(after, path, cwd) };
      const change: Change = { turn, path, kind, added: added ?? 0, removed: removed ?? 0, by: 'shell', source };
      return [added === undefined ? { ...change, ...countDiff(readDiff(log, change)) } : change];
    }),
  );
}
