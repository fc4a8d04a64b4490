import { lowerCase } from '../base/text/fold';
import { maskAll } from '../base/text/mask';
import type { SessionRef } from '../store/home/layout';
import { withLog } from '../store/home/log';
import type { MessageText } from '../store/index/fold';
import { messageIn } from '../store/index/index-file';
import type { Match, Matcher } from './match';
import type { Finder } from './scan';
import { entriesFound } from './scan';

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

/** The first hit of each turn among these lines of messages, last turn first. */
export function messageHits(text: string, matcher: Matcher, limit: number): TurnHit[] {
  const lowered = lowerCase(text);
  if (!lowered.includes(matcher.needle)) return [];
  const lines = text.split('\n');
  const firstOfTurn = new Map<number, MessageText>();
  for (const [at, line] of lowered.split('\n').entries()) {
    if (!line.includes(matcher.needle, line.indexOf('\t') + 1)) continue;
    const message = messageIn(lines[at] as string);
    if (!firstOfTurn.has(message.turn)) firstOfTurn.set(message.turn, message);
  }
  return [...firstOfTurn.values()]
    .sort((a, b) => b.turn - a.turn)
    .slice(0, limit)
    .map(({ turn, offset, text }) => ({ ...(matcher.inLine(text) as Match), turn, offset }));
}

/** The same with tools, which only the log has. The messages give the turns, and the text that the log lacks. */
export function allHits(ref: SessionRef, text: string, matcher: Matcher, limit: number, finder: Finder): TurnHit[] {
  const starts: number[] = [];
  for (const { turn, offset, kind } of text.split('\n').slice(0, -1).map(messageIn))
    if (kind === 'prompt' && turn > starts.length) starts.push(offset);
  const hits = new Map(messageHits(text, matcher, limit).map((hit) => [hit.turn, hit]));
  withLog(ref.log, (log) => {
    for (let turn = starts.length, found = 0; turn >= 0 && found < limit; turn--)
      for (const entry of entriesFound(
        log,
        finder,
        starts[turn - 1] ?? 0,
        Math.min(starts[turn] ?? log.size, log.size),
      )) {
        const match = matcher.inEntry(maskAll(entry));
        if (!match) continue;
        hits.set(turn, { ...match, turn, offset: entry.offset });
        found++;
        break;
      }
  });
  return [...hits.values()].sort((a, b) => b.turn - a.turn).slice(0, limit);
}
