import { type Command, type Scope, slashName } from './command';
import { GENERAL } from './general';
import { NAVIGATION } from './navigation';
import { CHRONICLE, CONVERSATION, GAUGE } from './panes';
import { PICKER } from './picker';
import { PROMPT } from './prompt';
import { SESSION } from './session';

/** Every key and slash command. Within a scope, the order is that of the footer. */
export const COMMANDS: Command[] = [
  ...PROMPT,
  ...SESSION,
  ...PICKER,
  ...CONVERSATION,
  ...GAUGE,
  ...CHRONICLE,
  ...NAVIGATION,
  ...GENERAL,
];

export const SLASH_COMMANDS = COMMANDS.filter((command) => command.slash);

export const SCOPE_TITLES: Record<Scope, string> = {
  picker: 'Sessions',
  filter: 'Session search',
  conversation: 'Conversation',
  prompt: 'Prompt',
  gauge: 'Context',
  chronicle: 'Chronicle',
  panes: 'Any pane but the prompt',
  everywhere: 'Everywhere',
};

/** The command that a line such as `/session checkpoints 2` names, with its argument. */
export function parseSlash(line: string): { command: Command; argument: string } | undefined {
  const text = line.trim().replace(/^[/:]/, '');
  const fitting = SLASH_COMMANDS.flatMap((command) => {
    const named = new RegExp(`^${slashName(command).replace(' ', '\\s+')}(?:\\s+|$)`, 'i').exec(text)?.[0];
    const argument = text.slice(named?.length);
    return named && (!argument || command.slash !== slashName(command)) ? { command, argument } : [];
  });
  return fitting.sort((a, b) => a.argument.length - b.argument.length)[0];
}
