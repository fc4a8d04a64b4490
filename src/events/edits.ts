import { fieldsOf, textOf } from '../base/fields';
import { fileOperationOf, patchOf } from './calls';
import type { EntryOf, ToolCall } from './entry';
import { resolveLogged } from './paths';

export type ChangeKind = 'create' | 'edit' | 'delete';

/** What one tool call did to one file. */
export interface FileEdit {
  path: string;
  kind: ChangeKind;
  /** For display: hunk headers, and lines that start with a space, `+` or `-`. */
  diff: string[];
  movedFrom?: string;
  /** All of a new file, where the call gives it exactly. */
  text?: string;
  /** What the call asked to be replaced, and with what. */
  replacement?: [before: string, after: string];
  /** The diff is Copilot's, which counts the text after the last line break as a line. */
  countsLastBreak?: boolean;
}

export function countDiff(diff: readonly string[]): { added: number; removed: number } {
  const counts = { added: 0, removed: 0 };
  for (const line of diff) {
    if (line[0] === '+') counts.added++;
    else if (line[0] === '-') counts.removed++;
  }
  return counts;
}

const marked = (mark: string, text: string): string[] =>
  text
    ? text
        .replace(/\r?\n$/, '')
        .split('\n')
        .map((line) => mark + line)
    : [];

const HUNK_HEADER = /^@@ -(\d+),(\d+) \+(\d+),\d+ @@/;

/** Copilot's hunks may overlap, and then show a changed line again as context. This joins such hunks. */
function withoutOverlaps(diff: string[]): string[] {
  const hunks: { header: string; start: number; end: number; lines: string[] }[] = [];
  for (const line of diff) {
    const [, start, count] = line[0] === '@' ? (HUNK_HEADER.exec(line) ?? []) : [];
    if (line[0] === '@')
      hunks.push({ header: line, start: Number(start), end: Number(start) + Number(count), lines: [] });
    else hunks.at(-1)?.lines.push(line);
  }
  for (let at = hunks.length - 1; at > 0; at--) {
    const [first, second] = hunks.slice(at - 1) as [(typeof hunks)[number], (typeof hunks)[number]];
    const overlap = first.end - second.start;
    if (!(overlap > 0)) continue;
    const leading = Math.min(
      overlap,
      second.lines.findIndex((line) => line[0] !== ' '),
    );
    const lines = [...first.lines.slice(0, first.lines.length - overlap + leading), ...second.lines.slice(leading)];
    const countOf = (other: string) => lines.filter((line) => line[0] !== other).length;
    const header = `@@ -${first.start},${countOf('+')} +${HUNK_HEADER.exec(first.header)?.[3]},${countOf('-')} @@`;
    hunks.splice(at - 1, 2, { header, start: first.start, end: second.end, lines });
  }
  return hunks.flatMap(({ header, lines }) => [header, ...lines]);
}

/** Copilot's display diff, file by file. */
function loggedDiffs(detail: string): { header: string; diff: string[] }[] {
  return detail
    .split(/^diff --git /m)
    .slice(1)
    .map((section) => {
      const lines = section.split('\n');
      const firstHunk = lines.findIndex((line) => line.startsWith('@@'));
      const body = firstHunk < 0 ? [] : lines.slice(firstHunk);
      return {
        header: lines.slice(0, firstHunk).join('\n'),
        diff: withoutOverlaps(body.filter((line) => /^[-+ @]/.test(line))),
      };
    });
}

const isCopilots = (detail: string) => detail.includes('\nindex 0000000..0000000');

/** Copilot's diffs count the empty text after a file's last newline as a line. */
const withoutPhantom = (diff: string[]) => (diff.at(-1)?.length === 1 ? diff.slice(0, -1) : diff);

function patchEdits(patch: string, detail: string, cwd: string): FileEdit[] {
  const logged = loggedDiffs(detail);
  const loggedFor = (file: string) => {
    const tail = `${file.replaceAll('\\', '/').replace(/^[a-z]:/i, '')}\n`;
    return logged.find(({ header }) => `${header.replaceAll('\\', '/')}\n`.includes(tail))?.diff;
  };
  return patch.split(/^(?=\*\*\* (?:Add|Update|Delete) File: )/m).flatMap((section): FileEdit[] => {
    const [, verb, name] = /^\*\*\* (Add|Update|Delete) File: (.+)/.exec(section) ?? [];
    if (!name) return [];
    const path = resolveLogged(cwd, name.trim());
    const own = section.split('\n').filter((line) => /^[-+ @]/.test(line));
    if (verb === 'Add') return [{ path, kind: 'create', diff: own }];
    if (verb === 'Delete') return [{ path, kind: 'delete', diff: withoutPhantom(loggedFor(path) ?? []) }];
    const [diff, countsLastBreak] = [loggedFor(path) ?? own, loggedFor(path) && isCopilots(detail)];
    const target = /^\*\*\* Move to: (.+)/m.exec(section)?.[1];
    if (!target) return [{ path, kind: 'edit', diff, countsLastBreak }];
    return [
      { path: resolveLogged(cwd, target.trim()), kind: 'create', diff, countsLastBreak, movedFrom: path },
      { path, kind: 'delete', diff: [] },
    ];
  });
}

/** Drops the lines that a replacement leaves as they were. */
function replacementDiff(before: string, after: string): string[] {
  const [removed, added] = [marked('-', before), marked('+', after)];
  const same = (a?: string, b?: string) => a !== undefined && a.slice(1) === b?.slice(1);
  let start = 0;
  while (same(removed[start], added[start])) start++;
  while (Math.min(removed.length, added.length) > start && same(removed.at(-1), added.at(-1))) {
    removed.pop();
    added.pop();
  }
  return [...removed.slice(start), ...added.slice(start)];
}

/** The files that a finished call changed. A read also has a diff-shaped result, so the tool decides, not the result. */
export function editsOf(call: ToolCall | undefined, result: EntryOf<'callEnd'>, cwd: string): FileEdit[] {
  if (!result.ok) return [];
  const patch = call && patchOf(call);
  if (patch) return patchEdits(patch, result.detail, cwd);
  const operation = call && fileOperationOf(call);
  const args = fieldsOf(call?.args);
  if (operation && operation !== 'view' && textOf(args.path)) {
    const path = resolveLogged(cwd, textOf(args.path));
    const text = textOf(args.file_text);
    if (operation === 'create') return [{ path, kind: 'create', diff: marked('+', text), text }];
    const replacement: FileEdit['replacement'] = [textOf(args.old_str), textOf(args.new_str ?? args.insert_text)];
    const logged = loggedDiffs(result.detail)[0]?.diff;
    return [
      logged
        ? { path, kind: 'edit', diff: logged, countsLastBreak: isCopilots(result.detail) }
        : { path, kind: 'edit', diff: replacementDiff(...replacement), replacement },
    ];
  }
  const logged = result.fileEdits.length > 0 ? loggedDiffs(result.detail) : [];
  return result.fileEdits.map(({ path, kind }, index) => {
    const diff = logged[index]?.diff ?? [];
    const isWhole = kind === 'create' || kind === 'delete';
    return {
      path: resolveLogged(cwd, path),
      kind: isWhole ? kind : 'edit',
      diff: isWhole ? withoutPhantom(diff) : diff,
      countsLastBreak: isCopilots(result.detail),
    };
  });
}
