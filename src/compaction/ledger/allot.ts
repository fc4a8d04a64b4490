import type { CountTokens } from '../../base/text/tokens';
import type { Fact } from './fact';
import type { LedgerFacts } from './facts';
import { matchFocus } from './focus';

/** A group, the tokens that each of its facts may quote, and the share of the budget that the round may spend. */
type Round = [group: keyof LedgerFacts | 'focus', tokens: number, share: number];

/** The order of need. A group comes up again for more or longer lines, so that breadth comes before depth. */
const ROUNDS: Round[] = [
  ['userNotes', 1000, 0.2],
  ['steps', 30, 0.12],
  ['lastClosing', 500, 0.1],
  ['failures', 70, 0.08],
  ['answers', 40, 0.1],
  ['todos', 300, 0.06],
  ['focus', 80, 0.2],
  ['focus', 500, 0.2],
  ['thoughts', 140, 0.05],
  ['proposals', 450, 0.07],
  ['earlier', 300, 0.2],
  ['closings', 60, 0.1],
  ['changed', 64, 0.04],
  ['changed', 32, 0.06],
  ['reads', 0, 0.06],
  ['commands', 15, 0.1],
  ['reads', 56, 0.04],
  ['reads', 24, 0.06],
  ['sightings', 300, 0.06],
  ['steps', 200, 0.08],
  ['reports', 100, 0.07],
  ['remarks', 200, 0.07],
  ['steps', 30, 0.1],
  ['earlier', 900, 0.12],
  ['lookups', 24, 0.06],
  ['closings', 220, 0.08],
  ['reports', 1500, 0.3],
  ['documents', 400, 0.12],
  ['steps', 30, 0.1],
  ['commands', 15, 0.1],
  ['reads', 56, 0.06],
  ['closings', 60, 1],
  ['reads', 0, 1],
  ['lastClosing', 2000, 1],
  ['earlier', 3000, 1],
  ['remarks', 200, 0.1],
  ['closings', 600, 0.15],
  ['sightings', 450, 0.04],
  ['documents', 1500, 0.25],
  ['steps', 30, 1],
  ['reports', 2500, 1],
  ['steps', 150, 1],
  ['documents', 3000, 1],
  ['steps', 600, 1],
];

/** A round ends after this many facts that did not fit, so that its cost depends on the budget and not on the log. */
const MAX_MISSES = 8;
const SHORTEST_LINE = 5;
const LEAST_QUOTE = 30;

/** An item of a Markdown list. What follows a code fence starts a line of its own. */
const itemOf = (text: string) =>
  `- ${text.trim()}`.replace(/ +(?=\n`{3})|(?<=`{3}\n) (?=[(→[])/g, '').replace(/\n(?=.)/g, '\n  ');

export interface Room {
  budget: number;
  /** The list of changed files may take this much, and what it takes past a third of the budget is added to that. */
  changed: number;
  /** The cost of the heading that the first fact of a turn brings with it. */
  headingOf: (turn: number) => number;
}

/** Chooses the facts that fit, and gives the line of each. A fact with nothing to say has an empty one. */
export function allot(facts: LedgerFacts, room: Room, focus: string, count: CountTokens): Map<Fact, string> {
  const matches = matchFocus([...facts.reads, ...facts.earlier, ...facts.steps], focus);
  const headed = new Set([...facts.steps, ...facts.thoughts]);
  const turns = new Set<number>();
  const taken = new Map<Fact, { line: string; cost: number; tokens: number }>();

  /** Returns what it spent. The steps are taken from the newest back with no gap, so they end at the first miss. */
  function take(group: Round[0], most: number, allowed: number): number {
    const given = group === 'focus' ? [...matches.keys()] : facts[group];
    let [left, misses] = [allowed, 0];
    for (const fact of given.toReversed()) {
      if (left < SHORTEST_LINE) break;
      const had = taken.get(fact) ?? { cost: 0, tokens: -1 };
      // A long quote takes the room that is left, as long as that is enough to be of use.
      const tokens = Math.min(most, Math.max(LEAST_QUOTE, Math.floor(left) + had.cost - 20));
      if (tokens <= had.tokens) continue;
      const text = fact.line(tokens, matches.get(fact));
      const line = text && itemOf(text);
      const cost = line ? count(`${line}\n`) : 0;
      const opensTurn = cost > 0 && headed.has(fact) && !turns.has(fact.turn);
      const growth = cost - had.cost + (opensTurn ? room.headingOf(fact.turn) : 0);
      if (growth <= left) {
        taken.set(fact, { line, cost, tokens });
        if (opensTurn) turns.add(fact.turn);
        left -= growth;
      } else if (++misses > (group === 'steps' ? 0 : MAX_MISSES)) break;
    }
    return allowed - left;
  }

  const { budget } = room;
  let left = budget - Math.min(take('changed', 0, room.changed), budget / 3);
  for (const [group, tokens, share] of ROUNDS) left -= take(group, tokens, Math.min(left, share * budget));
  return new Map(Array.from(taken, ([fact, { line }]) => [fact, line]));
}
