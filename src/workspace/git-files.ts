import fs from 'node:fs';
import path from 'node:path';
import { INHERITED } from '../base/programs';
import { runGit } from './git';

const SUBMODULE_MODE = '160000';

export interface GitFiles {
  files: string[];
  /** Submodules and other repositories inside this one. Git does not look into them. */
  nested: string[];
  isTruncated: boolean;
}

/** What git sees below `root`. Undefined where git is missing, or has no say: outside a repository or in an ignored folder. */
export async function gitFiles(root: string, signal?: AbortSignal): Promise<GitFiles | undefined> {
  const git = (...args: string[]) => runGit(INHERITED, root, args, signal);
  const listed = await git(
    'ls-files',
    '-z',
    '-t',
    '--stage',
    '--cached',
    '--deleted',
    '--others',
    '--exclude-standard',
  );
  if (!listed || (listed.failed && !listed.isMaxBuffer)) return undefined;
  if (!listed.stdout && !(await git('check-ignore', '-q', '.'))?.failed) return undefined;

  const files = new Set<string>();
  const nested = new Set<string>();
  for (const record of listed.stdout.split('\0').slice(0, -1)) {
    const tag = record[0];
    const file = record.slice(tag === '?' ? 2 : record.indexOf('\t') + 1);
    // R is deleted from the disk, and S is outside a sparse checkout or has local changes hidden.
    if (tag === 'R') files.delete(file);
    else if (tag === '?' ? file.endsWith('/') : record.startsWith(SUBMODULE_MODE, 2))
      nested.add(file.replace(/\/$/, ''));
    else if (tag !== 'S' || fs.existsSync(path.join(root, file))) files.add(file);
  }
  nested.delete('.');
  return { files: [...files], nested: [...nested], isTruncated: listed.isMaxBuffer };
}
