import path from 'node:path';
import { Command, Option } from 'commander';
import type { Environment } from '../base/environment';
import { codeOf, UserError } from '../base/errors';
import { inert } from '../base/text/inert';
import { reportFailure } from './failure';
import type { Invocation } from './invocation';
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

const environmentOf = (base: Environment, { home }: { home?: string }) =>
  home ? { ...base, home: path.resolve(base.cwd, home) } : base;

const homeOption = () => new Option('--home <dir>', 'the Copilot home (default: $COPILOT_HOME, or ~/.copilot)');

async function warnOfTakenName(environment: Environment, { name }: { name?: string }): Promise<void> {
  const notice = name && (await (await import('../store/catalog/resolve')).takenNotice(environment, name));
  if (notice) (await import('./output')).warn(notice);
}

const createProgram = (): Command =>
  new Command('ctxdeck')
    .description("A terminal dashboard for long AI coding sessions, on GitHub Copilot CLI's own session store.")
    .version(VERSION)
    .enablePositionalOptions()
    .configureOutput({ outputError: (text, write) => write(inert(text)) })
    .showHelpAfterError('Run `ctxdeck --help` to see the commands and options.')
    .option('--resume [session]', 'open that session, or the picker on the latest one')
    .option('--continue [[session:]n]', 'open the latest session of this folder, or a fork from checkpoint n')
    .option('--name <name>', 'start a new session with this name')
    .option('-p, --prompt <prompt>', 'run one turn without the screen; @- in it attaches what is piped in')
    .option('--model <model>', 'the model for this run; on the Copilot engine the session keeps it')
    .option('--allow-all', 'let the agent edit files and run commands without asking')
    .option('--allow-unsaved', 'with -p: run a tool although its files cannot be saved for undo')
    .option('--steer', "with -p: put the prompt into a connected Copilot's running turn")
    .addOption(new Option('--engine <engine>', 'what runs the turns').choices(['builtin', 'copilot']))
    .option('--yes', 'with -p: agree to send a history to a provider that did not run it')
    .option('--json', 'with -p: print the result as JSON')
    .option('--theme <name>', 'dark, light, high-contrast, or one of your own')
    .addOption(homeOption());

function addSubcommands(program: Command, base: Environment): Command {
  for (const { usage, description, options = [], asks, load } of SUBCOMMANDS) {
    const command = program.command(usage).description(description);
    for (const [flags, text, choices] of options)
      command.addOption(choices ? new Option(flags, text).choices(choices) : new Option(flags, text));
    if (asks) command.option('-y, --yes', 'do not ask').option('--dry-run', 'stop after the preview');
    command.option('--json', 'print JSON').addOption(homeOption());
    command.action(async () => {
      watchOutput({ onlyPrints: !asks });
      const flags = { ...program.opts(), ...command.opts() };
      const environment = environmentOf(base, flags);
      await warnOfTakenName(environment, flags);
      await (await load())({ environment, args: command.args, flags } as Invocation<never>);
    });
  }
  program.command('__complete [words...]', { hidden: true }).action(async (words) => {
    watchOutput({ onlyPrints: true });
    await (await import('./commands/completion')).printCandidates(program, base, words);
  });
  return program;
}

export async function runProgram(base: Environment, args: string[]): Promise<void> {
  const program = createProgram();
  const { operands, unknown } = program.parseOptions(args);
  const flags = program.opts();
  if (flags.prompt !== undefined && operands.length > 0)
    throw new UserError(
      `-p takes one prompt, and "${operands.join(' ')}" is left over. Put the whole prompt in quotes.`,
    );
  // Setting the subcommands up takes a few milliseconds, which a dashboard opened with flags need not wait for.
  if (operands.length > 0 || unknown.length > 0) {
    await addSubcommands(createProgram(), base).parseAsync(args, { from: 'user' });
    return;
  }
  watchOutput({ onlyPrints: false });
  flags.model &&= (await import('../agent/choices')).modelNamed(flags.model);
  // A provider counts as set up only once it has a model.
  const variables = { ...base.variables, COPILOT_MODEL: base.variables.COPILOT_MODEL || flags.model };
  const environment = environmentOf(flags.model ? { ...base, variables } : base, flags);
  if (flags.prompt === undefined) await (await import('./dashboard')).openDashboard(environment, flags);
  else {
    await warnOfTakenName(environment, flags);
    await (await import('./commands/prompt')).runPrompt({
      environment,
      args: [],
      flags: { ...flags, prompt: flags.prompt },
    });
  }
}
