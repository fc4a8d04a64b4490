import os from 'node:os';
import { withoutCode } from './code';

/** An `@` and what follows it. Whether it is a reference, and where it ends, depends on what is on the disk. */
export interface Mention {
  /** The index of the `@`. */
  start: number;
  /** Each way to read it, longest first. */
  readings: Reading[];
}

export interface Reading {
  /** With quotes and escapes removed. */
  name: string;
  end: number;
}

/** Not in an e-mail address or a path, and not escaped. Chinese text has no space before it. */
const STARTS_WORD = String.raw`(?<![\w@/\\\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}])`;
const AT_SIGN = new RegExp(String.raw`${STARTS_WORD}@(?=[^\s@])`, 'gu');
const BEING_TYPED = new RegExp(String.raw`${STARTS_WORD}@(?:"([^"\n]*)|((?:[^\s"@]|(?<=/)@)*))$`, 'u');
const QUOTED = /^(?:"([^"\n]+)"|'([^'\n]+)'|“([^”\n]+)”)(:\d+(?:-\d+)?)?/;
/** As a reference, it is standard input. */
export const PIPED = '-';
const LONGEST_MENTION = 1024;
const MOST_READINGS = 24;

const CJK = '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}';
const WIDE_PUNCTUATION = '\\u2013-\\u2026\\u3001-\\u3003\\u3008-\\u301f\\uff01-\\uff0f\\uff1a-\\uff20\\uff5e';

/** Where a path may end and the sentence go on. `@app.route("/")` has no such place after `app`. */
const PATH_ENDS = new RegExp(
  [
    `(?=[${WIDE_PUNCTUATION},;:)"'\`<>|])`,
    '(?=[.!?\\]}]+(?:$|[^\\x20-\\x7e]|[,;:)"\'`@]))',
    '(?<=\\.\\w+)(?=\\(|\\*\\*)',
    `(?<=[\\w*}]|^-)(?=[${CJK}])`,
    // After a slash comes the sentence, unless it looks like the rest of a path.
    `(?<=/)(?=[${CJK}])(?![^${WIDE_PUNCTUATION},;@]*(?:/|\\.\\w))`,
  ].join('|'),
  'gu',
);
const URL_END = new RegExp(`[${WIDE_PUNCTUATION}"<>\`]|(?<=[a-z])[${CJK}]|[,;]@`, 'iu');

export const isUrl = (name: string): boolean => /^https?:\/\/./i.test(name);

/** On Windows, even looking at such a path would contact its host. */
export const isNetworkPath = (name: string): boolean => /^[\\/]{2}/.test(name);

export const expandHome = (name: string): string => name.replace(/^~(?=[\\/])/, () => os.homedir());

/** Without the sentence's closing marks. A bracket that the URL opened is its own. */
function urlIn(word: string): string {
  const url = word.slice(0, URL_END.exec(word)?.index);
  const surplus = (open: string, close: string) => url.split(close).length - url.split(open).length;
  const unpaired = new Map([
    [')', surplus('(', ')')],
    [']', surplus('[', ']')],
  ]);
  for (let end = url.length; ; end--) {
    const last = url.charAt(end - 1);
    const count = unpaired.get(last) ?? 0;
    if (count > 0) unpaired.set(last, count - 1);
    else if (!/[.,;:!?'*]/.test(last)) return url.slice(0, end);
  }
}

function readingsAt(text: string, from: number): Reading[] {
  const rest = text.slice(from, from + LONGEST_MENTION);
  const quoted = QUOTED.exec(rest);
  if (quoted) return [{ name: quoted.slice(1).join(''), end: from + quoted[0].length }];
  const word = /^(?:\\ |\S)*/.exec(rest)?.[0] ?? '';
  if (isUrl(word)) {
    const url = urlIn(/^\S*/.exec(text.slice(from))?.[0] ?? '');
    return [{ name: url, end: from + url.length }];
  }
  const ends = Array.from(word.matchAll(PATH_ENDS), ({ index }) => index).slice(0, MOST_READINGS);
  return [word.length, ...ends.reverse()]
    .map((length) => ({ name: word.slice(0, length).replaceAll('\\ ', ' '), end: from + length }))
    .filter(({ name }) => name === PIPED || /[\p{L}\p{N}\p{So}]|[.~*]\//u.test(name));
}

/** Quick enough for the thread that paints, whatever has been pasted. */
export const mayHaveMentions = (prompt: string): boolean => prompt.search(AT_SIGN) >= 0;

/** The places in a prompt that may be references. Code has none. It reads nothing from the disk. */
export function findMentions(prompt: string): Mention[] {
  const prose = withoutCode(prompt);
  return Array.from(prose.matchAll(AT_SIGN), ({ index }) => ({
    start: index,
    readings: readingsAt(prose, index + 1),
  })).filter(({ readings }) => readings.length > 0);
}

/** The path being typed at the caret. A completion replaces the text from `start` to the caret. */
export function mentionAt(text: string, caret: number): { start: number; query: string } | undefined {
  const from = Math.max(0, caret - LONGEST_MENTION);
  const match = BEING_TYPED.exec(text.slice(from, caret));
  const query = match?.[1] ?? match?.[2];
  return match && query !== undefined && !isUrl(query) ? { start: from + match.index, query } : undefined;
}

/** A path as it is written in a prompt. */
export function formatMention(file: string): string {
  if (!/^["'“@]|\s/.test(file)) return `@${file}`;
  return file.includes('"') ? `@'${file}'` : `@"${file}"`;
}
