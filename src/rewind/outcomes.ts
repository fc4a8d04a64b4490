import fs from 'node:fs';
import path from 'node:path';
import { folded, ignoresCase, inDiskCase } from '../base/letter-case';
import { displayPath } from '../events/paths';
import { hashOf } from '../store/captures/blobs';
import type { SessionRef } from '../store/home/layout';
import { filesDir, planFile } from '../store/home/notes';
import { ABSENT, type FileState, isSameState } from '../store/journal/file-state';
import { type FolderModes, lstatQuietly, topMissingFolder } from '../store/journal/folders';
import { contains, realPathOf } from '../workspace/containment';
import type { History } from './history/history';
import { hasLosses, type Known, lastCopies, withFolders } from './history/last-copy';
import { type FileStep, walkBack } from './history/step';
import { LIMITS } from './limits';
import { directPath, type Observed, observe } from './observe';

/** What can be done for one file. With neither `change` nor `moveTo` it is left, and `why` says why. */
export interface Outcome {
  path: string;
  change?: { from: FileState; to: FileState; newFolder?: string; folderModes?: FolderModes; isReplaced: boolean };
  /** It has no copy, and goes back by a rename. */
  moveTo?: string;
  /** It is a copy, in the session's `files/`, of what that file held before. */
  asideOf?: string;
  why?: string;
  fromScan: boolean;
  isOutside: boolean;
  isPlan: boolean;
  /** The steps that are no longer in the file afterwards. */
  takenBack: readonly FileStep[];
}

export interface Selection {
  /** Whether the user wants this file to go back. */
  isChosen(file: string): boolean;
  /** Whether they want that although a change to it may be someone else's. */
  isForced(file: string): boolean;
}

export const isDeletion = (outcome: Outcome): boolean => outcome.change?.to.kind === 'absent';
export const isActed = ({ change, moveTo }: Outcome): boolean => Boolean(change ?? moveTo);

/** What stands where a folder of this file should be: a file, or a link. */
export function squatterOn(file: string): string | undefined {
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

/** Whether a folder is gone once these files are, along with the folders that the agent made. */
export function emptiesOut(dir: string, going: ReadonlyMap<string, Outcome>, made: ReadonlySet<string>): boolean {
  const entries = fs.readdirSync(dir, { withFileTypes: true });
  return (
    (entries.length > 0 || made.has(dir)) &&
    entries.every((entry) => {
      const inner = path.join(dir, entry.name);
      const outcome = going.get(inner);
      if (!outcome) return entry.isDirectory() && emptiesOut(inner, going, made);
      return made.has(dir) || outcome.change?.newFolder !== undefined;
    })
  );
}

export const goingAmong = (outcomes: readonly Outcome[]): Map<string, Outcome> =>
  new Map(
    outcomes.filter((outcome) => isDeletion(outcome) || outcome.moveTo).map((outcome) => [outcome.path, outcome]),
  );

/** Why a file could not be written once those that are `going` have gone. */
function obstacleTo(outcome: Outcome, going: ReadonlyMap<string, Outcome>, made: ReadonlySet<string>) {
  const file = outcome.moveTo ?? outcome.path;
  if (![file, outcome.path].every((it) => mayWriteIn(path.dirname(topMissingFolder(it) ?? it))))
    return 'its folder cannot be written';
  if (outcome.change && outcome.change.from.kind !== 'absent') return undefined;
  const squatter = squatterOn(file);
  if (squatter) return going.has(squatter) ? undefined : `${squatter} is no longer a folder`;
  const present = inDiskCase(file);
  const stats = going.has(present) ? undefined : lstatQuietly(present);
  if (stats?.isDirectory()) return emptiesOut(present, going, made) ? undefined : 'a folder is in its place';
  return stats && present !== file ? `${present} is in its place` : undefined;
}

/** Where the disk ignores letter case, only one of `a` and `A` can come back. One that holds later work goes first. */
function rivalsAmong(outcomes: readonly Outcome[]): Map<string, string> {
  const arriving = outcomes.filter(({ change, moveTo }) => moveTo ?? change?.from.kind === 'absent');
  const taken = new Map<string, string>();
  const rivals = new Map<string, string>();
  for (const { path: file, moveTo: place = file } of arriving.sort((a, b) => Number(!a.why) - Number(!b.why))) {
    const first = taken.get(folded(place));
    if (first && ignoresCase(place)) rivals.set(file, `${first} comes back in its place`);
    else taken.set(folded(place), place);
  }
  return rivals;
}

/** Works out what a rewind does to each file. What it does to one can decide whether another has to stay. */
export class Outcomes {
  /** The folders that commands made. */
  readonly made: ReadonlySet<string>;
  readonly #paths: Known;
  readonly #steps: ReadonlyMap<string, readonly FileStep[]>;
  readonly #observed = new Map<string, Observed>();
  readonly #places: Record<'home' | 'sessions' | 'plan' | 'notes', string>;
  readonly #removedFolders: ReadonlySet<string>;

  constructor(
    private readonly ref: SessionRef,
    private readonly history: History,
  ) {
    const real = (place: string) => realPathOf(place) ?? place;
    const [home, sessions] = [real(ref.home), real(path.dirname(ref.dir))];
    this.#places = { home, sessions, plan: real(planFile(ref)), notes: real(filesDir(ref)) };
    const records = history.groups.flatMap(({ record }) => record ?? []);
    this.made = new Set(records.flatMap(({ madeFolders = {} }) => Object.keys(madeFolders)));
    this.#removedFolders = new Set(records.flatMap(({ removedFolders = {} }) => Object.keys(removedFolders)));
    const renamed = history.renames.flatMap(({ names }) => names);
    const known = withFolders([...history.steps.keys(), ...renamed, ...this.made, ...this.#removedFolders]);
    this.#paths = { isKnown: (file) => known.has(file), nameOf: (file) => displayPath(history.folders[0] ?? '', file) };
    this.#steps = withHardLinks(history.steps);
  }

  get hasLosses(): boolean {
    return hasLosses(this.history.groups, this.#paths);
  }

  /** By path. A file that is as it was before the cut has no outcome. */
  for({ isChosen, isForced }: Selection): Outcome[] {
    const holds = new Map<FileStep, string>();
    const obstacles = new Map<string, string>();
    const outcomeOf = (file: string) =>
      this.#outcomeOf(file, (step) => holds.get(step) ?? (isForced(file) ? undefined : step.doubt));
    const outcomes = new Map([...this.#steps.keys()].map((file) => [file, outcomeOf(file)]));
    for (const { path: file, origin } of this.history.renames)
      if (file !== origin) outcomes.set(file, { ...this.#unchanged(file), fromScan: true, moveTo: origin });
    const { nameOf } = this.#paths;
    // Each round can only leave more, so this ends.
    for (let isSettled = false; !isSettled; ) {
      const all = [...outcomes.values()];
      const done = all.filter(
        (outcome) => !isActed(outcome) || (isChosen(outcome.path) && !obstacles.has(outcome.path)),
      );
      const going = goingAmong(done);
      const takenBack = new Set(done.flatMap((outcome) => outcome.takenBack));
      const undoing = { ...this.#paths, isTakenBack: (step: FileStep) => takenBack.has(step) };
      const newHolds = [...lastCopies(this.history.groups, undoing)].filter(([step]) => !holds.has(step));
      for (const [step, why] of newHolds) holds.set(step, why);
      for (const file of new Set(newHolds.map(([step]) => step.path))) outcomes.set(file, outcomeOf(file));
      const known = obstacles.size;
      const acted = newHolds.length > 0 ? [] : done.filter(isActed);
      const rivals = rivalsAmong(acted);
      for (const outcome of acted) {
        const why = obstacleTo(outcome, going, this.made) ?? rivals.get(outcome.path);
        if (why) obstacles.set(outcome.path, why);
      }
      isSettled = newHolds.length === 0 && obstacles.size === known;
    }
    const stashed = new Set(this.history.groups.flatMap(({ steps, hold }) => (hold ? steps : [])));
    const stuck = this.history.groups.flatMap(({ steps }) => steps.filter((step) => step.isUnsaved || holds.has(step)));
    const held = new Set(stuck.flatMap((step) => (stashed.has(step) ? [] : step.path)));
    for (const [file, [first]] of this.#steps)
      if (first?.foreign && !outcomes.get(file)?.takenBack.includes(first) && first.isUncommitted?.()) held.add(file);
    const asides = [...held].flatMap((file) => this.#asideOf(outcomes.get(file) as Outcome, nameOf(file)) ?? []);
    return [...outcomes.values(), ...asides]
      .map((outcome) => {
        const why = obstacles.get(outcome.path);
        return why ? { ...outcome, change: undefined, moveTo: undefined, takenBack: [], why } : outcome;
      })
      .filter((outcome) => isActed(outcome) || outcome.why)
      .sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  /** A last copy, another branch's file or one too large to take back may have overwritten the user's. That one comes back elsewhere. */
  #asideOf({ path: file, change, takenBack }: Outcome, name: string): Outcome | undefined {
    const [first] = this.#steps.get(file) ?? [];
    if (!first || first.doubt || takenBack.includes(first) || this.ref.flat || this.banOn(file)) return undefined;
    const [staying, earlier] = [change?.to ?? this.#observe(file), first.saved?.()];
    if (earlier?.kind !== 'file' || (staying.kind === 'file' && staying.bytes.includes(earlier.bytes)))
      return undefined;
    const folder = `before-undo-${hashOf(file + hashOf(earlier.bytes)).slice(0, 8)}`;
    const aside = path.join(this.#places.notes, folder, path.basename(file));
    if (lstatQuietly(aside)) return undefined;
    const why = `what ${name} held before, since it cannot go back there`;
    return { ...this.#unchanged(aside), asideOf: file, change: { from: ABSENT, to: earlier, isReplaced: true }, why };
  }

  #isOwn(file: string): boolean {
    return !this.ref.flat && (file === this.#places.plan || contains(this.#places.notes, file));
  }

  #unchanged(file: string): Outcome {
    const isOutside = !this.#isOwn(file) && !this.history.folders.some((folder) => contains(folder, file));
    return { path: file, fromScan: false, isOutside, isPlan: file === this.#places.plan, takenBack: [] };
  }

  /** Why this path is never written, whatever a record says. */
  banOn(file: string): string | undefined {
    const { home, sessions } = this.#places;
    if (!path.isAbsolute(file) || file.includes('\0')) return 'its path is not one of this machine';
    if (!this.#isOwn(file) && (contains(home, file) || contains(sessions, file)))
      return "it is one of Copilot's own files";
    if (/(?:^|[\\/])\.git(?:[\\/]|$)/i.test(file)) return 'a repository is never written';
    const folders = this.history.folders.filter((folder) => contains(folder, file));
    const isThere = (folder: string) => this.#removedFolders.has(folder) || fs.existsSync(folder);
    return folders.length > 0 && !folders.some(isThere) ? `${folders[0]} is gone` : undefined;
  }

  #observe(file: string): Observed {
    if (!this.#observed.has(file)) {
      const hasNoFile = directPath(file) !== file || lstatQuietly(file)?.isDirectory();
      this.#observed.set(file, hasNoFile ? ABSENT : observe(file, LIMITS.fileBytes));
    }
    return this.#observed.get(file) as Observed;
  }

  #outcomeOf(file: string, holdOf: (step: FileStep) => string | undefined): Outcome {
    const unchanged = this.#unchanged(file);
    const ban = this.banOn(file);
    if (ban) return { ...unchanged, why: ban };
    const steps = this.#steps.get(file) ?? [];
    const left = { ...unchanged, fromScan: steps.some((step) => step.fromScan) };
    const from = this.#observe(file);
    if (from.kind === 'uncaptured') return { ...left, why: from.why };
    const { state: to, why, fromScan, takenBack, newFolder, folderModes } = walkBack(steps, from, holdOf);
    if (isSameState(from, to)) return { ...left, why, takenBack };
    return {
      ...unchanged,
      change: { from, to, newFolder, folderModes, isReplaced: takenBack.some((step) => step.isReplaced) },
      why: why && `it goes only part of the way back: at that point, ${why}`,
      fromScan,
      takenBack,
    };
  }
}

/** Hard links are one file under several names, so each name gets the steps that were made under the others. */
function withHardLinks(steps: ReadonlyMap<string, readonly FileStep[]>): Map<string, readonly FileStep[]> {
  const merged = new Map(steps);
  const byInode = new Map<string, string[]>();
  for (const [file, own] of steps) {
    const stats = lstatQuietly(file);
    const isInPlace = !own.some(({ isReplaced }) => isReplaced);
    const key = `${stats?.dev}:${stats?.ino}`;
    if (stats?.isFile() && stats.nlink > 1 && isInPlace) byInode.set(key, [...(byInode.get(key) ?? []), file]);
  }
  for (const names of byInode.values()) {
    const all = names
      .flatMap((name) => steps.get(name) ?? [])
      .sort((a, b) => a.turn - b.turn || (a.order ?? 0) - (b.order ?? 0));
    for (const name of names) merged.set(name, all);
  }
  return merged;
}
