import type { Fact } from './fact';

const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Script=Thai}]/u;

function termsOf(focus: string): string[] {
  const words = Array.from(new Intl.Segmenter('und', { granularity: 'word' }).segment(focus), (it) =>
    it.isWordLike ? it.segment : '',
  );
  const long = words.filter((word) => word.length >= (UNSPACED.test(word) ? 2 : 3));
  return [...new Set([focus, ...long])];
}

/**
 * The facts that match a focus, with where in its text the match is. A word counts for more the rarer it is among the
 * facts, so no list of common words is needed in any language.
 */
export function matchFocus(facts: readonly Fact[], focus: string): Map<Fact, number> {
  const wanted = focus.trim().toLowerCase();
  if (!wanted) return new Map();
  const texts = facts.map((fact) => fact.text().toLowerCase());
  const terms = termsOf(wanted)
    .map((term) => ({ term, weight: Math.log(1 + texts.length / texts.filter((text) => text.includes(term)).length) }))
    .sort((a, b) => Number(b.weight > a.weight) - Number(b.weight < a.weight));
  const found = texts.map((text) => terms.filter(({ term }) => text.includes(term)));
  const rarest = terms.find(({ weight }) => Number.isFinite(weight))?.weight ?? 0;
  return new Map(
    facts.flatMap((fact, at) => {
      const best = found[at]?.[0];
      return best && best.weight >= rarest / 2 ? [[fact, (texts[at] as string).indexOf(best.term)]] : [];
    }),
  );
}
