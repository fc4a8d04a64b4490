/** Finds the terminal that a process runs in. Nothing is ever typed into it: Enter there may approve a command. */
import { execa } from 'execa';
import type { Environment } from '../base/environment';
import { openFilesOf } from '../base/processes';
import { findProgram, SYSTEM } from '../base/programs';

const WAIT_MS = 3000;

/** Its output, or undefined if it is not there or fails. */
async function outputOf(program: string | undefined, args: string[], { variables }: Environment) {
  if (!program) return undefined;
  const { failed, stdout } = await execa(program, args, {
    env: variables,
    extendEnv: false,
    reject: false,
    timeout: WAIT_MS,
    stdin: 'ignore',
  });
  return failed ? undefined : stdout.trim();
}

/** Such as `/dev/pts/3`. Undefined for a process with no terminal, as in an editor, and on Windows. */
export async function terminalOf(pid: number, environment: Environment): Promise<string | undefined> {
  if (process.platform === 'linux') return openFilesOf(pid).find((file) => /^\/dev\/(?:pts\/|tty)\d+$/.test(file));
  const name = await outputOf(findProgram('ps', SYSTEM), ['-o', 'tty=', '-p', String(pid)], environment);
  return name && !name.startsWith('?') ? `/dev/${name}` : undefined;
}

export interface TmuxPane {
  /** As tmux names it, such as `work:2.0`. */
  name: string;
  isShown: boolean;
}

/** Finds the tmux pane with this terminal and, from inside tmux, goes to it. */
export async function goToPane(terminal: string, environment: Environment): Promise<TmuxPane | undefined> {
  const tmux = (...args: string[]) => outputOf(findProgram('tmux', environment), args, environment);
  const panes = await tmux(
    'list-panes',
    '-a',
    '-F',
    '#{pane_tty} #{pane_id} #{session_name}:#{window_index}.#{pane_index}',
  );
  const [, id, ...name] =
    panes
      ?.split('\n')
      .find((line) => line.startsWith(`${terminal} `))
      ?.split(' ') ?? [];
  if (!id) return undefined;
  const isInside = Boolean(environment.variables.TMUX);
  const isShown = isInside && (await tmux('select-window', '-t', id, ';', 'select-pane', '-t', id)) !== undefined;
  // The pane may be in another tmux session. This fails if no client is attached, and then no one is looking.
  if (isShown) await tmux('switch-client', '-t', id);
  return { name: name.join(' '), isShown };
}
