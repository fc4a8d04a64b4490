import fs from 'node:fs';
import path from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { decodeText } from '../base/text/decode';
import { statQuietly } from '../store/home/stamp';

/** The rules of one folder, and those that it inherits. */
export interface IgnoreRules {
  dir: string;
  matcher?: Ignore;
  inherited?: IgnoreRules;
}

const NEVER_LISTED = new Set(['.git', '.hg', '.svn', 'node_modules']);

export const isNeverListed = (name: string): boolean => NEVER_LISTED.has(name) || name.endsWith('.ctxdeck-tmp');

export function withRulesOf(
  dir: string,
  inherited: IgnoreRules | undefined,
  file = path.join(dir, '.gitignore'),
): IgnoreRules {
  try {
    const text = statQuietly(file)?.isFile() ? decodeText(fs.readFileSync(file)) : '';
    const matcher = text ? ignore({ ignorecase: false, allowRelativePaths: true }).add(text) : undefined;
    return { dir, matcher, inherited };
  } catch {
    return { dir, inherited };
  }
}

/** The nearest rule that speaks of a path decides. */
export function isLeftOut(rules: IgnoreRules, file: string, isFolder: boolean): boolean {
  if (isNeverListed(path.basename(file))) return true;
  for (let at: IgnoreRules | undefined = rules; at; at = at.inherited) {
    const verdict = at.matcher?.test(
      file
        .slice(at.dir.length)
        .replace(/^[\\/]/, '')
        .replaceAll(path.sep, '/') + (isFolder ? '/' : ''),
    );
    if (verdict?.ignored || verdict?.unignored) return verdict.ignored;
  }
  return false;
}
