import fs from 'node:fs/promises';
import path from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { decodeText } from '../text/decode';

type Rules = { prefix: string; matcher: Ignore }[];

const NEVER_LISTED = new Set(['.git', '.hg', '.svn', 'node_modules']);

/** The nearest `.gitignore` that speaks of a path decides. */
function isIgnored(rules: Rules, file: string): boolean {
  for (const { prefix, matcher } of rules) {
    const { ignored, unignored } = matcher.test(file.slice(prefix.length));
    if (ignored || unignored) return ignored;
  }
  return false;
}

/**
 * Lists a folder that git does not know, by git's rules, until it has more than `limit` files.
 * It goes breadth first, so that a cut loses the deepest files, and never enters an ignored folder or a link.
 */
export async function walkFiles(root: string, limit: number, signal?: AbortSignal): Promise<string[]> {
  const files: string[] = [];
  const queue = [{ prefix: '', inherited: [] as Rules }];
  for (const { prefix, inherited } of queue) {
    if (files.length > limit || signal?.aborted) break;
    const entries = await fs.readdir(path.join(root, prefix), { withFileTypes: true }).catch(() => []);
    let rules = inherited;
    if (entries.some((entry) => entry.name === '.gitignore' && entry.isFile())) {
      const text = await fs.readFile(path.join(root, prefix, '.gitignore')).then(decodeText, () => '');
      rules = [{ prefix, matcher: ignore({ ignorecase: false, allowRelativePaths: true }).add(text) }, ...inherited];
    }
    for (const entry of entries) {
      const file = prefix + entry.name + (entry.isDirectory() ? '/' : '');
      if (NEVER_LISTED.has(entry.name) || isIgnored(rules, file)) continue;
      if (entry.isDirectory()) queue.push({ prefix: file, inherited: rules });
      else if (entry.isFile() || entry.isSymbolicLink()) files.push(file);
    }
  }
  return files;
}
