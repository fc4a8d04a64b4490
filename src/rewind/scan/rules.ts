import fs from 'node:fs';
import path from 'node:path';
import ignore, { type Ignore } from 'ignore';
import type { Environment } from '../../runtime/environment';
import { statQuietly } from '../../store/stamp';
import { decodeText } from '../../text/decode';
import { askGit } from '../git';

/** The rules of one folder, and those that it inherits. */
export interface IgnoreRules {
  dir: string;
  matcher?: Ignore;
  inherited?: IgnoreRules;
}

const NEVER_SCANNED = new Set(['.git', '.hg', '.svn', 'node_modules']);

export const isNeverScanned = (name: string): boolean => NEVER_SCANNED.has(name) || name.endsWith('.ctxdeck-tmp');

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

function usersRulesFile(environment: Environment, top: string): string {
  const { XDG_CONFIG_HOME, HOME = '' } = environment.variables;
  const configured = askGit(environment, top, 'config', '--path', 'core.excludesFile')?.toString().trim();
  return path.resolve(top, configured || path.join(XDG_CONFIG_HOME || path.join(HOME, '.config'), 'git/ignore'));
}

/** What the user and the repository that holds this folder say of it from further up. */
export function rulesAbove(environment: Environment, root: string): IgnoreRules {
  const above: string[] = [];
  let top = root;
  while (!fs.existsSync(path.join(top, '.git'))) {
    if (path.dirname(top) === top) return { dir: root };
    top = path.dirname(top);
    above.unshift(top);
  }
  const excluded = withRulesOf(
    top,
    withRulesOf(top, undefined, usersRulesFile(environment, top)),
    path.join(top, '.git/info/exclude'),
  );
  const rules = above.reduce((inherited, dir) => withRulesOf(dir, inherited), excluded);
  // Someone who works in an ignored folder does not mean all of it to be left out.
  return top !== root && isLeftOut(rules, root, true) ? { dir: root } : rules;
}

/** The nearest rule that speaks of a path decides. */
export function isLeftOut(rules: IgnoreRules, file: string, isFolder: boolean): boolean {
  if (isNeverScanned(path.basename(file))) return true;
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
