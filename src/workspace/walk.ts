import fs from 'node:fs/promises';
import path from 'node:path';
import { type IgnoreRules, isLeftOut, withRulesOf } from './ignore-rules';

/**
 * Lists a folder that git does not know, by git's rules, until it has more than `limit` files.
 * It goes breadth first, so that a cut loses the deepest files, and never enters an ignored folder or a link.
 */
export async function walkFiles(root: string, limit: number, signal?: AbortSignal): Promise<string[]> {
  const files: string[] = [];
  const queue: { prefix: string; inherited?: IgnoreRules }[] = [{ prefix: '' }];
  for (const { prefix, inherited } of queue) {
    if (files.length > limit || signal?.aborted) break;
    const dir = path.resolve(root, prefix);
    const entries = await fs.readdir(dir, { withFileTypes: true }).catch(() => []);
    const hasRules = entries.some((entry) => entry.name === '.gitignore');
    const rules = inherited && !hasRules ? inherited : withRulesOf(dir, inherited);
    for (const entry of entries) {
      const file = prefix + entry.name;
      if (isLeftOut(rules, path.join(dir, entry.name), entry.isDirectory())) continue;
      if (entry.isDirectory()) queue.push({ prefix: `${file}/`, inherited: rules });
      else if (entry.isFile() || entry.isSymbolicLink()) files.push(file);
    }
  }
  return files;
}
