/** The names by which a text is found again: what it declares, its headings, and its compound words. */
import { argumentsText } from '../../events/calls';
import type { Observations } from '../history';

/** So much of a text is looked at. */
export const READ_LENGTH = 30_000;
export const NAME_TOKENS = 4;

const WORD = /(?<![\w-])[\p{L}_$][\p{L}\p{N}_$]*(?:-\p{L}[\p{L}\p{N}]*)*(?:\.[a-z]{1,4}\d?(?=["'`\s)]))?/gu;
const COMPOUND = /^[\w$.-]*(?:[a-z\d][A-Z]|[A-Za-z\d][_-][A-Za-z])[\w$.-]*$/;
const DECLARED =
  /^[ \t]*(?:[a-z]+ ){0,3}(?:function\*?|class|interface|type|enum|struct|trait|def|fn|func(?: \([^)\n]*\))?|module|record) +([\p{L}_$][\p{L}\p{N}_$-]{2,})|^(?:export |pub )?(?:const|let|var|val|static) +([\p{L}_$][\p{L}\p{N}_$]{2,})|^[ \t]*(?:[\w<>[\],?]+ ){0,4}([\p{L}_$][\p{L}\p{N}_$]{2,})\([^()\n]*\)[^;()\n=]*\s*\{[ \t]*$/gmu;
const KEYWORD = /^(?:for|foreach|while|switch|catch|function|using|lock|return|constructor|elseif|param)$/i;
/** A word of a comment, or a property of CSS. A class, an id or a file has a dot, a quote or a slash before it. */
const HYPHENATED = /(?<=\s)\w+(?:-[a-z]+)+(?=[\s,:;)])/g;
const BUILT_IN =
  /^(?:\w+-(?:Content|Host|Object|Path|Item|ChildItem|String|Null)|to(?:String|(?:Lower|Upper)Case)|forEach|className|indexOf|(?:starts|ends)With|use(?:State|Effect|Ref|Callback|Memo)|__\w+__)$/;
const HEADING = /^#{1,3} +(.{2,50})$/gm;
export const PROSE_FILE = /\.(?:mdx?|txt|rst|adoc)$/i;

const namesIn = (text: string): string[] =>
  (text.match(WORD) ?? []).filter((word) => word.length > 4 && word.length <= 60 && COMPOUND.test(word));

const SPOKEN_STEPS = 40;

/** The names in the latest prompts, messages and reasoning, and in the calls that aimed at no file. */
export function spokenNames({ prompts, messages, thoughts, calls }: Observations): Set<string> {
  const words = [prompts, messages, thoughts].flatMap((said) => said.slice(-SPOKEN_STEPS).map(({ text }) => text));
  const aims = calls.slice(-SPOKEN_STEPS).flatMap((past) => (past.result?.files ? [] : argumentsText(past.call)));
  return new Set([...words, ...aims].flatMap((text) => namesIn(text.slice(0, 4000))));
}

export interface Shown {
  text: string;
  weight: number;
}

/** The most telling first: what the agent spoke of, what the texts declare, and what they use often. */
export function rankedNames(file: string, shown: readonly Shown[], spoken: ReadonlySet<string>): string[] {
  const scores = new Map<string, number>();
  const isProse = PROSE_FILE.test(file);
  for (const { text, weight } of shown) {
    const add = (name: string, score: number) => scores.set(name, Math.max(scores.get(name) ?? 0, score * weight));
    for (const match of text.matchAll(isProse ? HEADING : DECLARED)) {
      const name = match[1] ?? match[2] ?? match[3] ?? '';
      if (!KEYWORD.test(name)) add(isProse ? `"${name.replace(/[`*]/g, '')}"` : name, spoken.has(name) ? 6 : 3);
    }
    const uses = new Map<string, number>();
    for (const name of namesIn(isProse ? (text.match(/`[^`\n]+`/g) ?? []).join(' ') : text.replace(HYPHENATED, '')))
      if (!BUILT_IN.test(name) && !file.endsWith(name)) uses.set(name, (uses.get(name) ?? 0) + 1);
    for (const [name, times] of uses) add(name, (spoken.has(name) ? 4 : 1) + Math.min(times, 5) / 5);
  }
  return [...scores].sort((a, b) => b[1] - a[1]).map(([name]) => name);
}
