import { createHash } from 'node:crypto';
import path from 'node:path';
import type { Environment } from '../../base/environment';
import type { FileState } from '../../store/journal/file-state';
import { contains } from '../../workspace/containment';
import { askGit } from '../../workspace/git';

/** A file as a commit has it. */
export function committedState(
  environment: Environment,
  folders: readonly string[],
  commit: string,
  file: string,
): FileState | undefined {
  const folder = folders.find((candidate) => contains(candidate, file));
  if (!folder || !/^[0-9a-f]{40,64}$/.test(commit)) return undefined;
  const name = `./${path.relative(folder, file).replaceAll(path.sep, '/')}`;
  const [, mode] = /^100(644|755) blob /.exec(String(askGit(environment, folder, 'ls-tree', commit, '--', name))) ?? [];
  // With the filters that a checkout applies, such as the one for line ends.
  const bytes = mode && askGit(environment, folder, 'cat-file', '--filters', `${commit}:${name}`);
  return bytes ? { kind: 'file', bytes, mode: Number.parseInt(mode, 8) } : undefined;
}

export const gitHashOf = (bytes: Buffer): string =>
  createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
