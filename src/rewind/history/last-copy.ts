import path from 'node:path';
import { hashOf } from '../../store/captures/blobs';
import { lstatQuietly } from '../../store/journal/folders';
import { contains } from '../../workspace/containment';
import { isArchive, isGenerated, sampleOf, startKeyOf } from '../capture/sources';
import type { FileStep, StepGroup } from './step';

const EMPTY = hashOf('');

export interface Known {
  /** Whether the rewind knows what became of this path. Of any other, only the disk tells. */
  isKnown(file: string): boolean;
  nameOf(file: string): string;
}

export interface Undoing extends Known {
  isTakenBack(step: FileStep): boolean;
}

function byKey(
  steps: readonly FileStep[],
  keyOf: (step: FileStep) => string | undefined,
): Map<string | undefined, FileStep[]> {
  const found = new Map<string | undefined, FileStep[]>();
  for (const step of steps) {
    const key = keyOf(step);
    if (key !== undefined) (found.get(key) ?? (found.set(key, []).get(key) as FileStep[])).push(step);
  }
  return found;
}

/** Tells what the agent made in an ignored folder or outside, by a command or with a file tool. */
function madeIn(groups: readonly StepGroup[]): (file: string) => boolean {
  const made = new Set(
    groups.flatMap(({ made = [], steps }) => [
      ...made,
      ...steps.flatMap(({ path, effect, isFromCommand }) => (effect?.isCreation && !isFromCommand ? path : [])),
    ]),
  );
  return (file) => [...withFolders([file])].some((one) => made.has(one));
}

/** A command that removed only what the agent had made can have brought in nothing else. */
const bringsIn = ({ effect }: FileStep, { lost }: StepGroup, isMade: (file: string) => boolean) =>
  Boolean(effect?.isBroughtIn) && !(lost.length > 0 && lost.every(isMade));

/** The sources that are no longer on the disk, although no record says so. */
const vanishedIn = ({ sources }: StepGroup, isKnown: Known['isKnown']) =>
  sources.filter((source) => !isKnown(source) && !lstatQuietly(source));

/**
 * Tells what no one would miss, unless a command is known to have read it. What the agent made is so only if nothing
 * else is gone, since it may have been a stop on the way.
 */
function disposableIn(groups: readonly StepGroup[], { isKnown, nameOf }: Known): (file: string) => boolean {
  const isMade = madeIn(groups);
  const isFromTool = (file: string) =>
    !/^(?:\.\.|~|\/|\w:)/.test(nameOf(file)) && nameOf(file).split(/[\\/]/).some(isGenerated);
  const read = groups.flatMap(({ sources }) => sources).filter(isFromTool);
  const isRebuilt = (file: string) =>
    isFromTool(file) && !read.some((source) => contains(source, file) || contains(file, source));
  const missing = groups.flatMap((group) => [
    ...group.lost,
    ...vanishedIn(group, isKnown),
    ...group.steps.flatMap((step) => (step.isUnsaved || bringsIn(step, group, isMade) ? step.path : [])),
  ]);
  const isAllElseThere = missing.every((file) => isMade(file) || isRebuilt(file));
  return (file) => isRebuilt(file) || (isAllElseThere && isMade(file));
}

/** Whether something that would be missed is gone for good. The model may have read it, and written it anywhere. */
export function hasLosses(groups: readonly StepGroup[], known: Known): boolean {
  const isDisposable = disposableIn(groups, known);
  const removed = ({ steps }: StepGroup) =>
    steps.flatMap((it) => (it.isUnsaved && it.effect?.isRemoval ? it.path : []));
  return groups.some(
    (group) => ![...group.lost, ...vanishedIn(group, known.isKnown), ...removed(group)].every(isDisposable),
  );
}

/**
 * The steps that must not be taken back, each with its reason, because what they wrote may be the last copy of
 * something that does not come back. `groups` are oldest first.
 */
export function lastCopies(groups: readonly StepGroup[], undoing: Undoing): Map<FileStep, string> {
  const { isTakenBack, isKnown, nameOf } = undoing;
  const isDisposable = disposableIn(groups, undoing);
  const isMade = madeIn(groups);
  /** What later commands removed for good, by its name and by how it began. */
  const lostByName = new Map<string, string>();
  const lostByStart = new Map<string, string>();
  const holds = new Map<FileStep, string>();
  const goneLater: string[] = [];
  for (const group of groups.toReversed()) {
    const { steps, sources, read = [], lost, lostStarts = {}, hold } = group;
    const changed = steps.filter(({ effect }) => effect?.beforeKey !== effect?.afterKey);
    const origins = byKey(changed, ({ effect }) => effect?.beforeKey);
    const written = new Set(changed.map(({ effect }) => effect?.afterKey));
    const removed = steps.filter((step) => step.effect?.isRemoval && !isTakenBack(step));
    const gone = [
      ...lost,
      // A file that was only renamed keeps its own copy, and no other.
      ...removed.filter(({ effect }) => !effect?.beforeKey || !written.has(effect.beforeKey)).map((step) => step.path),
      ...sources.flatMap((source) => goneLater.find((file) => contains(source, file)) ?? []),
      ...vanishedIn(group, isKnown),
    ];
    const missed = gone.filter((file) => !isDisposable(file));
    // Over an existing file, a command may have unpacked or filtered what it read, and then removed that.
    const isTaken = (file: string) => lost.includes(file) || goneLater.includes(file) || isKnown(file);
    const consumed = missed.filter((file) => read.includes(file) && isTaken(file) && !isGenerated(file));
    const comesBack = new Set([...origins].flatMap(([key, from]) => (from.some(isTakenBack) ? [key] : [])));
    const reasonFor = (step: FileStep): string | undefined => {
      const { path: file, effect } = step;
      if (!effect?.afterKey || effect.afterKey === EMPTY || comesBack.has(effect.afterKey)) return undefined;
      const [origin] = effect.afterKey === effect.beforeKey ? [] : (origins.get(effect.afterKey) ?? []);
      if (origin) return `it is the last copy of ${nameOf(origin.path)}, which does not come back`;
      const source = (isArchive(file) ? gone : effect.isCreation ? missed : consumed).find((other) => other !== file);
      // The model may have read a file, and written it out again.
      const rewritten = effect.isCreation
        ? (lostByName.get(path.basename(file)) ??
          (lostByStart.size > 0 && lostByStart.get(startKeyOf(sampleOf(file) ?? ''))))
        : undefined;
      const copied = source ?? effect.copiedFrom?.find((other) => missed.includes(other)) ?? rewritten;
      if (copied) return `it may hold the last copy of ${nameOf(copied)}, which does not come back`;
      return bringsIn(step, group, isMade) ? 'it was brought in from elsewhere, and may be the last copy' : undefined;
    };
    for (const step of steps) {
      const reason = hold ?? reasonFor(step);
      if (reason) holds.set(step, reason);
    }
    for (const file of [...lost, ...removed.map((step) => step.path)]) goneLater.push(file);
    for (const file of lost.filter((one) => !isDisposable(one))) {
      lostByName.set(path.basename(file), file);
      if (lostStarts[file]) lostByStart.set(lostStarts[file], file);
    }
  }
  return holds;
}

/** These paths and all their folders. */
export function withFolders(files: Iterable<string>): Set<string> {
  const all = new Set<string>();
  for (let file of files) for (; !all.has(file); file = path.dirname(file)) all.add(file);
  return all;
}
