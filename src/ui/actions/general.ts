import type { Environment } from '../../base/environment';
import { themeNames } from '../../base/settings/theme';
import { plural } from '../../base/text/format';
import type { Command } from '../commands/command';
import { referenceSections } from '../commands/reference';
import { bodyOf, pairs, plain } from '../dialogs/dialog';
import type { Dialogs } from '../dialogs/dialogs';
import type { DashboardOperator } from '../operator';
import type { Pane } from '../panes/pane';
import type { Prompting } from '../panes/prompt/prompting';
import type { Picker } from '../panes/sessions/picker';
import type { Shell } from '../shell';
import type { StatusBar } from '../status-bar';

export interface Needs {
  environment: Environment;
  commands: readonly Command[];
  panes: readonly Pane[];
  dialogs: Dialogs;
  status: StatusBar;
  shell: Shell;
  picker: Picker;
  prompting: Prompting;
  operator: DashboardOperator;
}

export function showHelp({ commands, panes, dialogs }: Needs): void {
  const passages = referenceSections(commands, panes).flatMap(({ title, rows }) => [
    plain(title, 'heading'),
    pairs(rows),
  ]);
  dialogs.open({
    title: 'Keys and commands',
    body: bodyOf(...passages),
    bindings: [{ keys: ['?'], run: () => dialogs.close() }],
  });
}

export async function chooseTheme({ dialogs, environment, shell }: Needs, given: string): Promise<void> {
  const name = given || (await dialogs.choose('Theme', themeNames(environment), (theme) => ({ left: [[theme]] })));
  if (name) await shell.useTheme(name);
}

export async function quit({ prompting, dialogs, status, operator, picker, shell }: Needs): Promise<void> {
  const { runningCount } = prompting;
  if (
    runningCount > 0 &&
    !(await dialogs.confirm('Quit?', 'quit', plain(`${plural(runningCount, 'running turn')} will be cancelled.`)))
  )
    return;
  await status
    .runJob('Closing', () => Promise.all([prompting.close(), operator.changes.length > 0 && picker.save()]))
    .catch(() => {});
  shell.quit();
}
