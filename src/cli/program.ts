import path from 'node:path';
import { Command, Option } from 'commander';
import type { Environment } from '../base/environment';
import { codeOf } from '../base/errors';
import { inert } from '../base/text/inert';
import { reportFailure } from './failure';
import type { Invocation } from './invocation';
import type { Subcommand } from './subcommands';
import { SUBCOMMANDS } from './subcommands';

/** The build defines it. */
declare const VERSION: string;

/** When the reader has had enough, as with `| head`, a command that only prints ends. One that changes something goes on. */
function watchOutput({ onlyPrints }: { onlyPrints: boolean }): void {
  process.stdout.on('error', (error) => {
    if (codeOf(error) !== 'EPIPE' && !process.exitCode) reportFailure(error);
    if (onlyPrints) process.exit();
  });
}

function createProgram(base: Environment, subcommands: Subcommand[]): Command {
  const environmentOf = ({ home }: { home?: string }) =>
    home ? { ...base, home: path.resolve(base.cwd, home) } : base;
  const homeOption = () => new Option('--home <dir>', 'the Copilot home (default: $COPILOT_HOME, or ~/.copilot)');
  const program = new Command('ctxdeck')
    .description("A terminal dashboard for long AI coding sessions, on GitHub Copilot CLI's own session store.")
    .version(VERSION)
    .enablePositionalOptions()
    .configureOutput({ outputError: (text, write) => write(inert(text)) })
    .showHelpAfterError('Run `ctxdeck --help` to see the commands and options.')
    .option('--resume [session]', 'open that session, or the picker on the latest one')
    .option('--continue [[session:]n]', 'open the latest session of this folder, or a fork from checkpoint n')
    .option('--name <name>', 'start a new session with this name')
    .option('-p, --prompt <prompt>', 'run one turn without the screen')
    .option('--allow-all', 'let the agent edit files and run commands without asking')
    .option('--allow-unsaved', 'with -p: run a tool although its files cannot be saved for undo')
    .addOption(new Option('--engine <engine>', 'what runs the turns').choices(['builtin', 'copilot']))
    .option('--yes', 'with -p: agree to send a history to a provider that did not run it')
    .option('--json', 'with -p: print the result as JSON')
    .option('--theme <name>', 'dark, light, high-contrast, or one of your own')
    .addOption(homeOption())
    .action(async (flags) => {
      watchOutput({ onlyPrints: false });
      if (flags.prompt === undefined) await (await import('./dashboard')).openDashboard(environmentOf(flags), flags);
      else await (await import('./commands/prompt')).runPrompt({ environment: environmentOf(flags), args: [], flags });
    });

  for (const { usage, description, options = [], asks, load } of subcommands) {
    const command = program.command(usage).description(description);
    for (const [flags, text, choices] of options)
      command.addOption(choices ? new Option(flags, text).choices(choices) : new Option(flags, text));
    if (asks) command.option('-y, --yes', 'do not ask').option('--dry-run', 'stop after the preview');
    command.option('--json', 'print JSON').addOption(homeOption());
    command.action(async () => {
      watchOutput({ onlyPrints: !asks });
      const flags = { ...program.opts(), ...command.opts() };
      await (await load())({ environment: environmentOf(flags), args: command.args, flags } as Invocation<never>);
    });
  }
  program.command('__complete [words...]', { hidden: true }).action(async (words) => {
    watchOutput({ onlyPrints: true });
    await (await import('./commands/completion')).printCandidates(program, base, words);
  });
  return program;
}

export async function runProgram(environment: Environment, args: string[]): Promise<void> {
  // Setting the subcommands up takes a few milliseconds, which a dashboard opened with flags need not wait for.
  const names = ['-h', '--help', ...SUBCOMMANDS.map(({ usage }) => usage.split(' ')[0])];
  const isFlagsOnly = args[0]?.startsWith('-') && !args.some((word) => names.includes(word));
  await createProgram(environment, isFlagsOnly ? [] : SUBCOMMANDS).parseAsync(args, { from: 'user' });
}
