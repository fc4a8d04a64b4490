import fs from 'node:fs';
import path from 'node:path';
import type { Environment } from '../../runtime/environment';
import { askGit } from '../../workspace/git';
import { type IgnoreRules, isLeftOut, withRulesOf } from '../../workspace/ignore-rules';

function usersRulesFile(environment: Environment, top: string): string {
  const { XDG_CONFIG_HOME, USERPROFILE = '', HOME = USERPROFILE } = environment.variables;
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
