import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { mask, rememberKeys } from '../../src/base/text/mask';
import { writeMissingCheckpoints } from '../../src/compaction/missing-checkpoints';
import { previewCompaction, revisePreview } from '../../src/compaction/preview';
import { SearchEngine } from '../../src/search/engine';
import { shortHash } from '../../src/store/cache';
import { Catalog } from '../../src/store/catalog/catalog';
import { work } from '../compaction/support';
import { call, turn } from '../support/events';
import { sandbox, treeOf } from '../support/sandbox';

const KEY = `sk-${'q7z'.repeat(30)}-end`;
const PIECE = /q7zq7z/;
/** A key, with no provider to go with it. */
const withKey = { env: { COPILOT_PROVIDER_API_KEY: KEY } };
const textIn = (dir: string) => JSON.stringify(treeOf(dir));

test('a key is masked whole, and so is what a cut has left of it', () => {
  const cut = `a ${KEY} b ${KEY.slice(0, 30)}… c … ${KEY.slice(-30)} d sk-other ${KEY.slice(0, 20)}`;
  expect(mask(cut, [KEY])).toBe('a [redacted] b [redacted]… c … [redacted] d sk-other [redacted]');
});

test('no piece of a key is in a summary, a handoff, a title or a cache', async () => {
  const box = sandbox();
  const failures = [0, 60, 110, 190, 290].map((length) =>
    call('bash', { command: `false ${'x '.repeat(length / 2)}${KEY} ${'y '.repeat(200)}` }, KEY, { success: false }),
  );
  const ref = box.addSession(
    [...turn(`${'use '.repeat(45)}${KEY}`), ...work(8), ...turn(`Try ${KEY}`, KEY, ...failures)],
    {
      name: `Use ${KEY.slice(0, 40)}...`,
    },
  );
  box.write(path.join(ref.dir, 'plan.md'), `Deploy with ${KEY}`);
  const shown = [await box.json(['list'], withKey), await box.json(['search', 'try'], withKey)];
  const { id } = await box.json(['handoff', ref.id, '--yes', '--prompts', 'all'], withKey);
  await box.json(['compact', ref.id, `mind ${KEY}`, '--yes'], withKey);

  const derived = [`${ref.dir}/checkpoints`, path.join(ref.dir, '..', id), box.environment.cacheDir].map(textIn);
  for (const text of [...derived, ...shown.map((value) => JSON.stringify(value))]) {
    expect(text).toContain('[redacted]');
    expect(text).not.toMatch(PIECE);
  }
});

test('Copilot’s summaries are masked too', async () => {
  rememberKeys([KEY]);
  const box = sandbox();
  const summaryContent = `<checkpoint_title>Use ${KEY}</checkpoint_title><overview>${KEY}</overview>`;
  const ref = box.addSession([
    { type: 'session.compaction_complete', data: { success: true, summaryContent } },
    ...work(8),
  ]);
  await writeMissingCheckpoints(ref);
  expect(treeOf(`${ref.dir}/checkpoints`)['001-use-redacted.md']).toBe('<overview>[redacted]</overview>');
  const revised = await revisePreview(await previewCompaction(box.environment, ref), summaryContent, 'external');
  expect(revised.title).toBe('Use [redacted]');
  expect(JSON.stringify(revised)).not.toMatch(PIECE);
});

test.each(['list', 'search'])('%s clears a key that an earlier version, or a run without it, cached', async (name) => {
  const box = sandbox();
  const { cacheDir } = box.environment;
  const args = name === 'list' ? ['list'] : ['search', 'absent'];
  box.addSession(turn(`Use ${KEY}`));
  await box.json(args);
  expect(textIn(cacheDir)).toMatch(PIECE);
  box.write(path.join(cacheDir, `store-${shortHash(box.home)}/search/1.messages`), KEY);
  await box.json(args, withKey);
  expect(textIn(cacheDir)).not.toMatch(PIECE);
});

test('emptying the trash takes its text out of the caches, and no process that still holds it puts it back', async () => {
  const box = sandbox();
  const { cacheDir } = box.environment;
  const undone = box.addSession([...turn('one'), ...turn('zebra')]);
  const renamed = box.addSession(turn('two'));
  await box.json(['rename', renamed.id, 'okapi', '--yes']);
  const [search, catalog] = [new SearchEngine(box.environment), new Catalog(box.environment)];
  await search.survey();
  for (const ref of [undone, renamed]) catalog.refresh(ref);
  await box.json(['search', 'one']);
  box.write(path.join(cacheDir, 'copilot-summaries/999999999-left/events.jsonl'), 'zebra');

  await box.json(['undo', undone.id, '--yes']);
  await box.json(['restore', renamed.id]);
  const { stdout } = await box.run(['trash', '--empty', '--yes']);
  expect(stdout).toMatch(/session-store\.db.* keeps a copy/);
  await search.fill(Number.POSITIVE_INFINITY);
  catalog.save();
  expect(textIn(cacheDir)).not.toMatch(/zebra|okapi/);
  expect(await box.json(['search', 'two'])).toHaveLength(1);
});

test('summary edits in a newer format are refused, and kept', async () => {
  const box = sandbox();
  const ref = box.addSession(work(8));
  const file = box.write(path.join(ref.dir, 'ctxdeck/summary-edits/a.json'), '{"version":2,"lines":["Mine"]}');
  const { failed, stderr } = await box.run(['compact', ref.id, '--yes']);
  expect([failed, stderr]).toEqual([true, expect.stringMatching(/a\.json has format 2.*Upgrade/)]);
  expect(fs.readFileSync(file, 'utf8')).toContain('Mine');
});
