import type { App } from '../app';
import type { Binding } from '../commands/command';
import { FAR, moveBy, scrollDialog } from '../commands/navigation';
import type { Dialog } from './dialog';

/** A dialog's own bindings, and then those that every dialog has. Where it has a text box, letters never reach these. */
export function dialogBindings(dialog: Dialog): Binding[] {
  const page = (direction: number) => (app: App) =>
    dialog.body
      ? scrollDialog(app, dialog, direction * Math.max(1, (app.metrics.dialogBody?.height ?? 0) - 1))
      : moveBy(app, 'dialog', direction * app.metrics.dialogRows);
  const hasNoInput = () => !dialog.input;
  return [
    ...(dialog.bindings ?? []),
    { keys: ['up', 'k', 'ctrl+p'], run: (app) => moveBy(app, 'dialog', -1) },
    { keys: ['down', 'j', 'ctrl+n'], run: (app) => moveBy(app, 'dialog', 1) },
    { keys: ['pageup'], run: page(-1) },
    {
      keys: ['pagedown', ' '],
      label: dialog.body && (!dialog.isSmall || dialog.shown === 'start') ? 'scroll' : undefined,
      run: page(1),
    },
    { keys: ['home', 'g'], when: hasNoInput, run: (app) => moveBy(app, 'dialog', -FAR) },
    { keys: ['end', 'G'], when: hasNoInput, run: (app) => moveBy(app, 'dialog', FAR) },
    { keys: ['escape', 'q', 'ctrl+c'], label: 'close', run: (app) => app.closeDialog() },
  ];
}
