import path from 'node:path';
import type { Surroundings } from '../../base/programs';
import type { Head } from '../../store/captures/records';
import { fileStamp, statQuietly } from '../../store/home/stamp';
import { askGit } from '../../workspace/git';

export const gitLines = (surroundings: Surroundings, repository: string, ...args: string[]): string[] =>
  (askGit(surroundings, repository, ...args)?.toString() ?? '').split(/[\n\0]/).filter(Boolean);

const known = new Map<string, { head: Head; files: string[]; stamp: string }>();

const stampOf = (files: readonly string[]) => files.map((file) => fileStamp(statQuietly(file))).join();

/** What a repository has checked out. Git is asked again only once one of the files that say so has changed. */
function checkedOut(surroundings: Surroundings, repository: string): Head {
  const last = known.get(repository);
  if (last && last.stamp === stampOf(last.files)) return last.head;
  const git = (...args: string[]) => gitLines(surroundings, repository, ...args);
  const [branch] = git('symbolic-ref', '--quiet', '--short', 'HEAD');
  const names = ['HEAD', 'logs/HEAD', 'logs/refs/stash', 'packed-refs', 'reftable/tables.list', `refs/heads/${branch}`];
  const files = git('rev-parse', ...names.flatMap((name) => ['--git-path', name])).map((file) =>
    path.resolve(repository, file),
  );
  const stamp = stampOf(files);
  const [commit] = git('rev-parse', '--quiet', '--verify', 'HEAD');
  const head = { branch, commit, stashes: git('rev-list', '--walk-reflogs', '--ignore-missing', 'refs/stash', '--') };
  if (files.length > 0) known.set(repository, { head, files, stamp });
  return head;
}

/** With `withTips`, it also notes where each branch is, which always takes a call of git. */
export function headOf(surroundings: Surroundings, repository: string, withTips = false): Head {
  const head = checkedOut(surroundings, repository);
  if (!withTips) return head;
  const lines = gitLines(
    surroundings,
    repository,
    'for-each-ref',
    '--format=%(refname:lstrip=2) %(objectname)',
    'refs/heads',
  );
  return { ...head, tips: Object.fromEntries(lines.map((line) => line.split(' '))) };
}
