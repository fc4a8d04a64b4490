import os from 'node:os';
import path from 'node:path';
import type { Environment } from './base/environment';
import { rememberKeys } from './base/text/mask';
import { reportFailure } from './cli/failure';
import { keysIn } from './model/secrets';

function readEnvironment(): Environment {
  const variables = { ...process.env };
  const user = os.homedir();
  const isWindows = process.platform === 'win32';
  const systemCache = process.platform === 'darwin' ? path.join(user, 'Library', 'Caches') : path.join(user, '.cache');
  return {
    home: path.resolve(variables.COPILOT_HOME || path.join(user, '.copilot')),
    cacheDir: path.resolve(variables.XDG_CACHE_HOME || (isWindows && variables.LOCALAPPDATA) || systemCache, 'ctxdeck'),
    configDir: path.resolve(
      variables.XDG_CONFIG_HOME || (isWindows && variables.APPDATA) || path.join(user, '.config'),
      'ctxdeck',
    ),
    cwd: currentFolder() ?? user,
    variables,
  };
}

/** Undefined if the folder has been removed under the shell. */
function currentFolder(): string | undefined {
  try {
    return process.cwd();
  } catch {
    return undefined;
  }
}

async function main(): Promise<void> {
  const environment = readEnvironment();
  rememberKeys(keysIn(environment.variables));
  const args = process.argv.slice(2);
  // The plain dashboard has nothing to parse, and its first frame should not wait for the parser.
  if (args.length === 0) await (await import('./cli/dashboard')).openDashboard(environment, {});
  else await (await import('./cli/program')).runProgram(environment, args);
}

main().catch(reportFailure);
