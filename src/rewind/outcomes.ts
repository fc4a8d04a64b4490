import fs from 'node:fs';
import path from 'node:path';
import { ABSENT, type FileState, isSameState } from '../store/journal/file-state';
import { type FolderModes, lstatQuietly, topMissingFolder } from '../store/journal/folders';
import type { SessionRef } from '../store/layout';
import { filesDir, planFile } from '../store/notes';
import { contains, realPathOf } from '../workspace/containment';
import type { History } from './history/history';
import { type Step, walkBack } from './history/step';
import { LIMITS } from './limits';
import { observe, placeOf } from './observe';

/** What can be done for one file. Without `change` it is left, and `why` says why. */
export interface Outcome {
  path: string;
  change?: { from: FileState; to: FileState; newFolder?: string; folderModes?: FolderModes };
  why?: string;
  fromScan: boolean;
  isOutside: boolean;
  isPlan: boolean;
}

export const isDeletion = (outcome: Outcome): boolean => outcome.change?.to.kind === 'absent';

/** What stands where a folder of this file should be: a file, or a link. */
function squatterOn(file: string): string | undefined {
  for (let dir = path.dirname(file); dir !== path.dirname(dir); dir = path.dirname(dir))
    if (lstatQuietly(dir)?.isDirectory() === false) return dir;
  return undefined;
}

function mayWriteIn(dir: string): boolean {
  try {
    fs.accessSync(dir, fs.constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

function emptiesOut(dir: string, deleted: ReadonlyMap<string, Outcome>): boolean {
  const entries = fs.readdirSync(dir, { withFileTypes: true });
  return (
    entries.length > 0 &&
    entries.every((entry) => {
      const inner = path.join(dir, entry.name);
      return entry.isDirectory() ? emptiesOut(inner, deleted) : deleted.get(inner)?.change?.newFolder !== undefined;
    })
  );
}

/** Leaves each file that could not be written once the deletions among these are done. */
export function withoutObstructed(outcomes: readonly Outcome[]): Outcome[] {
  const deleted = new Map(outcomes.filter(isDeletion).map((outcome) => [outcome.path, outcome]));
  const obstacleTo = ({ path: file, change }: Outcome) => {
    if (!mayWriteIn(path.dirname(topMissingFolder(file) ?? file))) return 'its folder cannot be written';
    if (change?.from.kind !== 'absent') return undefined;
    const squatter = squatterOn(file);
    if (squatter) return deleted.has(squatter) ? undefined : `${squatter} is no longer a folder`;
    return lstatQuietly(file)?.isDirectory() && !emptiesOut(file, deleted) ? 'a folder is in its place' : undefined;
  };
  return outcomes.map((outcome) => {
    const why = outcome.change && obstacleTo(outcome);
    return why ? { ...outcome, change: undefined, why } : outcome;
  });
}

function walk(file: string, steps: readonly Step[]): Pick<Outcome, 'change' | 'why' | 'fromScan'> {
  const hasNoFile = placeOf(file) !== file || lstatQuietly(file)?.isDirectory();
  const from = hasNoFile ? ABSENT : observe(file, LIMITS.fileBytes);
  if (from.kind === 'uncaptured') return { why: from.why, fromScan: steps.some((step) => step.fromScan) };
  const { state: to, why, fromScan, newFolder, folderModes } = walkBack(steps, from);
  if (isSameState(from, to)) return { why, fromScan: steps.some((step) => step.fromScan) };
  return {
    change: { from, to, newFolder, folderModes },
    why: why && `it goes only part of the way back: at that point, ${why}`,
    fromScan,
  };
}

/** By path. A file that is as it was before the cut has no outcome. */
export function outcomesOf(ref: SessionRef, history: History, only?: readonly string[]): Outcome[] {
  const [home, sessions, plan, notes] = [ref.home, path.dirname(ref.dir), planFile(ref), filesDir(ref)].map(
    (place) => realPathOf(place) ?? place,
  ) as [string, string, string, string];
  const outcomes = [...history.steps.keys()].sort().flatMap((file): Outcome[] => {
    if (only && !only.includes(file)) return [];
    const isOwn = !ref.flat && (file === plan || contains(notes, file));
    const folders = history.folders.filter((folder) => contains(folder, file));
    const known = { path: file, fromScan: false, isOutside: !isOwn && folders.length === 0, isPlan: file === plan };
    const left = (why: string) => [{ ...known, why }];
    if (!path.isAbsolute(file) || file.includes('\0')) return left('its path is not one of this machine');
    if (!isOwn && (contains(home, file) || contains(sessions, file))) return left("it is one of Copilot's own files");
    if (/(?:^|[\\/])\.git(?:[\\/]|$)/i.test(file)) return left('a repository is never written');
    if (folders.length > 0 && !folders.some((folder) => fs.existsSync(folder))) return left(`${folders[0]} is gone`);
    const walked = walk(file, history.steps.get(file) ?? []);
    return walked.change || walked.why ? [{ ...known, ...walked }] : [];
  });
  return withoutObstructed(outcomes);
}
