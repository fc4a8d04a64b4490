import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { dashboard, pickerNames } from '../support/dashboard';
import { FIXTURES, sandbox, treeOf } from '../support/sandbox';

// record-store.mjs made it, with the ctxdeck of commit dea4473.
const ROOT = '/tmp/ctxdeck-0.1.0';

test('all that 0.1.0 stored opens whole: sessions, trash, captures, pins, settings and caches', async () => {
  const box = sandbox();
  const remove = () => fs.rmSync(ROOT, { recursive: true, force: true });
  remove();
  onTestFinished(remove);
  fs.mkdirSync(ROOT);
  await box.spawn('tar', ['xzf', path.join(FIXTURES, 'released/0.1.0.tar.gz'), '--no-same-owner', '-C', ROOT]);
  Object.assign(box.variables, { HOME: ROOT, XDG_CACHE_HOME: `${ROOT}/.cache` });
  const shown = async (name) => (await box.run(['show', name])).stdout;
  const stored = treeOf(`${ROOT}/.copilot`);

  const deck = await dashboard(box);
  expect(pickerNames(deck.text).sort()).toEqual(['captured', 'compacted', 'renamed', 'undone']);
  expect(deck.text).toMatch(/★ renamed/);
  expect(deck.text).toContain('compacts 70%');
  await deck.close();
  expect((await box.json(['context', 'captured'])).limit).toBe(32_000);
  expect((await box.run(['doctor'])).exitCode).toBe(0);
  expect((await box.json(['trash'])).map(({ action }) => action).sort()).toEqual([
    'capture',
    'compact',
    'delete',
    'rename',
    'rewind',
  ]);
  expect(treeOf(`${ROOT}/.copilot`)).toEqual(stored);

  await box.json(['undo', 'captured', '--yes']);
  await box.json(['redo', 'undone', '--yes']);
  expect(treeOf(`${ROOT}/project`)).toEqual({ 'notes.txt': 'mine\n', 'redone.txt': 'again\n' });
  expect(await shown('undone')).toContain('第二');

  expect((await box.run(['checkpoints', 'compacted', '1'])).stdout).toContain('Never rename the tables.');
  await box.json(['restore', 'deleted', 'renamed', 'compacted']);
  expect(await shown('deleted')).toContain('Remember the word heron');
  expect(await shown('before')).toContain('Hello');
  expect(await box.json(['checkpoints', 'compacted'])).toEqual([]);
});
