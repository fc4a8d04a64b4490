import fs from 'node:fs';
import path from 'node:path';
import { atBestEffort } from '../base/errors';
import { inDiskCase } from '../base/letter-case';

const MAX_LINKS = 40;

/** Joins without normalising, because the system takes `link/..` to the parent of the link's target. */
const below = (folder: string, file: string) => (path.isAbsolute(file) ? file : folder + path.sep + file);

/** Where an absolute path leads, through links, whether or not anything is there yet. Undefined for a loop of links. */
export function realPathOf(file: string, links = { left: MAX_LINKS }): string | undefined {
  const real = atBestEffort(() => fs.realpathSync.native(file));
  // Other systems give the disk's own letter case by themselves.
  if (real !== undefined) return process.platform === 'linux' ? inDiskCase(real) : real;
  if (path.dirname(file) === file) return file;
  const parent = realPathOf(path.dirname(file), links);
  if (parent === undefined) return undefined;
  const place = path.join(parent, path.basename(file));
  const target = atBestEffort(() => fs.readlinkSync(place));
  if (target === undefined) return place;
  return links.left-- > 0 ? realPathOf(below(parent, target), links) : undefined;
}

/** By spelling alone: for paths that are real already. */
export function contains(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative !== '..' && !relative.startsWith(`..${path.sep}`) && !path.isAbsolute(relative);
}

/** Whether reading or writing `file` stays within the folders. A relative path starts from the first folder. */
export function isInside(folders: readonly string[], file: string): boolean {
  const roots = folders.filter((folder) => path.isAbsolute(folder));
  if (roots[0] === undefined || file.includes('\0') || file.length > 4096) return false;
  const realRoots = roots.flatMap((root) => realPathOf(root) ?? []);
  // A caller may open the path as it is or normalise it first, and the two can lead to different places.
  return [below(roots[0], file), path.resolve(roots[0], file)].every((spelling) => {
    const real = realPathOf(spelling);
    return real !== undefined && realRoots.some((root) => contains(root, real));
  });
}
