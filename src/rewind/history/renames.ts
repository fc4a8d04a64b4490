import { isSameEntry } from '../../base/letter-case';
import type { CaptureRecord } from '../../store/captures/records';
import { lstatQuietly } from '../../store/journal/folders';

/** A large file or an ignored folder that has no copy, and can be moved back from `path` to `origin`. */
export interface Rename {
  path: string;
  origin: string;
  /** The records that moved it, and every name that it had. */
  records: CaptureRecord[];
  names: string[];
}

/** Follows each item through these records, and keeps those that only moved, are still there, and have their old place free. */
export function renamesIn(records: readonly CaptureRecord[]): Rename[] {
  const byPlace = new Map<string, Rename & { inode: number }>();
  for (const record of records)
    for (const { from, to, inode } of record.moves ?? []) {
      const { origin = from, records = [], names = [from] } = byPlace.get(from) ?? {};
      byPlace.delete(from);
      byPlace.set(to, { path: to, origin, inode, records: [...records, record], names: [...names, to] });
    }
  const places = new Set([...byPlace.values()].flatMap(({ names }) => names));
  const changes = records.flatMap((record) =>
    record.changes.flatMap(({ path }) => (places.has(path) ? { path, record } : [])),
  );
  return [...byPlace.values()].filter(
    ({ path, origin, inode, records, names }) =>
      lstatQuietly(path)?.ino === inode &&
      (!lstatQuietly(origin) || isSameEntry(origin, path)) &&
      changes.every((change) => !names.includes(change.path) || records.includes(change.record)),
  );
}
