/** The files of a session, each with the names that were written or read in it. */
import { formatLineCounts } from '../../base/text/format';
import { hasFailed } from '../../events/calls';
import { pathKey } from '../../events/paths';
import { CHANGE_MARKS, type ChangedFile, turnsOf } from '../../store/index/chronicle';
import { citeTurns } from '../clip';
import type { PastCall } from '../history';
import type { Fact, Pen } from './fact';

const CALLS_PER_FILE = 6;
const READ_LENGTH = 30_000;
const NAME_TOKENS = 4;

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

/** The names that the agent has used in its own words and calls, which are those that it cares about. */
export const namesIn = (text: string): string[] =>
  (text.match(WORD) ?? []).filter((word) => word.length > 4 && COMPOUND.test(word));

/** What a call showed of a file: all that it read, or the lines in and around its change. */
const shownBy = (past: PastCall, file: string): string =>
  past.result?.isRead
    ? past.output.slice(0, READ_LENGTH).replace(/^\d+\. ?/gm, '')
    : past.edits
        .flatMap(({ path, diff }) => (pathKey(path) === pathKey(file) ? diff : []))
        .flatMap((line) => (/^[+ ]/.test(line) ? line.slice(1) : []))
        .join('\n')
        .slice(0, READ_LENGTH);

/** The most telling first: what the agent spoke of, what it wrote, and what the file declares. */
function rankedNames(file: string, calls: readonly PastCall[], spoken: ReadonlySet<string>): string[] {
  const scores = new Map<string, number>();
  for (const [age, past] of calls.slice(-CALLS_PER_FILE).reverse().entries()) {
    const text = shownBy(past, file);
    const weight = (past.result?.isRead ? 1 : 2) - age / 20;
    const add = (name: string, score: number) => scores.set(name, Math.max(scores.get(name) ?? 0, score * weight));
    const isProse = PROSE_FILE.test(file);
    for (const match of text.matchAll(isProse ? HEADING : DECLARED)) {
      const name = match[1] ?? match[2] ?? match[3] ?? '';
      if (!KEYWORD.test(name)) add(isProse ? `"${name.replace(/[`*]/g, '')}"` : name, spoken.has(name) ? 6 : 3);
    }
    const uses = new Map<string, number>();
    for (const name of namesIn(isProse ? (text.match(/`[^`\n]+`/g) ?? []).join(' ') : text.replace(HYPHENATED, '')))
      if (name.length <= 60 && !BUILT_IN.test(name) && !file.endsWith(name)) uses.set(name, (uses.get(name) ?? 0) + 1);
    for (const [name, times] of uses) add(name, (spoken.has(name) ? 4 : 1) + Math.min(times, 5) / 5);
  }
  return [...scores].sort((a, b) => b[1] - a[1]).map(([name]) => name);
}

/** The changed files and the files that were only read, each in the order of last use. */
export function fileFacts(
  changed: readonly ChangedFile[],
  calls: readonly PastCall[],
  spoken: ReadonlySet<string>,
  pen: Pen,
): { changed: Fact[]; reads: Fact[] } {
  const used = new Map<string, { path: string; calls: PastCall[] }>();
  for (const past of calls)
    for (const path of past.result && !hasFailed(past.result) ? (past.result.files ?? []) : []) {
      const file = used.get(pathKey(path)) ?? { path, calls: [] };
      file.calls.push(past);
      used.set(pathKey(path), file);
    }
  const factOf = (path: string, turn: number, head: (isLong: boolean) => string): Fact => {
    const own = used.get(pathKey(path))?.calls ?? [];
    let names: string[] | undefined;
    const line = (tokens: number) => {
      const given = tokens > 0 ? (names ??= rankedNames(path, own, spoken)).slice(0, tokens / NAME_TOKENS) : [];
      return [head(tokens > 0), given.join(', ')].filter(Boolean).join(': ');
    };
    return { at: own.at(-1)?.at ?? 0, turn, text: () => path, line };
  };
  const byLastUse = (a: Fact, b: Fact) => a.turn - b.turn || a.at - b.at;
  const changedKeys = new Set(changed.map(({ path }) => pathKey(path)));
  return {
    changed: changed
      .map((file) =>
        factOf(file.path, file.lastTurn, (isLong) => {
          const about = [citeTurns(turnsOf(file), 3), formatLineCounts(file.added, file.removed)].filter(Boolean);
          return `${CHANGE_MARKS[file.kind]} ${pen.path(file.path)}${isLong ? ` (${about.join(', ')})` : ''}`;
        }),
      )
      .sort(byLastUse),
    reads: [...used]
      .flatMap(([key, { path, calls }]) =>
        changedKeys.has(key) ? [] : factOf(path, calls.at(-1)?.turn ?? 0, () => pen.path(path)),
      )
      .sort(byLastUse),
  };
}
