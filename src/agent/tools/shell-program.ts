import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { findProgram, type Surroundings, SYSTEM, withSafePath } from '../../base/programs';
import { withoutSecrets } from '../../model/secrets';

const VERSION_MS = 10_000;
/** Otherwise PowerShell writes in the system's code page, such as GBK. */
const AS_UTF8 = '$OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false); ';
/** Every Windows that Node runs on has this version, and by default it refuses scripts such as npm.ps1. */
const WINDOWS_POWERSHELL = 'Windows PowerShell 5.1. It has no && or ||, and npm and npx run as npm.cmd and npx.cmd';

/** The program that runs the agent's commands. */
export interface ShellProgram {
  file: string;
  /** For the model: which shell it is, and its version. */
  description: string;
  argsFor(command: string): string[];
}

const versions = new Map<string, string | undefined>();

/** Each program is asked once, so that the system prompt stays the same and the provider's cache holds. */
function versionOf(file: string, flag: string, surroundings: Surroundings, folder: string): string | undefined {
  if (!versions.has(file)) {
    const { stdout } = spawnSync(file, [flag], {
      cwd: path.dirname(file),
      env: withoutSecrets(withSafePath(surroundings, folder)),
      stdio: ['ignore', 'pipe', 'ignore'],
      encoding: 'utf8',
      timeout: VERSION_MS,
      windowsHide: true,
    });
    versions.set(file, /\d+\.\d+/.exec(stdout ?? '')?.[0]);
  }
  return versions.get(file);
}

function findPowerShell(surroundings: Surroundings, folder: string): ShellProgram | undefined {
  const argsFor = (command: string) => ['-NoProfile', '-NonInteractive', '-Command', AS_UTF8 + command];
  // A launcher such as pwsh.cmd will not do, since cmd.exe would cut a command at its first line end.
  const found = (name: string) => [surroundings, SYSTEM].flatMap((among) => findProgram(name, among, folder) ?? []);
  for (const file of found('pwsh.exe')) {
    const version = versionOf(file, '-Version', surroundings, folder);
    if (version) return { file, description: `PowerShell ${version}`, argsFor };
  }
  const [file] = found('powershell.exe');
  return file ? { file, description: WINDOWS_POWERSHELL, argsFor } : undefined;
}

function findPosixShell(surroundings: Surroundings, folder: string): ShellProgram | undefined {
  const argsFor = (command: string) => ['-c', command];
  const bash = findProgram('bash', surroundings, folder);
  if (bash) {
    const description = `bash ${versionOf(bash, '--version', surroundings, folder) ?? ''}`.trim();
    return { file: bash, description, argsFor };
  }
  const file = findProgram('sh', SYSTEM);
  return file ? { file, description: 'POSIX sh, without the extensions of bash', argsFor } : undefined;
}

/** On Windows it is PowerShell 7 if one starts, and otherwise the system's own. It is never a file of the project. */
export const findShell = (surroundings: Surroundings, folder: string, platform = process.platform) =>
  (platform === 'win32' ? findPowerShell : findPosixShell)(surroundings, folder);
