import Fuse from 'fuse.js';
import type { SessionSummary } from '../store/catalog/summary';

export interface SessionMatch {
  /** Lower is better. */
  score: number;
  /** The pieces of text that matched, for highlighting. */
  terms: string[];
}

/** Each with what a match there costs, against one in the name. */
const FIELDS = [
  ['name', 0],
  ['branch', 0.1],
  ['repository', 0.1],
  ['firstPrompt', 0.15],
  ['cwd', 0.2],
  ['id', 0.25],
] as const;
const TYPO_FIELDS = FIELDS.filter(([key]) => key !== 'id');
const MAX_WORD_LENGTH = 32;
const MAX_WORDS = 12;
/** Two letters swapped in a word of five are two errors. */
const MAX_ERROR_SHARE = 0.4;
const HAN = /\p{Script=Han}{2}/u;

const fold = (text: string) => text.normalize('NFKC').toLowerCase();
const foldedFields = new WeakMap<SessionSummary, string[]>();

function fieldsOf(summary: SessionSummary): string[] {
  if (!foldedFields.has(summary))
    foldedFields.set(
      summary,
      FIELDS.map(([key]) => fold(summary[key] ?? '')),
    );
  return foldedFields.get(summary) as string[];
}

function exactMatches(summaries: readonly SessionSummary[], word: string): Map<string, SessionMatch> {
  const matches = new Map<string, SessionMatch>();
  for (const summary of summaries) {
    const fields = fieldsOf(summary);
    // A few hex digits are in most ids somewhere, so a short word only matches the start of one.
    const at = fields.findIndex((text, index) =>
      FIELDS[index]?.[0] === 'id' && word.length < 6 ? text.startsWith(word) : text.includes(word),
    );
    const text = fields[at];
    if (text === undefined) continue;
    const isInsideWord = /[a-z\d]/.test(text[text.indexOf(word) - 1] ?? '');
    matches.set(summary.id, {
      score: (FIELDS[at]?.[1] as number) + (isInsideWord ? 0.12 : 0) - (text === word ? 0.05 : 0),
      terms: [word],
    });
  }
  return matches;
}

/** Fuse compares the word with each distinct word of the store once, which is far less text than every field of every session. */
function typoMatches(summaries: readonly SessionSummary[], word: string): Map<string, SessionMatch> {
  const matches = new Map<string, SessionMatch>();
  if (word.length < 4 || word.length > MAX_WORD_LENGTH) return matches;
  const wordsOf = (summary: SessionSummary) => fieldsOf(summary).slice(0, TYPO_FIELDS.length).join(' ').split(' ');
  const vocabulary = [...new Set(summaries.flatMap(wordsOf))].filter(
    (other) => other.length >= word.length * (1 - MAX_ERROR_SHARE),
  );
  const found = new Fuse(vocabulary, {
    threshold: MAX_ERROR_SHARE,
    ignoreLocation: true,
    ignoreFieldNorm: true,
    includeScore: true,
    includeMatches: true,
  }).search(word);
  const best = found[0]?.score ?? 0;
  const near = new Map(
    found.filter(({ score = 0 }) => score <= Math.max(best + 0.2, 0)).map((result) => [result.item, result]),
  );
  for (const summary of near.size > 0 ? summaries : []) {
    for (const [at, [, cost]] of TYPO_FIELDS.entries()) {
      for (const other of (fieldsOf(summary)[at] as string).split(' ')) {
        const result = near.get(other);
        // Of two words with as many errors, the one made of the same letters is the likelier.
        const strangers = result ? [...word].filter((letter) => !other.includes(letter)).length : 0;
        const score = 0.5 + (result?.score ?? 0) + cost + strangers * 0.15;
        if (!result || score >= (matches.get(summary.id)?.score ?? Number.POSITIVE_INFINITY)) continue;
        const ranges = result.matches?.[0]?.indices ?? [];
        matches.set(summary.id, {
          score,
          terms: [other.slice(ranges[0]?.[0], (ranges.at(-1)?.[1] ?? other.length) + 1)],
        });
      }
    }
  }
  return matches;
}

function matchWords(summaries: readonly SessionSummary[], words: string[]): Map<string, SessionMatch> {
  let totals = new Map<string, SessionMatch>(summaries.map(({ id }) => [id, { score: 0, terms: [] }]));
  let candidates = summaries;
  // Words that are there as typed narrow the list first, so that a typo is judged among few.
  const isThere = (word: string) => summaries.some((summary) => fieldsOf(summary).some((text) => text.includes(word)));
  for (const word of [...words.filter(isThere), ...words.filter((word) => !isThere(word))]) {
    let matches = exactMatches(candidates, word);
    if (matches.size === 0) matches = typoMatches(candidates, word);
    if (matches.size === 0 && HAN.test(word)) {
      // Chinese has no spaces, so its words in another order are only found by cutting it up.
      const pieces = Array.from(
        new Intl.Segmenter('zh', { granularity: 'word' }).segment(word),
        ({ segment }) => segment,
      );
      if (pieces.length > 1) matches = matchWords(candidates, pieces);
    }
    const earlier = totals;
    totals = new Map(
      Array.from(matches, ([id, { score, terms }]) => {
        const sofar = earlier.get(id) as SessionMatch;
        return [id, { score: sofar.score + score, terms: [...sofar.terms, ...terms] }];
      }),
    );
    candidates = candidates.filter(({ id }) => totals.has(id));
  }
  return totals;
}

/** The sessions that hold every word of the query, in any order. A word that none holds is taken for a typo. */
export function matchSessions(summaries: readonly SessionSummary[], query: string): Map<string, SessionMatch> {
  const phrase = fold(query).trim().replace(/\s+/g, ' ');
  const matches = matchWords(summaries, phrase.split(' ').slice(0, MAX_WORDS));
  for (const summary of summaries) {
    const match = matches.get(summary.id);
    const name = fieldsOf(summary)[0] as string;
    if (match && phrase.includes(' ') && name.includes(phrase)) match.score -= name === phrase ? 0.2 : 0.1;
  }
  return matches;
}
