import fs from 'node:fs';
import { execa } from 'execa';
import type { Environment } from '../../base/environment';
import { UserError } from '../../base/errors';
import { programOf } from '../../base/processes';
import { findCommand } from '../../base/programs';
import { goToPane, terminalOf } from '../../live/terminal';
import { assertSoleWriter, otherHolderOf } from '../../store/home/hold';
import { plain } from '../dialogs/dialog';
import type { Dialogs } from '../dialogs/dialogs';
import type { DashboardOperator } from '../operator';
import type { Viewer } from '../session/viewer';
import type { Shell } from '../shell';
import type { StatusBar } from '../status-bar';

export interface Needs {
  environment: Environment;
  viewer: Viewer;
  dialogs: Dialogs;
  status: StatusBar;
  shell: Shell;
  operator: DashboardOperator;
}

async function goToTerminal({ environment, status }: Needs, pid: number): Promise<void> {
  const holder = `This session is open in ${programOf(pid) ?? 'process'} ${pid}`;
  const terminal = await terminalOf(pid, environment);
  if (!terminal) return status.say(`${holder}, whose terminal is not known.`, 'warning');
  const pane = await goToPane(terminal, environment);
  if (pane?.isShown) status.say(`Went to tmux pane ${pane.name}.`);
  else status.say(`${holder}, on ${terminal}${pane ? ` (tmux pane ${pane.name})` : ''}.`, 'warning');
}

/** Goes to the terminal in which the session is open, or else hands this one to Copilot. */
export async function openInCopilot(needs: Needs): Promise<void> {
  const { viewer, environment, dialogs, operator, shell, status } = needs;
  const { ref, cwd } = viewer.current;
  const holder = otherHolderOf(ref);
  if (holder !== undefined) return goToTerminal(needs, holder);
  const copilot = findCommand('copilot', environment, cwd);
  if (!copilot) throw new UserError('Copilot CLI is not on the PATH. Install it with: npm install -g @github/copilot');
  if (ref.flat)
    throw new UserError('Copilot no longer opens a session that is one flat file. /doctor moves it into a folder.');
  const hasFolder = cwd !== '' && fs.existsSync(cwd);
  const gone = `The session's folder ${cwd ? `${cwd} is gone` : 'is not known'}. Open it in ${environment.cwd}?`;
  if (!hasFolder && !(await dialogs.confirm('Open it in Copilot here?', 'open here', plain(gone)))) return;
  const { failed, exitCode, signal, shortMessage } = await operator.change([ref.id], 'Copilot has the terminal', () => {
    assertSoleWriter(ref);
    const env = { ...copilot.env, COPILOT_HOME: environment.home };
    return shell.suspend(() =>
      execa(copilot.file, [...copilot.args, `--resume=${ref.id}`], {
        cwd: hasFolder ? cwd : environment.cwd,
        env,
        extendEnv: false,
        stdio: 'inherit',
        reject: false,
      }),
    );
  });
  if (failed && signal !== 'SIGINT')
    status.say(
      exitCode ? `Copilot exited with status ${exitCode}. /doctor checks the session.` : (shortMessage ?? ''),
      'error',
    );
}
