import { themeNames } from '../../base/settings/theme';
import { plural } from '../../base/text/format';
import type { App } from '../app';
import { run } from '../commands/command';
import { completeLine, parseCommand } from '../commands/completion';
import { moveBy } from '../commands/navigation';
import { referenceSections } from '../commands/reference';
import { choose, confirm } from '../dialogs/ask';
import { bodyOf, DialogList, pairs, plain } from '../dialogs/dialog';
import { Editor } from '../text/editor';

export function openPalette(app: App): void {
  const input = new Editor();
  const list = new DialogList(completeLine(app, ''), ({ line }) => line, 'Nothing fits.');
  let hasChosen = false;
  const onInput = () => {
    list.items = completeLine(app, input.text);
    list.position.index = 0;
    hasChosen = false;
  };
  const onMove = () => {
    hasChosen = true;
  };
  const step = (steps: number) => () => {
    moveBy(app, 'dialog', steps);
    onMove();
  };
  const complete = () => {
    if (list.selected) input.set(list.selected.text);
    onInput();
  };
  const submit = () => {
    if (hasChosen) complete();
    const { command, argument } = parseCommand(input.text);
    app.closeDialog();
    return run(app, command, argument);
  };
  const bindings = [
    { keys: ['enter'], label: 'run', run: submit },
    { keys: ['tab'], label: 'complete', run: complete },
    { keys: ['up', 'ctrl+p'], run: step(-1) },
    { keys: ['down', 'ctrl+n'], run: step(1) },
  ];
  app.openDialog({
    title: 'Command',
    input,
    placeholder: 'type a command',
    list,
    isSmall: true,
    onInput,
    onMove,
    bindings,
  });
}

export function showHelp(app: App): void {
  const passages = referenceSections().flatMap(({ title, rows }) => [plain(title, 'heading'), pairs(rows)]);
  app.openDialog({
    title: 'Keys and commands',
    body: bodyOf(...passages),
    bindings: [{ keys: ['?'], run: () => app.closeDialog() }],
  });
}

export async function chooseTheme(app: App, given: string): Promise<void> {
  const name = given || (await choose(app, 'Theme', themeNames(app.environment), (theme) => ({ left: [[theme]] })));
  if (name) await app.shell.useTheme(name);
}

export async function quit(app: App): Promise<void> {
  const { runningCount } = app.prompting;
  if (
    runningCount > 0 &&
    !(await confirm(app, 'Quit?', 'quit', plain(`${plural(runningCount, 'running turn')} will be cancelled.`)))
  )
    return;
  await app
    .runJob('Closing', () => Promise.all([app.prompting.close(), app.changes.length > 0 && app.picker.save()]))
    .catch(() => {});
  app.shell.quit();
}
