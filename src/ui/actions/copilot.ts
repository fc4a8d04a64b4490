import fs from 'node:fs';
import { execa } from 'execa';
import { UserError } from '../../base/errors';
import { findCommand } from '../../base/programs';
import { assertSoleWriter } from '../../store/home/hold';
import type { App } from '../app';
import { confirm } from '../dialogs/ask';
import { plain } from '../dialogs/dialog';
import { changing } from './changing';

export async function openInCopilot(app: App): Promise<void> {
  const { environment } = app;
  const { ref, cwd } = app.current;
  const copilot = findCommand('copilot', environment, cwd);
  if (!copilot) throw new UserError('Copilot CLI is not on the PATH. Install it with: npm install -g @github/copilot');
  if (ref.flat)
    throw new UserError('Copilot no longer opens a session that is one flat file. /doctor moves it into a folder.');
  const hasFolder = cwd !== '' && fs.existsSync(cwd);
  const gone = `The session's folder ${cwd ? `${cwd} is gone` : 'is not known'}. Open it in ${environment.cwd}?`;
  if (!hasFolder && !(await confirm(app, 'Open in Copilot', 'open here', plain(gone)))) return;
  const { failed, exitCode, signal, shortMessage } = await changing(app, [ref], () => {
    assertSoleWriter(ref);
    const env = { ...copilot.env, COPILOT_HOME: environment.home };
    return app.shell.suspend(() =>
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
    app.say(
      exitCode ? `Copilot exited with status ${exitCode}. /doctor checks the session.` : (shortMessage ?? ''),
      'error',
    );
}
