import type { Entry } from '../../events/entry';
import { readEntries } from '../../events/interpret';
import { bufferSource, endOf } from '../../events/record';
import { TRIM_FIELD } from '../../events/trimmed';
import { bytesToAppend } from '../home/append';
import { entriesBefore, entriesContaining, type Log, withLog } from '../home/log';
import { compactionRestored } from '../index/context';
import { foldOf } from '../index/sparse-fold';
import type { JournalEntry, StepOf } from './entries';
import { replaceTail } from './log-tail';
import { SavedCopies } from './saved';
import { logOf, type TailBack } from './tail-back';

const trimOf = (entry: Entry) => (entry.kind === 'prompt' || entry.kind === 'callEnd' ? entry.trimmed : undefined);

/** Names an event as one trim left it, however Copilot has since spelled or moved its line. */
const keyOf = (entry: Entry) => JSON.stringify([entry.id, trimOf(entry)]);

/** The earlier bytes of each line that the trim changed. A trim adds and removes no record, so they pair up in order. */
function originalsOf(before: Buffer, after: Buffer): { originals: Map<string, Buffer[]>; until: number } {
  const originals = new Map<string, Buffer[]>();
  const earlier = readEntries(bufferSource(before));
  let until = 0;
  for (const entry of readEntries(bufferSource(after))) {
    const old = earlier.next().value as Entry;
    const saving = trimOf(entry)?.savings.at(-1);
    if (!saving || keyOf(old) === keyOf(entry)) continue;
    originals.set(keyOf(entry), [...(originals.get(keyOf(entry)) ?? []), before.subarray(old.offset, endOf(old))]);
    until = saving.until;
  }
  return { originals, until };
}

/** A notice, if a figure since the trim has counted the smaller window. */
function voidingFigures(log: Log, until: number): Buffer[] {
  let from = log.size;
  for (const { offset, time } of entriesBefore(log)) {
    if (time && time <= until) break;
    from = offset;
  }
  const { context } = foldOf(log.entries(from));
  // After a compaction the cleared results are out of the window either way.
  if (!context.anchor || context.compactedTo !== undefined) return [];
  return [bytesToAppend(log, [compactionRestored(until + 1, 'trim')])];
}

/**
 * Puts back each trimmed line that the log still has, so later turns stay and rewound ones stay away. It writes in one
 * atomic step, and so can be repeated.
 */
export function trimBack(home: string, entry: JournalEntry, step: StepOf<'tail'>): TailBack {
  const file = logOf(home, entry, step);
  const copies = new SavedCopies(entry.dir);
  const { originals, until } = originalsOf(copies.load(step.before), copies.load(step.after));
  return withLog(file, (log) => {
    if (!log.stats || log.isTranscoded) return { kind: 'movedOn' };
    const lines = [...entriesContaining(log, TRIM_FIELD)].flatMap((trimmed) => {
      const original = originals.get(keyOf(trimmed))?.shift();
      return original ? { from: trimmed.offset, to: endOf(trimmed), original } : [];
    });
    const at = lines[0]?.from;
    if (at === undefined) return { kind: 'done' };
    const pieces = lines.flatMap(({ to, original }, index) => [
      original,
      log.read(to, (lines[index + 1]?.from ?? log.size) - to),
    ]);
    const bytes = Buffer.concat([...pieces, ...voidingFigures(log, until)]);
    return { kind: 'write', write: () => replaceTail(file, at, log.size - at, bytes) };
  });
}
