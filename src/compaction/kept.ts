import { mask } from '../base/text/mask';
import type { Entry } from '../events/entry';
import { entriesBefore, type Log } from '../store/home/log';
import type { ContextFold } from '../store/index/context';
import { type Message, type Scale, weigh } from '../store/index/messages';

/** The end of a conversation that stays in the window as real messages, because the start event goes before it. */
export interface Kept {
  /** Where it begins. With nothing kept, that is the end of what was read. */
  offset: number;
  /** How many events it has. A fork has them at other offsets. */
  events: number;
  /** In the model's own tokens. */
  tokens: number;
}

const MAX_STEPS = 6;
/** Until a call is among the kept steps, they may take this many times their room. */
const ONE_STEP = 1.6;
/** Sub-agents and system prompts fill the log between steps, and the journal saves all that is moved. */
const MAX_BYTES = 2_000_000;

/**
 * Whether no kept step may come before this entry. Another compaction's events would move the cut. What came before an
 * error may be what the provider refuses. A key has to leave the window, and must not be copied into the journal.
 */
function isBarrier(entry: Entry, log: Log): boolean {
  if (entry.mended || entry.kind === 'damage') return true;
  if (!entry.agent && ['compactionStart', 'compactionEnd', 'cleared', 'error'].includes(entry.kind)) return true;
  const line = log.read(entry.offset, entry.length).toString();
  return mask(line) !== line;
}

/** The last whole steps before `cut` that fit in `room` of the model's tokens, or one larger step. `log` is not masked. */
export function keptSteps(context: ContextFold, log: Log, cut: number, room: number, scale: Scale): Kept {
  let kept: Kept = { offset: cut, events: 0, tokens: 0 };
  let [events, steps, tokens] = [0, 0, 0];
  let hasCall = false;
  /** How many results have been passed of each reply that has not been reached. */
  const results = new Map<number, number>();
  for (const entry of entriesBefore(log, cut)) {
    const { offset } = entry;
    if (cut - offset > MAX_BYTES || isBarrier(entry, log)) break;
    events++;
    const item = context.items.findLast((it) => it.offset <= offset);
    if (item?.offset !== offset) continue;
    // An image is the usual reason why every request fails, and compacting is the usual way out.
    if (item.images || item.estimate > 2 * ONE_STEP * room) break;
    tokens += weigh(context.message(item, log.entryAt) as Message, scale);
    if (tokens > (hasCall ? room : ONE_STEP * room)) break;
    if (item.caller) results.set(item.caller.offset, (results.get(item.caller.offset) ?? 0) + 1);
    if (entry.kind === 'reply') {
      if (++steps > MAX_STEPS || entry.calls.length !== (results.get(offset) ?? 0)) break;
      if (results.delete(offset)) hasCall = true;
    }
    const startsLine = offset > 0 && log.read(offset - 1, 1)[0] === 10;
    if (item.kind !== 'result' && results.size === 0 && startsLine) kept = { offset, events, tokens };
  }
  return kept;
}

/** Where the last `events` events before `cut` begin. */
export function keptOffset(log: Log, cut: number, events: number): number {
  let [offset, left] = [cut, events];
  for (const entry of entriesBefore(log, cut)) {
    if (left-- === 0) break;
    ({ offset } = entry);
  }
  return offset;
}
