import fs from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { chooseEngine } from '../../src/agent/choose';
import { startSession } from '../../src/agent/launch';
import { Runner } from '../../src/agent/runner';
import { summarize } from '../../src/store/catalog/summarize';
import { copySession } from '../../src/store/home/copy';
import { locksOf } from '../../src/store/home/locks';
import { eventsOf, turn } from '../support/events';
import { PROVIDER_TYPES, RATE_LIMITED } from '../support/providers';
import { sandbox, treeOf } from '../support/sandbox';
import { schemaFaults } from '../support/schema';
import { calling, dataOf, typesIn, until, workbench } from './support';

const HANG = { text: ['Thinking ', 'aloud'], reasoning: 'Hm', broken: 'hang' };
const promptsIn = (ref) => dataOf(ref, 'user.message').map(({ content }) => content);

test('prompts typed during a turn run after it, in order', async () => {
  const { runner } = await workbench();
  runner.submit('one');
  runner.submit('two');
  expect(await runner.submit('three')).toBe('done');
  expect(promptsIn(runner.ref)).toEqual(['one', 'two', 'three']);
  expect(runner.state).toMatchObject({ isRunning: false, queue: [], unsent: [], text: '' });
  expect(summarize(runner.ref)).toMatchObject({ name: 'one', activity: 'idle', holders: [process.pid] });
  await runner.release();
  expect(locksOf(runner.ref)).toEqual([]);
});

test('a cancel keeps the streamed text and hands the queue back, while another session works on', async () => {
  const { runner, runners } = await workbench({ respond: [HANG] });
  const outcome = runner.submit('one');
  await until(() => runner.state.text === 'Thinking aloud');
  runner.submit('two');
  expect(await runners.start().submit('elsewhere')).toBe('done');
  expect(runner.state).toMatchObject({ isRunning: true, reasoning: 'Hm', queue: ['two'] });

  await runner.cancel();
  expect([await outcome, runner.state.text, runner.takeUnsent(), runner.takeUnsent()]).toEqual([
    'cancelled',
    '',
    ['two'],
    [],
  ]);
  expect(typesIn(runner.ref).slice(-3)).toEqual(['assistant.turn_start', 'assistant.message', 'abort']);
  expect(eventsOf(runner.ref).at(-2).data.content).toBe('Thinking aloud');
  expect(await runner.submit('three')).toBe('done');
});

test('a cancel at once, or during a question, changes nothing', async () => {
  const { box, runner } = await workbench();
  const typed = calling(['create', { path: 'a', file_text: '' }]);
  runner.submit(typed);
  await runner.cancel();
  runner.submit(runner.takeUnsent()[0]);
  await until(() => runner.state.question);
  await runner.cancel();
  expect([runner.state.question, fs.readdirSync(box.project), promptsIn(runner.ref)]).toEqual([undefined, [], [typed]]);
});

test.each(PROVIDER_TYPES)('%s: a rate limit and a broken stream are tried again, visibly', async (type) => {
  const statuses = new Set();
  const replies = [];
  const { runner } = await workbench({
    type,
    respond: [{ text: 'Half', broken: 'end' }, RATE_LIMITED, 'Whole'],
    onChange: ({ state }) => statuses.add(state.status),
    onReply: (text) => replies.push(text),
  });
  expect(await runner.submit('go')).toBe('done');
  expect([...statuses].join()).toMatch(/broke off.*Trying again.*rate limit/);
  expect([replies, dataOf(runner.ref, 'assistant.message').length]).toEqual([['Whole'], 1]);
});

test.each([
  ['a rate limit of an hour', { ...RATE_LIMITED, headers: { 'retry-after': '3600' } }, 1, /rate limit/],
  ['a wrong key', { status: 401 }, 1, /credentials/],
  ['an empty reply', {}, 1, /empty/],
  ['calls that keep failing', { calls: [{ name: 'view', args: '{' }] }, 10, /failed 10 times/],
])('%s ends the turn with its cause, and the prompt stays in the history', async (_, reply, requests, cause) => {
  const { model, runner } = await workbench({ respond: Array(requests).fill(reply) });
  runner.submit('apricot');
  expect(await runner.submit('queued')).toBe('failed');
  expect(runner.state).toMatchObject({ failure: expect.stringMatching(cause), unsent: ['queued'] });
  expect([model.requests.length, dataOf(runner.ref, 'session.error')[0].message]).toEqual([
    requests,
    runner.state.failure,
  ]);
  expect([await runner.submit('again'), runner.state.failure]).toEqual(['done', undefined]);
  expect(model.requests.at(-1).text).toContain('apricot');
  expect(schemaFaults(eventsOf(runner.ref))).toEqual([]);
});

test('a reply that was cut off is kept, and says so', async () => {
  const { runner } = await workbench({ respond: [{ text: 'Half', isCutOff: true }] });
  await runner.submit('go');
  expect([dataOf(runner.ref, 'assistant.message')[0].content, runner.state.notices]).toEqual([
    'Half',
    [expect.stringContaining('cut off')],
  ]);
  expect(schemaFaults(eventsOf(runner.ref))).toEqual([]);
});

test('a session that another process has is not written to, and the prompt comes back', async () => {
  const { box, runners } = await workbench({ engine: 'builtin' });
  const ref = box.addSession(turn('one'));
  const { pid } = box.lockByOther(ref);
  const before = treeOf(box.home);
  const runner = runners.open(ref);
  expect(await runner.submit('two')).toBe('failed');
  expect(runner.state).toMatchObject({ failure: expect.stringMatching(`${pid}.*fork`), unsent: ['two'] });
  expect(treeOf(box.home)).toEqual(before);
});

test('a turn stops writing when another process takes the session, or when it is deleted', async () => {
  const { box, runner, runners } = await workbench();
  const outcome = runner.submit(calling(['create', { path: 'a', file_text: '' }]));
  await until(() => runner.state.question);
  box.lockByOther(runner.ref);
  const before = eventsOf(runner.ref);
  runner.answer('once');
  expect([await outcome, eventsOf(runner.ref), fs.readdirSync(box.project)]).toEqual(['failed', before, []]);

  const other = runners.start();
  await other.submit('one');
  fs.rmSync(other.ref.dir, { recursive: true });
  expect([await other.submit('two'), other.state.unsent, fs.existsSync(other.ref.dir)]).toEqual([
    'failed',
    ['two'],
    false,
  ]);
  expect(other.state.failure).toContain('no longer exists');
  expect(Object.keys(treeOf(box.home)).join()).not.toContain(other.ref.id);
});

test('a history goes to a new provider only after a yes, even when all is allowed', async () => {
  const { box, model, runners, answers, questions } = await workbench({ engine: 'builtin', allowAll: true });
  const runner = runners.open(box.addSession(turn('one')));
  answers.push('no', 'once');
  expect([await runner.submit('two'), model.requests.length]).toEqual(['failed', 0]);
  await runner.submit('two');
  expect(runner.state.notices).toEqual([expect.stringMatching(/last ran on Copilot.*built-in/)]);
  await runner.submit('three');
  expect([questions.map(({ kind }) => kind), runner.state.notices]).toEqual([['send', 'send'], []]);
});

test('a session stays with the engine that made it, and a change is told', async () => {
  const { box, runner } = await workbench();
  await runner.submit('one');
  const [ours, theirs] = [runner.ref, box.addSession(turn('one'))];
  const choice = (without: object, ref?, wanted?) => {
    const { engine, change } = chooseEngine(
      { ...box.environment, variables: { ...box.variables, ...without } },
      ref,
      wanted,
    );
    return `${engine}${change ? ', changed' : ''}`;
  };
  const [noCopilot, noProvider] = [{ PATH: '' }, { COPILOT_PROVIDER_BASE_URL: '' }];
  expect([choice({}), choice(noProvider), choice({}, ours), choice({}, theirs)]).toEqual([
    'builtin',
    'copilot',
    'builtin',
    'copilot',
  ]);
  expect([choice(noCopilot, theirs), choice(noProvider, ours), choice({}, ours, 'copilot')]).toEqual([
    'builtin, changed',
    'copilot, changed',
    'copilot, changed',
  ]);
  expect(chooseEngine({ ...box.environment, variables: {} }).problem).toMatch(
    /COPILOT_PROVIDER_BASE_URL.*@github\/copilot/,
  );
});

test('/cd, /add-dir and /model are kept with the session, and outlive /clear', async () => {
  const { box, model, runner, runners, results } = await workbench({ allowAll: true });
  box.write('../库/AGENTS.md', 'Be brief.');
  box.write('../库/sub/a', '');
  await execa('git', ['init', '-q', '-b', 'feat/x', `${box.root}/库`]);
  const cwd = await runner.changeFolder('"~/库/sub"');
  await runner.addFolder(box.project);
  await runner.setModel(' gpt-5.4 ');
  await expect(runner.changeFolder('a')).rejects.toThrow('is not a folder');
  expect((await results(['bash', { command: 'pwd' }]))[0]).toContain(cwd);
  expect(model.requests[0]).toMatchObject({ body: { model: 'gpt-5.4' }, text: expect.stringContaining('Be brief.') });
  expect(summarize(runner.ref)).toMatchObject({ cwd, gitRoot: `${box.root}/库`, branch: 'feat/x', model: 'gpt-5.4' });
  expect(schemaFaults(eventsOf(runner.ref))).toEqual([]);

  const cleared = await runners.clear(runner);
  for (const { ref } of [runner, cleared])
    expect(new Runner(box.environment, ref).state).toMatchObject({
      cwd,
      addedFolders: [box.project],
      model: 'gpt-5.4',
    });
  expect(runners.start().state).toMatchObject({ cwd: box.project, addedFolders: [box.project], model: undefined });
  await cleared.submit('fresh');
  expect([model.requests.at(-1).messages.length, locksOf(runner.ref)]).toEqual([2, []]);
});

test('a flat session whose folder is gone, and a session with no log, both go on', async () => {
  const { box, model, runners, answers } = await workbench({ engine: 'builtin' });
  const ref = box.addSession(turn('apricot'), { cwd: `${box.root}/gone` });
  fs.renameSync(ref.log, `${ref.dir}.jsonl`);
  fs.rmSync(ref.dir, { recursive: true });
  const runner = runners.open({ ...ref, flat: true, log: `${ref.dir}.jsonl` });
  answers.push('once');
  expect(await runner.submit('two')).toBe('done');
  expect([runner.ref, summarize(ref).cwd, runner.state.notices.at(-1)]).toEqual([
    ref,
    box.project,
    expect.stringContaining('no longer exists'),
  ]);
  expect(model.requests[0].text).toContain('apricot');

  const bare = box.addSession([]);
  fs.rmSync(bare.log);
  expect([await runners.open(bare).submit('one'), typesIn(bare)[0]]).toEqual(['done', 'session.start']);
});

test('a new session in a linked work tree has its branch', async () => {
  const box = sandbox();
  box.write('.git', 'gitdir: ../main/.git/worktrees/w\r\n');
  box.write('../main/.git/worktrees/w/HEAD', 'ref: refs/heads/修复\n');
  expect(summarize(startSession(box.environment, { name: ' a\nb ' }))).toMatchObject({ name: 'a b', branch: '修复' });
});

test('a fork keeps its choices, and reads its own copy of saved output unasked', async () => {
  const { box, runner, runners } = await workbench();
  const saved = box.write(`${runner.ref.dir}/files/output-1.txt`, 'saved text');
  await runner.submit('one');
  await runner.choose({ model: 'other', isPlanMode: true, addedFolders: ['/elsewhere'] });
  const fork = runners.open(copySession(runner.ref));
  expect(fork.state).toMatchObject({ model: 'other', isPlanMode: true, addedFolders: ['/elsewhere'] });
  fs.rmSync(saved);
  await fork.submit(calling(['view', { path: saved }]));
  expect(fs.readFileSync(fork.ref.log, 'utf8')).toContain('saved text');
});

test('the list and the gauge agree after a compaction, and the gauge goes back up when that is restored', async () => {
  const { box, runner } = await workbench({ respond: Array(3).fill('many more words '.repeat(2000)) });
  const { id } = runner.ref;
  for (const prompt of ['one', 'two', 'three']) await runner.submit(prompt);
  await runner.release();
  const used = async () => (await box.json(['context', id])).used;
  const full = await used();
  await box.json(['compact', id, '--yes', '--no-model']);
  expect(Math.abs(summarize(runner.ref).tokens - (await used()))).toBeLessThan(2000);
  await runner.submit('short');
  await runner.release();
  await box.json(['restore', id]);
  expect(await used()).toBeGreaterThan(full);
});
