import { inert } from '../base/text/inert';
import type { Entry, ToolCall } from '../events/entry';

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
const SUMMARY_TAG =
  /<\/?(?:overview|history|work_done|technical_details|important_files|next_steps|checkpoint_title)>/g;

/** Text as a reader takes it in: nothing invisible, and any run of white space as one space. */
const flatten = (text: string) =>
  inert(text)
    .normalize()
    .replace(/\s{2,}|[^\S ]/g, ' ')
    .trim();

// Sigma is the one letter whose lower case depends on its neighbours.
const lowerCase = (text: string) => text.toLowerCase().replaceAll('ς', 'σ');

/** The form in which a query and a text are compared. It holds no line break. */
export const fold = (text: string): string => lowerCase(flatten(text));

/** Turns a place in the lower-case text into one in the text. Only `İ` changes length. */
function placeIn(text: string, lowered: string, at: number): number {
  if (text.length === lowered.length) return at;
  let place = 0;
  for (let passed = 0; passed < at; place++) passed += text[place] === 'İ' ? 2 : 1;
  return place;
}

export const withoutSummaryTags = (summary: string): string => summary.replace(SUMMARY_TAG, '\n');

const valuesOf = (value: unknown): string[] =>
  typeof value === 'object'
    ? Object.values(value ?? {}).flatMap(valuesOf)
    : typeof value === 'boolean'
      ? []
      : [String(value)];

const inputOf = (call: ToolCall) => valuesOf(call.args);

/** What a search looks at in an entry: what people and models wrote, and never ids or keys. */
export function textsOf(entry: Entry, tools = false): string[] {
  switch (entry.kind) {
    case 'prompt':
    case 'damage':
      return [entry.text];
    case 'reply':
      return tools ? [entry.text, ...entry.calls.flatMap(inputOf)] : [entry.text];
    case 'compactionEnd':
      return [withoutSummaryTags(entry.summary)];
    case 'callStart':
      return tools ? inputOf(entry.call) : [];
    case 'callEnd':
      return tools ? [entry.text, entry.detail] : [];
    default:
      return [];
  }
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
    const flat = flatten(text);
    const range = this.#rangeIn(flat);
    return range && excerptOf(flat, range);
  }

  inEntry(entry: Entry): Match | undefined {
    for (const text of textsOf(entry, this.tools)) {
      const match = text && this.inText(text);
      if (match) return match;
    }
    return undefined;
  }

  #rangeIn(text: string): Range | undefined {
    const { needle } = this;
    const lowered = lowerCase(text);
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
