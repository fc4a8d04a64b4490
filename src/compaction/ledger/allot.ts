import type { CountTokens } from '../../base/text/tokens';
import { clip } from '../clip';
import type { Fact } from './fact';
import type { FactGroup, LedgerFacts } from './facts';
import { matchFocus } from './focus';

/** A group, the tokens that each body may take, and the share of the budget that the round may spend. */
type Round = [group: FactGroup | 'focus', bodyTokens: number, share: number];

const WHOLE_LISTS: Round[] = [
  ['changed', 0, 1],
  ['failures', 40, 1],
];

/** The order of need. A group comes up again for longer bodies, so that breadth comes before depth. */
const ROUNDS: Round[] = [
  ['lastMessage', 120, 0.12],
  ['steps', 0, 0.08],
  ['steps', 40, 0.06],
  ['userNotes', 1000, 0.2],
  ['changed', 0, 0.3],
  ['failures', 40, 0.15],
  ...WHOLE_LISTS,
  ['answers', 120, 0.12],
  ['focus', 80, 0.2],
  ['focus', 500, 0.25],
  ['lastMessage', 700, 0.14],
  ['steps', 0, 0.15],
  ['steps', 120, 0.08],
  ['failures', 110, 0.06],
  ['earlier', 250, 0.16],
  ['closings', 60, 0.3],
  ['reads', 0, 0.06],
  ['changed', 20, 0.05],
  ['commands', 40, 0.04],
  ['earlier', 900, 0.2],
  ['closings', 250, 0.25],
  ['reports', 200, 0.1],
  ['remarks', 90, 0.2],
  ['closings', 60, 1],
  ['steps', 120, 1],
  ['reads', 0, 1],
  ['lastMessage', 2000, 1],
  ['earlier', 3000, 1],
  ['closings', 800, 1],
  ['reports', 800, 1],
  ['remarks', 200, 1],
];

/** A round ends after this many facts that did not fit, so that its cost depends on the budget and not on the log. */
const MAX_MISSES = 12;
const SHORTEST_LINE = 7;
const FOCUS_LEAD = 100;

function lineOf(fact: Fact, bodyTokens: number, count: CountTokens, matchAt = 0): string {
  const whole = (bodyTokens > 0 && fact.body?.()) || '';
  if (!whole) return `- ${fact.head()}`;
  // A match deep in a long body would be what the clipping takes out.
  const skips = matchAt > FOCUS_LEAD && matchAt < whole.length && count(whole) > bodyTokens;
  const body = skips ? `… ${whole.slice(matchAt - FOCUS_LEAD).toWellFormed()}` : whole;
  return `- ${fact.head()}: ${clip(body, bodyTokens, count, fact.headShare).replace(/\n+/g, '\n  ')}`;
}

function runRounds(
  rounds: Round[],
  facts: LedgerFacts,
  matches: Map<Fact, number>,
  budget: number,
  count: CountTokens,
) {
  const taken = new Map<Fact, { line: string; cost: number; bodyTokens: number }>();
  let left = budget;
  for (const [group, roundTokens, share] of rounds) {
    let room = Math.min(left, Math.floor(share * budget));
    let misses = 0;
    const candidates = group === 'focus' ? [...matches.keys()] : facts[group];
    for (const fact of [
      ...candidates.filter((it) => !matches.has(it)),
      ...candidates.filter((it) => matches.has(it)),
    ].reverse()) {
      const had = taken.get(fact) ?? { cost: 0, bodyTokens: -1 };
      // A long body takes the room that is left, as long as that is enough to be of use.
      const bodyTokens = Math.min(roundTokens, Math.max(40, room + had.cost - count(fact.head()) - 20));
      if (room < SHORTEST_LINE && roundTokens > 0) break;
      if (bodyTokens <= had.bodyTokens) continue;
      const line = lineOf(fact, bodyTokens, count, matches.get(fact));
      const cost = count(`${line}\n`);
      if (cost - had.cost > room) {
        if (++misses > MAX_MISSES) break;
        continue;
      }
      taken.set(fact, { line, cost, bodyTokens });
      room -= cost - had.cost;
      left -= cost - had.cost;
    }
  }
  return new Map(Array.from(taken, ([fact, { line }]) => [fact, line]));
}

/** Chooses the facts that fit the budget, and gives the line of each. */
export function allot(facts: LedgerFacts, budget: number, focus: string, count: CountTokens): Map<Fact, string> {
  const matches = matchFocus(
    (['commands', 'reads', 'reports', 'remarks', 'earlier', 'failures', 'closings'] as const).flatMap(
      (it) => facts[it],
    ),
    focus,
  );
  const listed = [...facts.changed, ...facts.failures];
  const lines = listed.length * SHORTEST_LINE <= budget && runRounds(ROUNDS, facts, matches, budget, count);
  if (lines && listed.every((fact) => lines.has(fact))) return lines;
  // A list that cannot be whole anyway should not crowd out the account of the work.
  const rounds = [...ROUNDS.filter((round) => !WHOLE_LISTS.includes(round)), ...WHOLE_LISTS];
  return runRounds(rounds, facts, matches, budget, count);
}
