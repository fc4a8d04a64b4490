import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { Runners } from '../../src/agent/runners';
import { startDemo } from '../../src/demo/demo';
import { readCatalog } from '../../src/store/catalog/catalog';
import { readCheckpoints } from '../../src/store/home/checkpoints';
import { listSessions, sessionRef } from '../../src/store/home/layout';
import { dataOf, until } from '../agent/support';
import { eventsOf } from '../support/events';
import { API_KEY, startProvider } from '../support/providers';
import { sandbox, treeOf } from '../support/sandbox';
import { schemaFaults } from '../support/schema';

test('the demo edits and compacts with the real agent, and touches nothing of the user’s', async () => {
  const box = sandbox();
  const real = await startProvider();
  Object.assign(box.variables, real.variables);
  const before = treeOf(box.root);
  const { environment, sessionId, script, waiting, stop } = await startDemo(box.environment, { pace: 0 });
  const runners = new Runners(environment, { allowAll: true });
  onTestFinished(() => runners.close().then(stop));
  const sessions = readCatalog(environment);
  expect([sessions.length, sessions[0].id, sessions.flatMap(({ trouble }) => trouble ?? [])]).toEqual([
    12,
    sessionId,
    [],
  ]);

  const ref = sessionRef(environment.home, sessionId);
  const runner = runners.open(ref);
  const asking = runners.open(waiting.ref);
  const asked = asking.submit(waiting.prompt);
  const started = [];
  for (const prompt of script) {
    expect([await runner.submit(prompt), runner.state.failure]).toEqual(['done', undefined]);
    started.push(dataOf(ref, 'session.compaction_start').length);
    await until(() => !runner.state.compaction);
  }
  expect([started, readCheckpoints(ref).map(({ title }) => title)]).toEqual([[0, 1, 1], ['Refresh tokens']]);
  expect(fs.readFileSync(`${environment.cwd}/src/auth.ts`, 'utf8')).toContain('await createRefreshToken');
  expect(dataOf(ref, 'tool.execution_complete').filter(({ success }) => !success)).toEqual([]);
  expect(dataOf(ref, 'tool.execution_complete').at(-1).result.content).toContain('never store a token in plain text');

  asking.answer({ text: '2.4.0' });
  expect([await asked, dataOf(waiting.ref, 'assistant.message').at(-1).content]).toEqual([
    'done',
    expect.stringContaining('Noted'),
  ]);

  const other = runners.open(sessionRef(environment.home, sessions[2].id));
  expect(await other.submit('验证码在哪里？')).toBe('done');
  expect(dataOf(other.ref, 'assistant.message').at(-1)).toMatchObject({
    content: expect.stringContaining('脚本模型'),
    model: 'scripted-demo-model',
  });
  expect(schemaFaults(listSessions(environment.home).flatMap(eventsOf))).toEqual([]);

  await runners.close();
  stop();
  expect([real.requests, treeOf(box.root), fs.existsSync(environment.home)]).toEqual([[], before, false]);
  expect(JSON.stringify(environment)).not.toContain(API_KEY);
});
