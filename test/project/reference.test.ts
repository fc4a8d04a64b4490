import { expect, test } from 'vitest';
import { SUBCOMMANDS } from '../../src/cli/subcommands';
import { referenceSections } from '../../src/ui/commands/reference';
import { commands, panes } from '../support/commands';
import { ROOT, sandbox } from '../support/sandbox';

const cell = (text: string) => text.replaceAll('|', '\\|');
const table = (heads: string[], rows: string[][]) =>
  [heads, heads.map(() => '---'), ...rows].map((row) => `| ${row.map(cell).join(' | ')} |`).join('\n');
const code = (text: string) =>
  text
    .split('  ')
    .map((part) => `\`${part}\``)
    .join(' ');
const GENERATED = '<!-- Generated from the command table: npm run docs -->';

test('docs/keys.md is what the command table says', async () => {
  const sections = referenceSections(commands, panes).map(
    ({ title, rows }) =>
      `## ${title}\n\n${table(
        [title.startsWith('Commands') ? 'Command' : 'Key', 'Does'],
        rows.map(([what, does]) => [code(what), does]),
      )}`,
  );
  const intro =
    'The footer shows the keys that work now, and `?` shows this list. The mouse scrolls and selects; hold Shift to select text.';
  await expect(`${[GENERATED, '# Keys and commands', intro, ...sections].join('\n\n')}\n`).toMatchFileSnapshot(
    `${ROOT}/docs/keys.md`,
  );
});

test('docs/command-line.md is what the subcommands say', async () => {
  const { stdout } = await sandbox().run(['--help']);
  const rules = [
    'A session is named by its id, by an id prefix of 7 or more hex digits, or by its name in any letter case. An ambiguous one lists the candidates.',
    'Every subcommand takes `--json` and `--home DIR`. One that changes something shows what it will do and asks: `--yes` skips the question, and `--dry-run` stops after the preview. Errors go to standard error, with a status that is not 0.',
    'For completion with session names, put `source <(ctxdeck completion bash)` in `~/.bashrc`, the same with `zsh` in `~/.zshrc` after `compinit`, or `ctxdeck completion fish | source` in `config.fish`.',
  ];
  const sections = SUBCOMMANDS.map(({ usage, description, options = [] }) =>
    [
      `## \`${usage}\``,
      `${description[0].toUpperCase()}${description.slice(1)}.`,
      options.length > 0 &&
        table(
          ['Option', 'Does'],
          options.map(([flags, does, choices]) => [code(flags), choices ? `${does}: ${choices.join(', ')}` : does]),
        ),
    ]
      .filter(Boolean)
      .join('\n\n'),
  );
  const options = `## \`ctxdeck\`\n\nOpens the dashboard.\n\n\`\`\`\n${/^Options:\n([\s\S]*?)\n\n/m.exec(stdout)[1]}\n\`\`\``;
  await expect(`${[GENERATED, '# Command line', ...rules, options, ...sections].join('\n\n')}\n`).toMatchFileSnapshot(
    `${ROOT}/docs/command-line.md`,
  );
});
