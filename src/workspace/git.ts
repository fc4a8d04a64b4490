import path from 'node:path';
import { execa, execaSync } from 'execa';
import { findProgram, type Surroundings, withSafePath } from '../base/programs';
import { withoutSecrets } from '../model/secrets';

/** A repository's own configuration could otherwise run a program or refresh the index. */
const READ_ONLY = ['--no-optional-locks', '-c', 'core.fsmonitor=false', '-c', 'core.untrackedCache=false'];
/** Git does not fetch, and reads the folder's repository even if ctxdeck was started from another one's hook. */
const VARIABLES = { GIT_NO_LAZY_FETCH: '1', GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
const TIME_LIMIT_MS = 30_000;

/** How to start a git command that only reads. Undefined where there is no git. */
function gitCommand(surroundings: Surroundings, folder: string, args: string[]) {
  const program = findProgram('git', surroundings, folder);
  if (!program) return undefined;
  const options = {
    cwd: path.dirname(program),
    // A repository's filters are programs, so they get no key.
    env: { ...withoutSecrets(withSafePath(surroundings, folder)), ...VARIABLES },
    extendEnv: false,
    stdin: 'ignore',
    stderr: 'ignore',
    stripFinalNewline: false,
    timeout: TIME_LIMIT_MS,
    reject: false,
  } as const;
  return { program, args: ['-C', path.resolve(folder), ...READ_ONLY, ...args], options };
}

/** The output of a git command that only reads, with paths taken literally. Undefined if it fails, or there is no git. */
export function askGit(surroundings: Surroundings, folder: string, ...args: string[]): Buffer | undefined {
  const git = gitCommand(surroundings, folder, ['--literal-pathspecs', ...args]);
  if (!git) return undefined;
  const { failed, stdout } = execaSync(git.program, git.args, { ...git.options, encoding: 'buffer' });
  return failed ? undefined : Buffer.from(stdout);
}

/** Runs a git command that only reads, without blocking the thread. Undefined where there is no git. */
export async function runGit(surroundings: Surroundings, folder: string, args: string[], signal?: AbortSignal) {
  const git = gitCommand(surroundings, folder, args);
  return git && (await execa(git.program, git.args, { ...git.options, cancelSignal: signal }));
}
