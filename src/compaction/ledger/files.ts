/** The files of a session, each with the names that were written or read in it. */
import { formatLineCounts } from '../../base/text/format';
import { hasFailed } from '../../events/calls';
import { pathKey } from '../../events/paths';
import { CHANGE_MARKS, type ChangedFile, turnsOf } from '../../store/index/chronicle';
import { citeTurns } from '../clip';
import type { PastCall } from '../history';
import type { Fact, Pen } from './fact';
import { NAME_TOKENS, READ_LENGTH, rankedNames } from './names';

const CALLS_PER_FILE = 6;

/** What a call showed of a file: all that it read, or the lines in and around its change. */
const shownBy = (past: PastCall, file: string): string =>
  past.result?.isRead
    ? past.output.slice(0, READ_LENGTH).replace(/^\d+\. ?/gm, '')
    : past.edits
        .flatMap(({ path, diff }) => (pathKey(path) === pathKey(file) ? diff : []))
        .flatMap((line) => (/^[+ ]/.test(line) ? line.slice(1) : []))
        .join('\n')
        .slice(0, READ_LENGTH);

/** What was written counts double, and a later call for a little more than an earlier one. */
const namesOf = (file: string, calls: readonly PastCall[], pen: Pen): string[] =>
  rankedNames(
    file,
    calls
      .slice(-CALLS_PER_FILE)
      .map((past, at) => ({ text: shownBy(past, file), weight: (past.result?.isRead ? 1 : 2) + at / 20 })),
    pen.spoken,
  );

/** The changed files and the files that were only read, each in the order of last use. */
export function fileFacts(
  changed: readonly ChangedFile[],
  calls: readonly PastCall[],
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
      const given = tokens > 0 ? (names ??= namesOf(path, own, pen)).slice(0, tokens / NAME_TOKENS) : [];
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
