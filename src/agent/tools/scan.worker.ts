import fs from 'node:fs';
import path from 'node:path';
import fastGlob from 'fast-glob';
import ignore from 'ignore';
import { isExpected } from '../../base/errors';
import { decodeText } from '../../base/text/decode';
import { plural } from '../../base/text/format';
import { serve } from '../../base/threads';
import { displayPath } from '../../events/paths';
import { listFiles } from '../../workspace/list';
import { holdsPrivateKey, isSecret } from '../../workspace/secrets';
import { readTextBytes } from './text-file';

const MAX_LINES = 20_000;
const LINE_LENGTH = 400;

interface Search {
  pattern: RegExp;
  mode: 'content' | 'files_with_matches' | 'count';
  before: number;
  after: number;
}

export interface FileScan {
  roots: string[];
  cwd: string;
  glob?: string;
  /** Without it, the files are only listed. */
  search?: Search;
  limit?: number;
}

/** By the rules of `.gitignore`, as in ripgrep: a pattern with no slash fits at any depth. */
function globMatcher(glob: string | undefined): (file: string) => boolean {
  if (!glob) return () => true;
  const tasks = fastGlob.generateTasks(glob.replace(/^!/, '').replace(/^\.\//, '/'));
  // Brackets may also be part of a name, as in app/[id]/page.tsx.
  const patterns = tasks.flatMap((task) => task.positive).flatMap((one) => [one, one.replace(/(?<!\\)[[\]]/g, '\\$&')]);
  const matcher = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
  return (file) => matcher.ignores(file) !== glob.startsWith('!');
}

function clipped(line: string, pattern: RegExp): string {
  if (line.length <= LINE_LENGTH) return line;
  const from = Math.max(0, line.search(pattern) - LINE_LENGTH / 4);
  return `${from > 0 ? '…' : ''}${line.slice(from, from + LINE_LENGTH).toWellFormed()}…`;
}

function matchesIn(text: string, name: string, { pattern, mode, before, after }: Search): string[] {
  if (!pattern.test(text)) return [];
  const lines = text.replace(/\r?\n$/, '').split(/\r?\n/);
  const hits = new Set(lines.flatMap((line, index) => (pattern.test(line) ? index : [])));
  if (hits.size === 0) return [];
  if (mode !== 'content') return [mode === 'count' ? `${name}:${hits.size}` : name];
  const shown: string[] = [];
  let next = 0;
  for (const hit of hits)
    for (next = Math.max(next, hit - before); next <= hit + after && next < lines.length; next++)
      shown.push([name, next + 1, clipped(lines[next] as string, pattern)].join(hits.has(next) ? ':' : '-'));
  return shown;
}

/** Undefined for what is no text file. A link that was only listed may lead anywhere, so it is not followed. */
function textOf(file: string, wasNamed: boolean): string | undefined {
  try {
    return wasNamed || fs.lstatSync(file).isFile() ? decodeText(readTextBytes(file)) : undefined;
  } catch (error) {
    if (wasNamed || !isExpected(error)) throw error;
    return undefined;
  }
}

async function scan({ roots, cwd, glob, search, limit }: FileScan): Promise<string> {
  const fits = globMatcher(glob);
  const maxLines = Math.min(limit || MAX_LINES, MAX_LINES);
  const files = new Set<string>();
  const notes: string[] = [];
  for (const root of roots) {
    if (!fs.statSync(root).isDirectory()) {
      files.add(root);
      continue;
    }
    const listed = await listFiles(root);
    if (listed.isTruncated) notes.push(`[${root} has too many files to look at them all.]`);
    for (const file of listed.files) if (fits(file)) files.add(path.join(root, file));
  }
  const lines: string[] = [];
  let secrets = 0;
  for (const file of files) {
    if (lines.length > maxLines) break;
    const wasNamed = roots.includes(file);
    if (!search) lines.push(displayPath(cwd, file));
    else if (!wasNamed && isSecret(file)) secrets++;
    else {
      const text = textOf(file, wasNamed);
      const found = text ? matchesIn(text, displayPath(cwd, file), search) : [];
      if (found.length > 0 && !wasNamed && holdsPrivateKey(text as string)) secrets++;
      else for (const line of found.slice(0, maxLines + 1)) lines.push(line);
    }
  }
  if (lines.length > maxLines) notes.push(`[There are more than these ${plural(maxLines, 'line')}.]`);
  if (secrets > 0) notes.push(`[Skipped ${plural(secrets, 'file')} that may hold secrets.]`);
  return [...(lines.length > 0 ? lines.slice(0, maxLines) : ['No matches.']), ...notes].join('\n');
}

const service = { scan };
export type ScanService = typeof service;
serve(service);
