import Fuse from 'fuse.js';
import { UserError } from '../../base/errors';
import { oneLine } from '../../base/text/inert';
import { foldersStartingWith } from '../../workspace/place';
import type { App } from '../app';
import type { ListLine } from '../dialogs/dialog';
import { type Command, slashName } from './command';
import { commandNamedIn, SLASH_COMMANDS, takesArgument, withoutSlash } from './table';

const NAME_COLUMNS = 26;
const MAX_SUGGESTIONS = 5;
const MAX_NAME_LENGTH = 40;

/** Copilot CLI's commands that ctxdeck lacks. Whoever types one has made no typo. */
const COPILOTS_OWN =
  `agent, allow-all, app, ask, autopilot, changelog, collect-debug-logs, computer, delegate, diagnose,
  diff, env, experimental, feedback, fleet, footer, fork worktree, ide, init, instructions, keep-alive, limits, list-dirs,
  login, logout, lsp, mcp, memory, move, new worktree, permissions, plugin, pr, refine, remote, research,
  reset-allowed-tools, restart, review, rubber-duck, sandbox, security-review, settings, share, skills, statusline,
  subagents, tasks, terminal-setup, update, usage, user, version, vim, voice, worktree`.split(/,\s+/);

const normalised = (line: string) => withoutSlash(line).toLowerCase().replace(/\s+/g, ' ');

const copilotsOwnIn = (line: string) => COPILOTS_OWN.find((name) => `${normalised(line)} `.startsWith(`${name} `));

/** What Enter runs, unless the user has chosen a completion. */
function commandToRun(line: string): ReturnType<typeof commandNamedIn> {
  const named = copilotsOwnIn(line) ? undefined : commandNamedIn(line);
  return named && (!named.argument || takesArgument(named.command)) ? named : undefined;
}

const fuse = new Fuse(SLASH_COMMANDS.map(slashName), { threshold: 0.5, ignoreLocation: true });

/** The commands that someone who has typed this much may mean, likeliest first. */
function commandsLike(typed: string): Command[] {
  if (copilotsOwnIn(typed)) return SLASH_COMMANDS.filter(({ slash }) => slash === 'copilot');
  const starting = SLASH_COMMANDS.filter((command) => slashName(command).startsWith(typed)).sort((a, b) =>
    slashName(a) < slashName(b) ? -1 : 1,
  );
  const containing = SLASH_COMMANDS.filter((command) => slashName(command).includes(typed));
  const near =
    containing.length > 0
      ? []
      : fuse.search(typed.slice(0, 32)).map(({ refIndex }) => SLASH_COMMANDS[refIndex] as Command);
  return [...new Set([...starting, ...containing, ...near])];
}

/** The words of a line that stand where a command's name would, and the text after them. */
function splitName(line: string): { name: string; rest: string } {
  const [first] = commandNamedIn(line)?.command.slash?.split(' ') ?? [];
  const hasSubcommands = SLASH_COMMANDS.some((command) => slashName(command).startsWith(`${first} `));
  const words = hasSubcommands ? /^(\S*\s*\S*)\s*(.*)/s : /^(\S*)\s*(.*)/s;
  const [, name = '', rest = ''] = words.exec(withoutSlash(line)) ?? [];
  return { name: normalised(name), rest };
}

export interface LineCompletion {
  line: ListLine;
  /** The whole line once it is taken, without the slash. */
  text: string;
  /** It completes the command's name, and not its argument. */
  isCommand: boolean;
}

const completionOf = (command: Command, argument: string): LineCompletion => ({
  line: {
    left: [
      [`/${command.slash}`.padEnd(NAME_COLUMNS), 'key'],
      [command.description, 'muted'],
    ],
  },
  text: `${slashName(command)} ${argument}`,
  isCommand: true,
});

/** What a command line may become: a command while its name is typed, and then a folder if it takes one. */
export function completeLine(app: App, line: string): LineCompletion[] {
  const { command, argument = '' } = commandToRun(line) ?? {};
  if (command?.slash?.includes('FOLDER') && (argument || line.endsWith(' ')))
    return foldersStartingWith(argument, app.prompting.cwd, app.environment).map((folder) => ({
      line: { left: [[folder]] },
      text: `${slashName(command)} ${folder}`,
      isCommand: false,
    }));
  if (command && argument) return [completionOf(command, argument)];
  const { name, rest } = splitName(line);
  const like = commandsLike(copilotsOwnIn(line) ?? name);
  return [...new Set(command ? [command, ...like] : like)].map((each) => completionOf(each, rest));
}

function whyNotCommand(line: string): string {
  const foreign = copilotsOwnIn(line);
  if (foreign) return `/${foreign} is not a command here. It is Copilot CLI's, and /copilot opens the session there.`;
  const { name } = splitName(line);
  const named = commandNamedIn(line)?.command;
  if (named && slashName(named).includes(' ') === name.includes(' '))
    return `/${oneLine(withoutSlash(line), MAX_NAME_LENGTH)} is not a command: /${named.slash} takes no argument.`;
  const like = name ? commandsLike(name).slice(0, MAX_SUGGESTIONS) : [];
  const names = new Intl.ListFormat('en', { type: 'disjunction' }).format(like.map((near) => `/${slashName(near)}`));
  return `/${oneLine(name, MAX_NAME_LENGTH)} is not a command. ${names ? `Did you mean ${names}?` : '/help lists them.'}`;
}

/** The command that a line names exactly, or by a unique prefix. For any other line it throws, with suggestions. */
export function parseCommand(line: string, advice = ''): { command: Command; argument: string } {
  const named = commandToRun(line);
  if (!named) throw new UserError(`${whyNotCommand(line)} ${advice}`.trimEnd());
  return named;
}

/** Whether the line is a command whose argument has begun. */
export const hasArgument = (line: string): boolean => Boolean(commandToRun(line)?.argument);
