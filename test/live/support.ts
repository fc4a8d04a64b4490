import fs from 'node:fs';
import path from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { sessionIdIn } from '../../src/live/protocol';
import { startProvider } from '../support/providers';
import { sandbox } from '../support/sandbox';
import { KEYS, Screen } from '../support/screen.mjs';

export const call = (name: string, args: object) => `CALL ${name} ${JSON.stringify(args)}`;
export const shell = (command: string) => call('bash', { command, description: 'A command' });
export const until = <T>(check: () => T | Promise<T>) => vi.waitUntil(check, { timeout: 40_000, interval: 30 });

export const addressesIn = (home: string) => {
  const folder = path.join(home, 'ctxdeck/live');
  return (fs.existsSync(folder) ? fs.readdirSync(folder) : [])
    .filter(sessionIdIn)
    .map((name) => ({ name, id: sessionIdIn(name), ...JSON.parse(fs.readFileSync(path.join(folder, name), 'utf8')) }));
};

/** Types a line, and sends it once it is on screen. */
export async function enter(screen: Screen, line: string) {
  await screen.press(line).waitFor(`❯ ${line.slice(0, 13)}`);
  screen.press(KEYS.enter);
}

/** The real Copilot CLI in a terminal of its own, connected. `consent` is the key for its question about the second extension. */
export async function connectedCopilot({ consent = '', homeName = '', respond = undefined } = {}) {
  const box = sandbox();
  const home = homeName ? path.join(box.root, homeName) : box.home;
  if (homeName) fs.renameSync(box.home, home);
  const model = await startProvider(respond);
  Object.assign(box.variables, model.variables, { COPILOT_HOME: home, TMPDIR: box.root });
  await box.json(['connect', '--yes', ...(consent ? ['--permissions'] : [])]);
  const copilot = new Screen('copilot', [], { cwd: box.project, env: box.variables });
  const kill = () => process.kill(-copilot.process.pid, 'SIGKILL');
  let hasEnded = false;
  copilot.exited.then(() => (hasEnded = true));
  onTestFinished(() => void (hasEnded || kill()));
  if (consent) {
    await copilot.waitFor('wants elevated permissions');
    // The dialog is drawn a moment before it takes keys.
    await vi.waitUntil(() => !copilot.text.includes('elevated') || !copilot.press(consent), {
      timeout: 40_000,
      interval: 500,
    });
  }
  await until(() => addressesIn(home).length === (consent === '2' ? 2 : 1));
  // The last of those keys may have come after the dialog, and gone into the prompt.
  if (consent) await copilot.press(KEYS.ctrl('u')).waitForNo(new RegExp(`❯ ${consent}`));
  const [{ id }] = addressesIn(home);
  const send = (prompt: string, ...flags: string[]) => box.run([`--resume=${id}`, '-p', prompt, ...flags]);
  const log = () => fs.readFileSync(path.join(home, 'session-state', id, 'events.jsonl'), 'utf8');
  return { box, home, model, copilot, id, kill, send, log };
}
