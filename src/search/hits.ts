import { lowerCase } from '../base/text/fold';
import { maskAll } from '../base/text/mask';
import type { SessionRef } from '../store/home/layout';
import { withLog } from '../store/home/log';
import type { MessageText } from '../store/index/fold';
import { messageIn } from '../store/index/index-file';
import type { Match, Matcher } from './match';
import type { Finder } from './scan';
import { entriesFound } from './scan';

/** The best match in one turn: the first that is the phrase, or else the first. */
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

/** Phrases first, and then the last turn first. */
const inOrder = (hits: Map<number, TurnHit>, limit: number) =>
  [...hits.values()].sort((a, b) => Number(b.isPhrase) - Number(a.isPhrase) || b.turn - a.turn).slice(0, limit);

/** A hit for each turn among these lines of messages. With `kind`, only such messages count. */
export function messageHits(text: string, matcher: Matcher, limit: number, kind?: MessageText['kind']): TurnHit[] {
  const lowered = lowerCase(text);
  const { needle } = matcher;
  // Lower case makes `İ` longer, so then the lines of the two texts are passed in step.
  let [passed, passedInText] = [0, 0];
  const lineAt = (start: number) => {
    if (lowered.length === text.length) passedInText = start;
    else
      for (; passed < start; passed = lowered.indexOf('\n', passed) + 1)
        passedInText = text.indexOf('\n', passedInText) + 1;
    return text.slice(passedInText, text.indexOf('\n', passedInText));
  };
  const firstOfTurn = new Map<number, TurnHit>();
  for (let at = lowered.indexOf(needle); at >= 0; ) {
    const [start, end] = [lowered.lastIndexOf('\n', at) + 1, lowered.indexOf('\n', at)];
    const known = firstOfTurn.get(Number.parseInt(lowered.slice(start, start + 10), 10));
    if (!known?.isPhrase) {
      const { turn, offset, text: said, kind: own } = messageIn(lineAt(start));
      const match = (kind ?? own) === own && matcher.inLine(said, lowered.slice(lowered.indexOf('\t', start) + 1, end));
      if (match && (match.isPhrase || !known)) firstOfTurn.set(turn, Object.assign(match, { turn, offset }));
    }
    at = lowered.indexOf(needle, end);
  }
  return inOrder(firstOfTurn, limit);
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
        if (match && (match.isPhrase || !hits.has(turn))) hits.set(turn, { ...match, turn, offset: entry.offset });
        if (!match?.isPhrase) continue;
        found++;
        break;
      }
  });
  return inOrder(hits, limit);
}
