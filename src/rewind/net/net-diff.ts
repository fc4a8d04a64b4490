import { displayPath } from '../../events/paths';
import type { Log } from '../../store/home/log';
import { changedFiles } from '../../store/index/chronicle';
import type { Change } from '../../store/index/fold';
import type { SessionIndex } from '../../store/index/session-index';
import { Composition, type DiffLine } from './composition';
import { type KnownChange, RevisionReader } from './revisions';

/** A run of changes to a file, joined into one diff. */
export interface DiffPart {
  firstTurn: number;
  lastTurn: number;
  /** Why it could not be joined to the part before, in a sentence. */
  why?: string;
  /** What there is to say in place of lines, as for a binary file. */
  remark?: string;
  isCreation?: boolean;
  isDeletion?: boolean;
  movedFrom?: string;
  hunks: DiffLine[][];
}

/** What some changes did to one file. It has one part, unless they could not all be joined. */
export interface NetDiff {
  path: string;
  parts: DiffPart[];
}

const REASONS = {
  conflict: (turn: number) =>
    `Something else changed the file before an edit of turn ${turn}, so the edits are shown in order.`,
  unplaced: (turn: number) =>
    `The log does not say where an edit of turn ${turn} lies, so the edits are shown in order.`,
  unknown: (turn: number) => `A change of turn ${turn} is not wholly on record, so the edits are shown in order.`,
};

/** A change that cannot be placed, as it was logged. */
function partAsLogged({ turn, diff, isDeletion, movedFrom }: KnownChange): DiffPart {
  const hunks: DiffLine[][] = [[]];
  for (const line of diff) {
    const mark = line.charAt(0);
    if (mark === '@') hunks.push([]);
    else if (mark === '+' || mark === '-' || mark === ' ')
      hunks.at(-1)?.push({ mark, text: `${line.slice(1)}\n`, turn: mark === ' ' ? undefined : turn });
  }
  const remark =
    diff.find((line) => line[0] === '\\')?.slice(2) ?? (isDeletion ? 'The file was deleted or moved' : undefined);
  return { firstTurn: turn, lastTurn: turn, remark, movedFrom, hunks: hunks.filter(({ length }) => length > 0) };
}

function partsOf(changes: Iterable<KnownChange>): DiffPart[] {
  const parts: { part: DiffPart; file?: Composition }[] = [];
  let lastFailure: string | undefined;
  for (const change of changes) {
    const { turn, movedFrom, isDeletion } = change;
    const last = parts.at(-1);
    const text = isDeletion ? last?.file?.text : undefined;
    const revision = change.revision ?? (text === undefined ? undefined : { before: text, after: null });
    const failure = revision && last?.file && (movedFrom ? 'conflict' : last.file.apply(revision, turn));
    if (revision && last?.file && !failure) {
      last.part.lastTurn = turn;
      continue;
    }
    const file = new Composition();
    const own = revision ? file.apply(revision, turn) : 'unknown';
    const why = last && (lastFailure ?? REASONS[own ?? failure ?? 'unknown'](turn));
    lastFailure = own && REASONS[own](turn);
    if (own) parts.push({ part: { ...partAsLogged(change), why } });
    else parts.push({ part: { firstTurn: turn, lastTurn: turn, why, movedFrom, hunks: [] }, file });
  }
  return parts.map(({ part, file }) =>
    file ? { ...part, isCreation: file.wasAbsent, isDeletion: file.isAbsent, hunks: file.hunks() } : part,
  );
}

/** The net diff of each file that these changes touch, in the order in which the files first come. */
export function* netDiffs(index: SessionIndex, log: Log, changes: readonly Change[]): Generator<NetDiff> {
  const reader = new RevisionReader(index, log);
  function* known(own: readonly Change[]): Generator<KnownChange> {
    for (let at = 0, end = 0; at < own.length; at = end) {
      while (own[end]?.turn === own[at]?.turn) end++;
      yield* reader.read(own.slice(at, end));
    }
  }
  for (const { path, changes: own } of changedFiles(changes)) yield { path, parts: partsOf(known(own)) };
}

export function hunkHeader(hunk: readonly DiffLine[]): string {
  const range = (start: number | undefined, other: string) => {
    const { length } = hunk.filter(({ mark }) => mark !== other);
    return `${Number(start) - (length > 0 ? 0 : 1)},${length}`;
  };
  const { before, after } = hunk[0] ?? {};
  return before === undefined ? '@@ @@' : `@@ -${range(before, '+')} +${range(after, '-')} @@`;
}

export const hunkText = (hunk: readonly DiffLine[]): string =>
  `${hunkHeader(hunk)}\n${hunk.map(({ mark, text }) => mark + (text.endsWith('\n') ? text : `${text}\n\\ No newline at end of file\n`)).join('')}`;

/** As git writes a diff. What it cannot say goes in lines that start with `#`, which `git apply` and `patch` pass over. */
export function unifiedDiff({ path, parts }: NetDiff, root: string): string {
  const plain = (file: string) =>
    displayPath(root, file)
      .replace(/^[a-z]:\\.*/i, (whole) => whole.replaceAll('\\', '/'))
      .replace(/^\/+/, '');
  const quoted = (name: string) => (/["\\\t\n\r]/.test(name) ? JSON.stringify(name) : name);
  const text = parts
    .map(({ why, remark, isCreation, isDeletion, movedFrom, hunks }) => {
      const [from, to] = [quoted(`a/${plain(movedFrom ?? path)}`), quoted(`b/${plain(path)}`)];
      const named = (name: string) => (name.includes(' ') ? `${name}\t` : name);
      const remarks = [why, remark].flatMap((text) => (text ? `# ${quoted(plain(path))}: ${text}` : []));
      const hasEffect = hunks.length > 0 || movedFrom || isCreation !== isDeletion;
      const header = [
        `diff --git ${from} ${to}`,
        isCreation && 'new file mode 100644',
        isDeletion && 'deleted file mode 100644',
        movedFrom && `rename from ${quoted(plain(movedFrom))}\nrename to ${quoted(plain(path))}`,
        hunks.length > 0 &&
          `--- ${isCreation ? '/dev/null' : named(from)}\n+++ ${isDeletion ? '/dev/null' : named(to)}`,
      ];
      const lines = [...remarks, ...(hasEffect ? header.filter(Boolean) : [])];
      return lines.map((line) => `${line}\n`).join('') + hunks.map(hunkText).join('');
    })
    .join('');
  // Applied as it is, it would make a copy of that file's whole path inside the project.
  const isOutside = root !== '' && /^(?:[/\\]|[a-z]:)/i.test(displayPath(root, path));
  return isOutside && text ? `# Outside the project:\n${text.replace(/[^\n]*\n/g, '# $&')}` : text;
}
