import type { Environment } from '../../base/environment';
import { run } from '../commands/command';
import { completeLine, parseCommand } from '../commands/slash';
import { DialogList } from '../dialogs/dialog';
import type { Dialogs } from '../dialogs/dialogs';
import type { Prompting } from '../panes/prompt/prompting';
import type { StatusBar } from '../status-bar';
import { Editor } from '../text/editor';

export interface Needs {
  environment: Environment;
  dialogs: Dialogs;
  status: StatusBar;
  prompting: Prompting;
}

export function openPalette({ environment, dialogs, status, prompting }: Needs): void {
  const { commands } = prompting;
  const input = new Editor();
  const completions = () => completeLine(commands, input.text, prompting.cwd, environment);
  const list = new DialogList(completions(), ({ line }) => line, 'Nothing fits.');
  let hasChosen = false;
  const onInput = () => {
    list.items = completions();
    list.position.index = 0;
    hasChosen = false;
  };
  const onMove = () => {
    hasChosen = true;
  };
  const step = (steps: number) => () => {
    list.position.moveTo(list.position.index + steps, list.items.length);
    onMove();
  };
  const complete = () => {
    if (list.selected) input.set(list.selected.text);
    onInput();
  };
  const submit = () => {
    if (hasChosen) complete();
    const { command, argument } = parseCommand(commands, input.text);
    dialogs.close();
    return run(status, command, argument);
  };
  const bindings = [
    { keys: ['enter'], label: 'run', run: submit },
    { keys: ['tab'], label: 'complete', run: complete },
    { keys: ['up', 'ctrl+p'], run: step(-1) },
    { keys: ['down', 'ctrl+n'], run: step(1) },
  ];
  dialogs.open({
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
