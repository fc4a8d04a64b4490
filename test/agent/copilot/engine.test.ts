import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { copilotSummary } from '../../../src/agent/engines/copilot/summary';
import { otherHolderOf } from '../../../src/store/home/hold';
import { holdersOf } from '../../../src/store/home/locks';
import { PNG } from '../../references/project';
import { API_KEY } from '../../support/providers';
import { treeOf } from '../../support/sandbox';
import { call, copilotSession } from './support';

test('turns stream, hold the session as ours, and go on after a release', async () => {
  const box = await copilotSession([{ text: ['你', '好'] }]);
  expect(await box.send('first')).toMatchObject({ end: 'done', isDelivered: true, replies: ['你好'] });
  expect(holdersOf(box.ref)).toHaveLength(2);
  expect(otherHolderOf(box.ref)).toBeUndefined();
  expect(await box.send('/usage')).toMatchObject({ end: 'done', replies: [], notices: [expect.any(String)] });
  expect(await box.send(' /usage is a word')).toMatchObject({ end: 'done', replies: ['Done.'] });

  await box.engine.release();
  expect(holdersOf(box.ref)).toEqual([]);
  expect(box.events().at(-1).type).toBe('session.shutdown');
  expect(await box.send('second', { model: 'gpt-4o' })).toMatchObject({ end: 'done', replies: ['Done.'] });
  expect(box.model.requests.at(-1).text).toMatch(/first.*你好.*second/s);
  expect(box.model.requests.at(-1).body.model).toBe('gpt-4o');

  await box.copilot(['--resume', box.ref.id, '-p', 'from elsewhere']);
  await box.send('third', { model: 'gpt-4o' });
  expect(box.model.requests.at(-1).text).toMatch(/second.*from elsewhere.*third/s);
});

test('references go as paths, and an image as an image', async () => {
  const box = await copilotSession();
  const files = [box.write('我的 notes#1.md', 'CONTENT'), box.write('src/a.ts', 'CONTENT')];
  box.write('src/.env', '');
  box.write('mockup.png', PNG);
  const prompt = 'See @"我的 notes#1.md" @src @mockup.png';
  await box.send(prompt);
  const [request] = box.model.requests;
  for (const file of files) expect(request.messages.at(-1).text).toContain(`* ${file}`);
  expect(request.messages.at(-1).text).not.toMatch(/CONTENT|\.env/);
  expect(request.messages.at(-1).images).toBe(1);
  expect(box.events().find(({ type }) => type === 'user.message').data.content).toBe(prompt);
});

test('edits and commands ask, an answer for the session is kept, and no child gets the key', async () => {
  const box = await copilotSession(undefined, { OTHER_NAME: API_KEY });
  const file = box.write('a.txt', 'one\n');
  const read = (name) => fs.readFileSync(path.join(box.project, name), 'utf8');
  const edit = (old_str, new_str) => call('edit', { path: file, old_str, new_str });
  const refused = await box.send(edit('one', 'no'), { answer: () => 'no' });
  expect(refused).toMatchObject({ end: 'cancelled', replies: [], questions: [{ kind: 'edit', title: 'Edit a.txt' }] });
  expect(refused.questions[0].diff.slice(1, 3)).toEqual(['-one', '+no']);
  expect(read('a.txt')).toBe('one\n');

  const create = call('create', { path: path.join(box.project, 'new.txt'), file_text: 'new' });
  const command = 'env > env.txt';
  const allowed = await box.send(edit('one', 'two') + create + call('bash', { command, description: 'list' }), {
    answer: () => 'session',
  });
  expect(allowed).toMatchObject({
    questions: [{ kind: 'edit' }, { kind: 'command', command }],
    replies: ['Done.'],
    notices: [],
  });
  expect([read('a.txt'), read('new.txt')]).toEqual(['two\n', 'new']);
  expect(read('env.txt')).toContain('HOME=');
  expect(read('env.txt')).not.toContain(API_KEY);
  expect(box.model.requests[0].headers.authorization).toBe(`Bearer ${API_KEY}`);

  await box.send(edit('two', 'planned'), { isPlanMode: true });
  expect(read('a.txt')).toBe('two\n');
  await box.send(edit('two', 'three'));
  expect(read('a.txt')).toBe('three\n');
});

test('a failure, a cancel and a crash each leave a session that goes on', async () => {
  const hang = { text: ['part', 'more'], broken: 'hang' };
  const box = await copilotSession([{ status: 400, message: 'bad request' }, 'Error: only a word', hang, hang]);
  const failed = await box.send('one');
  expect(failed).toMatchObject({ isDelivered: true, replies: [] });
  expect(failed.end.message).toContain('bad request');
  expect(await box.send('two')).toMatchObject({ end: 'done', replies: ['Error: only a word'] });

  const stop = new AbortController();
  const cancelled = await box.send('three', { signal: stop.signal, onText: () => stop.abort() });
  expect(cancelled).toMatchObject({ end: 'cancelled', isDelivered: true, replies: [] });

  const pids = holdersOf(box.ref).filter((pid) => pid !== process.pid);
  const crashed = await box.send('four', { onText: () => pids.length > 0 && process.kill(pids.pop(), 'SIGKILL') });
  expect(crashed.end.message).toContain('Copilot ended unexpectedly');
  expect(holdersOf(box.ref)).toEqual([]);
  expect(await box.send('five')).toMatchObject({ end: 'done' });
  expect(box.model.requests.at(-1).text).toMatch(/one.*two.*three.*five/s);
});

test('a session that is in use, or that Copilot cannot load, is refused and left unlocked', async () => {
  const box = await copilotSession();
  const other = box.lockByOther(box.ref);
  expect((await box.send('hi')).end.message).toContain('in use');
  await other.end();
  fs.appendFileSync(box.ref.log, '{"type":"user.message","data":{},"id":"x"}\n');
  const refused = await box.send('hi');
  expect(refused).toMatchObject({ isDelivered: false, end: { name: 'UserError' } });
  expect([holdersOf(box.ref), box.model.requests]).toEqual([[], []]);
});

test('Copilot’s summary changes nothing, and its own compaction gets a checkpoint', async () => {
  const box = await copilotSession();
  await expect(copilotSummary(box.environment, box.ref)).rejects.toThrow('Copilot wrote no summary');
  await box.send('remember the pandas');
  await box.engine.release();
  const before = treeOf(box.home);
  expect(await copilotSummary(box.environment, box.ref, { focus: 'bamboo' })).toMatchObject({
    summary: expect.stringContaining('Scripted summary.'),
    usage: { model: 'gpt-4.1' },
  });
  expect(box.model.requests.at(-1).text).toMatch(/pandas.*bamboo/s);
  expect(treeOf(box.home)).toEqual(before);
  expect(fs.readdirSync(path.join(box.environment.cacheDir, 'copilot-summaries'))).toEqual([]);

  expect((await box.send('/compact')).end).toBe('done');
  await box.engine.release();
  expect(fs.readdirSync(path.join(box.ref.dir, 'checkpoints'))).toContain('001-scripted-title.md');
});
