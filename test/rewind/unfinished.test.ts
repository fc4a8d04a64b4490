import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { holdersOf } from '../../src/store/home/locks';
import { calling } from '../agent/support';
import { dashboard, KEYS } from '../support/dashboard';
import { startProvider } from '../support/providers';
import { sandbox, treeOf } from '../support/sandbox';

const running = (...commands: string[]) =>
  calling(...commands.map((command) => ['bash', { command, description: 'run' }]));

async function setUp() {
  const box = sandbox();
  Object.assign(box.variables, (await startProvider()).variables);
  const ref = box.addSession([]);
  for (const name of ['a', 'b', '.env']) box.write(name, `my ${name}`);
  const flags = (engine = 'builtin') => [`--resume=${ref.id}`, '--engine', engine, '--allow-all', '--yes'];
  const stored = () =>
    Object.keys(treeOf(path.join(box.home, 'ctxdeck'))).filter((name) => /^(?:scans|pending)/.test(name));
  return { box, ref, flags, stored, before: treeOf(box.project) };
}

const DESTROY = 'echo broken > a; touch made; rm .env b; sleep 30';
const untilDestroyed = (box) => vi.waitUntil(() => !fs.existsSync(path.join(box.project, 'b')), 60_000);

test.for(['builtin', 'copilot'])(
  'after a kill in mid-command on the %s engine, undo restores all and says so',
  async (engine) => {
    const { box, ref, flags, before } = await setUp();
    const turn = box.run([...flags(engine), '-p', running('ls', DESTROY)]);
    await untilDestroyed(box);
    turn.kill('SIGKILL');
    await vi.waitUntil(() => holdersOf(ref).length === 0, 60_000);
    const [after, home] = [treeOf(box.project), treeOf(path.join(box.home, 'ctxdeck'))];
    expect((await box.json(['chronicle', ref.id, '--diff'])).files).toContainEqual(
      expect.objectContaining({ diffs: [{ turn: 1, diff: expect.stringContaining('-my a') }] }),
    );
    expect((await box.run(['undo', ref.id, '--dry-run'])).stdout).toContain('The end of a command was not seen.');
    expect(treeOf(path.join(box.home, 'ctxdeck'))).toEqual(home);
    await box.json(['trash', '--empty', '--yes']);
    for (const expected of [before, after, before]) {
      await box.json([expected === before ? 'undo' : 'redo', ref.id, '--yes']);
      expect(treeOf(box.project)).toEqual(expected);
    }
  },
);

test("after a closed terminal, what the user does later stays theirs, and the next turn's rewind reaches back past it", async () => {
  const { box, ref, flags, stored } = await setUp();
  box.write('c', 'my c');
  const screen = await dashboard(box, flags().slice(0, -1));
  screen.press(`\x1b[200~${running(DESTROY)}\x1b[201~${KEYS.enter}`);
  await untilDestroyed(box);
  await screen.close('SIGHUP');
  await vi.waitUntil(() => holdersOf(ref).length === 0, 60_000);
  await sleep(600);
  box.write('c', 'later');
  box.write('new', 'later');
  await box.json([...flags(), '-p', running('echo fixed > a')]);
  expect((await box.json(['rewind', ref.id, '1', '--yes'])).left).toMatchObject([
    { why: expect.stringContaining('changed after') },
  ]);
  expect(treeOf(box.project)).toEqual({ a: 'my a', b: 'my b', '.env': 'my .env', c: 'later', new: 'later' });
  await box.json(['trash', '--empty', '--yes']);
  expect(stored()).toEqual([]);
});

test('a command does not outlive a killed ctxdeck, and a turn that ends leaves no copy of the folder', async () => {
  const { box, flags, stored } = await setUp();
  await box.json([...flags(), '-p', running('true')]);
  expect(stored()).toEqual([]);
  await box.run([...flags(), '-p', running('echo $$ > ../pid; sleep 0.5; kill -9 $PPID; sleep 30')]);
  const pid = fs.readFileSync(path.join(box.root, 'pid'), 'utf8').trim();
  await vi.waitFor(
    async () => expect((await box.spawn('ps', ['-o', 'stat=', '-p', pid])).stdout).toMatch(/^Z?\w?$/),
    20_000,
  );
});

/** A sparse file stands for saved copies that have reached their limit. */
const fillStore = (box) => fs.truncateSync(box.write(path.join(box.home, 'ctxdeck/blobs/00', '0'.repeat(64)), ''), 2e9);

test.for(['builtin', 'copilot'])(
  'with the store full, -p on the %s engine refuses a tool unless it may run unsaved',
  async (engine) => {
    const { box, ref, flags, before } = await setUp();
    fillStore(box);
    const { stdout, stderr } = await box.run([...flags(engine), '--json', '-p', running('rm a')]);
    expect(JSON.parse(stdout).refused).toEqual(['Run a command with no undo: rm a']);
    expect(stderr).toMatch(/Refused without --allow-unsaved.*The saved copies have reached 2\.00 GB/s);
    expect(treeOf(box.project)).toEqual(before);
    await box.json([...flags(engine), '--allow-unsaved', '-p', running('rm a')]);
    expect(treeOf(box.project)).not.toHaveProperty('a');
    expect((await box.json(['undo', ref.id, '--dry-run'])).gaps).toEqual(['This ran with no undo: rm a']);
  },
);

test('with the store full, the dashboard offers to run a tool with no undo, also under --allow-all', async () => {
  const { box } = await setUp();
  fillStore(box);
  const screen = await dashboard(box, ['--name', 'full', '--allow-all']);
  screen.press(`\x1b[200~${running('rm b')}\x1b[201~${KEYS.enter}`);
  await screen.waitFor('Run a command with no undo');
  expect(treeOf(box.project)).toHaveProperty('b');
  screen.press('y');
  await untilDestroyed(box);
});
