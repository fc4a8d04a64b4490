import { execa } from 'execa';
import type { Environment } from '../../base/environment';
import { findProgram, withSafePath } from '../../base/programs';
import { inert } from '../../base/text/inert';

const TIMEOUT_MS = 2000;

/** Many terminals ignore the clipboard sequence, so the system's own tool gets the text too, where there is one. */
function toolsFor({ variables }: Environment): string[][] {
  const isRemote = Boolean(variables.SSH_CONNECTION);
  return [
    variables.TMUX && ['tmux', 'load-buffer', '-w', '-'],
    !isRemote && process.platform === 'darwin' && ['pbcopy'],
    variables.WAYLAND_DISPLAY ? ['wl-copy'] : variables.DISPLAY && ['xclip', '-selection', 'clipboard'],
  ].filter((tool) => Array.isArray(tool));
}

export function copyText(raw: string, environment: Environment, write: (text: string) => void): void {
  const text = inert(raw);
  write(`\x1b]52;c;${Buffer.from(text).toString('base64')}\x07`);
  for (const [name = '', ...args] of toolsFor(environment)) {
    const program = findProgram(name, environment);
    if (!program) continue;
    void execa(program, args, {
      env: withSafePath(environment),
      extendEnv: false,
      input: text,
      stdout: 'ignore',
      stderr: 'ignore',
      timeout: TIMEOUT_MS,
      reject: false,
    });
  }
}
