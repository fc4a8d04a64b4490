import { spawnSync } from 'node:child_process';
import path from 'node:path';
import type { FileState } from '../../store/journal/file-state';
import { contains } from '../../workspace/containment';
import { LIMITS } from '../limits';

const TIME_LIMIT_MS = 10_000;

/** A file as a commit has it. It only reads, and gives undefined where there is no git. */
export function committedState(
  folders: readonly string[],
  commit: string,
  file: string,
  variables: NodeJS.ProcessEnv,
): FileState | undefined {
  const folder = folders.find((candidate) => contains(candidate, file));
  if (!folder || !/^[0-9a-f]{40,64}$/.test(commit)) return undefined;
  const git = (...args: string[]) => {
    const { status, stdout } = spawnSync('git', ['-C', folder, '--literal-pathspecs', ...args], {
      env: { ...variables, GIT_NO_LAZY_FETCH: '1', GIT_DIR: undefined, GIT_WORK_TREE: undefined },
      maxBuffer: LIMITS.fileBytes,
      timeout: TIME_LIMIT_MS,
    });
    return status === 0 ? stdout : undefined;
  };
  const name = `./${path.relative(folder, file).replaceAll(path.sep, '/')}`;
  const [, mode] = /^(100644|100755) blob /.exec(git('ls-tree', commit, '--', name)?.toString() ?? '') ?? [];
  // With the filters that a checkout applies, such as the one for line ends.
  const bytes = mode && git('cat-file', '--filters', `${commit}:${name}`);
  return bytes ? { kind: 'file', bytes, mode: Number.parseInt(mode, 8) & 0o777 } : undefined;
}
