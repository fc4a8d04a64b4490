import path from 'node:path';
import type { Surroundings } from '../../../base/programs';
import { askGit } from '../../../workspace/git';
import { type IgnoreRules, isLeftOut, withRulesOf } from '../../../workspace/ignore-rules';
import { gitRootOf } from '../../../workspace/place';

function usersRulesFile(surroundings: Surroundings, top: string): string {
  const { XDG_CONFIG_HOME, USERPROFILE = '', HOME = USERPROFILE } = surroundings.variables;
  const configured = askGit(surroundings, top, 'config', '--path', 'core.excludesFile')?.toString().trim();
  return path.resolve(top, configured || path.join(XDG_CONFIG_HOME || path.join(HOME, '.config'), 'git/ignore'));
}

/** The rules that git applies to a whole repository besides its `.gitignore` files: the user's, and `info/exclude`. */
function rulesOfRepository(surroundings: Surroundings, top: string): IgnoreRules {
  // A linked worktree shares that file with its main one.
  const exclude = askGit(surroundings, top, 'rev-parse', '--git-path', 'info/exclude')?.toString().trim();
  const users = withRulesOf(top, undefined, usersRulesFile(surroundings, top));
  return withRulesOf(top, users, path.resolve(top, exclude || '.git/info/exclude'));
}

/** The rules that reach a folder from further up. Undefined if they ignore the folder itself. */
export function rulesAbove(surroundings: Surroundings, root: string): IgnoreRules | undefined {
  const top = gitRootOf(root);
  if (!top) return { dir: root };
  let rules = rulesOfRepository(surroundings, top);
  let dir = top;
  for (const name of path.relative(top, root).split(path.sep).filter(Boolean)) {
    rules = withRulesOf(dir, rules);
    dir = path.join(dir, name);
    if (isLeftOut(rules, dir, true)) return undefined;
  }
  return rules;
}
