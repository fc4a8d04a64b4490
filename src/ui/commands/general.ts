import type { App } from '../app';
import { type Command, from } from './command';

const general = from(() => import('../actions/general'));
const rewind = from(() => import('../actions/rewind'));

function goBack(app: App): unknown {
  if (app.job) return app.job.cancel();
  if (app.prompting.isRunning && app.focus !== 'picker') return app.prompting.cancel();
  if (app.prompting.isSecondEscape && app.session?.index.view) return rewind('openTimeline')(app, '');
  app.prompting.noteIdleEscape();
  if (app.focus === 'prompt') return app.focusOn('conversation');
  return app.isZoomed ? app.focusOn(app.focus, false) : app.focusOn('picker');
}

function escapeLabel({ job, prompting, focus, isZoomed }: App): string {
  if (job || (prompting.isRunning && focus !== 'picker')) return 'cancel';
  return focus === 'picker' && !isZoomed ? '' : 'back';
}

export const GENERAL: Command[] = [
  { scope: 'panes', keys: [':'], label: 'commands', description: 'Run a command', run: general('openPalette') },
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
    description: 'List every key and command',
    run: general('showHelp'),
  },
  { scope: 'panes', keys: ['q'], slash: 'exit', label: 'quit', description: 'Quit', run: general('quit') },
  {
    scope: 'everywhere',
    keys: ['escape'],
    label: escapeLabel,
    description: 'Cancel what is running, or go back. Twice: open the timeline',
    when: (app) => !app.dialog,
    run: goBack,
  },
  {
    scope: 'everywhere',
    keys: ['ctrl+c'],
    description: 'Cancel what is running, or quit',
    run: (app) => (app.job ? app.job.cancel() : general('quit')(app, '')),
  },
  { scope: 'everywhere', keys: ['ctrl+z'], description: 'Suspend to the shell', run: (app) => app.shell.background() },
  { scope: 'everywhere', keys: ['ctrl+l'], description: 'Draw the screen again', run: (app) => app.shell.redraw() },
];
