import { CHRONICLE, CONVERSATION, GAUGE } from '../panes/conversation/keys';
import { PROMPT } from '../panes/prompt/keys';
import { PICKER } from '../panes/sessions/keys';
import { type Command, type KeyScope, slashName } from './command';
import { GENERAL } from './general';
import { NAVIGATION } from './navigation';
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

export const SCOPE_TITLES: Record<KeyScope, string> = {
  picker: 'Sessions',
  filter: 'Session search',
  conversation: 'Conversation',
  prompt: 'Prompt',
  gauge: 'Context',
  chronicle: 'Chronicle',
  panes: 'Any pane but the prompt',
  everywhere: 'Everywhere',
};

export const withoutSlash = (line: string): string => line.trim().replace(/^[/:]\s*/, '');

export const takesArgument = (command: Command): boolean => command.slash !== slashName(command);

/**
 * The command that a line such as `/session checkpoints 2` names, with the text that follows the name.
 * Each word of the name is whole, or the start of only one.
 */
export function commandNamedIn(line: string): { command: Command; argument: string } | undefined {
  let named: ReturnType<typeof commandNamedIn>;
  let candidates = SLASH_COMMANDS;
  let rest = withoutSlash(line);
  for (let depth = 0; rest; depth++) {
    const [taken = '', typed = ''] = /^(\S+)\s*/.exec(rest) ?? [];
    const wordOf = (command: Command) => slashName(command).split(' ')[depth];
    const words = new Set(candidates.map(wordOf).filter((word) => word?.startsWith(typed.toLowerCase())));
    const [word] = words.has(typed.toLowerCase()) ? [typed.toLowerCase()] : words.size === 1 ? words : [];
    if (!word) break;
    candidates = candidates.filter((command) => wordOf(command) === word);
    rest = rest.slice(taken.length);
    const command = candidates.find((candidate) => slashName(candidate).split(' ').length === depth + 1);
    named = command && { command, argument: rest };
  }
  return named;
}
