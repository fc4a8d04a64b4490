import { mentionAt } from '../../../agent/references/mentions';
import type { App } from '../../app';
import { type Command, from, isCommandLine, needsSession } from '../../commands/command';
import { cyclePanes } from '../../commands/navigation';

const prompting = from(() => import('./actions'));

const isOffering = ({ prompting: { draft } }: App) => draft.completions.length > 0;

/** By the text alone, so that Tab keeps the focus also when nothing fits, or nothing has been offered yet. */
const isCompletable = ({
  prompting: {
    draft: { editor },
  },
}: App) => isCommandLine(editor.text) || mentionAt(editor.text, editor.caret) !== undefined;

function clearPrompt(app: App): void {
  const { draft } = app.prompting;
  const { text } = draft.editor;
  edit(app, (editor) => editor.set(''));
  draft.cleared = text;
}

function chooseCompletion({ prompting: { draft } }: App, steps: number): void {
  draft.position.moveTo(draft.position.index + steps, draft.completions.length);
  draft.hasChosen = true;
}

function edit(app: App, change: (editor: App['prompting']['draft']['editor']) => void): void {
  change(app.prompting.draft.editor);
  app.prompting.onInput();
}

const isOnFirstLine = ({ prompting: { draft } }: App) => draft.editor.lineStart(draft.editor.caret) === 0;
const isOnLastLine = ({ prompting: { draft } }: App) =>
  draft.editor.lineEnd(draft.editor.caret) === draft.editor.text.length;

const scroll = (direction: number) => (app: App) =>
  app.current.conversation.scroll(direction * Math.max(1, app.metrics.conversation.height - 2));

export const PROMPT: Command[] = [
  {
    scope: 'prompt',
    keys: ['tab'],
    label: 'complete',
    description: 'Complete a /command, its folder or an @path',
    when: isCompletable,
    run: prompting('complete'),
  },
  {
    scope: 'prompt',
    keys: ['up', 'ctrl+p'],
    description: 'The completion before',
    when: isOffering,
    run: (app) => chooseCompletion(app, -1),
  },
  {
    scope: 'prompt',
    keys: ['down', 'ctrl+n'],
    description: 'The next completion',
    when: isOffering,
    run: (app) => chooseCompletion(app, 1),
  },
  {
    scope: 'prompt',
    keys: ['escape'],
    label: 'close',
    description: 'Close the completions',
    when: isOffering,
    run: ({ prompting }) => {
      prompting.draft.completions = [];
    },
  },
  {
    scope: 'prompt',
    keys: ['enter'],
    label: (app) => (app.prompting.isRunning ? 'queue' : 'send'),
    description: 'Send the prompt, or queue it during a turn. After a \\, begin a new line',
    run: prompting('submit'),
  },
  {
    scope: 'prompt',
    keys: ['ctrl+j', 'alt+enter', 'shift+enter'],
    label: 'new line',
    description: 'Begin a new line',
    run: (app) => edit(app, (editor) => editor.insert('\n')),
  },
  {
    scope: 'prompt',
    keys: ['up', 'ctrl+p'],
    description: 'On the first line: the prompt before',
    when: isOnFirstLine,
    run: prompting('recallEarlier'),
  },
  {
    scope: 'prompt',
    keys: ['down', 'ctrl+n'],
    description: 'On the last line: the prompt after',
    when: isOnLastLine,
    run: prompting('recallLater'),
  },
  {
    scope: 'prompt',
    keys: ['ctrl+g'],
    label: 'editor',
    description: 'Write the prompt in $VISUAL or $EDITOR',
    run: prompting('editOutside'),
  },
  {
    scope: 'prompt',
    keys: ['ctrl+c'],
    description: 'Clear the prompt. Ctrl+_ brings it back',
    when: (app) => app.prompting.draft.editor.text !== '' && !app.job,
    run: clearPrompt,
  },
  {
    scope: 'prompt',
    keys: ['ctrl+c'],
    description: 'During a turn: cancel it',
    when: (app) => app.prompting.isRunning,
    run: (app) => app.prompting.cancel(),
  },
  { scope: 'prompt', keys: ['pageup'], description: 'Scroll the conversation up', run: scroll(-1) },
  { scope: 'prompt', keys: ['pagedown'], description: 'Scroll the conversation down', run: scroll(1) },
  { scope: 'prompt', keys: ['tab'], label: 'pane', description: 'Next pane', run: (app) => cyclePanes(app, 1) },
  {
    scope: 'prompt',
    keys: ['ctrl+o'],
    label: 'commands',
    description: 'Run a command, and keep the prompt',
    run: from(() => import('../../actions/general'))('openPalette'),
  },
  { scope: 'prompt', keys: ['shift+tab'], description: 'Previous pane', run: (app) => cyclePanes(app, -1) },
  {
    scope: 'panes',
    keys: ['n'],
    slash: 'new [NAME]',
    label: 'new',
    description: 'Start a session in this folder',
    run: prompting('startSession'),
  },
  {
    scope: 'panes',
    slash: 'clear',
    description: "Start a new session in this session's folder. The old one stays",
    disabled: needsSession,
    run: prompting('clear'),
  },
  {
    scope: 'panes',
    slash: 'cd [FOLDER]',
    description: "Change the session's folder",
    disabled: needsSession,
    run: prompting('changeFolder'),
  },
  {
    scope: 'panes',
    slash: 'add-dir FOLDER',
    description: 'Let the agent and @ references use another folder',
    disabled: needsSession,
    run: prompting('addFolder'),
  },
  {
    scope: 'panes',
    slash: 'model [NAME]',
    description: 'Choose the model of the next turns',
    disabled: needsSession,
    run: prompting('chooseModel'),
  },
  {
    scope: 'panes',
    slash: 'plan [PROMPT]',
    description: 'Turn plan mode on or off. In it, only plan.md can change',
    disabled: needsSession,
    run: prompting('plan'),
  },
];
