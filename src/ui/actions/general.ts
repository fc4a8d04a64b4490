import type { Environment } from '../../base/environment';
import { themeNames } from '../../base/settings/theme';
import { plural } from '../../base/text/format';
import { plain } from '../dialogs/dialog';
import type { Dialogs } from '../dialogs/dialogs';
import type { DashboardOperator } from '../operator';
import type { Prompting } from '../panes/prompt/prompting';
import type { Picker } from '../panes/sessions/picker';
import type { Shell } from '../shell';
import type { StatusBar } from '../status-bar';

export interface Needs {
  environment: Environment;
  dialogs: Dialogs;
  status: StatusBar;
  shell: Shell;
  picker: Picker;
  prompting: Prompting;
  operator: DashboardOperator;
}

export async function chooseTheme({ dialogs, environment, shell }: Needs, given: string): Promise<void> {
  const name =
    given || (await dialogs.choose('Which theme?', themeNames(environment), (theme) => ({ left: [[theme]] })));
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
    .runJob('Closing', () =>
      Promise.all([
        prompting.close(),
        (operator.changes.length > 0 || picker.listing.attention?.idle) && picker.save(),
      ]),
    )
    .catch(() => {});
  shell.quit();
}
