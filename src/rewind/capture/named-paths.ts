import os from 'node:os';
import path from 'node:path';
import glob from 'fast-glob';
import { parse } from 'shell-quote';
import type { Environment } from '../../base/environment';
import { atBestEffort } from '../../base/errors';
import { directPath } from '../observe';

const MAX_WORDS = 5000;
const ESCAPE = process.platform === 'win32' ? '`' : '\\';
const SEPARATORS = new Set(['&&', '||', ';', '|', '&', '(', ')']);
const SYSTEM_PATH = /^\/(?:dev|proc|sys)\//;
/** Programs that remove the files that they are given. */
const REMOVER = /^(?:mv|rm|unlink|gzip|bzip2|xz|move-item|remove-item)$/i;
const REMOVING_OPTION = /^--remove-(?:source-)?files$|^--rm$/;

export interface NamedPath {
  /** With no link among its folders. Nothing need be there. */
  path: string;
  /** The command is one that removes it, or moves it or something else there. */
  mayBeRemoved: boolean;
}

/** The words of each simple command. A line that cannot be parsed, such as one of a here-document, has none. */
function simpleCommands(command: string, variables: Environment['variables']): string[][] {
  return command
    .replaceAll('\\\n', ' ')
    .split('\n')
    .flatMap((line) => {
      const commands: string[][] = [[]];
      for (const token of atBestEffort(() => parse(line, variables, { escape: ESCAPE })) ?? []) {
        if (typeof token === 'string') commands.at(-1)?.push(token);
        else if ('pattern' in token) commands.at(-1)?.push(token.pattern);
        else if ('op' in token && SEPARATORS.has(token.op)) commands.push([]);
      }
      return commands;
    });
}

/** `**` is taken as `*`, as a shell does by default, so that no pattern can walk a whole disk. */
function expand(word: string, cwd: string, home: string): string[] {
  const given = word.replace(/^--?[\w-]+=/, '').replace(/^~(?=$|[\\/])/, () => home);
  if (!given || given.startsWith('-') || given.includes('\0') || given.length > 4096) return [];
  const options = { cwd, onlyFiles: false, globstar: false, extglob: false, suppressErrors: true };
  const matches = /[*?{[]/.test(given) ? (atBestEffort(() => glob.sync(given, options)) ?? []) : [];
  return (matches.length > 0 ? matches : [given]).map((name) => directPath(path.resolve(cwd, name)));
}

/** Every word of a shell command, read as a path. It cannot see into a script, and follows only a plain `cd`. */
export function namedPaths(command: string, cwd: string, variables: Environment['variables']): NamedPath[] {
  const home = variables.HOME || os.homedir();
  const named = new Map<string, boolean>();
  let folder = cwd;
  let wordsLeft = MAX_WORDS;
  for (const words of simpleCommands(command, variables)) {
    if ((wordsLeft -= words.length) < 0) break;
    if (words[0] === 'cd') {
      folder = expand(words[1] ?? '~', folder, home)[0] ?? folder;
      continue;
    }
    const removes = REMOVER.test(words[0] ?? '') || words.some((word) => REMOVING_OPTION.test(word));
    for (const [at, word] of words.entries())
      for (const file of expand(word, folder, home))
        if (!SYSTEM_PATH.test(file)) named.set(file, named.get(file) || (removes && at > 0));
  }
  return Array.from(named, ([file, mayBeRemoved]) => ({ path: file, mayBeRemoved }));
}
