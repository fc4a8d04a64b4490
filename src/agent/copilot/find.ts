import fs from 'node:fs';
import path from 'node:path';
import type { Environment } from '../../runtime/environment';

function isExecutable(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/** The installed Copilot CLI. Unlike `which`, it never looks in the current folder, which may be anyone's repository. */
export function findCopilot({ variables }: Pick<Environment, 'variables'>): string | undefined {
  const names = process.platform === 'win32' ? ['copilot.exe', 'copilot.cmd'] : ['copilot'];
  return (variables.PATH ?? variables.Path ?? '')
    .split(path.delimiter)
    .map((folder) => folder.replace(/^"(.*)"$/, '$1'))
    .filter((folder) => path.isAbsolute(folder))
    .flatMap((folder) => names.map((name) => path.join(folder, name)))
    .find(isExecutable);
}
