import type { Needs as GeneralNeeds } from '../actions/general';
import type { Focus } from '../focus';
import type { Viewer } from '../session/viewer';
import type { Typing } from '../typing';
import type { Command } from './command';
import { lazily } from './command';

interface Needs extends GeneralNeeds {
  commands: readonly Command[];
  viewer: Viewer;
  focus: Focus;
  typing: Typing;
}

export function generalCommands(needs: Needs): Command[] {
  const { viewer, focus, typing, status, dialogs, shell, prompting } = needs;
  const general = lazily(() => import('../actions/general'), needs);
  const palette = lazily(() => import('../actions/palette'), needs);
  const rewind = lazily(() => import('../actions/rewind'), needs);
  const isWatchingTurn = () => prompting.isRunning && !focus.isBrowsing;

  function goBack(): unknown {
    if (status.job) return status.job.cancel();
    if (isWatchingTurn()) return prompting.cancel();
    if (typing.isSecondEscape && viewer.session?.index.view) return rewind('openTimeline')();
    typing.noteIdleEscape();
    if (focus.pane === 'prompt') return focus.moveTo('conversation');
    return focus.isZoomed ? focus.moveTo(focus.pane, false) : focus.moveTo('sessions');
  }

  function escapeLabel(): string {
    if (status.job || isWatchingTurn()) return 'cancel';
    return focus.pane === 'sessions' && !focus.isZoomed ? '' : 'back';
  }

  return [
    { scope: 'panes', keys: [':'], label: 'commands', description: 'Run a command', run: palette('openPalette') },
    {
      scope: 'panes',
      slash: 'theme [NAME]',
      description: 'Try another theme, until you quit',
      run: general('chooseTheme'),
    },
    {
      scope: 'panes',
      keys: ['?'],
      slash: 'help',
      label: 'help',
      description: 'List every key and command, this pane’s first. / searches them',
      run: lazily(() => import('../actions/help'), needs)('showHelp'),
    },
    { scope: 'panes', keys: ['q'], slash: 'exit', label: 'quit', description: 'Quit', run: general('quit') },
    {
      scope: 'everywhere',
      keys: ['escape'],
      label: escapeLabel,
      description: 'Cancel what is running, or go back. Twice: open the timeline',
      when: () => !dialogs.top,
      run: goBack,
    },
    {
      scope: 'everywhere',
      keys: ['ctrl+c'],
      description: 'Cancel what is running, or quit',
      run: () => (status.job ? status.job.cancel() : general('quit')()),
    },
    { scope: 'everywhere', keys: ['ctrl+z'], description: 'Suspend to the shell', run: () => shell.background() },
    { scope: 'everywhere', keys: ['ctrl+l'], description: 'Draw the screen again', run: () => shell.redraw() },
  ];
}
