import fs from 'node:fs';
import path from 'node:path';
import glob from 'fast-glob';
import { spelledOnDisk } from '../../base/files';
import { isInside, realPathOf } from '../../workspace/containment';
import type { Disk } from './disk';
import { expandHome, findMentions, isNetworkPath, isUrl, type Mention, PIPED } from './mentions';
import type { ReferenceOptions } from './reference';

export interface LineRange {
  first: number;
  last: number;
}

type NamedTarget =
  | { kind: 'url' }
  | { kind: 'piped' }
  | { kind: 'file'; path: string; lines?: LineRange }
  | { kind: 'folder'; path: string }
  | { kind: 'glob'; path: string; pattern: string };

/** What a mention names. `outside` has the real paths by which it leaves the session's folders. */
export type Target = NamedTarget & { label: string; start: number; end: number; outside: string[] };

const LINE_RANGE = /^(.+?)(?::|#L)(\d+)(?:-L?(\d+))?$/;
const LOOKS_LIKE_PATH = /\/|\.\w+$|\*\./;
const HOLDS_SENTENCE = /[.,;:!?)]$|\w\*\*$|[，。；、]|[^/]@/;
const MOST_ALTERNATIVES = 1000;
const MOST_GLOB_READINGS = 3;

export const rootsOf = ({ cwd, folders = [] }: ReferenceOptions): string[] => [...new Set([cwd, ...folders])];

export const isAllowed = ({ allowOutside = false }: ReferenceOptions, outside: string[]): boolean =>
  outside.every((place) => (typeof allowOutside === 'boolean' ? allowOutside : allowOutside.includes(place)));

export function statOf(file: string): fs.Stats | undefined {
  try {
    return fs.statSync(file, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

const placesOutside = (roots: string[], places: string[]) =>
  places.flatMap((place) => (isInside(roots, place) ? [] : (realPathOf(place) ?? place)));

function pathNamed(name: string, root: string): (NamedTarget & { path: string }) | undefined {
  const whole = spelledOnDisk(path.resolve(root, expandHome(name)));
  const stats = statOf(whole);
  if (stats) return { kind: stats.isDirectory() ? 'folder' : 'file', path: whole };
  const [, stem, first, last = first] = LINE_RANGE.exec(name) ?? [];
  const file = stem && spelledOnDisk(path.resolve(root, expandHome(stem)));
  if (!file || !statOf(file)?.isFile()) return undefined;
  return { kind: 'file', path: file, lines: { first: Number(first), last: Number(last) } };
}

/** The folders that a pattern would search. None if it is a negation, or has too many alternatives to expand. */
function basesOf(pattern: string, root: string): string[] {
  const groups = pattern.split('{').slice(1);
  const alternatives = groups.reduce((product, group) => product * group.split(/,|\.\./).length, 1);
  if (/^!|\d{4}\.\.|\.\.\d{4}/.test(pattern) || alternatives > MOST_ALTERNATIVES) return [];
  try {
    const patterns = glob.generateTasks(pattern).flatMap((task) => task.positive);
    const bases = patterns.flatMap((one) => glob.generateTasks(one).map((task) => path.resolve(root, task.base)));
    return [...new Set(bases)].filter(statOf);
  } catch {
    return [];
  }
}

/** Leading folders that exist are meant as they are, such as `app/[id]/(shop)/`. */
function patternOf(name: string, root: string): string {
  const segments = name.replace(/\/$/, '/**').split('/');
  const folderAt = (count: number) => expandHome(`${segments.slice(0, count).join('/')}/`);
  let known = 0;
  while (known < segments.length - 1 && statOf(path.resolve(root, folderAt(known + 1)))) known++;
  return (known > 0 ? glob.convertPathToPattern(folderAt(known)) : '') + segments.slice(known).join('/');
}

async function globNamed(name: string, options: ReferenceOptions, disk: Disk) {
  const roots = rootsOf(options);
  for (const root of roots) {
    const pattern = patternOf(name, root);
    const bases = basesOf(pattern, root);
    if (bases.length === 0) continue;
    const outside = placesOutside(roots, bases);
    const found = isAllowed(options, outside) ? await disk.match(root, pattern) : undefined;
    if (!found || found.files.length > 0 || found.isTruncated)
      return { kind: 'glob' as const, path: root, pattern, outside };
  }
  return undefined;
}

async function targetOf(
  { start, readings }: Mention,
  options: ReferenceOptions,
  disk: Disk,
): Promise<Target | undefined> {
  const roots = rootsOf(options);
  // Each pattern costs a search, so readings that plainly hold part of the sentence are not tried as one.
  const patterns = readings
    .filter(({ name }) => /[*?[{]/.test(name) && !HOLDS_SENTENCE.test(name))
    .slice(0, MOST_GLOB_READINGS);
  for (const reading of readings) {
    const { name: label, end } = reading;
    if (label === PIPED && options.piped !== undefined) return { kind: 'piped', label, start, end, outside: [] };
    if (isUrl(label)) return { kind: 'url', label, start, end, outside: [] };
    if (isNetworkPath(label) && !roots.some((root) => label.startsWith(root))) continue;
    const named = roots.map((root) => pathNamed(label, root)).find(Boolean);
    if (named) return { ...named, label, start, end, outside: placesOutside(roots, [named.path]) };
    for (const spelling of new Set(
      patterns.includes(reading) ? [label, label.normalize(), label.normalize('NFD')] : [],
    )) {
      const matched = await globNamed(spelling, options, disk);
      if (matched) return { ...matched, label, start, end };
    }
  }
  return undefined;
}

/** The mentions that name something, each by its longest reading that does. */
export async function findTargets(prompt: string, options: ReferenceOptions, disk: Disk) {
  const targets: Target[] = [];
  const unmatched: string[] = [];
  for (const mention of findMentions(prompt)) {
    if (mention.start < (targets.at(-1)?.end ?? 0)) continue;
    const target = await targetOf(mention, options, disk);
    const missing = mention.readings.findLast(({ name }) => LOOKS_LIKE_PATH.test(name));
    if (target) targets.push(target);
    else if (missing) unmatched.push(missing.name);
  }
  return { targets, unmatched };
}
