import type { CountTokens } from '../base/text/tokens';

/** No token is longer than this on average, so a longer text need not be counted to know that it does not fit. */
const LONGEST_TOKEN = 12;
export const CUT_MARK = '[…]';

export const FENCED = /^[ \t]*(`{3,}|~{3,})[^`\n]*\n[\s\S]*?(?:^[ \t]*\1[`~]*[ \t]*$|(?![\s\S]))/gm;
const CODE = /`[^`\n]+`/g;
/** The number of a list item and an abbreviation end no sentence. */
const SENTENCE_END = /\n|(?<!^[ \t]*\d+|\b(?:e\.g|i\.e|vs))[.!?][)"'”*]*(?=\s)|[。！？；][）”」]*/gm;
const CLAUSE_END = /\s|[，、：]/g;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/gu;

/** The positions after each match that lie in no code, fenced or inline. */
function endsOf(text: string, pattern: RegExp): number[] {
  const filled = (code: string) => 'x'.repeat(code.length);
  const prose = text.replace(FENCED, filled).replace(CODE, filled);
  return Array.from(prose.matchAll(pattern), (match) => match.index + match[0].length);
}

/** Where a text may be cut, the best kind of place first. A lesser kind is for a sentence that does not fit by itself. */
function cutsIn(text: string): (pick: (ends: number[]) => number | undefined) => number | undefined {
  const found: number[][] = [];
  return (pick) => {
    for (const [rank, pattern] of [SENTENCE_END, CLAUSE_END, UNSPACED].entries()) {
      const at = pick((found[rank] ??= endsOf(text, pattern)));
      if (at !== undefined) return at;
    }
    return undefined;
  };
}

/** The text if it has `tokens` or fewer, and otherwise the longest that `cutTo` gives within them. */
function fit(text: string, tokens: number, count: CountTokens, cutTo: (length: number) => string): string {
  const sample = text.slice(0, tokens * LONGEST_TOKEN);
  const sampled = count(sample);
  if (sample.length === text.length && sampled <= tokens) return text;
  let length = Math.min(sample.length - 1, (sample.length * (tokens - 3)) / Math.max(1, sampled));
  for (;;) {
    const clipped = cutTo(Math.max(0, Math.floor(length)));
    const counted = count(clipped);
    if (counted <= tokens || length < 1) return clipped;
    length *= (0.95 * tokens) / counted;
  }
}

/** The start of a text within `tokens`. It ends with a sentence or a line, and a code fence is whole or left out. */
export function clip(text: string, tokens: number, count: CountTokens): string {
  const cut = cutsIn(text.slice(0, tokens * LONGEST_TOKEN + 1));
  return fit(text, tokens, count, (length) => {
    // A heading or a lead-in promises what was cut.
    const head = text.slice(0, cut((ends) => ends.findLast((end) => end <= length)) ?? 0).trimEnd();
    const told = head.replace(/(?:\n[^\n]{0,80}[:：])+$/, '');
    return told.endsWith(CUT_MARK) ? told : `${told}${/(?:```|~~~)$/.test(told) ? '\n' : ' '}${CUT_MARK}`.trimStart();
  });
}

/** The same with both ends. `headShare` is the share that comes from the start. */
export function clipMiddle(text: string, tokens: number, count: CountTokens, headShare = 0.6): string {
  const cut = cutsIn(text);
  return fit(text, tokens, count, (length) => {
    const to = cut((ends) => ends.findLast((end) => end <= length * headShare)) ?? 0;
    const earliest = text.length - (length - to);
    const from = cut((ends) => ends.find((end) => end >= earliest && end < text.trimEnd().length)) ?? text.length;
    return `${text.slice(0, to).trimEnd()}\n[… ${from - to} characters cut]\n${text.slice(from).trimStart()}`.trim();
  });
}

/** `turn 4`, or `turns 1-3, 7`. */
export function citeTurns(turns: readonly number[], maxRanges = Number.POSITIVE_INFINITY): string {
  const ranges: [number, number][] = [];
  for (const turn of [...new Set(turns)].sort((a, b) => a - b)) {
    const last = ranges.at(-1);
    if (last?.[1] === turn - 1) last[1] = turn;
    else ranges.push([turn, turn]);
  }
  const texts = ranges.map(([from, to]) => (from === to ? `${from}` : `${from}-${to}`));
  const shown = texts.length > maxRanges ? [texts[0], '…', ...texts.slice(1 - maxRanges)] : texts;
  return `${/^\d+$/.test(shown.join()) ? 'turn' : 'turns'} ${shown.join(', ')}`;
}

/** One section of a summary, or nothing if it would be empty. */
export const section = (tag: string, ...blocks: (string | undefined | false)[]): string => {
  const body = blocks.filter(Boolean).join('\n\n');
  return body && `<${tag}>\n${body}\n</${tag}>`;
};
