import fs from 'node:fs';
import path from 'node:path';
import type { Environment } from '../base/environment';
import { ifExists, UserError } from '../base/errors';
import { readText, spelledOnDisk } from '../base/files';
import type { Place } from '../events/entry';
import { statQuietly } from '../store/home/stamp';

export function gitRootOf(folder: string): string | undefined {
  if (fs.existsSync(path.join(folder, '.git'))) return folder;
  return path.dirname(folder) === folder ? undefined : gitRootOf(path.dirname(folder));
}

/** In a linked work tree or a submodule, `.git` is a file that names the real folder. */
function branchOf(gitRoot: string): string | undefined {
  const dotGit = path.join(gitRoot, '.git');
  const named = fs.statSync(dotGit).isFile() && /^gitdir: (.+)/.exec(readText(dotGit) ?? '')?.[1];
  const head = readText(path.join(named ? path.resolve(gitRoot, named) : dotGit, 'HEAD'));
  return /^ref: refs\/heads\/(.+)/.exec(head ?? '')?.[1];
}

/** Read from the files, since starting git would hold up a frame. */
export function placeOf(cwd: string): Place & { cwd: string } {
  const gitRoot = gitRootOf(cwd);
  return { cwd, gitRoot, branch: gitRoot && branchOf(gitRoot) };
}

export function expandPath(given: string, cwd: string, { variables }: Environment): string {
  const home = variables.HOME ?? variables.USERPROFILE;
  return spelledOnDisk(path.resolve(cwd, home ? given.replace(/^~(?=$|[\\/])/, () => home) : given));
}

export const isFolder = (folder: string): boolean => Boolean(ifExists(() => fs.statSync(folder))?.isDirectory());

/** The folder that the user typed, with or without quotes. */
export function typedFolder(typed: string, cwd: string, environment: Environment): string {
  const given = typed.trim().replace(/^(["'])(.*)\1$/, '$2');
  if (!given) throw new UserError('Give the path of a folder.');
  const folder = expandPath(given, cwd, environment);
  if (!isFolder(folder))
    throw new UserError(`${folder} ${fs.existsSync(folder) ? 'is not a folder' : 'does not exist'}.`);
  return folder;
}

/** The ways to complete a folder's path, each ending in a slash. A hidden folder is offered once its dot is typed. */
export function foldersStartingWith(typed: string, cwd: string, environment: Environment): string[] {
  const given = typed.replace(/^["']|["']$/g, '');
  if (given === '~' || /(?:^|[\\/])\.\.$/.test(given)) return [`${given}/`];
  const cut = Math.max(given.lastIndexOf('/'), given.lastIndexOf(path.sep)) + 1;
  const [parent, start] = [given.slice(0, cut), given.slice(cut)];
  const folder = expandPath(parent, cwd, environment);
  const fits = (name: string) =>
    name.normalize().startsWith(start.normalize()) && (start !== '' || !name.startsWith('.'));
  try {
    return fs
      .readdirSync(folder, { withFileTypes: true })
      .filter(({ name }) => fits(name))
      .filter((entry) => (entry.isSymbolicLink() ? statQuietly(path.join(folder, entry.name)) : entry)?.isDirectory())
      .map(({ name }) => name)
      .sort()
      .map((name) => `${parent}${name}/`);
  } catch {
    // A path that is half typed often leads nowhere. Enter says why.
    return [];
  }
}
