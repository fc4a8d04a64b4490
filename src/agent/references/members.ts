import fs from 'node:fs';
import path from 'node:path';
import { UserError } from '../../base/errors';
import { formatBytes } from '../../base/text/format';
import { contains } from '../../workspace/containment';
import { isSecret } from '../../workspace/secrets';
import type { Disk } from './disk';
import type { LeftOut, ReasonLeftOut } from './reference';
import type { Target } from './targets';

const MOST_FILES = 5000;

export const countLeftOut = (leftOut: LeftOut, reason: ReasonLeftOut): void => {
  leftOut[reason] = (leftOut[reason] ?? 0) + 1;
};

/** `a (3), b (2)`: the few that weigh the most. */
export const nameLargest = (sized: { name: string; size: number }[], format: (size: number) => string): string =>
  sized
    .toSorted((a, b) => b.size - a.size)
    .slice(0, 5)
    .map(({ name, size }) => `${name} (${format(size)})`)
    .join(', ');

function commonFolderOf(sorted: string[]): string {
  let folder = path.dirname(sorted[0] ?? '');
  while (!contains(folder, sorted.at(-1) ?? '') && path.dirname(folder) !== folder) folder = path.dirname(folder);
  return folder;
}

/** The files of a folder or a glob that may be sent, as far as their names tell. */
export async function membersOf(
  target: Extract<Target, { kind: 'folder' | 'glob' }>,
  roots: string[],
  disk: Disk,
): Promise<{ files: string[]; leftOut: LeftOut }> {
  const found = await disk.match(target.path, target.kind === 'glob' ? target.pattern : '**');
  if (found.isTruncated) throw new UserError('covers too much of the disk to search. Name a smaller part.');
  const allowed = [...roots.flatMap((root) => disk.realPath(root) ?? []), ...target.outside];
  const rootOf = (file: string) => allowed.find((root) => contains(root, file));

  const base = disk.realPath(commonFolderOf(found.files));

  async function visibleIn(folder: string | undefined): Promise<((name: string) => boolean) | undefined> {
    let root = folder && rootOf(folder);
    if (!folder || !root) return undefined;
    // Git applies the rules of the folders above, so it need list only the part that matched. A walk has to start at the top.
    const isBelowBase = base && contains(root, base) && contains(base, folder);
    if (isBelowBase && ((await disk.list(base)).isRepository || (await disk.list(root)).isTruncated)) root = base;
    const { files, isTruncated } = await disk.list(root);
    if (isTruncated) throw new UserError('lies among too many files to tell which are ignored. Name a smaller folder.');
    const prefix = folder === root ? '' : `${path.relative(root, folder).replaceAll(path.sep, '/')}/`;
    return (name) => files.has(prefix + name);
  }

  const folders = new Map<string, Awaited<ReturnType<typeof visibleIn>>>();
  const leftOut: LeftOut = {};
  const listed: string[] = [];
  for (const file of found.files) {
    const folder = path.dirname(file);
    if (!folders.has(folder)) folders.set(folder, await visibleIn(disk.realPath(folder)));
    const isVisible = folders.get(folder);
    if (!isVisible) countLeftOut(leftOut, 'outside');
    else if (isVisible(path.basename(file))) listed.push(file);
    else countLeftOut(leftOut, 'ignored');
  }
  if (listed.length > MOST_FILES) {
    const sized = listed.map((file) => ({
      name: file,
      size: fs.lstatSync(file, { throwIfNoEntry: false })?.size ?? 0,
    }));
    const largest = nameLargest(sized, formatBytes).replaceAll(roots[0] + path.sep, '');
    throw new UserError(`has ${listed.length} files, and the limit is ${MOST_FILES}. The largest are ${largest}.`);
  }
  const files = listed.filter((file) => {
    const real = disk.realPath(file);
    const reason = !real || !rootOf(real) ? 'outside' : (isSecret(file) || isSecret(real)) && 'secret';
    if (reason) countLeftOut(leftOut, reason);
    return !reason;
  });
  return { files, leftOut };
}
