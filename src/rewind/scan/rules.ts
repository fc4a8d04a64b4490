import fs from 'node:fs';
import path from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { lstatQuietly } from '../../store/journal/folders';
import { decodeText } from '../../text/decode';

/** The rules of one folder, and those that it inherits. */
export interface IgnoreRules {
  dir: string;
  matcher?: Ignore;
  inherited?: IgnoreRules;
}

const NEVER_SCANNED = new Set(['.git', '.hg', '.svn', 'node_modules']);

export const isNeverScanned = (name: string): boolean => NEVER_SCANNED.has(name) || name.endsWith('.ctxdeck-tmp');

export function withRulesOf(dir: string, inherited: IgnoreRules | undefined, name = '.gitignore'): IgnoreRules {
  const file = path.join(dir, name);
  try {
    const text = lstatQuietly(file)?.isFile() ? decodeText(fs.readFileSync(file)) : '';
    const matcher = text ? ignore({ ignorecase: false, allowRelativePaths: true }).add(text) : undefined;
    return { dir, matcher, inherited };
  } catch {
    return { dir, inherited };
  }
}

/** What the repository that holds this folder says of it from further up. */
export function rulesAbove(root: string): IgnoreRules {
  const above: string[] = [];
  let top = root;
  while (!fs.existsSync(path.join(top, '.git'))) {
    if (path.dirname(top) === top) return { dir: root };
    top = path.dirname(top);
    above.unshift(top);
  }
  const excluded = withRulesOf(top, undefined, '.git/info/exclude');
  const rules = above.reduce((inherited, dir) => withRulesOf(dir, inherited), excluded);
  // Someone who works in an ignored folder does not mean all of it to be left out.
  return top !== root && isLeftOut(rules, root, true) ? { dir: root } : rules;
}

/** The nearest rule that speaks of a path decides. */
export function isLeftOut(rules: IgnoreRules, file: string, isFolder: boolean): boolean {
  if (isNeverScanned(path.basename(file))) return true;
  for (let at: IgnoreRules | undefined = rules; at; at = at.inherited) {
    const verdict = at.matcher?.test(path.relative(at.dir, file).replaceAll(path.sep, '/') + (isFolder ? '/' : ''));
    if (verdict?.ignored || verdict?.unignored) return verdict.ignored;
  }
  return false;
}
