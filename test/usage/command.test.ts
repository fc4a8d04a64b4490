import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { sessionRef } from '../../src/store/home/layout';
import { compaction } from '../repair/trim-support';
import { append, call, eventsOf, paid, prompt, reply, setTimes, turn } from '../support/events';
import { startProvider } from '../support/providers';
import { fixtureNames, sandbox } from '../support/sandbox';
import { schemaFaults } from '../support/schema';

const paidTurn = (text, credits, more?) => [prompt(text), paid(credits, more), reply('Done.')];
const creditsBy = ({ rows }) => Object.fromEntries(rows.map(({ key, credits }) => [key, credits]));

test('spend is grouped by turn, model, repository and session, and follows the log', async () => {
  const box = sandbox();
  const ref = box.addSession([...paidTurn('Cheap', 1.5), ...paidTurn('很贵', 20, { model: 'big' })], { name: 'Work' });
  const other = box.addSession(paidTurn('Elsewhere', 3), { cwd: '/srv/shop' });
  expect((await box.json(['usage'])).total).toEqual({
    credits: 24.5,
    premiumRequests: null,
    input: 3000,
    cacheRead: 2250,
    cacheWrite: null,
    output: 150,
    calls: 3,
    isPartial: false,
  });
  expect(creditsBy(await box.json(['usage', '--by', 'model']))).toEqual({ big: 20, 'gpt-4.1': 4.5 });
  expect(creditsBy(await box.json(['usage', '--by', 'repo']))).toEqual({ project: 21.5, shop: 3 });
  expect((await box.run(['usage', 'work', '--by', 'turn'])).stdout).toMatch(/^2 很贵 +20 +– +1\.0k +75% +50 +1$/m);

  append(other, paidTurn('More', 4));
  expect(creditsBy(await box.json(['usage', '--by', 'session']))).toEqual({ [ref.id]: 21.5, [other.id]: 7 });
  expect((await box.run(['usage', '--by', 'turn'])).stderr).toContain('--by turn needs a session');
  expect((await box.run(['usage', '--since', 'lately'])).stderr).toContain('"lately" is not an age or a date');
});

test('a session of several days is split at local midnight, in whichever zone it is read', async () => {
  const box = sandbox();
  const ref = box.addSession(paidTurn('Evening', 1));
  setTimes(ref, Date.parse('2026-03-31T15:00Z'));
  const before = fs.readFileSync(ref.log, 'utf8');
  fs.writeFileSync(ref.log, '');
  append(ref, paidTurn('Night', 2));
  setTimes(ref, Date.parse('2026-03-31T17:00Z'));
  fs.writeFileSync(ref.log, before + fs.readFileSync(ref.log, 'utf8'));
  const inShanghai = (...args) => box.json(['usage', ...args], { env: { TZ: 'Asia/Shanghai' } });
  expect(creditsBy(await box.json(['usage']))).toEqual({ '2026-03-31': 3 });
  expect(creditsBy(await inShanghai())).toEqual({ '2026-03-31': 1, '2026-04-01': 2 });
  expect(creditsBy(await inShanghai('--by', 'month'))).toEqual({ '2026-03': 1, '2026-04': 2 });
  expect((await inShanghai('--since', '2026-04-01')).total.credits).toBe(2);
  box.setClock('2026-03-31T18:00Z');
  expect((await box.json(['usage', '--since', '2h'])).total.credits).toBe(2);
});

test('what is not on record is unknown or "at least", and never zero', async () => {
  const box = sandbox();
  const own = box.addSession(paidTurn('With my own provider', undefined));
  expect((await box.json(['usage', own.id])).total).toMatchObject({ credits: null, input: 1000, isPartial: false });
  const killed = box.addSession([prompt('Cut short'), reply('Half', { outputTokens: 7 })]);
  expect((await box.json(['usage', killed.id])).total).toMatchObject({
    credits: null,
    input: null,
    output: 7,
    isPartial: true,
  });
  expect((await box.run(['usage'])).stdout).toMatch(/^Total +– +– +≥1\.0k +75% +≥57 +2$/m);
});

test('forks, undo, redo and the trash leave the total as it is', async () => {
  const box = sandbox();
  const { id } = box.addSession([...paidTurn('One', 1), ...paidTurn('Two', 2), ...paidTurn('Three', 4)]);
  const after = async (...args) => {
    await box.json([...args, '--yes']);
    return (await box.json(['usage'])).total.credits;
  };
  expect(await after('fork', id)).toBe(7);
  const fork = fs.readdirSync(path.join(box.home, 'session-state')).find((name) => name !== id && name[0] !== '.');
  append({ log: path.join(box.home, 'session-state', fork, 'events.jsonl') }, paidTurn('Four', 8));
  expect(creditsBy(await box.json(['usage', '--by', 'session']))).toEqual({ [id]: 7, [fork]: 8 });
  for (const change of [
    ['undo', fork],
    ['undo', fork],
    ['redo', fork],
    ['undo', id],
    ['delete', id],
    ['delete', fork],
    ['restore', id],
  ])
    expect(await after(...change), change[0]).toBe(15);
  expect((await box.run(['usage', '--by', 'session'])).stdout).toContain('(in the trash)');

  const tables = () =>
    Promise.all(['day', 'repo', 'session'].map(async (by) => creditsBy(await box.json(['usage', '--by', by]))));
  const before = await tables();
  expect(await after('trash', '--empty')).toBe(15);
  expect(await tables()).toEqual(before);
  for (const change of [
    ['undo', id],
    ['trash', '--empty'],
    ['delete', id],
    ['trash', '--empty'],
  ])
    expect(await after(...change), change[0]).toBe(15);
  expect(await tables()).toEqual(before);
  expect(fs.readFileSync(path.join(box.home, `ctxdeck/spend/${id}.json`), 'utf8')).not.toMatch(/One|Done/);
});

test('a database that cannot be read is named, and the logs still count', async () => {
  const box = sandbox();
  const ref = box.addSession([...paidTurn('One', 1), ...turn('Two')]);
  fs.writeFileSync(path.join(box.home, 'session-store.db'), 'not a database, but long enough to be taken for one');
  const { stdout, stderr } = await box.run(['usage', '--json']);
  expect(stderr).toContain('session-store.db cannot be read');
  expect(JSON.parse(stdout).total.credits).toBe(1);
  expect(eventsOf(ref)).toHaveLength(6);
});

test('the built-in engine counts its own calls, and a summary that a model helped with, also once that is restored', async () => {
  const box = sandbox();
  const model = await startProvider(() => ({ text: `Done. ${'Much was said. '.repeat(400)}`, credits: 1 }));
  Object.assign(box.variables, model.variables);
  const { id } = await box.json(['-p', 'One']);
  append(
    sessionRef(box.home, id),
    Array.from({ length: 30 }, () => [
      prompt('Look'),
      paid(0),
      ...call('view', { path: 'a' }, 'a line\n'.repeat(900)),
    ]).flat(),
  );
  await box.json(['compact', id, '--yes']);
  expect(schemaFaults(eventsOf(sessionRef(box.home, id)))).toEqual([]);
  const served = model.requests.length;
  expect([served > 1, (await box.json(['usage'])).total.credits]).toEqual([true, served]);
  const before = await box.json(['usage']);
  await box.json(['restore', id]);
  expect(await box.json(['usage'])).toEqual(before);

  // A handoff's summary, and one that is turned down, are in no log.
  await box.json(['handoff', id, '--yes']);
  await box.run(['compact', id], { input: 'n\n' });
  await box.json(['trash', '--empty', '--yes']);
  expect(model.requests.length - served).toBe(2 * (served - 1));
  expect((await box.json(['usage'])).total.credits).toBe(model.requests.length);
});

test.for(fixtureNames('recorded'))('the total of %s outlasts a light fork, undo and the trash', async (name) => {
  const box = sandbox();
  const { id } = box.addRecorded(name);
  const { total } = await box.json(['usage']);
  for (const change of [
    ['fork', id, '--light'],
    ['undo', id],
    ['delete', id],
    ['trash', '--empty'],
  ]) {
    await box.json([...change, '--yes']);
    expect((await box.json(['usage'])).total, change[0]).toEqual(total);
  }
});

test('a light fork that begins in the middle of a step adds no call', async () => {
  const box = sandbox();
  const [asking, ...rest] = call('view', { path: 'a' });
  const { id } = box.addSession([...paidTurn('One', 1), prompt('Two'), paid(2), asking, ...compaction(), ...rest]);
  await box.json(['fork', id, '--light', '--yes']);
  expect((await box.json(['usage'])).total).toMatchObject({ credits: 3, calls: 2, isPartial: false });
});
