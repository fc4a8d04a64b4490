import { UserError } from '../base/errors';
import { plural } from '../base/text/format';
import { commandOf } from '../events/calls';
import type { FileEdit } from '../events/edits';
import { editsOf } from '../events/edits';
import type { ToolCall } from '../events/entry';
import { isConversation, startsTurn } from '../events/entry';
import { summarize } from '../store/catalog/summarize';
import { assertUtf8 } from '../store/home/append';
import type { SessionRef } from '../store/home/layout';
import type { Log } from '../store/home/log';
import { entriesBefore, entriesContaining } from '../store/home/log';
import { savedOutputOf } from '../store/home/outputs';
import { IndexFold } from '../store/index/fold';
import { Timeline } from '../store/index/timeline';
import { guardAt } from '../store/journal/log-tail';
import type { Cut } from './plan';
import { queryOf } from './todos';

export interface CallEdit extends FileEdit {
  call?: ToolCall;
}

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
  /** The names of its long outputs, among the session's files. */
  outputs: string[];
}

/**
 * Finds the cut in the log itself, since a rewind writes. Searching for the bytes of the few events that matter is many
 * times faster than decoding all, and a rewind has just made any index void.
 */
export function findCut(ref: SessionRef, log: Log, wanted: number | 'last'): Omit<Cut, 'eventIds'> {
  assertUtf8(ref, log);
  const offsets: number[] = [];
  const fold = new IndexFold({ turns: ({ offset }) => offsets.push(offset) });
  const found = ['user.message"', 'session.resume"', 'context_changed"'].flatMap((needle) => [
    ...entriesContaining(log, needle),
  ]);
  const entries = new Map([log.entries().next().value ?? [], found].flat().map((entry) => [entry.offset, entry]));
  for (const entry of [...entries.values()].sort((a, b) => a.offset - b.offset)) fold.push(entry);
  const turn = wanted === 'last' ? offsets.length : wanted;
  const promptAt = offsets[turn - 1];
  if (offsets.length === 0) throw new UserError('There is nothing to undo: this session has no turns.');
  if (promptAt === undefined)
    throw new UserError(
      `There is no turn ${turn}. This session has ${plural(offsets.length, 'turn')}, counted from 1.`,
    );
  // The built-in engine logs its system prompt first. Left behind, it would be counted in place of Copilot's.
  const before = entriesBefore(log, promptAt).next().value;
  const at = before?.kind === 'system' && before.toolTokens ? before.offset : promptAt;
  const { timeline } = fold;
  const summary = summarize(ref);
  const folders = [summary, ...timeline.places].flatMap(({ cwd, gitRoot }) => [cwd, gitRoot]);
  const place = timeline.placeAt(at);
  return {
    turn,
    at,
    guard: guardAt(ref.log, at),
    cwd: place?.cwd ?? summary.cwd,
    earlierPlace: place?.cwd === timeline.places.at(-1)?.cwd ? undefined : place,
    folders: [...new Set(folders.flatMap((folder) => folder || []))],
  };
}

export function readCutTurns(log: Log, cut: Pick<Cut, 'turn' | 'at' | 'cwd'>): CutTurn[] {
  const turns: CutTurn[] = [];
  const timeline = Timeline.at(cut.turn - 1, cut.cwd);
  for (const entry of log.entries(cut.at)) {
    const { call } = timeline.push(entry) ?? {};
    if (startsTurn(entry)) {
      const { id: eventId, text: prompt, time } = entry;
      const empty = { commands: [], hasQueries: false, compactions: 0, edits: [], outputs: [] };
      turns.push({ number: timeline.turn, eventId, prompt, from: time, to: time, ...empty });
    }
    const turn = turns.at(-1);
    if (!turn) continue;
    if (isConversation(entry)) turn.to = Math.max(turn.to, entry.time);
    if (entry.kind === 'compactionEnd') turn.compactions++;
    if (entry.kind === 'callEnd') {
      turn.edits.push(...editsOf(call, entry, timeline.cwd).map((edit) => ({ ...edit, call })));
      const output = savedOutputOf(entry.text);
      if (output) turn.outputs.push(output);
    }
    for (const asked of timeline.asked) {
      const command = commandOf(asked);
      if (command !== undefined) turn.commands.push(command);
      turn.hasQueries ||= queryOf(asked) !== undefined;
    }
  }
  return turns;
}
