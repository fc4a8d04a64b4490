import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';

/** A repository's own configuration could otherwise run a program, refresh the index or fetch. */
const READ_ONLY = ['--no-optional-locks', '-c', 'core.fsmonitor=false', '-c', 'core.untrackedCache=false'];
const VARIABLES = { GIT_NO_LAZY_FETCH: '1', GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
const TIME_LIMIT_MS = 30_000;
const SUBMODULE_MODE = '160000';

/** Windows looks for a program in the current folder first, and that may be anyone's repository. */
export const NEUTRAL_FOLDER = path.dirname(process.execPath);

export interface GitFiles {
  files: string[];
  /** Submodules and other repositories inside this one. Git does not look into them. */
  nested: string[];
  isTruncated: boolean;
}

/** What git sees below `root`. Undefined where git is missing, or has no say: outside a repository or in an ignored folder. */
export async function gitFiles(root: string, signal?: AbortSignal): Promise<GitFiles | undefined> {
  const git = (...args: string[]) =>
    execa('git', ['-C', path.resolve(root), ...READ_ONLY, ...args], {
      cwd: NEUTRAL_FOLDER,
      env: VARIABLES,
      stdin: 'ignore',
      stderr: 'ignore',
      timeout: TIME_LIMIT_MS,
      cancelSignal: signal,
      reject: false,
    });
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
  if (listed.failed && !listed.isMaxBuffer) return undefined;
  if (!listed.stdout && !(await git('check-ignore', '-q', '.')).failed) return undefined;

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
