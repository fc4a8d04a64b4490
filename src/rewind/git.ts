import { spawnSync } from 'node:child_process';
import { withoutSecrets } from '../model/secrets';
import type { Environment } from '../runtime/environment';
import { NEUTRAL_FOLDER } from '../workspace/git-files';
import { LIMITS } from './limits';

const TIME_LIMIT_MS = 10_000;

/** The output of a git command that only reads. Undefined if it fails, as it does where there is no git. */
export function askGit({ variables }: Environment, folder: string, ...args: string[]): Buffer | undefined {
  const { status, stdout } = spawnSync('git', ['-C', folder, '--literal-pathspecs', ...args], {
    cwd: NEUTRAL_FOLDER,
    // A repository's filters are programs.
    env: { ...withoutSecrets(variables), GIT_NO_LAZY_FETCH: '1', GIT_DIR: undefined, GIT_WORK_TREE: undefined },
    maxBuffer: LIMITS.fileBytes,
    timeout: TIME_LIMIT_MS,
  });
  return status === 0 ? stdout : undefined;
}
