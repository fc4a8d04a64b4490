import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Environment } from './environment';
import { atBestEffort, codeOf } from './errors';

/** The folder of the bundle. The build defines it. */
declare const BUNDLE_DIR: string;

const IS_WINDOWS = process.platform === 'win32';
const EXTENSIONS = IS_WINDOWS ? ['.exe', '.com', '.cmd', '.bat'] : [''];
const NO_CURRENT_FOLDER = IS_WINDOWS ? { NoDefaultCurrentDirectoryInExePath: '1' } : {};

/** The variables that hold the PATH, and the folder that ctxdeck was started in. */
export type Surroundings = Pick<Environment, 'variables'> & Partial<Pick<Environment, 'cwd'>>;

/** What a child process inherits, for code that has no `Environment`. */
export const INHERITED: Surroundings = { variables: process.env };

const SYSTEM_FOLDERS = IS_WINDOWS
  ? [
      path.join(process.env.SystemRoot ?? 'C:\\Windows', 'System32'),
      path.join(process.env.SystemRoot ?? 'C:\\Windows', 'System32/WindowsPowerShell/v1.0'),
      path.join(process.env.ProgramFiles ?? 'C:\\Program Files', 'PowerShell/7'),
    ]
  : ['/usr/bin', '/bin'];

/** For the programs that come with the operating system, whatever the PATH says. */
export const SYSTEM: Surroundings = { variables: { PATH: SYSTEM_FOLDERS.join(path.delimiter) } };

const realPath = (file: string) => atBestEffort(() => fs.realpathSync.native(file)) ?? path.resolve(file);

const withParents = (file: string): string[] =>
  path.dirname(file) === file ? [file] : [file, ...withParents(path.dirname(file))];

/**
 * Tells whether a file belongs to a project: one of these folders, a repository that holds it, or a `node_modules`
 * above it, which npm puts on the PATH. A folder that holds the user's home or the system's programs is no project.
 * Nor is ctxdeck's own, whose code is running already.
 */
function projectTest({ variables, cwd }: Surroundings, folder?: string): (file: string) => boolean {
  const home = variables.HOME || variables.USERPROFILE || os.homedir();
  const trusted = new Set([home, ...SYSTEM_FOLDERS].map(realPath).flatMap(withParents));
  trusted.add(realPath(path.dirname(BUNDLE_DIR)));
  const projects = new Set(
    [cwd, folder]
      .flatMap((start) => (start ? withParents(realPath(start)).map((dir, depth) => ({ dir, depth })) : []))
      .filter(({ dir }) => !trusted.has(dir))
      .map(({ dir, depth }) =>
        depth === 0 || fs.existsSync(path.join(dir, '.git')) ? dir : path.join(dir, 'node_modules'),
      ),
  );
  // A link may lead into the project, and one in the project may lead anywhere.
  return (file) => withParents(file).some((step) => withParents(realPath(step)).some((dir) => projects.has(dir)));
}

const isPathVariable = (name: string) => (IS_WINDOWS ? name.toUpperCase() : name) === 'PATH';

/** An empty or relative entry means the current folder, so it is left out. */
function foldersOnPath({ variables }: Surroundings): string[] {
  const listed = variables[Object.keys(variables).find(isPathVariable) ?? 'PATH'];
  return (listed?.split(path.delimiter) ?? SYSTEM_FOLDERS)
    .map((folder) => folder.replace(/^"(.*)"$/, '$1'))
    .filter((folder) => path.isAbsolute(folder));
}

/** A program from the Microsoft Store is on the PATH as an alias, which can be read as a link but not followed. */
function behindAlias(file: string): string {
  try {
    if (IS_WINDOWS) fs.statSync(file);
  } catch (error) {
    const target = codeOf(error) === 'EACCES' && atBestEffort(() => fs.readlinkSync(file));
    if (target && path.isAbsolute(target)) return target;
  }
  return file;
}

function isExecutable(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/**
 * The full path of a program on the PATH. A project may be anyone's repository, so nothing is taken from the one that
 * ctxdeck was started in, or from the one in `folder`, where the program is to work.
 */
export function findProgram(name: string, surroundings: Surroundings, folder?: string): string | undefined {
  const isInProject = projectTest(surroundings, folder);
  const names = EXTENSIONS.includes(path.extname(name).toLowerCase()) ? [name] : EXTENSIONS.map((end) => name + end);
  const found = foldersOnPath(surroundings)
    .flatMap((dir) => names.map((file) => path.join(dir, file)))
    .find((file) => isExecutable(behindAlias(file)) && !isInProject(file));
  return found && behindAlias(found);
}

/** The name in a first line such as `#!/usr/bin/env node`. */
function interpreterOf(program: string): string | undefined {
  const start = Buffer.alloc(128);
  atBestEffort(() => {
    const fd = fs.openSync(program, 'r');
    fs.readSync(fd, start);
    fs.closeSync(fd);
  });
  return /^#!\s*\/usr\/bin\/env\s+([\w.-]+)[ \t]*\n/.exec(start.toString('latin1'))?.[1];
}

/**
 * How to start a program that keeps the user's whole PATH, as Copilot does for its commands. npm installs a launcher
 * that would look for `node` on that PATH, and on Windows in the current folder, so its interpreter is found here too.
 */
export function findCommand(name: string, surroundings: Surroundings, folder?: string) {
  const program = findProgram(name, surroundings, folder);
  if (!program) return undefined;
  const env: Environment['variables'] = { ...surroundings.variables, ...NO_CURRENT_FOLDER };
  const interpreter = interpreterOf(program);
  if (!interpreter) return { file: program, args: [], env };
  const file = findProgram(interpreter, surroundings, folder) ?? (interpreter === 'node' && process.execPath);
  return file ? { file, args: [program], env } : undefined;
}

/** The variables for a program that starts others by name, with a PATH that keeps to the rule of `findProgram`. */
export function withSafePath(surroundings: Surroundings, folder?: string): Environment['variables'] {
  const isInProject = projectTest(surroundings, folder);
  const folders = foldersOnPath(surroundings).filter((dir) => !isInProject(dir));
  return {
    ...Object.fromEntries(Object.entries(surroundings.variables).filter(([name]) => !isPathVariable(name))),
    PATH: (folders.length > 0 ? folders : SYSTEM_FOLDERS).join(path.delimiter),
    ...NO_CURRENT_FOLDER,
  };
}
