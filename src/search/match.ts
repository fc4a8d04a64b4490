import { flatten, lowerCase, termsOf } from '../base/text/fold';
import type { Entry, ToolCall } from '../events/entry';
import { wordsOf } from '../store/index/fold';

export interface Range {
  start: number;
  end: number;
}

export interface Match {
  /** One inert line around the match. */
  excerpt: string;
  /** Where the phrase is in the excerpt, or else the first of the words. */
  range: Range;
  /** The words stand together, as they were typed. */
  isPhrase: boolean;
}

const CONTEXT_BEFORE = 30;
const CONTEXT_AFTER = 90;
/** Around a word that lies far from the first. */
const CONTEXT_APART = 20;
const CUT_WORD = /^(?:[!-~]{0,12} |[\udc00-\udfff])/;

/** Turns a place in the lower-case text into one in the text. Only `İ` changes length. */
function placeIn(text: string, lowered: string, at: number): number {
  if (text.length === lowered.length) return at;
  let place = 0;
  for (let passed = 0; passed < at; place++) passed += text[place] === 'İ' ? 2 : 1;
  return place;
}

const valuesOf = (value: unknown): string[] =>
  typeof value === 'object'
    ? Object.values(value ?? {}).flatMap(valuesOf)
    : typeof value === 'boolean'
      ? []
      : [String(value)];

const inputOf = (call: ToolCall) => valuesOf(call.args).join('\n');

/** What a search looks at in an entry. */
export function textsOf(entry: Entry, tools = false): string[] {
  const words = [wordsOf(entry) ?? []].flat();
  if (!tools) return words;
  if (entry.kind === 'reply') return [...words, ...entry.calls.map(inputOf)];
  return entry.kind === 'callStart'
    ? [inputOf(entry.call)]
    : entry.kind === 'callEnd'
      ? [entry.text, entry.detail]
      : words;
}

/** Finds all the terms of a query in one text, in any order and letter case. An empty query matches nothing. */
export class Matcher {
  readonly terms: readonly string[];
  /** All of them, as they were typed. */
  readonly phrase: string;
  /** The longest term. Every match holds it, so it is what raw text is searched for. */
  readonly needle: string;

  constructor(
    query: string | readonly string[],
    /** Also look at the input and output of tools. */
    readonly tools = false,
  ) {
    this.terms = typeof query === 'string' ? termsOf(query) : query;
    this.phrase = this.terms.join(' ');
    this.needle = this.terms.reduce((longest, term) => (term.length > longest.length ? term : longest), '');
  }

  inText(text: string): Match | undefined {
    return this.inLine(flatten(text));
  }

  /** For text that is flat already. */
  inLine(flat: string, lowered = lowerCase(flat)): Match | undefined {
    const rangeOf = (term: string): Range | undefined => {
      const at = term ? lowered.indexOf(term) : -1;
      return at < 0 ? undefined : { start: placeIn(flat, lowered, at), end: placeIn(flat, lowered, at + term.length) };
    };
    const whole = rangeOf(this.phrase);
    if (whole) return excerptOf(flat, whole);
    const ranges = this.terms.length > 1 ? this.terms.map(rangeOf) : [undefined];
    if (!ranges.every((range) => range !== undefined)) return undefined;
    const [first, ...others] = ranges.sort((a, b) => a.start - b.start) as [Range, ...Range[]];
    const apart = others.find(({ end }) => end > first.end + CONTEXT_AFTER);
    const { excerpt, range } = excerptOf(flat, first, apart ? CONTEXT_APART : CONTEXT_AFTER);
    const rest = apart ? excerptOf(flat, apart, 2 * CONTEXT_APART, CONTEXT_APART).excerpt : '';
    return { excerpt: rest ? `${excerpt} ${rest.replace(/^…/, '')}` : excerpt, range, isPhrase: false };
  }

  inEntry(entry: Entry): Match | undefined {
    const matches = textsOf(entry, this.tools).flatMap((text) => (text && this.inText(text)) || []);
    return matches.find(({ isPhrase }) => isPhrase) ?? matches[0];
  }
}

function excerptOf(line: string, { start, end }: Range, ahead = CONTEXT_AFTER, behind = CONTEXT_BEFORE): Match {
  const [from, to] = [Math.max(0, start - behind), end + ahead];
  const before = from > 0 ? `…${line.slice(from, start).replace(CUT_WORD, '')}` : line.slice(0, start);
  const after = to < line.length ? `${line.slice(end, to).replace(/[\ud800-\udbff]$/, '')}…` : line.slice(end);
  return {
    excerpt: before + line.slice(start, end) + after,
    range: { start: before.length, end: before.length + end - start },
    isPhrase: true,
  };
}
