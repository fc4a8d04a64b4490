import { themeNames } from '../../settings/theme';
import { plural } from '../../text/format';
import type { App } from '../app';
import { run, slashName } from '../commands/command';
import { commandLine, completeSlash } from '../commands/completion';
import { referenceSections } from '../commands/reference';
import { parseSlash } from '../commands/table';
import { bodyOf, DialogList, pairs, plain } from '../dialog';
import { Editor } from '../editor';
import { choose, confirm } from './ask';

export function openPalette(app: App): void {
  const input = new Editor();
  const list = new DialogList(completeSlash(''), commandLine, 'No command has that name.');
  const onInput = () => {
    list.items = completeSlash(input.text);
    list.position.index = 0;
  };
  const complete = () => {
    if (list.selected) input.set(`${slashName(list.selected)} `);
    onInput();
  };
  const submit = () => {
    const typed = parseSlash(input.text);
    const command = list.selected;
    if (!command) return undefined;
    app.closeDialog();
    return run(app, command, typed?.command === command ? typed.argument : '');
  };
  const bindings = [
    { keys: ['enter'], label: 'run', run: submit },
    { keys: ['tab'], label: 'complete', run: complete },
  ];
  app.openDialog({ title: 'Command', input, placeholder: 'type a command', list, isSmall: true, onInput, bindings });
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
  const { runningCount } = app.work;
  if (
    runningCount > 0 &&
    !(await confirm(app, 'Quit?', 'quit', plain(`${plural(runningCount, 'running turn')} will be cancelled.`)))
  )
    return;
  await app
    .runJob('Closing', () => Promise.all([app.work.close(), app.changes.length > 0 && app.picker.save()]))
    .catch(() => {});
  app.shell.quit();
}
