import fs from 'node:fs';
import path from 'node:path';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import { expect, onTestFinished, test, vi } from 'vitest';
import { holdersOf } from '../../src/store/home/locks';
import { dashboard } from '../support/dashboard';
import { turn } from '../support/events';
import { startProvider } from '../support/providers';
import { sandbox } from '../support/sandbox';
import { Screen } from '../support/screen.mjs';

// Copilot dates its own log by the real clock, which DAYS_AHEAD cannot move, and ctxdeck compares that with files' times.
const hasRealClock = !Number(process.env.CLOCK_SHIFT_MS);

test('a session that Copilot has resumed is in use before its first prompt, and free once Copilot is killed', async () => {
  const box = sandbox();
  Object.assign(box.variables, (await startProvider()).variables);
  const { id } = box.addSession(turn('An earlier prompt'));
  const deck = await dashboard(box);
  const copilot = new Screen('copilot', [`--resume=${id}`], { cwd: box.project, env: box.variables });
  onTestFinished(() => void copilot.close('SIGKILL'));
  await deck.waitFor('○ idle');
  for (const change of ['undo', 'delete'])
    expect((await box.run([change, id, '--yes'])).stderr).toContain('is in use by copilot');

  process.kill(-copilot.process.pid, 'SIGKILL');
  await deck.waitFor(' closed ╮');
  expect((await box.run(['delete', id, '--yes'])).exitCode).toBe(0);
});

/** Three sessions, and a store in which `copilot --acp` runs for an editor. */
async function editor(...flags: string[]) {
  const box = sandbox();
  Object.assign(box.variables, (await startProvider()).variables);
  const refs = Object.fromEntries(['a', 'b', 'c'].map((name) => [name, box.addSession(turn(name))]));
  const copilot = box.copilot(['--acp', ...flags], { input: undefined, detached: true });
  const kill = () => copilot.exitCode ?? copilot.signalCode ?? process.kill(-copilot.pid, 'SIGKILL');
  onTestFinished(() => void kill());
  const { agent } = acp
    .client({ name: 'editor' })
    .connect(acp.ndJsonStream(Writable.toWeb(copilot.stdin), Readable.toWeb(copilot.stdout)));
  await agent.request('initialize', { protocolVersion: 1, clientCapabilities: {} });
  const ask = (method, more?) => (name) => agent.request(method, { sessionId: refs[name].id, ...more });
  const held = () => Object.keys(refs).filter((name) => holdersOf(refs[name]).length > 0);
  return {
    box,
    refs,
    kill,
    load: ask('session/load', { cwd: box.project, mcpServers: [] }),
    prompt: ask('session/prompt', { prompt: [{ type: 'text', text: 'go on' }] }),
    close: ask('session/close'),
    expectHeld: (...names) => vi.waitFor(() => expect(held()).toEqual(names), 10_000),
  };
}

test.runIf(hasRealClock)(
  'a session that an editor has loaded over ACP is not written to until it is closed',
  async () => {
    const { box, refs, load, prompt, close, kill, expectHeld } = await editor();
    await load('a');
    const before = fs.readFileSync(refs.a.log, 'utf8');
    expect((await box.run(['undo', refs.a.id, '--yes'])).stderr).toContain('is in use by copilot');
    expect((await box.json(['prune', '--larger-than=0', '--dry-run'])).skipped).toMatchObject([{ id: refs.a.id }]);
    expect((await box.json(['doctor', refs.a.id])).sessions[0].inUseBy).toBe(holdersOf(refs.a)[0]);
    expect(fs.readFileSync(refs.a.log, 'utf8')).toBe(before);

    await load('b');
    await prompt('b');
    await close('b');
    await expectHeld('a');
    await box.json(['undo', refs.b.id, '--yes']);
    await expectHeld('a');
    await close('a');
    await expectHeld();

    // Copilot does not log which of the two it closed. The other's first prompt settles that.
    for (const name of ['a', 'c']) await load(name);
    await close('a');
    await expectHeld('a', 'c');
    await prompt('c');
    await expectHeld('c');
    await load('a');
    await expectHeld('a', 'c');
    kill();
    await expectHeld();
  },
);

test.runIf(hasRealClock && process.platform === 'linux')(
  'so is one in a Copilot that logs elsewhere, and only warnings',
  async () => {
    const { load, prompt, close, expectHeld } = await editor('--log-dir', 'elsewhere', '--log-level=warning');
    for (const name of ['a', 'b']) await load(name);
    await expectHeld('a', 'b');
    await prompt('b');
    await close('b');
    await expectHeld('a');
  },
);

test.each(['info', 'none'])('at log level %s, /clear frees the session that Copilot had resumed', async (level) => {
  const box = sandbox();
  Object.assign(box.variables, (await startProvider()).variables);
  const ref = box.addSession(turn('An earlier prompt'));
  const copilot = new Screen('copilot', [`--resume=${ref.id}`, `--log-level=${level}`], {
    cwd: box.project,
    env: box.variables,
  });
  onTestFinished(() => void copilot.close('SIGKILL'));
  await copilot.waitFor('An earlier prompt');
  await vi.waitFor(() => expect(holdersOf(ref)).toHaveLength(1), 10_000);
  copilot.press('/clear');
  await copilot.waitFor('/clear');
  copilot.press('\r');
  await vi.waitFor(() => expect(holdersOf(ref)).toEqual([]), 20_000);
});

test.runIf(process.platform === 'linux')(
  'the log of a killed Copilot does not speak for a later process with its pid',
  () => {
    const box = sandbox();
    const ref = box.addSession(turn('An earlier prompt'));
    const line = `2020-06-01T00:00:00.000Z [INFO] Workspace initialized: ${ref.id} (checkpoints: 0)\n`;
    const log = box.write(path.join(box.home, `logs/process-1590969600000-${process.pid}.log`), line);
    fs.utimesSync(ref.dir, 0, 0);
    expect(holdersOf(ref)).toEqual([process.pid]);
    fs.utimesSync(log, 0, 0);
    expect(holdersOf(ref)).toEqual([]);
  },
);
