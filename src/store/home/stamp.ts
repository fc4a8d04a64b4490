import fs from 'node:fs';
import path from 'node:path';
import type { SessionRef } from './layout';

export function statQuietly(file: string): fs.Stats | undefined {
  try {
    return fs.statSync(file, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export const fileStamp = (stats: fs.Stats | undefined): string =>
  stats ? `${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : '';

export const workspaceStamp = (ref: SessionRef): string =>
  String(statQuietly(`${ref.dir}${path.sep}workspace.yaml`)?.ctimeMs);

/** The folder's own time moves when a lock comes or goes. */
export const stampOf = (ref: SessionRef, log = statQuietly(ref.log)): string =>
  ref.flat ? fileStamp(log) : `${fileStamp(log)}/${workspaceStamp(ref)}/${statQuietly(ref.dir)?.mtimeMs}`;

/** By the time of the log file, which only orders loading. Sessions with no log come last. */
export const newestFirst = (refs: SessionRef[]): { ref: SessionRef; log?: fs.Stats }[] =>
  refs.map((ref) => ({ ref, log: statQuietly(ref.log) })).sort((a, b) => (b.log?.mtimeMs ?? 0) - (a.log?.mtimeMs ?? 0));
