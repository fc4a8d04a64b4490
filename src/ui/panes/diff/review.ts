import { diffWordsWithSpace } from 'diff';
import { listSome } from '../../../base/text/format';
import { displayPath } from '../../../events/paths';
import type { DiffLine } from '../../../rewind/net/composition';
import { withoutEnd } from '../../../rewind/net/composition';
import type { DiffPart } from '../../../rewind/net/net-diff';
import { hunkText, netDiffs } from '../../../rewind/net/net-diff';
import type { Log } from '../../../store/home/log';
import type { Change } from '../../../store/index/fold';
import type { SessionIndex } from '../../../store/index/session-index';
import { printable } from '../../text/row';

/** One file, one turn, or one file in one turn. */
export interface DiffScope {
  path?: string;
  turn?: number;
}

/** A diff as lines to show. It is made in a worker, and is plain data. */
export interface Review {
  lines: ReviewLine[];
  hunks: ReviewHunk[];
  /** The start of each prompt, by its turn. */
  prompts: Record<number, string | undefined>;
  added: number;
  removed: number;
  /** How many changes it joins. */
  changes: number;
  /** They could not all be joined. */
  isInOrder: boolean;
}

export interface ReviewLine extends Partial<DiffLine> {
  kind: 'file' | 'note' | 'warning' | 'hunk' | 'code';
  /** As it is shown. */
  text: string;
  /** The index of its hunk or, above one, of the next. */
  hunk: number;
  /** Where the changed words begin and end in the text, in turn. */
  words?: number[];
}

export interface ReviewHunk {
  path: string;
  /** The index of its heading among the lines, and of the line after its last. */
  from: number;
  to: number;
  turns: number[];
  /** As a unified diff. */
  text: string;
}

const MAX_LINES = 50_000;
const MAX_LINE_LENGTH = 4000;
const WORDS_MS = 150;
const MAX_WORD_EDITS = 300;
/** Lines that share less than this are different lines, and marking their words would only be noise. */
const LEAST_SHARED = 0.35;

/** Marks the words that differ between some removed lines and the added ones that follow. */
function markWords(removed: ReviewLine[], added: ReviewLine[]): void {
  const [before, after] = [removed, added].map((lines) => lines.map(({ text }) => text).join('\n')) as [string, string];
  const runs = diffWordsWithSpace(before, after, { maxEditLength: MAX_WORD_EDITS }) ?? [];
  for (const [lines, isOwn, isOthers] of [
    [removed, 'removed', 'added'],
    [added, 'added', 'removed'],
  ] as const) {
    let [at, column] = [0, 0];
    const shared = lines.map(() => 0);
    for (const run of runs.filter((it) => !it[isOthers]))
      for (const [part, text] of run.value.split('\n').entries()) {
        if (part > 0) [at, column] = [at + 1, 0];
        const words = ((lines[at] as ReviewLine).words ??= []);
        if (!run[isOwn]) shared[at] = (shared[at] ?? 0) + text.replace(/\s/g, '').length;
        // A space between two changed words is marked with them.
        else if (words.length > 0 && !lines[at]?.text.slice(words.at(-1), column).trim())
          words[words.length - 1] = column + text.length;
        else if (text) words.push(column, column + text.length);
        column += text.length;
      }
    for (const [index, line] of lines.entries())
      if ((shared[index] ?? 0) < LEAST_SHARED * line.text.replace(/\s/g, '').length) line.words = undefined;
  }
}

function markHunk(lines: ReviewLine[]): void {
  for (const { 0: found, 1: removed = '', index } of lines
    .map(({ mark }) => mark)
    .join('')
    .matchAll(/(-+)\++/g))
    markWords(lines.slice(index, index + removed.length), lines.slice(index + removed.length, index + found.length));
}

const shownText = (text: string) =>
  printable(withoutEnd(text.slice(0, MAX_LINE_LENGTH))).replaceAll('\n', ' ') +
  (text.length > MAX_LINE_LENGTH ? '…' : '');

function remarkOn({ remark, movedFrom, isCreation, isDeletion, hunks }: DiffPart, cwd: string): string | undefined {
  if (remark) return `${remark}.`;
  if (movedFrom) return `Moved from ${displayPath(cwd, movedFrom)}.`;
  if (hunks.length > 0) return undefined;
  if (isCreation) return isDeletion ? 'The file was made, and deleted again.' : 'An empty file.';
  return isDeletion ? 'An empty file was deleted.' : 'No line differs in the end.';
}

export function reviewOf(index: SessionIndex, log: Log, changes: Change[], namesFiles: boolean): Review {
  const { cwd } = index.timeline;
  const prompts = Object.fromEntries(changes.map(({ turn }) => [turn, index.list('turns')[turn - 1]?.excerpt]));
  const review: Review = {
    lines: [],
    hunks: [],
    prompts,
    added: 0,
    removed: 0,
    changes: changes.length,
    isInOrder: false,
  };
  const { lines, hunks } = review;
  const add = (kind: ReviewLine['kind'], text: string | undefined) =>
    text && lines.length < MAX_LINES && lines.push({ kind, text, hunk: hunks.length });
  let wordsMs = 0;
  for (const { path, parts } of netDiffs(index, log, changes)) {
    review.isInOrder ||= parts.length > 1;
    if (namesFiles) add('file', displayPath(cwd, path));
    for (const part of parts) {
      add('warning', part.why);
      add('note', remarkOn(part, cwd));
      for (const hunk of part.hunks) {
        for (const { mark } of hunk) if (mark !== ' ') review[mark === '+' ? 'added' : 'removed']++;
        const from = lines.length;
        const turns = [...new Set(hunk.flatMap(({ turn }) => turn ?? []))].sort((a, b) => a - b);
        if (turns.length === 0) turns.push(part.lastTurn);
        if (!add('hunk', `${turns.length > 1 ? 'turns' : 'turn'} ${listSome(turns.map(String))}`)) continue;
        for (const line of hunk.slice(0, MAX_LINES - from))
          lines.push({ ...line, kind: 'code', text: shownText(line.text), hunk: hunks.length });
        hunks.push({ path, from, to: lines.length, turns, text: hunkText(hunk) });
        const startedAt = Date.now();
        if (wordsMs < WORDS_MS) markHunk(lines.slice(from + 1));
        wordsMs += Date.now() - startedAt;
      }
    }
  }
  if (lines.length >= MAX_LINES)
    lines.push({
      kind: 'warning',
      text: 'The diff goes on. ctxdeck chronicle --diff prints all of it.',
      hunk: hunks.length - 1,
    });
  return review;
}
