import fs from 'node:fs';
import { diffBytes } from '../base/text/diff';
import { mask } from '../base/text/mask';
import type { FileEdit } from '../events/edits';
import { editsOf } from '../events/edits';
import { displayPath, resolveLogged } from '../events/paths';
import type { Span } from '../events/record';
import { hashOf } from '../store/captures/blobs';
import type { CapturedState } from '../store/captures/records';
import type { Log } from '../store/home/log';
import type { SnapshotState } from '../store/home/snapshots';
import { statQuietly } from '../store/home/stamp';
import type { Change, DiffSource } from '../store/index/fold';
import type { SessionIndex } from '../store/index/session-index';
import { callIn } from '../store/index/timeline';
import { CaptureReader } from './capture/unfinished';

/** A file before and after a change. `null` is no file, and undefined one of which no copy was kept. */
export type Versions = [before: Buffer | null | undefined, after: Buffer | null | undefined];

const MAX_DIFFED_BYTES = 5_000_000;

function readCopy(file: string): Buffer | undefined {
  const stats = statQuietly(file);
  return stats?.isFile() && stats.size <= MAX_DIFFED_BYTES ? fs.readFileSync(file) : undefined;
}

export function versionsOf(source: Exclude<DiffSource, { result: Span }>, captures: CaptureReader): Versions {
  const read = (name: string) =>
    'eventId' in source ? (captures.contentOf(name) ?? captures.contentIn(source.eventId, name)) : readCopy(name);
  return [source.before, source.after].map((name) => (typeof name === 'string' ? read(name) : name)) as Versions;
}

export const diffOfVersions = ([before, after]: Versions): string[] =>
  before === undefined || after === undefined
    ? [`\\ No copy of the file ${before === undefined ? 'before' : 'after'} this change was kept`]
    : diffBytes(before ?? Buffer.alloc(0), after ?? Buffer.alloc(0));

/** None for a change that only a scan or a snapshot saw. */
export function loggedEditsOf(index: SessionIndex, log: Log, { source, path, kind }: Change): FileEdit[] {
  if (!('result' in source)) return [];
  const result = log.entryAt(source.result);
  if (result?.kind !== 'callEnd') return [];
  const call = callIn(source.call && log.entryAt(source.call), result.callId);
  const edits = editsOf(call, result, index.timeline.placeAt(result.offset)?.cwd ?? '');
  return edits.filter((edit) => mask(edit.path) === path && edit.kind === kind);
}

/** Gives the diff of one change by itself. */
export const diffReader =
  (index: SessionIndex, log: Log, captures = new CaptureReader(index.ref)) =>
  (change: Change): string[] =>
    'result' in change.source
      ? loggedEditsOf(index, log, change).flatMap((edit) => edit.diff)
      : diffOfVersions(versionsOf(change.source, captures));

/** Copilot keeps no copy of what a turn left. The file itself serves while it is still that, and inside the session's folder. */
export function copyOf(image: SnapshotState, file: string, cwd: string): string | null | undefined {
  if (image.kind !== 'content') return image.kind === 'absent' ? null : undefined;
  if (image.backup && fs.existsSync(image.backup)) return image.backup;
  const current = displayPath(cwd, file) === file ? undefined : readCopy(file);
  return current && hashOf(current) === image.hash ? file : undefined;
}

export const blobOf = (state: CapturedState): string | null | undefined =>
  state.kind === 'file' ? state.hash : state.kind === 'absent' ? null : undefined;

/** A capture names a file by its real path, and the log by the path of the working folder. */
export function loggedSpelling(cwd: string): (real: string) => string {
  const realCwd = statQuietly(cwd) ? fs.realpathSync(cwd) : cwd;
  return (real) => resolveLogged(cwd, displayPath(realCwd, real));
}
