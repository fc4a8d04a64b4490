import Fuse from 'fuse.js';
import type { Environment } from '../../base/environment';
import { UserError } from '../../base/errors';
import { oneLine } from '../../base/text/inert';
import { foldersStartingWith } from '../../workspace/place';
import type { ListLine } from '../dialogs/dialog';
import { byName, type Command, slashCommands, slashName } from './command';

const NAME_COLUMNS = 26;
const MAX_SUGGESTIONS = 5;
const MAX_NAME_LENGTH = 40;

/** Copilot CLI's commands. Whoever types one that is not offered here has made no typo. */
const COPILOTS_OWN =
  `agent, allow-all, app, ask, autopilot, changelog, collect-debug-logs, computer, delegate, diagnose,
  env, experimental, feedback, fleet, footer, fork worktree, ide, init, instructions, keep-alive, limits, list-dirs,
  login, logout, lsp, mcp, memory, move, new worktree, permissions, plugin, pr, refine, remote, research,
  reset-allowed-tools, restart, review, rubber-duck, sandbox, security-review, settings, share, skills, statusline,
  subagents, tasks, terminal-setup, update, user, version, vim, voice, worktree`.split(/,\s+/);

const withoutSlash = (line: string): string => line.trim().replace(/^[/:]\s*/, '');

const takesArgument = (command: Command): boolean => command.slash !== slashName(command);

/**
 * The command that a line such as `/session checkpoints 2` names, with the text that follows the name.
 * Each word of the name is whole, or the start of only one.
 */
function commandNamedIn(
  commands: readonly Command[],
  line: string,
): { command: Command; argument: string } | undefined {
  let named: ReturnType<typeof commandNamedIn>;
  let candidates = slashCommands(commands);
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

const normalised = (line: string) => withoutSlash(line).toLowerCase().replace(/\s+/g, ' ');

const copilotsOwnIn = (commands: readonly Command[], line: string) =>
  COPILOTS_OWN.find(
    (name) => `${normalised(line)} `.startsWith(`${name} `) && !commands.some((command) => slashName(command) === name),
  );

/** What Enter runs, unless the user has chosen a completion. */
function commandToRun(commands: readonly Command[], line: string): ReturnType<typeof commandNamedIn> {
  const named = copilotsOwnIn(commands, line) ? undefined : commandNamedIn(commands, line);
  return named && (!named.argument || takesArgument(named.command)) ? named : undefined;
}

/** The commands that someone who has typed this much may mean, likeliest first. */
function commandsLike(commands: readonly Command[], typed: string): Command[] {
  const all = slashCommands(commands);
  if (copilotsOwnIn(commands, typed)) return all.filter(({ slash }) => slash === 'copilot');
  const starting = all.filter((command) => slashName(command).startsWith(typed));
  const containing = all.filter((command) => slashName(command).includes(typed));
  if (containing.length > 0) return [...new Set([...starting.sort(byName), ...containing])];
  // fuse.js takes two swapped letters for two mistakes.
  const lettersOf = (name: string) => [...name].sort().join('');
  const swapped = all.filter((command) => lettersOf(slashName(command)) === lettersOf(typed));
  if (swapped.length > 0) return swapped;
  const fuse = new Fuse(all.map(slashName), { threshold: 0.5, ignoreLocation: true });
  return fuse.search(typed.slice(0, 32)).map(({ refIndex }) => all[refIndex] as Command);
}

/** The words of a line that stand where a command's name would, and the text after them. */
function splitName(commands: readonly Command[], line: string): { name: string; rest: string } {
  const [first] = commandNamedIn(commands, line)?.command.slash?.split(' ') ?? [];
  const hasSubcommands = commands.some((command) => slashName(command).startsWith(`${first} `));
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
      [`/${command.slash} `.padEnd(NAME_COLUMNS), 'key'],
      [command.description, 'muted'],
    ],
  },
  text: `${slashName(command)} ${argument}`,
  isCommand: true,
});

/** What a command line may become: a command while its name is typed, and then a folder if it takes one. */
export function completeLine(
  commands: readonly Command[],
  line: string,
  cwd: string,
  environment: Environment,
): LineCompletion[] {
  const { command, argument = '' } = commandToRun(commands, line) ?? {};
  if (command?.slash?.includes('FOLDER') && (argument || line.endsWith(' ')))
    return foldersStartingWith(argument, cwd, environment).map((folder) => ({
      line: { left: [[folder]] },
      text: `${slashName(command)} ${folder}`,
      isCommand: false,
    }));
  if (command && argument) return [completionOf(command, argument)];
  const { name, rest } = splitName(commands, line);
  const like = commandsLike(commands, copilotsOwnIn(commands, line) ?? name);
  return [...new Set(command ? [command, ...like] : like)].map((each) => completionOf(each, rest));
}

function whyNotCommand(commands: readonly Command[], line: string): string {
  const foreign = copilotsOwnIn(commands, line);
  if (foreign) return `/${foreign} is not a command here. It is Copilot CLI's, and /copilot opens the session there.`;
  const { name } = splitName(commands, line);
  const named = commandNamedIn(commands, line)?.command;
  if (named && slashName(named).includes(' ') === name.includes(' '))
    return `/${oneLine(withoutSlash(line), MAX_NAME_LENGTH)} is not a command: /${named.slash} takes no argument.`;
  const like = name ? commandsLike(commands, name).slice(0, MAX_SUGGESTIONS) : [];
  const names = new Intl.ListFormat('en', { type: 'disjunction' }).format(like.map((near) => `/${slashName(near)}`));
  return `/${oneLine(name, MAX_NAME_LENGTH)} is not a command. ${names ? `Did you mean ${names}?` : '/help lists them.'}`;
}

/** The command that a line names exactly, or by a unique prefix. For any other line it throws, with suggestions. */
export function parseCommand(
  commands: readonly Command[],
  line: string,
  advice = '',
): { command: Command; argument: string } {
  const named = commandToRun(commands, line);
  if (!named) throw new UserError(`${whyNotCommand(commands, line)} ${advice}`.trimEnd());
  return named;
}

/** Whether the line is a command whose argument has begun. */
export const hasArgument = (commands: readonly Command[], line: string): boolean =>
  Boolean(commandToRun(commands, line)?.argument);
