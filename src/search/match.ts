import { flatten, fold, lowerCase } from '../base/text/fold';
import type { Entry, ToolCall } from '../events/entry';
import { wordsOf } from '../store/index/fold';

export interface Range {
  start: number;
  end: number;
}

export interface Match {
  /** One inert line around the match. */
  excerpt: string;
  /** Where the match is in the excerpt. */
  range: Range;
}

const CONTEXT_BEFORE = 30;
const CONTEXT_AFTER = 90;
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

const inputOf = (call: ToolCall) => valuesOf(call.args);

/** What a search looks at in an entry. */
export function textsOf(entry: Entry, tools = false): string[] {
  const words = [wordsOf(entry) ?? []].flat();
  if (!tools) return words;
  if (entry.kind === 'reply') return [...words, ...entry.calls.flatMap(inputOf)];
  return entry.kind === 'callStart'
    ? inputOf(entry.call)
    : entry.kind === 'callEnd'
      ? [entry.text, entry.detail]
      : words;
}

/** Finds one phrase, whatever its letter case and however it is broken into lines. An empty phrase matches nothing. */
export class Matcher {
  readonly needle: string;

  constructor(
    phrase: string,
    /** Also look at the input and output of tools. */
    readonly tools = false,
  ) {
    this.needle = fold(phrase);
  }

  inText(text: string): Match | undefined {
    return this.inLine(flatten(text));
  }

  /** For text that is flat already. */
  inLine(flat: string, lowered = lowerCase(flat)): Match | undefined {
    const range = this.#rangeIn(flat, lowered);
    return range && excerptOf(flat, range);
  }

  inEntry(entry: Entry): Match | undefined {
    for (const text of textsOf(entry, this.tools)) {
      const match = text && this.inText(text);
      if (match) return match;
    }
    return undefined;
  }

  #rangeIn(text: string, lowered: string): Range | undefined {
    const { needle } = this;
    const at = needle ? lowered.indexOf(needle) : -1;
    return at < 0 ? undefined : { start: placeIn(text, lowered, at), end: placeIn(text, lowered, at + needle.length) };
  }
}

function excerptOf(line: string, { start, end }: Range): Match {
  const [from, to] = [Math.max(0, start - CONTEXT_BEFORE), end + CONTEXT_AFTER];
  const before = from > 0 ? `…${line.slice(from, start).replace(CUT_WORD, '')}` : line.slice(0, start);
  const after = to < line.length ? `${line.slice(end, to).replace(/[\ud800-\udbff]$/, '')}…` : line.slice(end);
  return {
    excerpt: before + line.slice(start, end) + after,
    range: { start: before.length, end: before.length + end - start },
  };
}
