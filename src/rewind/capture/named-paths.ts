import os from 'node:os';
import path from 'node:path';
import glob from 'fast-glob';
import { parse } from 'shell-quote';
import type { Environment } from '../../base/environment';
import { atBestEffort } from '../../base/errors';
import { readText } from '../../base/files';
import { statQuietly } from '../../store/home/stamp';
import { lstatQuietly } from '../../store/journal/folders';
import { withSlashes } from '../../workspace/glob';
import { directPath } from '../observe';

const MAX_WORDS = 5000;
const ESCAPE = process.platform === 'win32' ? '`' : '\\';
const SEPARATORS = new Set(['&&', '||', ';', '|', '&', '(', ')']);
const SYSTEM_PATH = /^\/(?:dev|proc|sys)\//;
/** Programs that remove the files that they are given. */
const REMOVER = /^(?:mv|rm|unlink|gzip|bzip2|xz|move|move-item|ren|rename-item|del|remove-item)$/i;
const DELETER = /^(?:rm|rmdir|unlink|del|remove-item)$/i;
const INTERPRETER = /(?:sh|python[\d.]*|node|tsx|deno|bun|ruby|perl|source|\.)$/i;
const SCRIPT = /\.(?:[bz]?a?sh|py|[cm]?[jt]s|rb|pl|ps1)$/i;
const MAX_SCRIPT_BYTES = 100_000;
/** In code: a path that leaves the working folder. */
const FAR_PATH = /(?<![\w.:/-])(?:\.\.|~|\/[\w.-]+)\/[^\s'"`;|&()<>,]+/g;
const ASSIGNMENT = /(?:^|[\s;&(])(\w+)=(["']?)([^\s;&|)"']+)\2/g;
const REMOVING_OPTION = /^--remove-(?:source-)?files$|^--rm$/;

/** Programs that remove only what their words name. */
const PLAIN_PROGRAMS = new Set(
  `cd pwd ls echo printf true false test [ sleep date seq cat head tail sort uniq wc cut tr tee grep rg sed diff cp mv rm rmdir
  mkdir touch ln chmod chown truncate tar gzip gunzip zip unzip git curl wget`.split(/\s+/),
);

export interface NamedPath {
  /** With no link among its folders. Nothing need be there. */
  path: string;
  /** The command is one that removes it, or moves it or something else there. */
  mayBeRemoved: boolean;
  /** False if the command only deletes it. */
  mayBeRead: boolean;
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
  const given = word.replace(/^[\w-]+=/, '').replace(/^~(?=$|[\\/])/, () => home);
  if (!given || given.startsWith('-') || given.includes('\0') || given.length > 4096) return [];
  const options = { cwd, onlyFiles: false, globstar: false, extglob: false, suppressErrors: true };
  const matches = /[*?{[]/.test(given) ? (atBestEffort(() => glob.sync(withSlashes(given), options)) ?? []) : [];
  return (matches.length > 0 ? matches : [given]).map((name) => directPath(path.resolve(cwd, name)));
}

/** The paths outside the working folder that a word mentions, as inline code or in the script that it names. */
function mentionedBy(word: string, named: readonly string[], cwd: string, home: string): string[] {
  const scripts = named.filter(
    (file) => SCRIPT.test(file) && (statQuietly(file)?.size ?? Number.NaN) < MAX_SCRIPT_BYTES,
  );
  const code = [/[\s(]/.test(word) ? word : '', ...scripts.map((file) => atBestEffort(() => readText(file)))].join(
    '\n',
  );
  return [...new Set(code.match(FAR_PATH))].flatMap((found) => expand(found, cwd, home)).filter(lstatQuietly);
}

/** Every word of a shell command, read as a path. It follows a plain `cd` and plain variables, and runs nothing. */
export function namedPaths(command: string, cwd: string, given: Environment['variables']): NamedPath[] {
  const home = given.HOME || os.homedir();
  const assigned = Array.from(command.matchAll(ASSIGNMENT), ([, name, , value]) => [name, value]);
  const variables = { ...given, ...Object.fromEntries(assigned) };
  const named = new Map<string, NamedPath>();
  const add = (file: string, mayBeRemoved: boolean, mayBeRead: boolean) => {
    const known = named.get(file) ?? { path: file, mayBeRemoved, mayBeRead };
    known.mayBeRemoved ||= mayBeRemoved;
    known.mayBeRead ||= mayBeRead;
    if (!SYSTEM_PATH.test(file)) named.set(file, known);
  };
  let folder = cwd;
  let wordsLeft = MAX_WORDS;
  for (const words of simpleCommands(command, variables)) {
    const [program = ''] = words;
    if ((wordsLeft -= words.length) < 0) break;
    if (/^(?:cd|set-location)$/i.test(program)) {
      folder = expand(words[1] ?? '~', folder, home)[0] ?? folder;
      continue;
    }
    const removes = REMOVER.test(program) || words.some((word) => REMOVING_OPTION.test(word));
    for (const [at, word] of words.entries()) {
      const files = expand(word, folder, home);
      for (const file of files) add(file, removes && at > 0, !DELETER.test(program));
      const isRun = at === 0 || (at === 1 && INTERPRETER.test(program));
      for (const file of mentionedBy(word, isRun ? files : [], folder, home)) add(file, false, true);
    }
  }
  return [...named.values()];
}

/** Whether a command may remove something that its words do not name: it runs other code, or works out a path. */
export function isOpaque(command: string): boolean {
  const commands = simpleCommands(command, {});
  return (
    /[$`]/.test(command) ||
    commands.flat().length > MAX_WORDS ||
    commands.some(([program]) => program !== undefined && !PLAIN_PROGRAMS.has(program))
  );
}
