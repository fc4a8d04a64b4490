import { keyLabel } from '../screen/keys';
import type { KeyScope } from './command';
import { COMMANDS, SCOPE_TITLES, SLASH_COMMANDS } from './table';

export interface ReferenceSection {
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
export function referenceSections(): ReferenceSection[] {
  const keysIn = (scope: string): ReferenceSection['rows'] =>
    COMMANDS.flatMap(({ keys, description, scope: own }) =>
      own === scope && keys ? [[keys.map(keyLabel).join('  '), description]] : [],
    );
  const commands = SLASH_COMMANDS.map(({ slash, description }): [string, string] => [`/${slash}`, description]).sort(
    ([a], [b]) => (a < b ? -1 : 1),
  );
  return [
    ...Object.keys(SCOPE_TITLES).map((scope) => ({ title: SCOPE_TITLES[scope as KeyScope], rows: keysIn(scope) })),
    { title: 'Text boxes', rows: EDITING },
    { title: 'Commands, after : or in the prompt', rows: commands },
  ];
}
