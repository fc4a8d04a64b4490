import path from 'node:path';
import { inDiskCase } from '../base/letter-case';
import type { Edit } from '../store/journal/commit';
import type { StepOf } from '../store/journal/entries';
import { hasMode, lstatQuietly } from '../store/journal/folders';
import { contains } from '../workspace/containment';
import type { History } from './history/history';
import { directPath } from './observe';
import { emptiesOut, goingAmong, isActed, type Outcome, type Outcomes, squatterOn } from './outcomes';

export type FolderEdit = Extract<Edit, { kind: 'folder' | 'mode' }>;

/**
 * The folders that commands made, removed or gave another mode go back with those commands' files, or by themselves if there were none.
 * Those to make come outermost first, and those to remove innermost first.
 */
export function folderRewinds(history: History, outcomes: Outcomes, done: readonly Outcome[]): FolderEdit[] {
  const takenBack = new Set(done.filter(isActed).flatMap((outcome) => outcome.takenBack));
  const going = goingAmong(done);
  const moved = new Set(history.renames.flatMap(({ path, records }) => (going.has(path) ? records : [])));
  const left = new Set(done.filter((outcome) => !isActed(outcome)).map((outcome) => outcome.path));
  const wanted = new Map<string, StepOf<'folder'>>();
  const modes = new Map<string, StepOf<'mode'>>();
  for (const { record, steps } of history.groups.toReversed()) {
    if (!record || history.branches.hasSwitched(record.heads)) continue;
    const isUndone = steps.some((step) => takenBack.has(step)) || moved.has(record);
    if (!isUndone && (record.moves?.length || steps.some((step) => left.has(step.path)))) continue;
    for (const [dir, { before, after }] of Object.entries(record.modeChanges ?? {}))
      modes.set(dir, { kind: 'mode', path: dir, before: modes.get(dir)?.before ?? after, after: before });
    for (const [isMade, folders] of [
      [false, record.madeFolders],
      [true, record.removedFolders],
    ] as const)
      for (const [dir, mode] of Object.entries(folders ?? {}))
        wanted.set(dir, { kind: 'folder', path: dir, mode, isMade });
  }
  const toRemove = new Set([...wanted.values()].flatMap(({ path, isMade }) => (isMade ? [] : path)));
  const mayChange = (dir: string) => !outcomes.banOn(dir) && history.folders.some((folder) => contains(folder, dir));
  // Where the disk ignores letter case, `Utils` becomes `utils` again with whatever stays in it.
  const respelled = new Set(
    [...wanted.values()].flatMap(({ path: dir, isMade }) =>
      isMade && toRemove.has(inDiskCase(dir)) ? [dir, inDiskCase(dir)] : [],
    ),
  );
  const isDue = ({ path: dir, isMade }: StepOf<'folder'>) => {
    if (!mayChange(dir)) return false;
    if (respelled.has(dir)) return true;
    const squatter = squatterOn(path.join(dir, 'file'));
    if (isMade) return squatter ? going.has(squatter) : !lstatQuietly(dir);
    return !squatter && directPath(dir) === dir && Boolean(lstatQuietly(dir)) && emptiesOut(dir, going, toRemove);
  };
  const due = [...wanted.values()].filter(isDue).sort((a, b) => a.path.length - b.path.length);
  const dueModes = [...modes.values()].filter(
    ({ path: dir, before, after }) =>
      before !== after && !wanted.has(dir) && mayChange(dir) && directPath(dir) === dir && hasMode(dir, before),
  );
  return [...due.filter(({ isMade }) => isMade), ...due.filter(({ isMade }) => !isMade).reverse(), ...dueModes];
}
