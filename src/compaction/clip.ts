import type { CountTokens } from '../base/text/tokens';

/** No token is longer than this on average, so a longer text need not be counted to know that it does not fit. */
const LONGEST_TOKEN = 12;
const MARK_TOKENS = 10;

function cutTo(text: string, length: number, headShare: number): string {
  const headLength = Math.floor(length * headShare);
  const head = text.slice(0, headLength).replace(/(?<=\s)\w{1,16}$|[\ud800-\udbff]$/, '');
  const tail = text.slice(text.length - (length - headLength)).replace(/^\w{1,16}(?=\s)|^[\udc00-\udfff]/, '');
  return `${head.trimEnd()} [… ${text.length - head.length - tail.length} characters cut] ${tail.trimStart()}`.trim();
}

/** The text if it has about `tokens` or fewer, and otherwise its two ends around a mark. */
export function clip(text: string, tokens: number, count: CountTokens, headShare = 0.75): string {
  const sample = text.slice(0, tokens * LONGEST_TOKEN);
  const sampled = count(sample);
  if (sample.length === text.length && sampled <= tokens) return text;
  let length = Math.min(sample.length - 1, (sample.length * (tokens - MARK_TOKENS)) / Math.max(1, sampled));
  for (;;) {
    const clipped = cutTo(text, Math.max(0, Math.floor(length)), headShare);
    const counted = count(clipped);
    if (counted <= tokens || length < 1) return clipped;
    length *= (0.95 * tokens) / counted;
  }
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
