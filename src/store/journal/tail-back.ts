import fs from 'node:fs';
import path from 'node:path';
import { recordsContaining } from '../../events/decode';
import { encodeEvents } from '../../events/encode';
import { startsTurn } from '../../events/entry';
import { readEntries } from '../../events/interpret';
import { bufferSource, endOf } from '../../events/record';
import { sessionRef } from '../home/layout';
import { withLog } from '../home/log';
import { compactionRestored } from '../index/context';
import { IndexFold } from '../index/fold';
import { entriesOf, type JournalEntry, type StepOf } from './entries';
import { guardAt, readRaw, replaceTail } from './log-tail';
import { SavedCopies } from './saved';

type Tail = StepOf<'tail'>;

/** How the old bytes of a log can come back: they are there, by a write, or not in this session at all. */
export type TailBack = { kind: 'done' } | { kind: 'write'; write(): void } | { kind: 'movedOn' };

const startsWith = (bytes: Buffer, start: Buffer) =>
  start.length <= bytes.length && start.equals(bytes.subarray(0, start.length));

/** Old turns cannot go in front of a new turn, nor of a summary that does not cover them. */
function movesOn(added: Buffer): boolean {
  for (const entry of readEntries(bufferSource(added)))
    if (startsTurn(entry) || (entry.kind === 'compactionEnd' && entry.ok && !entry.agent)) return true;
  return false;
}

/** The events that followed a compaction, and a notice if their last figure counted the context that it left. */
function withFiguresVoided(later: Buffer): Buffer {
  const fold = new IndexFold();
  const { context, facts } = fold;
  let lastId: string | null = null;
  for (const entry of readEntries(bufferSource(later))) {
    fold.push(entry);
    lastId = entry.id || lastId;
  }
  // After another compaction the context is the same with or without this one.
  if (!context.anchor || context.items[0]?.kind === 'summary') return later;
  const notice = encodeEvents([compactionRestored(facts.startedAt)], lastId);
  return Buffer.concat([later, Buffer.from(later.at(-1) === 10 ? notice : `\n${notice}`)]);
}

/** A flat log may have moved into a folder since, or back. */
export function logOf(home: string, entry: JournalEntry, step: Tail): string {
  const file = path.resolve(home, step.path);
  const places = [false, true].map((flat) => sessionRef(home, entry.sessionId, flat).log);
  return places.includes(file) ? ([file, ...places].find((place) => fs.existsSync(place)) ?? file) : file;
}

/**
 * Takes a compaction's own events out by their ids, and leaves the steps that it kept between them. Copilot moves them
 * when it drops a damaged line that came before.
 */
function withoutEvents(file: string, before: Buffer, after: Buffer): TailBack {
  const kept = new Set(Array.from(readEntries(bufferSource(before)), ({ id }) => id));
  const ids = [...readEntries(bufferSource(after))].flatMap(({ id }) => (id && !kept.has(id) ? id : []));
  return withLog(file, (log) => {
    const spans = ids
      .flatMap((id) => [...recordsContaining(log, id)].filter(({ event }) => event?.id === id))
      .sort((a, b) => a.offset - b.offset);
    const at = spans[0]?.offset;
    if (at === undefined || log.isTranscoded) return { kind: 'movedOn' };
    const rest = spans.map((span, index) => {
      const from = endOf(span) + Number(log.read(endOf(span), 1)[0] === 10);
      return log.read(from, (spans[index + 1]?.offset ?? log.size) - from);
    });
    const bytes = Buffer.concat([...rest.slice(0, -1), withFiguresVoided(rest.at(-1) as Buffer)]);
    return { kind: 'write', write: () => replaceTail(file, at, log.size - at, bytes) };
  });
}

export function tailBack(home: string, entry: JournalEntry, step: Tail): TailBack {
  const file = logOf(home, entry, step);
  const copies = new SavedCopies(entry.dir);
  const [before, after] = [copies.load(step.before), copies.load(step.after)];
  const back = inPlace(file, step, before, after, entry.action === 'compact');
  return back.kind === 'movedOn' && entry.action === 'compact' ? withoutEvents(file, before, after) : back;
}

function inPlace(file: string, step: Tail, before: Buffer, after: Buffer, isCompaction: boolean): TailBack {
  if (guardAt(file, step.at) !== step.guard || (before.length > 0 && !fs.existsSync(file))) return { kind: 'movedOn' };
  const current = readRaw(file, step.at);
  const writing = (bytes: Buffer): TailBack => ({
    kind: 'write',
    write: () => replaceTail(file, step.at, current.length, bytes, bytes === before && step.onNewTurns === 'fork'),
  });
  if (current.equals(before)) return { kind: 'done' };
  // Also a write in either direction that was cut short.
  if (startsWith(after, current) || startsWith(before, current)) return writing(before);
  const isAfter = startsWith(current, after);
  // One may be the start of the other, and then the longer one is what the log holds.
  if (startsWith(current, before) && !(isAfter && after.length > before.length)) return { kind: 'done' };
  const added = current.subarray(after.length);
  if (!isAfter || (step.onNewTurns === 'fork' && movesOn(added))) return { kind: 'movedOn' };
  const lastByte = before.at(-1) ?? readRaw(file, Math.max(0, step.at - 1), step.at)[0] ?? 10;
  const kept = isCompaction ? withFiguresVoided(added) : added;
  return writing(Buffer.concat([before, Buffer.from(lastByte === 10 ? '' : '\n'), kept]));
}

/**
 * The log as it was before this step: the live one up to `upTo`, and then `tail`. Later entries that cut further
 * back hold the bytes in between. If someone else has rewritten the start, only the saved bytes are left.
 */
export function logBefore(home: string, entry: JournalEntry, step: Tail): { upTo: number; tail: Buffer } {
  const file = logOf(home, entry, step);
  const pieces = [new SavedCopies(entry.dir).load(step.before)];
  let { at, guard } = step;
  for (const later of entriesOf(home, entry.sessionId).filter(({ dir }) => dir > entry.dir)) {
    for (const cut of later.steps) {
      if (cut.kind !== 'tail' || cut.at >= at || guardAt(file, at) === guard) continue;
      const piece = new SavedCopies(later.dir).load(cut.before).subarray(0, at - cut.at);
      if (piece.length < at - cut.at) continue;
      pieces.unshift(piece);
      ({ at, guard } = cut);
    }
  }
  return { upTo: guardAt(file, at) === guard ? at : 0, tail: Buffer.concat(pieces) };
}
