import type { Command } from 'commander';
import type { Environment } from '../../base/environment';
import { UserError } from '../../base/errors';
import { themeNames } from '../../base/settings/theme';
import { listTrash } from '../../sessions/trash';
import { readCatalog } from '../../store/catalog/catalog';
import type { Invocation } from '../invocation';
import { report, write } from '../output';

const MAX_CANDIDATES = 200;

// A session's name is anyone's text. Each script takes candidates as data and has the shell quote them, never expand them.
const SCRIPTS: Record<string, string> = {
  bash: `_ctxdeck() {
  local candidate
  COMPREPLY=()
  while IFS= read -r candidate; do
    printf -v candidate %q "$candidate"
    COMPREPLY+=("$candidate")
  done < <(ctxdeck __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _ctxdeck ctxdeck`,
  zsh: `_ctxdeck() {
  local -a candidates
  compset -P '--*='
  candidates=(\${(f)"$(ctxdeck __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#candidates )); then compadd -M 'm:{a-zA-Z}={A-Za-z}' -a candidates; else _files; fi
}
compdef _ctxdeck ctxdeck`,
  fish: `function __ctxdeck
  set -l word (commandline -ct)
  set -l flag (string match -r -- '^--[^=]+=' $word; or echo)
  for candidate in (ctxdeck __complete -- (commandline -opc)[2..] $word 2>/dev/null)
    echo -- $flag$candidate
  end
end
complete -c ctxdeck -f -a '(__ctxdeck)'`,
};

export async function printScript({ args: [shell = ''], flags }: Invocation): Promise<void> {
  const script = new Map(Object.entries(SCRIPTS)).get(shell.toLowerCase());
  if (!script)
    throw new UserError(`There is no completion for "${shell}". Choose from ${Object.keys(SCRIPTS).join(', ')}.`);
  await report(flags, { shell, script }, script);
}

/** A name that several sessions have is offered by their ids. */
function sessionWords(environment: Environment, typed: string, includesTrash: boolean): string[] {
  const trashed = includesTrash
    ? listTrash(environment.home).map(({ sessionId, sessionName }) => ({ id: sessionId, name: sessionName }))
    : [];
  const present = readCatalog(environment).filter(({ hasPrompt, isNamed }) => hasPrompt || isNamed);
  const sessions = [...new Map([...trashed, ...present].map((session) => [session.id, session])).values()];
  const counts = new Map<string, number>();
  for (const { name } of sessions) counts.set(name.toLowerCase(), (counts.get(name.toLowerCase()) ?? 0) + 1);
  return sessions.flatMap(({ id, name }) => {
    const isUsable = counts.get(name.toLowerCase()) === 1 && !name.startsWith('-');
    return isUsable && name.toLowerCase().startsWith(typed) ? name : id;
  });
}

/** Prints what may stand in place of the last word, one on each line. */
export async function printCandidates(program: Command, base: Environment, given: string[]): Promise<void> {
  const words = given.flatMap((word) => (word === '=' ? [] : (/^(--[\w-]+)=(.*)/s.exec(word)?.slice(1) ?? word)));
  const last = given.at(-1) === '=' ? '' : (words.pop() ?? '');
  const typed = last.replace(/^["']|\\(.)/g, '$1').toLowerCase();
  const command = program.commands.find((subcommand) => subcommand.name() === words[0]) ?? program;
  const optionOf = (word?: string) =>
    command.options.find(
      ({ long, short, required, optional }) => word && (long === word || short === word) && (required || optional),
    );
  const environment = { ...base, home: (words.includes('--home') && words[words.indexOf('--home') + 1]) || base.home };
  const position = words.filter((word, at) => at > 0 && !word.startsWith('-') && !optionOf(words[at - 1])).length;
  const argument =
    command.registeredArguments[position] ?? command.registeredArguments.find(({ variadic }) => variadic);
  const option = optionOf(words.at(-1));

  function candidates(): string[] {
    if (last.startsWith('-')) return command.options.flatMap(({ long }) => long ?? []);
    if (option?.long === '--theme') return themeNames(environment);
    if (option ? option.long === '--resume' : argument?.name() === 'session')
      return sessionWords(environment, typed, command.name() === 'restore');
    if (option) return option.argChoices ?? [];
    if (argument?.name() === 'shell') return Object.keys(SCRIPTS);
    return words.length === 0
      ? program.commands.map((subcommand) => subcommand.name()).filter((name) => !name.startsWith('_'))
      : [];
  }
  const fitting = candidates().filter((candidate) => candidate.toLowerCase().startsWith(typed));
  await write(
    fitting
      .slice(0, MAX_CANDIDATES)
      .map((candidate) => `${candidate}\n`)
      .join(''),
  );
}
