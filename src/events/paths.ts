import path from 'node:path';

const isWindowsPath = (file: string) => /^(?:[a-z]:(?:[\\/]|$)|\\\\)/i.test(file);

/** A log may come from another system, so its paths follow their own rules and not this machine's. */
const rulesFor = (...paths: string[]) => (paths.some(isWindowsPath) ? path.win32 : path.posix);

export function resolveLogged(cwd: string, file: string): string {
  const rules = rulesFor(cwd, file);
  return rules.isAbsolute(file) || !cwd ? rules.normalize(file) : rules.join(cwd, file);
}

/** The same for two resolved spellings of one file. */
export const pathKey = (file: string): string => (isWindowsPath(file) ? file.toLowerCase() : file);

/** Relative to `cwd` when it lies inside, and otherwise whole. */
export function displayPath(cwd: string, file: string): string {
  const rules = rulesFor(file);
  if (!cwd || rules !== rulesFor(cwd) || !rules.isAbsolute(file) || !rules.isAbsolute(cwd)) return file;
  const relative = rules.relative(cwd, file);
  const isOutside = relative === '..' || relative.startsWith(`..${rules.sep}`) || rules.isAbsolute(relative);
  return isOutside ? file : relative.replaceAll(rules.sep, '/') || '.';
}

export const baseName = (file: string): string => rulesFor(file).basename(file);
