import { plural } from '../../base/text/format';
import { oneLine } from '../../base/text/inert';
import type { DroppedPrompt } from '../../compaction/dropped-prompts';
import type { Passage } from '../../sessions/passages';
import { bodyOf, type Dialog, DialogList, plain, tickBox } from '../dialogs/dialog';
import type { Dialogs } from '../dialogs/dialogs';
import type { Focus } from '../focus';
import type { Prompting } from '../panes/prompt/prompting';
import type { StatusBar } from '../status-bar';

export interface Needs {
  dialogs: Dialogs;
  prompting: Prompting;
  focus: Focus;
  status: StatusBar;
}

const NONE_DROPPED = 'The window still had every prompt of yours after this compaction.';

/** For the top of a checkpoint. With no compaction in the log, there is no telling. */
export function droppedNotice(prompts: readonly DroppedPrompt[] | undefined): Passage[] {
  if (!prompts) return [];
  if (prompts.length === 0) return [plain(NONE_DROPPED, 'muted')];
  return [
    plain(
      `This compaction left ${plural(prompts.length, 'prompt')} of yours out of the window. d lists them.`,
      'warning',
    ),
  ];
}

/** Lists the prompts that a compaction dropped, and puts the ticked ones into the prompt editor. Nothing is sent. */
export function chooseDropped(needs: Needs, checkpoint: number, prompts: readonly DroppedPrompt[]): void {
  const { dialogs, prompting, focus, status } = needs;
  if (prompts.length === 0) return void status.say(NONE_DROPPED);
  const ticked = new Set<DroppedPrompt>();
  const list = new DialogList(prompts, (prompt) => ({
    left: [tickBox(ticked.has(prompt)), [oneLine(prompt.text)]],
    right: [[`${prompt.isCutShort ? 'cut short · ' : ''}turn ${prompt.turn}`, 'muted']],
  }));
  const selected = () => list.selected as DroppedPrompt;
  const showSelected = () => Object.assign(dialog, { body: bodyOf(plain(selected().text)), top: undefined });
  const putInEditor = () => {
    const chosen = ticked.size > 0 ? prompts.filter((prompt) => ticked.has(prompt)) : [selected()];
    dialogs.closeAll();
    prompting.draft.restore(chosen.map(({ text }) => text.trim()).join('\n\n'));
    focus.moveTo('prompt');
  };
  const dialog: Dialog = {
    title: `Checkpoint ${checkpoint} dropped ${plural(prompts.length, 'prompt')}. Which should be said again?`,
    list,
    onMove: showSelected,
    bindings: [
      { keys: ['enter'], label: () => `put ${ticked.size || 'this one'} in the prompt`, run: putInEditor },
      { keys: [' '], label: 'tick', run: () => ticked.delete(selected()) || ticked.add(selected()) },
      {
        keys: ['a'],
        label: 'all or none',
        run: () => (ticked.size > 0 ? ticked.clear() : prompts.map((prompt) => ticked.add(prompt))),
      },
    ],
  };
  showSelected();
  dialogs.open(dialog);
}
