import { UserError } from '../base/errors';
import { plural } from '../base/text/format';
import { commandOf } from '../events/calls';
import { recordsContaining } from '../events/decode';
import { type Entry, isConversation, startsTurn } from '../events/entry';
import { interpret } from '../events/interpret';
import { summarize } from '../store/catalog/summarize';
import { assertUtf8 } from '../store/home/append';
import type { SessionRef } from '../store/home/layout';
import type { Log } from '../store/home/log';
import { guardAt } from '../store/journal/log-tail';
import { type CallEdit, EditFold } from './history/edit-fold';
import type { Cut } from './plan';
import { queryOf } from './todos';

/** One of the turns that a rewind would remove. */
export interface CutTurn {
  number: number;
  eventId: string;
  prompt: string;
  /** Epoch milliseconds, or 0 if unknown. */
  from: number;
  to: number;
  commands: string[];
  /** It used the session's database. */
  hasQueries: boolean;
  compactions: number;
  edits: CallEdit[];
}

/** Searching for the bytes of a rare event is many times faster than decoding the log. */
function* entriesWith(log: Log, needle: string): Generator<Entry> {
  for (const record of recordsContaining(log, needle)) yield interpret(record);
}

function offsetOf(log: Log, wanted: number | 'last'): { turn: number; at: number } {
  const offsets: number[] = [];
  for (const entry of entriesWith(log, 'user.message"'))
    if (startsTurn(entry) && offsets.push(entry.offset) === wanted) break;
  const turn = wanted === 'last' ? offsets.length : wanted;
  const at = offsets[turn - 1];
  if (at !== undefined) return { turn, at };
  if (offsets.length === 0) throw new UserError('There is nothing to undo: this session has no turns.');
  throw new UserError(`There is no turn ${turn}. This session has ${plural(offsets.length, 'turn')}, counted from 1.`);
}

export function findCut(ref: SessionRef, log: Log, wanted: number | 'last'): Omit<Cut, 'eventIds'> {
  assertUtf8(ref, log);
  const { turn, at } = offsetOf(log, wanted);
  const summary = summarize(ref);
  const places = [
    log.entries().next().value,
    ...entriesWith(log, 'session.resume"'),
    ...entriesWith(log, 'context_changed"'),
  ]
    .flatMap((entry) =>
      (entry?.kind === 'start' || entry?.kind === 'moved') && entry.place.cwd && !entry.agent ? entry : [],
    )
    .sort((a, b) => a.offset - b.offset);
  const folders = [summary, ...places.map(({ place }) => place)].flatMap(({ cwd, gitRoot }) => [cwd, gitRoot]);
  const place = places.findLast(({ offset }) => offset < at)?.place;
  return {
    turn,
    at,
    guard: guardAt(ref.log, at),
    cwd: place?.cwd ?? summary.cwd,
    earlierPlace: place?.cwd === places.at(-1)?.place.cwd ? undefined : place,
    folders: [...new Set(folders.flatMap((folder) => folder || []))],
  };
}

export function readCutTurns(log: Log, cut: Pick<Cut, 'turn' | 'at' | 'cwd'>): CutTurn[] {
  const turns: CutTurn[] = [];
  const fold = new EditFold(cut.cwd);
  for (const entry of log.entries(cut.at)) {
    if (startsTurn(entry)) {
      const { id: eventId, text: prompt, time } = entry;
      const number = cut.turn + turns.length;
      turns.push({
        number,
        eventId,
        prompt,
        from: time,
        to: time,
        commands: [],
        hasQueries: false,
        compactions: 0,
        edits: [],
      });
    }
    const turn = turns.at(-1);
    if (!turn) continue;
    if (isConversation(entry)) turn.to = Math.max(turn.to, entry.time);
    if (entry.kind === 'compactionEnd') turn.compactions++;
    turn.edits.push(...fold.push(entry));
    for (const call of fold.takeCalls()) {
      const command = commandOf(call);
      if (command !== undefined) turn.commands.push(command);
      turn.hasQueries ||= queryOf(call) !== undefined;
    }
  }
  return turns;
}
