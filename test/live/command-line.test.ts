import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { loadTokenizer } from '../../src/base/text/tokens';
import { KEYS } from '../support/screen.mjs';
import { addressesIn, call, connectedCopilot, shell, until } from './support';

test('a script prompts a connected Copilot, answers it, stops it and compacts it', async () => {
  const { box, home, model, copilot, id, send, log } = await connectedCopilot({ consent: '2' });
  const made = (name: string) => fs.existsSync(path.join(box.project, name));
  box.write('notes.txt', 'Some notes');
  expect((await send('The password is swordfish. See @notes.txt')).stdout).toBe('Done.');
  await copilot.waitFor('The password is swordfish');
  expect(model.requests[0].text).toContain(path.join(box.project, 'notes.txt'));
  expect(await box.json(['context', id])).toMatchObject({ estimated: false, limitSource: 'copilot' });

  // Only this user can reach a socket, and it says nothing without the token.
  const [{ socket }] = addressesIn(home);
  expect([socket, path.dirname(socket)].map((file) => fs.statSync(file).mode & 0o077)).toEqual([0, 0]);
  expect(await text(net.connect(socket).end('{"id":1,"method":"stop"}\n'))).toBe('');

  // An agent's own command cannot answer, and the user can.
  const creating = send(call('create', { path: path.join(box.project, 'a.txt'), file_text: 'first line\n' }));
  await copilot.waitFor('1. Yes');
  const byAgent = await box.run(['answer', id, 'yes', '--yes'], { env: { COPILOT_AGENT_SESSION_ID: id } });
  expect([byAgent.stderr, made('a.txt')]).toEqual([expect.stringContaining('for the user to answer'), false]);
  expect((await box.run(['answer', id, 'yes'], { input: 'y\n' })).stdout).toContain('+first line');
  expect([(await creating).stdout, made('a.txt')]).toEqual(['Done.', true]);
  const fork = await box.json(['fork', id, '--yes']);
  expect((await box.run(['undo', fork.id, '--dry-run'])).stdout).toContain("only Copilot's own snapshots");

  // Copilot's own dialog is first, and the late answer does not go to the next question.
  const running = send(`${shell('touch one')}\n${shell('touch two')}`);
  await copilot.waitFor(/touch one[\s\S]*1\. Yes/);
  const late = box.run(['answer', id, 'yes'], { input: undefined });
  await new Promise((resolve) => late.stderr.once('data', resolve));
  copilot.press(KEYS.enter);
  await until(() => log().includes('"fullCommandText":"touch two"'));
  late.stdin.end('y\n');
  expect((await late).stderr).toContain('no longer open');
  expect((await box.json(['list'])).find((row) => row.id === id).question).toContain('touch two');
  await box.json(['answer', id, 'use', 'three', '--yes']);
  await running;
  expect([made('one'), made('two'), model.requests.at(-1).text]).toEqual([
    true,
    false,
    expect.stringContaining('use three'),
  ]);
  expect((await box.run(['show', id])).stdout).toMatch(/touch two.*\(refused\)\s+\*\*Answer\*\*\s+> use three/);
  expect(await box.json(['search', 'use three'])).toMatchObject([{ id, excerpt: 'use three' }]);

  const properties = { db: { type: 'string', enum: ['pg', 'lite'] }, size: { type: 'integer' } };
  const asking = send(call('ask_user', { message: 'Which store?', requestedSchema: { properties } }));
  await until(async () => (await box.run(['answer', id, 'pg', '--yes'])).stderr.includes('several fields'));
  await box.json(['answer', id, '{"db":"pg","size":3}', '--yes']);
  await asking;
  expect(model.requests.at(-1).text).toContain('db=pg, size=3');

  // A command in the background does not hold up the next prompt.
  await send(call('bash', { command: 'sleep 60; touch late', description: 'A server', mode: 'async' }), '--allow-all');
  expect([(await send('Go on')).stdout, made('late')]).toEqual(['Done.', false]);

  // Stopping ends the turn, and a prompt in Copilot's queue is reported as not sent.
  const sleeping = send(shell('touch began; sleep 60'), '--allow-all', '--json');
  await until(() => made('began'));
  const queued = send('Never sent');
  await new Promise((resolve) => queued.stderr.once('data', resolve));
  expect(await box.json(['stop', id, '--yes'])).toEqual({ id, stopped: true });
  expect(JSON.parse((await sleeping).stdout)).toMatchObject({ engine: 'live', status: 'cancelled' });
  expect((await queued).stderr).toContain('was not sent');

  const compacted = await box.run(['compact', id, 'the', 'database', '--yes']);
  expect(compacted.stdout).toMatch(/Copilot writes this summary\. It cannot be previewed[\s\S]*has compacted/);
  expect(model.requests.at(-1).text).toContain('the database');

  // recall finds what the compaction removed, and is small.
  await send(call('ctxdeck-recall', { query: 'password' }));
  const { body, messages } = model.requests.at(-1);
  expect(messages.at(-1).text).toContain('[turn 1, user]');
  expect(messages.at(-1).text).toContain('swordfish');
  const tool = body.tools.find((each) => each.function.name === 'ctxdeck-recall');
  expect((await loadTokenizer())(JSON.stringify(tool))).toBeLessThan(250);
});
