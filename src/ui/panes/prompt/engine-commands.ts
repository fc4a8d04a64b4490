import type { EngineCommand } from '../../../agent/engine';
import type { Runner } from '../../../agent/runner';
import { oneLine } from '../../../base/text/inert';
import { type Command, slashName } from '../../commands/command';

/** Those of Copilot CLI 1.0.102. A Copilot gives its own list only once a turn has started it. */
const USUAL: EngineCommand[] =
  `blame chronicle context cwd env every after fleet init list-dirs mcp memory plugin research remote
  reset-allowed-tools review sandbox security-review share skills subconscious usage`
    .split(/\s+/)
    .map((name) => ({ name, description: '' }));

/** The dashboard's commands and, on the Copilot engine, those of Copilot's that have another name. */
export function commandsOn(runner: Runner | undefined, own: readonly Command[]): readonly Command[] {
  if (runner?.state.engine !== 'copilot') return own;
  const taken = new Set(own.map((command) => slashName(command).split(' ')[0]));
  const passed = (runner.commands ?? USUAL)
    .filter(({ name }) => /^[a-z][\w-]*$/.test(name) && !taken.has(name))
    .map(({ name, description }) => ({
      scope: 'panes',
      slash: `${name} [TEXT]`,
      description: description ? `Copilot: ${oneLine(description)}` : 'Copilot’s own command',
      run: (argument: string) => void runner.submit(`/${name} ${argument}`.trimEnd()),
    }));
  return [...own, ...passed];
}
