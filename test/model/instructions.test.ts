import fs from 'node:fs';
import { expect, test } from 'vitest';
import { startProvider } from '../support/providers';
import { userOf } from './support';

const rule = (frontMatter: string, text: string) => `---\n${frontMatter}\n---\n${text}\n`;
const FILES = {
  '../.copilot/copilot-instructions.md': 'RULE_home',
  '../.copilot/instructions/style.instructions.md': 'RULE_home_folder',
  '../.copilot/instructions/deep/go.instructions.md': rule('applyTo: "**/*.go"', 'RULE_go'),
  '../team/team.instructions.md': 'RULE_team',
  '.github/copilot-instructions.md': 'RULE_github\nSecond line.',
  '.github/instructions/all.instructions.md': rule('applyTo: "**"', 'RULE_all'),
  '.github/instructions/ts.instructions.md': rule('applyTo: "**/*.{ts,tsx}"\ndescription: Types', 'RULE_ts'),
  '.github/instructions/bare.instructions.md': rule('applyTo: *.py, *.ts', 'RULE_unquoted'),
  '.github/instructions/list.instructions.md': rule('applyTo:\n  - "docs/**"\n  - "src/*.ts"', 'RULE_list'),
  '.github/instructions/review.instructions.md': rule('excludeAgent: "coding-agent"', 'RULE_excluded'),
  '.github/instructions/notes.md': 'RULE_misnamed',
  'AGENTS.md': 'RULE_agents',
  'CLAUDE.md': 'RULE_claude\n@docs/more.md',
  'GEMINI.md': 'RULE_gemini',
  'docs/more.md': 'RULE_imported',
  'src/AGENTS.md': 'RULE_nested',
  'other/AGENTS.md': 'RULE_elsewhere',
};

const rulesIn = ({ text }) => [...new Set(text.match(/RULE_\w+/g))].sort();

async function projectWith(files: Record<string, string>, spell = (text: string) => text) {
  const view = { calls: [{ name: 'view', args: { path: '' } }] };
  const model = await startProvider(({ messages }) => (messages.some(({ role }) => role === 'tool') ? 'Done.' : view));
  const user = userOf(model);
  user.box.variables.COPILOT_CUSTOM_INSTRUCTIONS_DIRS = `${user.box.root}/team`;
  view.calls[0].args.path = user.box.write('src/a.ts', 'apricot');
  for (const [file, text] of Object.entries(files)) user.box.write(file, spell(text));
  await user.box.spawn('git', ['init', '-q']);
  return { ...user, model };
}

test('the model gets the instructions that Copilot gives it, at first and once it has viewed a file', async () => {
  const { box, ask, model } = await projectWith(FILES);
  await ask('go');
  await box.copilot(['--allow-all', '-p', 'go']);
  const [first, second, ...copilots] = model.requests.map(rulesIn);
  expect([first, second]).toEqual(copilots);
  expect(first.join(' ').replaceAll('RULE_', '')).toBe(
    'agents all claude gemini github home home_folder imported team',
  );
  expect(second.filter((name) => !first.includes(name))).toEqual([
    'RULE_list',
    'RULE_nested',
    'RULE_ts',
    'RULE_unquoted',
  ]);
  expect(model.requests[0].text).toContain(`**/*.{ts,tsx}: ${box.project}/.github/instructions/ts.instructions.md`);
});

test('a byte-order mark and CRLF change nothing', async () => {
  const sent = [];
  for (const spell of [undefined, (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`]) {
    const { box, ask, model, session } = await projectWith(FILES, spell);
    await ask('go');
    sent.push(model.requests[1].text.replaceAll(box.root, '').replaceAll(session().id, ''));
  }
  expect(sent[1]).toBe(sent[0]);
});

test('a project’s instructions bring in no secret and nothing from outside it', async () => {
  const { box, ask, model } = await projectWith({
    'CLAUDE.md': 'RULE_claude @.env @../outside.md @src @CLAUDE.md `@docs/quoted.md`',
    '.env': 'RULE_secret',
    '../outside.md': 'RULE_outside',
    '../rules/a.instructions.md': 'RULE_linked',
    'docs/quoted.md': 'RULE_quoted',
    '.github/copilot-instructions.md/inside': 'RULE_folder',
  });
  fs.symlinkSync(`${box.root}/rules`, `${box.project}/.github/instructions`);
  expect((await ask('go')).status).toBe('done');
  expect(rulesIn(model.requests[1])).toEqual(['RULE_claude']);
});
