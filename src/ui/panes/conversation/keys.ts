import type { App } from '../../app';
import { type Command, from, needsIndex, needsSession } from '../../commands/command';

const reading = from(() => import('../../actions/reading'));
const rewind = from(() => import('../../actions/rewind'));

export function showTurn(app: App, offset: number): void {
  app.current.conversation.query = '';
  app.current.conversation.jumpTo(offset);
}

function stepTurn(app: App, direction: 1 | -1): void {
  const { conversation, index } = app.current;
  const turns = index.view?.turnOffsets ?? [];
  const number = app.current.turnAt(conversation.offset) ?? 0;
  const isAtItsStart = turns[number - 1] === conversation.offset;
  const turn = turns[direction > 0 ? number : number - (isAtItsStart ? 2 : 1)];
  if (turn !== undefined) showTurn(app, turn);
  else if (direction > 0) conversation.follow();
}

function jumpToHeavyItem(app: App): void {
  const { index, heaviestPosition, conversation } = app.current;
  const item = index.heaviest?.[heaviestPosition.index];
  if (!item) return;
  conversation.jumpTo(item.offset);
  app.focusOn('conversation', false);
}

const isSearching = (app: App) => Boolean(app.session?.conversation.query);

export const CONVERSATION: Command[] = [
  {
    scope: 'conversation',
    keys: ['n'],
    label: 'earlier match',
    description: 'While searching: the match before',
    when: isSearching,
    run: reading('findEarlier'),
  },
  {
    scope: 'conversation',
    keys: ['N'],
    label: 'later match',
    description: 'While searching: the match after',
    when: isSearching,
    run: reading('findLater'),
  },
  {
    scope: 'conversation',
    keys: ['escape'],
    label: 'end search',
    description: 'While searching: end the search',
    when: (app) => isSearching(app) && !app.job,
    run: ({ current }) => {
      current.conversation.query = '';
    },
  },
  {
    scope: 'conversation',
    keys: ['enter', ' '],
    label: (app) => (app.current.conversation.selectedBlock?.isOpen === false ? 'unfold' : 'fold'),
    description: 'Unfold or fold a tool call, reasoning, a sub-agent or a checkpoint',
    when: (app) => (app.session?.conversation.selectedFold ?? -1) >= 0,
    run: (app) => app.current.conversation.toggleFold(),
  },
  {
    scope: 'conversation',
    keys: ['i', 'enter'],
    label: 'write',
    description: 'Write a prompt',
    disabled: needsSession,
    run: (app) => app.focusOn('prompt'),
  },
  {
    scope: 'conversation',
    keys: ['/'],
    slash: 'find [TEXT]',
    label: 'search',
    description: 'Search this conversation, from here back',
    disabled: needsSession,
    run: reading('find'),
  },
  {
    scope: 'conversation',
    keys: ['['],
    label: 'turn ↑',
    description: 'The turn before',
    disabled: needsIndex,
    run: (app) => stepTurn(app, -1),
  },
  {
    scope: 'conversation',
    keys: [']'],
    label: 'turn ↓',
    description: 'The turn after',
    disabled: needsIndex,
    run: (app) => stepTurn(app, 1),
  },
  {
    scope: 'conversation',
    keys: ['t'],
    slash: 'turn [N]',
    description: 'Go to a turn',
    disabled: needsIndex,
    run: reading('goToTurn'),
  },
  {
    scope: 'conversation',
    keys: ['y'],
    slash: 'copy',
    label: 'copy',
    description: 'Copy the selected message',
    disabled: needsSession,
    run: reading('copy'),
  },
  {
    scope: 'conversation',
    keys: ['e'],
    description: 'Unfold or fold everything',
    disabled: needsSession,
    run: (app) => app.current.conversation.toggleAllFolds(),
  },
];

export const GAUGE: Command[] = [
  {
    scope: 'gauge',
    keys: ['enter'],
    label: 'go to it',
    description: 'When zoomed: go to the selected item',
    when: (app) => app.isZoomed,
    run: jumpToHeavyItem,
  },
  {
    scope: 'gauge',
    keys: ['enter'],
    slash: 'context',
    label: 'heaviest items',
    description: 'List the heaviest items in the window, with advice',
    disabled: needsSession,
    run: (app) => app.focusOn('gauge', true),
  },
];

export const CHRONICLE: Command[] = [
  {
    scope: 'chronicle',
    keys: ['enter'],
    label: 'open',
    description: "Show a file's diff, or go to a turn or a command",
    disabled: needsIndex,
    run: reading('openChronicleItem'),
  },
  {
    scope: 'chronicle',
    keys: ['t'],
    label: (app) => (app.session?.chronicle.isByTurn ? 'by file' : 'by turn'),
    description: 'List by turn, with the commands that were run, or by file',
    disabled: needsSession,
    run: ({ current: { chronicle } }) => {
      chronicle.isByTurn = !chronicle.isByTurn;
      chronicle.position.index = 0;
    },
  },
  {
    scope: 'chronicle',
    keys: ['v'],
    label: 'revert',
    description: 'Revert the file to before a turn',
    disabled: needsIndex,
    run: rewind('revertFile'),
  },
  {
    scope: 'chronicle',
    slash: 'chronicle',
    description: 'List the files that the session changed',
    disabled: needsSession,
    run: (app) => app.focusOn('chronicle', true),
  },
];
