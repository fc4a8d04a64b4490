import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { findProgram, SYSTEM, withSafePath } from '../../src/base/programs';
import { dashboard, KEYS } from '../support/dashboard';
import { turn } from '../support/events';
import { startProvider } from '../support/providers';
import { ROOT, sandbox } from '../support/sandbox';

/** A user with a `tool` in each of these folders, which are relative to their home. */
function userWithToolIn(...folders: string[]) {
  const box = sandbox();
  const at = (file: string) => path.join(box.root, file);
  for (const folder of folders) fs.chmodSync(box.write(at(`${folder}/tool`), ''), 0o755);
  const within = (cwd: string, ...entries: string[]) => ({
    cwd,
    variables: { HOME: box.root, PATH: entries.join(path.delimiter) },
  });
  return { ...box, at, within };
}

test('a program is an executable file in a whole folder of the PATH', () => {
  const { at, within, project, write } = userWithToolIn('bin', 'folder/tool');
  write(at('plain/tool'), '');
  expect(findProgram('tool', within(project, at('plain'), at('folder'), at('bin')))).toBe(at('bin/tool'));
  expect(findProgram('tool', within(project, '', '.', path.relative('.', at('bin'))))).toBeUndefined();
  expect(findProgram('sh', SYSTEM)).toMatch(/^(\/usr)?\/bin\/sh$/);
  expect(findProgram('sh', { variables: {} })).toBe(findProgram('sh', SYSTEM));
});

test('nothing is taken from the project, its repository, or the folders that npm adds above it', () => {
  const planted = ['work/repo/app', 'work/repo/app/.venv/bin', 'work/repo/scripts', 'work/node_modules/.bin'];
  const { at, within, write, root } = userWithToolIn(...planted, 'work/bin');
  write(at('work/repo/.git'), '');
  const entries = [...planted, 'work/bin'].map(at);
  const app = at('work/repo/app');
  expect(findProgram('tool', within(app, ...entries))).toBe(at('work/bin/tool'));
  expect(findProgram('tool', within(root, ...entries), app)).toBe(at('work/bin/tool'));
  expect(withSafePath(within(app, '.', '', ...entries)).PATH).toBe(at('work/bin'));
});

test('a link leads neither into the project nor out of it', () => {
  const { at, within, project } = userWithToolIn('project/bin', 'bin');
  fs.mkdirSync(at('links'));
  fs.symlinkSync(at('project/bin/tool'), at('links/tool'));
  fs.symlinkSync(project, at('alias'));
  fs.symlinkSync(at('bin'), at('project/out'));
  const entries = ['links', 'alias/bin', 'project/out', 'bin'].map(at);
  for (const cwd of [project, at('alias')]) expect(findProgram('tool', within(cwd, ...entries))).toBe(at('bin/tool'));
});

test('the home folder, even as a repository, the system’s folders and ctxdeck’s own are no project', () => {
  const { at, within, write, root, project } = userWithToolIn('.local/bin');
  write(at('.git'), '');
  for (const cwd of [root, project, '/'])
    expect(findProgram('tool', within(cwd, at('.local/bin')))).toBe(at('.local/bin/tool'));
  expect(findProgram('env', within('/usr', '/usr/bin'))).toBe('/usr/bin/env');
  expect(findProgram('ctxdeck.js', within(ROOT, path.join(ROOT, 'bin')))).toBe(path.join(ROOT, 'bin/ctxdeck.js'));
});

/** A project with its own copy of each program, first on the PATH in three spellings. Each notes that it was run. */
function projectWith(...programs: string[]) {
  const box = sandbox();
  const noted = box.write('../ran', '');
  for (const folder of ['.', 'node_modules/.bin'])
    for (const name of programs)
      fs.chmodSync(box.write(`${folder}/${name}`, `#!/bin/sh\necho ${name} >> ${noted}\n`), 0o755);
  box.variables.PATH = ['', '.', `${box.project}/node_modules/.bin`, box.variables.PATH].join(path.delimiter);
  return { box, ran: () => fs.readFileSync(noted, 'utf8') };
}

test('the agent runs neither the project’s shell nor its git, and a command still finds the project’s tools', async () => {
  const { box, ran } = projectWith('bash', 'sh', 'git', 'linter');
  const calls = [
    { name: 'bash', args: { command: 'linter' } },
    { name: 'glob', args: { pattern: '*' } },
  ];
  Object.assign(box.variables, (await startProvider([{ calls }, 'Done.'])).variables);
  expect((await box.run(['-p', 'Lint it', '--allow-all'])).exitCode).toBe(0);
  expect(ran()).toBe('linter\n');
});

test('the Copilot engine runs neither the project’s copilot nor its node', async () => {
  const { box, ran } = projectWith('copilot', 'node');
  Object.assign(box.variables, (await startProvider(['From the real one.'])).variables);
  expect((await box.run(['-p', 'Hello', '--engine', 'copilot'])).stdout).toContain('From the real one.');
  expect(ran()).toBe('');
});

test('the dashboard does not take the editor from the project', async () => {
  const { box, ran } = projectWith('my-editor');
  box.addSession(turn('Hello'));
  const screen = await dashboard(box, [], { env: { EDITOR: 'my-editor' } });
  await screen.press(KEYS.enter, KEYS.ctrl('g')).waitFor('"my-editor" cannot be started');
  expect(ran()).toBe('');
});
