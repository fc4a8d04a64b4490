import fs from 'node:fs';
import type { SessionRef } from '../store/home/layout';
import { capturesDir } from '../store/home/layout';
import type { Log } from '../store/home/log';
import { snapshotDirs } from '../store/home/snapshots';
import type { Change } from '../store/index/fold';
import type { SessionIndex } from '../store/index/session-index';

/** Whether a session may have changes that its log does not show. */
export const hasUnloggedChanges = (ref: SessionRef): boolean =>
  [capturesDir(ref), ...snapshotDirs(ref)].some((dir) => fs.existsSync(dir));

/** All that a session has changed: the logged edits first. It can be gone through once. */
export async function readChanges(index: SessionIndex, log: Log): Promise<Iterable<Change>> {
  if (!hasUnloggedChanges(index.ref)) return index.each('changes');
  const logged = index.read('changes');
  return [...logged, ...(await import('./unlogged-changes')).readUnloggedChanges(index, log, logged)];
}
