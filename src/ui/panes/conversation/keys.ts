import type { Command } from '../../commands/command';
import { lazily } from '../../commands/command';
import type { OpenSession } from '../../session/open-session';
import type { Needs } from './actions';

function stepTurn(session: OpenSession, direction: 1 | -1): void {
  const { conversation, index } = session;
  const turns = index.view?.turnOffsets ?? [];
  const number = session.turnAt(conversation.offset) ?? 0;
  const isAtItsStart = turns[number - 1] === conversation.offset;
  const turn = turns[direction > 0 ? number : number - (isAtItsStart ? 2 : 1)];
  if (turn !== undefined) session.showTurn(turn);
  else if (direction > 0) conversation.follow();
}

export function conversationKeys(needs: Needs): Command[] {
  const { viewer, focus, status } = needs;
  const { needsSession, needsIndex } = viewer;
  const actions = lazily(() => import('./actions'), needs);
  const isSearching = () => Boolean(viewer.session?.conversation.search);
  const toggleBrief = () => {
    viewer.isBrief = !viewer.isBrief;
  };
  return [
    {
      scope: 'conversation',
      keys: ['n'],
      label: 'earlier match',
      description: 'While searching: the match before',
      when: isSearching,
      run: actions('findEarlier'),
    },
    {
      scope: 'conversation',
      keys: ['N'],
      label: 'later match',
      description: 'While searching: the match after',
      when: isSearching,
      run: actions('findLater'),
    },
    {
      scope: 'conversation',
      keys: ['escape'],
      label: 'end search',
      description: 'While searching: end the search',
      when: () => isSearching() && !status.job,
      run: () => {
        viewer.current.conversation.search = undefined;
      },
    },
    {
      scope: 'conversation',
      keys: ['enter', ' '],
      label: () => (viewer.current.conversation.selectedBlock?.isOpen === false ? 'unfold' : 'fold'),
      description: 'Unfold or fold a tool call, reasoning, a sub-agent or a checkpoint',
      when: () => (viewer.session?.conversation.selectedFold ?? -1) >= 0,
      run: () => viewer.current.conversation.toggleFold(),
    },
    {
      scope: 'conversation',
      keys: ['i', 'enter'],
      label: 'write',
      description: 'Write a prompt',
      disabled: needsSession,
      run: () => focus.moveTo('prompt'),
    },
    {
      scope: 'conversation',
      keys: ['/'],
      slash: 'find [TEXT]',
      label: 'search',
      description: 'Search this conversation, from here back',
      disabled: needsSession,
      run: actions('find'),
    },
    {
      scope: 'panes',
      keys: ['v'],
      slash: 'brief',
      description: 'Show prompts and answers alone, or everything',
      when: () => focus.pane === 'sessions',
      run: toggleBrief,
    },
    {
      scope: 'conversation',
      keys: ['v'],
      label: () => (viewer.isBrief ? 'show all' : 'answers only'),
      description: 'Show prompts and answers alone, or everything',
      run: toggleBrief,
    },
    {
      scope: 'conversation',
      keys: ['['],
      label: 'turn ↑',
      description: 'The turn before',
      disabled: needsIndex,
      run: () => stepTurn(viewer.current, -1),
    },
    {
      scope: 'conversation',
      keys: [']'],
      label: 'turn ↓',
      description: 'The turn after',
      disabled: needsIndex,
      run: () => stepTurn(viewer.current, 1),
    },
    {
      scope: 'conversation',
      keys: ['t'],
      slash: 'turn [N]',
      description: 'Go to a turn',
      disabled: needsIndex,
      run: actions('goToTurn'),
    },
    {
      scope: 'conversation',
      keys: ['y'],
      slash: 'copy',
      label: 'copy',
      description: 'Copy the selected message',
      disabled: needsSession,
      run: actions('copy'),
    },
    {
      scope: 'conversation',
      keys: ['e'],
      description: 'Unfold or fold everything',
      disabled: needsSession,
      run: () => viewer.current.conversation.toggleAllFolds(),
    },
  ];
}
