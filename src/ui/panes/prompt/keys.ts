import { mentionAt } from '../../../agent/references/mentions';
import type { Command } from '../../commands/command';
import { isCommandLine, lazily } from '../../commands/command';
import type { Editor } from '../../text/editor';
import { agentCommands, type CommandNeeds } from './commands';
import type { Needs as HistoryNeeds } from './history';
import type { Needs as QueueNeeds } from './queue';

export type KeyNeeds = CommandNeeds & HistoryNeeds & QueueNeeds;

export function promptKeys(needs: KeyNeeds): Command[] {
  const { prompting, viewer, focus, status } = needs;
  const { needsSession } = viewer;
  const actions = lazily(() => import('./actions'), needs);
  const queue = lazily(() => import('./queue'), needs);
  const isQueued = () => prompting.queue.length > 0;
  const isLiveTurn = () => Boolean(prompting.state?.live?.isBusy);
  const editor = () => prompting.draft.editor;
  const isOffering = () => prompting.draft.completions.length > 0;
  /** By the text alone, so that Tab keeps the focus also when nothing fits, or nothing has been offered yet. */
  const isCompletable = () => isCommandLine(editor().text) || mentionAt(editor().text, editor().caret) !== undefined;
  const isOnFirstLine = () => editor().lineStart(editor().caret) === 0;
  const isOnLastLine = () => editor().lineEnd(editor().caret) === editor().text.length;

  function edit(change: (editor: Editor) => void): void {
    change(editor());
    prompting.onInput();
  }

  function clearPrompt(): void {
    const { text } = editor();
    edit((own) => own.set(''));
    prompting.draft.cleared = text;
  }

  function chooseCompletion(steps: number): void {
    const { draft } = prompting;
    draft.position.moveTo(draft.position.index + steps, draft.completions.length);
    draft.hasChosen = true;
  }

  const scroll = (direction: number) => () => {
    const { conversation } = viewer.current;
    conversation.scroll(direction * conversation.pageRows);
  };

  return [
    {
      scope: 'prompt',
      keys: ['tab'],
      label: 'complete',
      description: 'Complete a /command, its folder or an @path',
      when: isCompletable,
      run: actions('complete'),
    },
    {
      scope: 'prompt',
      keys: ['up', 'ctrl+p'],
      description: 'The completion before',
      when: isOffering,
      run: () => chooseCompletion(-1),
    },
    {
      scope: 'prompt',
      keys: ['down', 'ctrl+n'],
      description: 'The next completion',
      when: isOffering,
      run: () => chooseCompletion(1),
    },
    {
      scope: 'prompt',
      keys: ['escape'],
      label: 'close',
      description: 'Close the completions',
      when: isOffering,
      run: () => {
        prompting.draft.completions = [];
      },
    },
    {
      scope: 'prompt',
      keys: ['enter'],
      label: () => (prompting.isRunning || isLiveTurn() ? 'queue' : 'send'),
      description: 'Send the prompt, or queue it during a turn. After a \\, begin a new line',
      run: actions('submit'),
    },
    {
      scope: 'prompt',
      keys: ['ctrl+s'],
      label: 'steer',
      description: "Put the prompt into a connected Copilot's running turn",
      when: isLiveTurn,
      run: actions('steer'),
    },
    {
      scope: 'prompt',
      keys: ['ctrl+x'],
      label: 'stop',
      description: "Stop a connected Copilot's turn, or else its commands in the background",
      when: () => isLiveTurn() || Boolean(prompting.state?.live?.background),
      run: lazily(() => import('./connection'), needs)('stop'),
    },
    {
      scope: 'prompt',
      keys: ['ctrl+j', 'alt+enter', 'shift+enter'],
      label: 'new line',
      description: 'Begin a new line',
      run: () => edit((editor) => editor.insert('\n')),
    },
    {
      scope: 'prompt',
      keys: ['up'],
      label: 'edit the queued prompt',
      description: 'In an empty editor: take the last queued prompt back, to edit it',
      when: () => isQueued() && editor().text === '',
      run: queue('editLast'),
    },
    {
      scope: 'prompt',
      keys: ['ctrl+q'],
      slash: 'queue',
      label: () => (isQueued() ? 'queue' : ''),
      description: 'Edit or drop a queued prompt',
      disabled: needsSession,
      run: queue('showQueue'),
    },
    {
      scope: 'prompt',
      keys: ['ctrl+t'],
      label: 'unfold the paste',
      description: 'Show the text of a long paste',
      when: () => editor().hasFoldedPaste,
      run: () => editor().unfoldPastes(),
    },
    {
      scope: 'prompt',
      keys: ['ctrl+r'],
      label: 'history',
      description: 'Search earlier prompts, of all sessions',
      run: lazily(() => import('./history'), needs)('searchPrompts'),
    },
    {
      scope: 'prompt',
      keys: ['up', 'ctrl+p'],
      description: 'On the first line: the prompt before',
      when: isOnFirstLine,
      run: actions('recallEarlier'),
    },
    {
      scope: 'prompt',
      keys: ['down', 'ctrl+n'],
      description: 'On the last line: the prompt after',
      when: isOnLastLine,
      run: actions('recallLater'),
    },
    {
      scope: 'prompt',
      keys: ['ctrl+g'],
      label: 'editor',
      description: 'Write the prompt in $VISUAL or $EDITOR',
      run: actions('editOutside'),
    },
    {
      scope: 'prompt',
      keys: ['ctrl+c'],
      description: 'Clear the prompt. Ctrl+_ brings it back',
      when: () => prompting.draft.editor.text !== '' && !status.job,
      run: clearPrompt,
    },
    {
      scope: 'prompt',
      keys: ['ctrl+c'],
      description: 'During a turn: cancel it',
      when: () => prompting.isRunning,
      run: () => prompting.cancel(),
    },
    { scope: 'prompt', keys: ['pageup'], description: 'Scroll the conversation up', run: scroll(-1) },
    { scope: 'prompt', keys: ['pagedown'], description: 'Scroll the conversation down', run: scroll(1) },
    { scope: 'prompt', keys: ['tab'], label: 'pane', description: 'Next pane', run: () => focus.cycle(1) },
    {
      scope: 'prompt',
      keys: ['ctrl+o'],
      label: 'commands',
      description: 'Run a command, and keep the prompt',
      run: lazily(() => import('../../actions/palette'), needs)('openPalette'),
    },
    { scope: 'prompt', keys: ['shift+tab'], description: 'Previous pane', run: () => focus.cycle(-1) },
    ...agentCommands(needs),
  ];
}
