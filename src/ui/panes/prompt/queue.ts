import { UserError } from '../../../base/errors';
import { oneLine } from '../../../base/text/inert';
import { DialogList } from '../../dialogs/dialog';
import type { Dialogs } from '../../dialogs/dialogs';
import type { Focus } from '../../focus';
import type { StatusBar } from '../../status-bar';
import type { Prompting } from './prompting';

export interface Needs {
  dialogs: Dialogs;
  focus: Focus;
  status: StatusBar;
  prompting: Prompting;
}

/** Takes a prompt out of the queue, and into the editor. */
async function edit({ prompting, focus }: Needs, text: string | undefined): Promise<void> {
  if (text === undefined || !(await (await prompting.runner()).unqueue(text)))
    throw new UserError('That prompt has been sent.');
  prompting.draft.restore(text);
  focus.moveTo('prompt');
  prompting.onInput();
}

export const editLast = (needs: Needs): Promise<void> => edit(needs, needs.prompting.queue.at(-1));

export async function showQueue(needs: Needs): Promise<void> {
  const { prompting, dialogs, status } = needs;
  const runner = await prompting.runner();
  const list = new DialogList<string>(prompting.queue, (text) => ({ left: [[oneLine(text)]] }), 'No prompt is queued.');
  const isAny = () => list.items.length > 0;
  const drop = async () => {
    const text = list.selected as string;
    const isDropped = await runner.unqueue(text);
    list.items = list.items.toSpliced(list.position.index, 1);
    list.position.moveTo(list.position.index, list.items.length);
    if (!isDropped) throw new UserError('That prompt has been sent.');
    if (!isAny()) dialogs.close();
    status.say('Dropped the prompt. ↑ in the editor still finds it.');
  };
  const take = () => {
    dialogs.close();
    return edit(needs, list.selected);
  };
  dialogs.open({
    title: 'Change which queued prompt?',
    isSmall: true,
    list,
    bindings: [
      { keys: ['enter', 'e'], label: 'edit', when: isAny, run: take },
      { keys: ['x', 'delete'], label: 'drop', when: isAny, run: drop },
    ],
  });
}
