import fs from 'node:fs';
import path from 'node:path';
import { type Fields, fieldsOf, listOf, optionalText, parseJson, positive, textOf } from '../../base/fields';
import { namesIn, readText } from '../../base/files';
import type { SessionRef } from './layout';

/** A file at one moment. `backup` is the path of Copilot's copy, which may not exist. */
export type SnapshotState =
  | { kind: 'absent' }
  | { kind: 'content'; hash: string; backup?: string; mode?: number; modifiedAt?: number }
  | { kind: 'unknown' };

export interface SnapshotFile {
  path: string;
  before: SnapshotState;
  after: SnapshotState;
  added?: number;
  removed?: number;
}

/** What Copilot's rewind data says that one turn changed. */
export interface Snapshot {
  /** The event of the turn's prompt. */
  eventId: string;
  files: SnapshotFile[];
  /** Set for 1.0.40. Its snapshot spans from this prompt to the next, and a file with no image was as in this commit. */
  commit?: string;
  branch?: string;
}

/** 1.0.102 keeps both images of each file that a turn touched. 1.0.40 keeps, at each prompt, the files that differ from git. */
const [BY_TURN, BY_GIT] = ['rewind-file-snapshots', 'rewind-snapshots'];
/** A fork has those of its sources here, each under its id. Copilot would take them for turns that it can rewind. */
const INHERITED = path.join('ctxdeck', 'snapshots');

export function snapshotDirs({ dir }: SessionRef): string[] {
  const inherited = namesIn(path.join(dir, INHERITED)).map((id) => path.join(dir, INHERITED, id));
  return [...inherited, dir].flatMap((root) => [path.join(root, BY_GIT), path.join(root, BY_TURN)]);
}

/** Gives the fork in `dir` what undo needs of the turns that Copilot ran in its source. */
export function inheritSnapshots(source: SessionRef, dir: string): void {
  for (const from of source.flat ? [] : snapshotDirs(source).filter((it) => fs.existsSync(it))) {
    const owner = path.basename(path.dirname(from));
    fs.cpSync(from, path.join(dir, INHERITED, owner, path.basename(from)), {
      recursive: true,
      mode: fs.constants.COPYFILE_FICLONE,
    });
  }
}

const indexFile = (dir: string) => path.join(dir, 'index.json');
const readIndex = (dir: string): Fields => fieldsOf(parseJson(readText(indexFile(dir)) ?? ''));

function contentImage(dir: string, { contentHash, backupFile, mode, mtime }: Fields): SnapshotState {
  const name = textOf(backupFile) || textOf(contentHash);
  const backup = /^[\w-]+$/.test(name) ? path.join(dir, 'backups', name) : undefined;
  return {
    kind: 'content',
    hash: textOf(contentHash),
    backup,
    mode: positive(mode),
    modifiedAt: positive(Date.parse(textOf(mtime))),
  };
}

function readByTurn(dir: string): Snapshot[] {
  const imageOf = (image: Fields): SnapshotState =>
    image.kind === 'content' ? contentImage(dir, image) : { kind: image.kind === 'absent' ? 'absent' : 'unknown' };
  const imagesOf = (before: Fields, after: Fields) => {
    // A write through a link is a change to the file behind it.
    const [from, to] = [fieldsOf(before.resolved), fieldsOf(after.resolved)];
    return from.contentHash && to.contentHash && from.resolvedPath === to.resolvedPath
      ? { before: contentImage(dir, from), after: contentImage(dir, to) }
      : { before: imageOf(before), after: imageOf(after) };
  };
  return listOf(readIndex(dir).snapshots)
    .map(fieldsOf)
    .map((snapshot) => ({
      eventId: textOf(snapshot.eventId),
      files: Object.values(fieldsOf(snapshot.files))
        .map(fieldsOf)
        .map((file) => ({
          path: textOf(file.path),
          ...imagesOf(fieldsOf(file.preimage), fieldsOf(file.postimage)),
          added: positive(file.linesAdded) ?? 0,
          removed: positive(file.linesRemoved) ?? 0,
        })),
    }));
}

function readByGit(dir: string): Snapshot[] {
  const index = readIndex(dir);
  const paths = fieldsOf(index.filePathMap);
  const snapshots = listOf(index.snapshots).map(fieldsOf);
  /** A file that a snapshot leaves out is as in its commit, and so absent only if the other snapshot calls it new. */
  const imageOf = (own: Fields, other: Fields, isSameCommit: boolean): SnapshotState => {
    if (textOf(own.gitStatus).includes('D')) return { kind: 'absent' };
    if (own.contentHash) return contentImage(dir, own);
    return { kind: isSameCommit && /^(?:\?\?|A)/.test(textOf(other.gitStatus)) ? 'absent' : 'unknown' };
  };
  return snapshots.slice(0, -1).map((snapshot, at) => {
    const next = snapshots[at + 1] as Fields;
    const isSameCommit = snapshot.gitCommit === next.gitCommit;
    const [earlier, later] = [fieldsOf(snapshot.files), fieldsOf(next.files)];
    // After a commit, a file that is no longer listed has only been committed.
    const keys = Object.keys(isSameCommit ? { ...earlier, ...later } : later);
    const files = keys.flatMap((key) => {
      const [before, after] = [fieldsOf(earlier[key]), fieldsOf(later[key])];
      if (before.contentHash === after.contentHash && key in earlier === key in later) return [];
      return {
        path: textOf(paths[key]),
        before: imageOf(before, after, isSameCommit),
        after: imageOf(after, before, isSameCommit),
      };
    });
    return {
      eventId: textOf(snapshot.eventId),
      files,
      commit: textOf(snapshot.gitCommit),
      branch: optionalText(snapshot.gitBranch),
    };
  });
}

export function readSnapshots(ref: SessionRef): Snapshot[] {
  if (ref.flat) return [];
  return snapshotDirs(ref).flatMap((dir) => (dir.endsWith(BY_GIT) ? readByGit(dir) : readByTurn(dir)));
}

/** What Copilot's rewind data becomes without these turns: each index that changes, and the copies that only they used. */
export function snapshotsWithout(
  ref: SessionRef,
  eventIds: ReadonlySet<string>,
): { file: string; text: string; unused: string[] }[] {
  return snapshotDirs(ref).flatMap((dir) => {
    const index = readIndex(dir);
    const all = listOf(index.snapshots).map(fieldsOf);
    const kept = all.filter((snapshot) => !eventIds.has(textOf(snapshot.eventId)));
    if (kept.length === all.length) return [];
    const backupsOf = (snapshots: Fields[]) =>
      new Set(snapshots.flatMap((snapshot) => listOf(snapshot.backupFiles ?? snapshot.backupHashes)));
    const [used, stillUsed] = [backupsOf(all), backupsOf(kept)];
    const unused = namesIn(path.join(dir, 'backups')).filter((name) => used.has(name) && !stillUsed.has(name));
    return {
      file: indexFile(dir),
      text: JSON.stringify({ ...index, snapshots: kept }, null, 2),
      unused: unused.map((name) => path.join(dir, 'backups', name)),
    };
  });
}
