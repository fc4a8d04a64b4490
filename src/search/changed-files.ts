import path from 'node:path';
import { namesIn } from '../base/files';
import { readShellChanges } from '../rewind/changes';
import { capturesDir } from '../store/captures/records';
import type { SessionRef } from '../store/home/layout';
import { digestLog, withLog } from '../store/home/log';
import { snapshotDirs } from '../store/home/snapshots';
import { fileStamp, statQuietly } from '../store/home/stamp';
import type { ShardedCache } from './shelf';

/** `offset` is that of the tool's result or, for a change by a shell, of the turn's prompt. */
export type FileChangeRow = [path: string, turn: number, offset: number];

function readChangedFiles(ref: SessionRef): FileChangeRow[] {
  return withLog(ref.log, (log) => {
    const { digest } = digestLog(log);
    return [...digest.changes, ...readShellChanges(ref, log, digest)].map(({ path, turn, source }) => [
      path,
      turn,
      'result' in source ? source.result.offset : (digest.turns[turn - 1]?.offset ?? 0),
    ]);
  });
}

/** The same changes that the chronicle lists. The log is read once, and then only after it or a capture has changed. */
export function changedFiles(shelf: ShardedCache<string>, ref: SessionRef): FileChangeRow[] {
  const snapshots = Object.values(snapshotDirs(ref)).map((dir) => statQuietly(`${dir}${path.sep}index.json`));
  // A turn's last capture may be written after its last event.
  const captures = namesIn(capturesDir(ref)).map((name) => statQuietly(path.join(capturesDir(ref), name)));
  const stamp = [statQuietly(ref.log), ...snapshots, ...captures].map(fileStamp).join('/');
  const block = shelf.label(ref.id) === stamp && shelf.block(ref.id);
  if (block) return JSON.parse(block.toString());
  const files = readChangedFiles(ref);
  shelf.put({ id: ref.id, label: stamp, sketch: Buffer.alloc(0), block: Buffer.from(JSON.stringify(files)) });
  return files;
}
