import type { Pane } from '../panes/pane';
import { keyLabel } from '../screen/keys';
import type { Command } from './command';
import { byName, slashCommands } from './command';

export interface ReferenceSection {
  scope: string;
  title: string;
  rows: [what: string, description: string][];
}

const EDITING: ReferenceSection['rows'] = [
  ['Ctrl+A  Ctrl+E', 'To the start or the end of the line'],
  ['Alt+B  Alt+F', 'A word back or on'],
  ['Ctrl+W  Alt+D', 'Cut the word before or after'],
  ['Ctrl+U  Ctrl+K', 'Cut to the start or the end of the line'],
  ['Ctrl+Y', 'Put back what was cut'],
  ['Ctrl+_', 'Undo'],
];

/** Every key and command, for the help and for the manual. */
export function referenceSections(commands: readonly Command[], panes: readonly Pane[]): ReferenceSection[] {
  const scopes = [
    ...panes.flatMap((pane) => Object.entries(pane.scopes)),
    ['panes', 'Any pane but the prompt'],
    ['everywhere', 'Everywhere'],
  ] as const;
  const keysIn = (scope: string): ReferenceSection['rows'] =>
    commands.flatMap(({ keys, description, scope: own }) =>
      own === scope && keys ? [[keys.map(keyLabel).join('  '), description]] : [],
    );
  const slashes = slashCommands(commands).sort(byName);
  return [
    ...scopes.map(([scope, title]) => ({ scope, title, rows: keysIn(scope) })),
    { scope: 'text', title: 'Text boxes', rows: EDITING },
    {
      scope: 'slash',
      title: 'Commands, after : or in the prompt',
      rows: slashes.map((it) => [`/${it.slash}`, it.description]),
    },
  ];
}
