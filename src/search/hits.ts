import { maskAll } from '../base/text/mask';
import type { SessionRef } from '../store/home/layout';
import { type Log, withMaskedLog } from '../store/home/log';
import type { Match, Matcher } from './match';
import { checkpointText, type MessageSpan, type Messages } from './message-index';
import { entriesFound, type Finder } from './scan';

/** The first match in one turn. */
export interface TurnHit extends Match {
  /** 0 before the first prompt. */
  turn: number;
  /** Where the entry is in the log. */
  offset: number;
}

export interface Hit extends TurnHit {
  id: string;
  name: string;
  /** When the session was last used. */
  updatedAt: number;
}

/** The spots whose cached text holds the phrase. */
function spotsHolding({ text, spots }: Messages, needle: Buffer): MessageSpan[] {
  let at = text.indexOf(needle);
  if (at < 0) return [];
  return spots().filter(([textEnd]) => {
    if (at < 0 || at >= textEnd) return false;
    at = text.indexOf(needle, textEnd);
    return true;
  });
}

function* toolHits(log: Log, spots: MessageSpan[], matcher: Matcher, finder: Finder): Generator<TurnHit> {
  const starts = spots
    .filter(([, turn, , , file], at) => !file && turn > (spots[at - 1]?.[1] ?? 0))
    .map((spot) => spot[2]);
  for (let turn = starts.length; turn >= 0; turn--) {
    for (const entry of entriesFound(
      log,
      finder,
      starts[turn - 1] ?? 0,
      Math.min(starts[turn] ?? log.size, log.size),
    )) {
      const match = matcher.inEntry(maskAll(entry));
      if (!match) continue;
      yield { ...match, turn, offset: entry.offset };
      break;
    }
  }
}

/** One session's hits, last turn first. Each excerpt is read from the session itself. With `finder`, tools are searched too. */
export function hitsIn(
  ref: SessionRef,
  messages: Messages,
  matcher: Matcher,
  limit: number,
  finder?: Finder,
): TurnHit[] {
  const holding = spotsHolding(messages, Buffer.from(matcher.needle));
  if (holding.length === 0 && !finder) return [];
  return withMaskedLog(ref.log, (log) => {
    const hits = new Map<number, TurnHit>();
    for (const hit of finder ? toolHits(log, messages.spots(), matcher, finder) : []) {
      if (hits.set(hit.turn, hit).size >= limit) break;
    }
    const firstOfTurn = new Map(holding.toReversed().map((spot) => [spot[1], spot]));
    for (const [, turn, offset, length, file] of [...firstOfTurn.values()]
      .sort((a, b) => b[1] - a[1])
      .slice(0, limit)) {
      if (hits.has(turn)) continue;
      const entry = file ? undefined : log.entryAt({ offset, length });
      const match = file ? matcher.inText(checkpointText(ref, file)) : entry && matcher.inEntry(entry);
      if (match) hits.set(turn, { ...match, turn, offset });
    }
    return [...hits.values()].sort((a, b) => b.turn - a.turn).slice(0, limit);
  });
}
