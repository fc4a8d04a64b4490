import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { KEYS } from '../support/dashboard';
import { scriptedReply, startProvider } from '../support/providers';
import { sandbox } from '../support/sandbox';
import { Screen } from '../support/screen.mjs';

const TASK = { name: 'scout', agent_type: 'explore', description: 'Look', prompt: 'Look around' };

test("the total is the number of calls served, through all that can happen to the real CLI's session", async () => {
  const box = sandbox();
  const model = await startProvider((request) => {
    const reply = scriptedReply(request);
    return { ...(typeof reply === 'string' ? { text: reply } : reply), credits: 1 };
  });
  Object.assign(box.variables, model.variables);
  const ids = () => fs.readdirSync(path.join(box.home, 'session-state')).filter((name) => name[0] !== '.');
  const expectAllCounted = async (step) => {
    const served = model.requests.length;
    expect((await box.json(['usage'])).total, step).toMatchObject({ credits: served, calls: served, isPartial: false });
  };

  await box.copilot(['--allow-all', '-p', `CALL task ${JSON.stringify(TASK)}`]);
  const [id] = ids();
  expect(model.requests).toHaveLength(3);
  await expectAllCounted('a sub-agent');

  const copilot = new Screen('copilot', [`--resume=${id}`, '--allow-all'], { cwd: box.project, env: box.variables });
  onTestFinished(() => void copilot.close('SIGKILL'));
  const log = (of) => fs.readFileSync(path.join(box.home, 'session-state', of, 'events.jsonl'), 'utf8');
  const enter = async (text, isDone) => {
    copilot.press(text);
    await copilot.waitFor(text);
    copilot.press(KEYS.enter);
    await vi.waitFor(() => expect(isDone()).toBe(true), 30_000);
  };
  await copilot.waitFor('Done.');
  await enter('Go on', () => /Go on[\s\S]*assistant\.turn_end/.test(log(id)));
  await enter('/compact', () => log(id).includes('session.compaction_complete'));
  await enter('After that', () => /After that[\s\S]*assistant\.turn_end/.test(log(id)));
  process.kill(-copilot.process.pid, 'SIGKILL');
  await copilot.close('SIGKILL');
  expect(model.requests).toHaveLength(6);
  await expectAllCounted('a resume, a compaction and a kill');

  await box.json(['fork', id, '--yes']);
  const fork = ids().find((other) => other !== id);
  await box.copilot([`--resume=${fork}`, '-p', 'In the fork']);
  expect(model.requests).toHaveLength(7);
  await expectAllCounted('a fork');
  for (const change of [
    ['undo', fork],
    ['delete', id],
  ]) {
    await box.json([...change, '--yes']);
    await expectAllCounted(change[0]);
  }

  // Each of the two sources is enough by itself.
  const database = fs.readdirSync(box.home).filter((name) => name.startsWith('session-store.db'));
  const move = (from, to) => database.map((name) => fs.renameSync(path.join(from, name), path.join(to, name)));
  move(box.home, box.root);
  await expectAllCounted('with no database');
  move(box.root, box.home);
  await box.json(['delete', fork, '--yes']);
  await box.json(['trash', '--empty', '--yes']);
  await expectAllCounted('with no log');
});
