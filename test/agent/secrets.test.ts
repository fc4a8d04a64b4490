import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { call, turn } from '../support/events';
import { API_KEY } from '../support/providers';
import { treeOf } from '../support/sandbox';
import { calling, workbench } from './support';

test.each(['builtin', 'copilot'])('a named secret file goes only after a yes (%s)', async (engine) => {
  const { box, model, runner, questions, answers } = await workbench({ engine });
  box.write('.env', 'PASSWORD=hunter2\n');
  box.write('src/auth.py', '');
  const sent = () => JSON.stringify(model.requests.map(({ body }) => body));

  answers.push('no');
  expect(await runner.submit('Read @.env')).toBe('failed');
  expect(questions).toEqual([{ kind: 'read', title: 'Send .env', detail: 'It may hold secrets.' }]);
  expect([runner.takeUnsent(), model.requests]).toEqual([['Read @.env'], []]);

  expect(await runner.submit('Why does `curl -d @.env x` fail in @src/auht.py?')).toBe('done');
  expect(runner.state.notices).toEqual([expect.stringContaining('Did you mean @src/auth.py?')]);
  expect(sent()).not.toMatch(/hunter2|project\/\.env/);

  answers.push('once');
  expect(await runner.submit('Read @.env')).toBe('done');
  expect(sent()).toMatch(/hunter2|project\/\.env/);
});

test('under -p, a secret file goes only with --allow-all', async () => {
  const { box, model } = await workbench();
  box.write('.env', 'PASSWORD=hunter2\n');
  const refused = await box.run(['--yes', '-p', 'Read @.env']);
  expect([refused.failed, refused.stderr, model.requests]).toEqual([true, expect.stringContaining('--allow-all'), []]);
  await box.run(['--allow-all', '-p', 'Read @.env']);
  expect(model.requests[0].text).toContain('hunter2');
});

test('a key that the model writes reaches the file and the command, and not the log', async () => {
  const { box, runner, questions, answers } = await workbench();
  // Escaped, so that the key is whole only in the model's calls.
  const escaped = `\\u00${API_KEY.charCodeAt(0).toString(16)}${API_KEY.slice(1)}`;
  const calls = calling(['create', { path: 'a', file_text: API_KEY }], ['bash', { command: `printf ${API_KEY} > b` }]);
  answers.push('once', 'once');
  expect(await runner.submit(calls.replaceAll(API_KEY, escaped))).toBe('done');
  expect(treeOf(box.project)).toEqual({ a: API_KEY, b: API_KEY });
  expect(questions[1].command).toBe(`printf ${API_KEY} > b`);
  expect(fs.readFileSync(runner.ref.log, 'utf8')).not.toContain(API_KEY);
});

test('the mask is never written over a key, and is an ordinary word elsewhere', async () => {
  const { box, results } = await workbench({ allowAll: true });
  box.write('app.conf', `key=${API_KEY}\nport=1\n`);
  const answers = await results(
    ['edit', { path: 'app.conf', old_str: 'key=[redacted]\nport=1', new_str: 'key=[redacted]\nport=2' }],
    ['edit', { path: 'app.conf', old_str: 'port=1', new_str: 'key=[redacted]' }],
    ['bash', { command: 'echo "key=[redacted]" >app.conf' }],
    ['edit', { path: 'app.conf', old_str: 'port=1', new_str: 'port=2' }],
    ['create', { path: 'log.py', file_text: 'print("[redacted]")' }],
  );
  expect(answers.map((text) => text.includes('stands for a key'))).toEqual([true, true, true, false, false]);
  expect(treeOf(box.project)).toEqual({ 'app.conf': `key=${API_KEY}\nport=2\n`, 'log.py': 'print("[redacted]")' });
});

test('a key in the prompt does not become a mask in a file, also when a command prints the key', async () => {
  const { box, results } = await workbench({
    variables: { COPILOT_PROVIDER_API_KEY_COMMAND: 'echo run >> "$HOME/runs"; echo printed-key-123' },
    allowAll: true,
  });
  const [answer] = await results(['create', { path: 'client.py', file_text: 'key = "printed-key-123"' }]);
  expect([answer, treeOf(box.project)]).toEqual([expect.stringContaining('stands for a key'), {}]);
  expect(JSON.stringify(treeOf(box.home))).not.toContain('printed-key-123');
  expect(fs.readFileSync(path.join(box.root, 'runs'), 'utf8')).toBe('run\nrun\n');
});

test('the key command takes no program from the project', async () => {
  const { box, model } = await workbench({ variables: { COPILOT_PROVIDER_API_KEY_COMMAND: 'print-key' } });
  for (const folder of ['project', 'tools'])
    fs.chmodSync(box.write(`../${folder}/print-key`, `#!/bin/sh\necho key-from-${folder}\n`), 0o755);
  await box.run(['-p', 'hi'], { env: { PATH: `.:${box.project}:${box.root}/tools:${box.variables.PATH}` } });
  expect(model.requests[0].headers.authorization).toBe('Bearer key-from-tools');
});

test('a key that only the key command knows is masked also in a summary that no model helps with', async () => {
  const key = 'sk-printed-0123456789abcdef';
  const { box } = await workbench({ variables: { COPILOT_PROVIDER_API_KEY_COMMAND: `echo ${key}` } });
  const { id } = box.addSession([...turn('Call it'), ...call('bash', { command: `curl -u ${key} x` })]);
  const { stdout } = await box.run(['handoff', id, '--no-model', '--dry-run']);
  expect([stdout.includes('curl -u [redacted] x'), stdout.includes(key)]).toEqual([true, false]);
});

test('a long output goes to the trash with its turn, and comes back with it', async () => {
  const { box } = await workbench();
  const { id } = await box.json(['--allow-all', '-p', 'CALL bash {"command":"seq 30000"}']);
  const outputs = () => fs.readdirSync(path.join(box.home, 'session-state', id, 'files'));
  expect(outputs()).toHaveLength(1);
  await box.json(['undo', id, '--yes']);
  expect(outputs()).toEqual([]);
  await box.json(['redo', id, '--yes']);
  expect(outputs()).toHaveLength(1);
});
