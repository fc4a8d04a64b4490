import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { findProgram, SYSTEM } from '../../src/base/programs';
import { goToPane, terminalOf } from '../../src/live/terminal';
import { dashboard, KEYS } from '../support/dashboard';
import { turn } from '../support/events';
import { sandbox } from '../support/sandbox';
import { addressesIn, enter, until } from './support';

/** Stands for a later Copilot, which has lost most methods. */
const LATER_SDK = `export const joinSession = async () => ({
  sessionId: process.env.SESSION_ID,
  on: () => process.stdin.resume(),
  rpc: { abort: async () => ({}) },
});`;

test('the dashboard offers to connect before a prompt is typed, and says what a later Copilot lacks', async () => {
  const box = sandbox();
  const ref = box.addSession(turn('Hello'));
  const holder = box.spawn(process.execPath, [box.write('../copilot.js', 'process.stdin.resume()')], {
    input: undefined,
  });
  onTestFinished(() => void holder.kill());
  fs.writeFileSync(path.join(ref.dir, `inuse.${holder.pid}.lock`), `${holder.pid}\n`);
  expect((await box.run([`--resume=${ref.id}`, '-p', 'Go on'])).stderr).toContain('`ctxdeck connect` lets');
  const deck = await dashboard(box);
  await deck.waitFor('not connected');
  await deck.press(KEYS.enter).waitFor('/connect');
  await enter(deck, '/connect');
  await deck.waitFor('y connect');
  await deck.press('y').waitFor('Connected.');

  const sdk = path.join(box.home, 'node_modules/@github/copilot-sdk');
  box.write(path.join(sdk, 'package.json'), '{"exports": {"./extension": "./extension.mjs"}}');
  box.write(path.join(sdk, 'extension.mjs'), LATER_SDK);
  const file = path.join(box.home, 'extensions/ctxdeck/extension.mjs');
  const extension = box.spawn(process.execPath, [file], { env: { SESSION_ID: ref.id }, input: undefined });
  await deck.waitFor('has no method');
  expect((await box.run([`--resume=${ref.id}`, '-p', 'Go on'])).stderr).toContain('could send a prompt');
  expect((await box.json(['context', ref.id])).limitSource).not.toBe('copilot');

  // It ends with its Copilot, although a dashboard is still connected.
  extension.stdin.end();
  expect((await extension).exitCode).toBe(0);
  expect(addressesIn(box.home)).toEqual([]);
});

test('mcp recalls from the session that started it, and from no other', async () => {
  const box = sandbox();
  const own = box.addSession(turn('The port is 8123'));
  box.addSession(turn('The port is 9999'));
  async function recall(id?: string) {
    const server = box.run(['mcp'], { env: id ? { COPILOT_AGENT_SESSION_ID: id } : {}, input: undefined });
    const lines = createInterface(server.stdout);
    const request = async (method: string, params: object) => {
      server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: method, method, params })}\n`);
      return JSON.parse((await once(lines, 'line'))[0]).result;
    };
    await request('initialize', {
      protocolVersion: '2025-06-18',
      capabilities: {},
      clientInfo: { name: 'test', version: '1' },
    });
    const result = await request('tools/call', { name: 'recall', arguments: { query: 'port' } });
    server.stdin.end();
    expect((await server).exitCode).toBe(0);
    return result;
  }
  const [found, ...refused] = await Promise.all([own.id, undefined, own.id.slice(0, 8)].map(recall));
  expect(found.content).toEqual([{ type: 'text', text: '1 match.\n\n[turn 1, user]\nThe port is 8123' }]);
  expect(refused.map(({ isError }) => isError)).toEqual([true, true]);
});

test.runIf(findProgram('tmux', SYSTEM))('a process is found in its tmux pane, which is then selected', async () => {
  const box = sandbox();
  const socket = path.join(box.root, 'tmux');
  const tmux = async (...args: string[]) => (await box.spawn('tmux', ['-S', socket, ...args])).stdout;
  onTestFinished(async () => void (await tmux('kill-server')));
  const pid = Number(await tmux('new-session', '-d', '-s', 'my work', '-P', '-F', '#{pane_pid}', 'sleep 600'));
  await tmux('new-window', 'sleep 600');
  const environment = { ...box.environment, variables: { ...box.variables, TMUX: `${socket},0,0` } };
  const terminal = await until(() => terminalOf(pid, environment));
  expect(await goToPane(terminal, environment)).toEqual({ name: 'my work:0.0', isShown: true });
  expect(await tmux('display-message', '-p', '#{pane_pid}')).toBe(String(pid));
});
