import { fold, termsOf } from '../../base/text/fold';
import type { Command } from '../commands/command';
import type { ReferenceSection } from '../commands/reference';
import { referenceSections } from '../commands/reference';
import type { Dialog } from '../dialogs/dialog';
import { bodyOf, pairs, plain } from '../dialogs/dialog';
import type { Dialogs } from '../dialogs/dialogs';
import type { Focus } from '../focus';
import { Editor } from '../text/editor';

export interface Needs {
  commands: readonly Command[];
  focus: Focus;
  dialogs: Dialogs;
}

/** It opens on the keys of the pane that has the focus. */
export function showHelp({ commands, focus, dialogs }: Needs): void {
  const { focused, panes } = focus;
  const own = [...new Set([...(focused.keyScopes ?? []), ...Object.keys(focused.scopes), 'panes'])];
  const placeOf = ({ scope }: ReferenceSection) => (own.includes(scope) ? own.indexOf(scope) : own.length);
  const sections = referenceSections(commands, panes).sort((a, b) => placeOf(a) - placeOf(b));
  const input = new Editor();
  function update(): void {
    const terms = termsOf(input.text);
    const passages = sections.flatMap(({ title, rows }) => {
      const fitting = rows.filter((row) => terms.every((term) => fold(`${title} ${row.join(' ')}`).includes(term)));
      return fitting.length > 0 ? [plain(title, 'heading'), pairs(fitting)] : [];
    });
    dialog.body = bodyOf(...(passages.length > 0 ? passages : [plain('No key or command has these words.', 'muted')]));
    dialog.top = undefined;
  }
  const dialog: Dialog = {
    title: 'Keys and commands',
    placeholder: 'words to find',
    onInput: update,
    bindings: [
      { keys: ['/'], label: 'search', run: () => Object.assign(dialog, { input }) },
      { keys: ['?'], run: () => dialogs.close() },
    ],
  };
  update();
  dialogs.open(dialog);
}
