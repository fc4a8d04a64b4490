import type { Entry } from '../../events/entry';
import { entriesContaining, type Log } from '../home/log';
import { IndexFold } from './fold';

/** The entries before `to` that hold any of these bytes, in file order. Nothing else is parsed. */
export function entriesWith(log: Log, needles: readonly string[], to = log.size): Entry[] {
  const found = new Map<number, Entry>();
  for (const needle of needles)
    for (const entry of entriesContaining(log, needle)) {
      if (entry.offset >= to) break;
      found.set(entry.offset, entry);
    }
  return [...found.values()].sort((a, b) => a.offset - b.offset);
}

/** The fold over only some entries, for a question that no others bear on. */
export function foldOf(entries: Iterable<Entry>): IndexFold {
  const fold = new IndexFold();
  for (const entry of entries) if (entry.kind !== 'damage' || entry.damage !== 'unfinished') fold.push(entry);
  return fold;
}
