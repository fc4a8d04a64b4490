import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { acceptCompaction, acceptInFork } from '../../src/compaction/accept';
import { writeMissingCheckpoints } from '../../src/compaction/missing-checkpoints';
import { previewCompaction, revisePreview } from '../../src/compaction/preview';
import { readCheckpoints } from '../../src/store/home/checkpoints';
import { holdSession } from '../../src/store/home/hold';
import { listSessions, sessionRef } from '../../src/store/home/layout';
import { restoreSession } from '../../src/store/journal/change';
import { compaction } from '../rewind/support';
import { atEachWrite } from '../support/each-write';
import { append, call, eventsOf, prompt, turn } from '../support/events';
import { faultAt, sandbox, treeOf } from '../support/sandbox';
import { schemaFaults } from '../support/schema';
import { checkpointState, contextText, work } from './support';

function session(events = work(5)) {
  const box = sandbox();
  const ref = box.addRecorded('1.0.102-compaction');
  append(ref, events);
  return { box, ref, before: treeOf(ref.dir), preview: () => previewCompaction(box.environment, ref) };
}

const editor = (box, body) => ({
  env: {
    VISUAL: `node "${box.write('my editor.cjs', `const fs = require('fs'), file = process.argv[3], text = fs.readFileSync(file, 'utf8'); ${body}`)}" --wait`,
  },
});

describe('ctxdeck compact', () => {
  test('writes two valid events and a checkpoint, and restore gives the same bytes back', async () => {
    const { box, ref, before } = session();
    const result = await box.json(['compact', ref.id, 'the | <parser>', '--yes']);
    expect(result).toMatchObject({ id: ref.id, checkpoint: 3, title: 'the parser', source: 'ledger' });
    expect(
      schemaFaults(
        eventsOf(ref)
          .filter(({ type }) => type.includes('compaction'))
          .slice(-2),
      ),
    ).toEqual([]);
    expect(checkpointState(ref)).toEqual({ rows: [1, 2, 3], files: [1, 2, 3], count: 3 });
    expect(Math.abs((await box.json(['context', ref.id])).used - result.after)).toBeLessThan(10);
    expect((await box.run(['compact', ref.id, 'the | <parser>', '--yes'])).stderr).toContain('Nothing has been added');
    await box.json(['restore', ref.id]);
    expect(treeOf(ref.dir)).toEqual(before);
  });

  test('shows the summary and the figures first, and writes nothing on a dry run, a no or no answer', async () => {
    const { box, ref } = session();
    const before = treeOf(box.home);
    const runs = await Promise.all([
      box.run(['compact', ref.id, '--dry-run']),
      box.run(['compact', ref.id], { input: 'n\n' }),
      box.run(['compact', ref.id]),
    ]);
    expect(runs.map((run) => run.exitCode)).toEqual([0, 1, 1]);
    for (const { stdout } of runs) expect(stdout).toMatch(/## Next steps[\s\S]*k → ~[\d.]+k tokens/);
    expect(treeOf(box.home)).toEqual(before);
  });

  test('an edit is taken however the editor saves it, and outlasts later compactions and forks', async () => {
    const { box, ref } = session();
    const saves = `fs.writeFileSync(file, '\\ufeff' + (text + '绝不要改 vendor/\\n').replaceAll('\\n', '\\r\\n'), 'utf16le')`;
    const { summary, source } = await box.json(['compact', ref.id, '--edit', '--yes'], editor(box, saves));
    expect([source, summary.split('\n').at(-1), summary.includes('\r')]).toEqual(['edited', '绝不要改 vendor/', false]);
    append(ref, work(5, { from: 6 }));
    const fork = await box.json(['fork', ref.id, '--yes']);
    expect((await box.json(['compact', fork.id, '--yes'])).summary).toContain('绝不要改 vendor/');
  });

  test.each([
    ["fs.writeFileSync(file, ' ')", 'is empty'],
    ['process.exit(3)', 'status 3'],
    ['fs.writeFileSync(file, text.repeat(30))', 'would not shrink'],
  ])('an editor that does %s changes nothing', async (body, words) => {
    const { box, ref, before } = session();
    const { exitCode, stderr } = await box.run(['compact', ref.id, '--edit', '--yes'], editor(box, body));
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining(words)]);
    expect(treeOf(ref.dir)).toEqual(before);
  });

  test('refuses what would not shrink, and what cannot fit, and offers a handoff', async () => {
    const box = sandbox();
    const [small, large] = [box.addSession(turn('Hello')), box.addSession(work(20))];
    const before = treeOf(box.home);
    expect((await box.run(['compact', small.id, '--yes'])).stderr).toContain('would not shrink');
    const { stderr } = await box.run(['compact', large.id, '--yes'], {
      env: { COPILOT_PROVIDER_BASE_URL: 'invalid', COPILOT_PROVIDER_MAX_PROMPT_TOKENS: '12000' },
    });
    expect(stderr).toMatch(/the system prompt and the tools take.*ctxdeck handoff/);
    expect(treeOf(box.home)).toEqual(before);
  });

  test('a session in use is left alone, and its fork is compacted', async () => {
    const { box, ref } = session();
    const { pid } = box.lockByOther(ref);
    const before = treeOf(ref.dir);
    expect((await box.run(['compact', ref.id, '--yes'])).stderr).toMatch(new RegExp(`${pid}.*--fork`));
    const { id } = await box.json(['compact', ref.id, '--fork', '--yes']);
    expect(checkpointState(sessionRef(box.home, id))).toEqual({ rows: [1, 2, 3], files: [1, 2, 3], count: 3 });
    expect(treeOf(ref.dir)).toEqual(before);
  });

  test('a flat session moves into a folder, and back on restore', async () => {
    const box = sandbox();
    const ref = box.addSession(work(5));
    fs.renameSync(ref.log, `${ref.dir}.jsonl`);
    fs.rmSync(ref.dir, { recursive: true });
    const before = treeOf(path.dirname(ref.dir));
    await box.json(['compact', ref.id, '--yes']);
    expect(checkpointState(ref)).toEqual({ rows: [1], files: [1], count: 1 });
    await box.json(['restore', ref.id]);
    expect(treeOf(path.dirname(ref.dir))).toEqual(before);
    expect(listSessions(box.home)).toMatchObject([{ id: ref.id, flat: true }]);
  });
});

describe('accepting a preview', () => {
  test('is refused once the log has changed, but a fork takes the log as it was', async () => {
    const { ref, preview } = session();
    const previewed = await preview();
    append(ref, turn('Later'));
    await expect(acceptCompaction(ref, previewed)).rejects.toThrow('changed since the preview');
    expect(contextText((await acceptInFork(ref, previewed)).ref)).not.toContain('Later');
  });

  test('waits for a running tool, but not for one that was interrupted', async () => {
    const { ref, preview } = session([...work(5), prompt('Build'), ...call('bash', { command: 'make' }).slice(0, 2)]);
    const previewed = await preview();
    const release = holdSession(ref);
    await expect(acceptCompaction(ref, previewed)).rejects.toThrow('still running');
    release();
    await acceptCompaction(ref, previewed);
    expect(contextText(ref)).toContain('`make` (no result)');
  });

  test('a summary from elsewhere gets the prompts that the replay drops', async () => {
    const { ref, preview } = session(work(30));
    const revised = await revisePreview(
      await preview(),
      '<overview>Theirs.</overview><checkpoint_title>T</checkpoint_title>',
      'external',
    );
    expect((await acceptCompaction(ref, revised)).title).toBe('T');
    expect(contextText(ref)).toMatch(/Theirs\.[\s\S]*Request number 7\./);
  });

  test('a session has one job at a time, and a job can be cancelled', async () => {
    const { box, ref, preview } = session();
    const stop = new AbortController();
    const first = previewCompaction(box.environment, ref, { signal: stop.signal, onProgress: () => stop.abort() });
    await expect(preview()).rejects.toThrow('being compacted already');
    await expect(first).rejects.toThrow('Cancelled');
    expect((await preview()).source).toBe('ledger');
  });
});

test('ten compactions in a row lose no prompt or changed file, and ten restores keep every turn', async () => {
  const { box, ref, preview } = session([]);
  for (let round = 0; round < 10; round++) {
    append(ref, work(6, { from: 6 * round + 1 }));
    expect((await acceptCompaction(ref, await preview())).checkpoint).toBe(round + 3);
  }
  const numbers = (pattern) => new Set(contextText(ref).match(pattern)).size;
  expect([numbers(/Request number \d+\./g), numbers(/changed-\d+\.ts/g)]).toEqual([60, 60]);
  expect(contextText(ref).match(/made this ledger/g)).toHaveLength(1);
  for (let round = 0; round < 10; round++) expect((await restoreSession(box.home, ref.id)).left).toEqual([]);
  expect(checkpointState(ref)).toEqual({ rows: [1, 2], files: [1, 2], count: 2 });
  expect(numbers(/Finished step \d+\./g)).toBe(60);
});

test('a compaction that was only logged gets its checkpoint, and keeps it when an earlier one is restored', async () => {
  const { box, ref, preview } = session();
  await acceptCompaction(ref, await preview());
  const summaryContent = '<overview>Over ACP</overview><checkpoint_title>修复登录</checkpoint_title>';
  append(ref, [...work(1), { type: 'session.compaction_complete', data: { success: true, summaryContent } }]);
  expect(await writeMissingCheckpoints(ref)).toEqual([4]);
  expect(await writeMissingCheckpoints(ref)).toEqual([]);
  await restoreSession(box.home, ref.id);
  expect(checkpointState(ref)).toEqual({ rows: [1, 2, 4], files: [1, 2, 4], count: 4 });
  expect(readCheckpoints(ref)).toMatchObject([{ number: 4, title: '修复登录', endOffset: expect.any(Number) }, {}, {}]);
});

const toCrlf = (file) => fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replaceAll('\n', '\r\n'));

test.each([
  ['was missing', fs.rmSync, () => {}, [4]],
  ['had CRLF', toCrlf, () => {}, [1, 2, 4]],
  ['has been rewritten since', () => {}, toCrlf, [1, 2, 4]],
])('after Copilot’s compaction, restoring ours takes its row out of an index that %s', async (_, first, then, rows) => {
  const { box, ref, preview } = session();
  const index = path.join(ref.dir, 'checkpoints/index.md');
  first(index);
  const previewed = await preview();
  await acceptCompaction(ref, previewed);
  append(ref, [...work(1), ...compaction(4)]);
  box.write(path.join(ref.dir, 'checkpoints/004-theirs.md'), 'Summary 4');
  fs.appendFileSync(index, '| 4 | Theirs | 004-theirs.md |\n');
  then(index);
  expect((await restoreSession(box.home, ref.id)).left).toEqual([]);
  expect(checkpointState(ref)).toMatchObject({ rows, files: [1, 2, 4] });
  expect(eventsOf(ref).map(({ data }) => data.summaryContent)).not.toContain(previewed.summary);
});

test.each(['kill', 'ENOSPC', 'EROFS'])(
  'after %s at any write, the session is as before or can be restored',
  async (fault) => {
    // A full or read-only disk fails the same writes that are killed, so a sample of them is enough.
    const writeOf = (trial) => 1 + (trial - 1) * (fault === 'kill' ? 1 : 4);
    const end = await atEachWrite(() => async (trial) => {
      const { box, ref, before } = session();
      const n = writeOf(trial);
      const { stderr, exitCode } = await box.run(['compact', ref.id, '--yes'], faultAt(n, fault, box.home));
      if (!stderr.startsWith('fault')) {
        expect(exitCode).toBe(0);
        return false;
      }
      const lines = new Set(fs.readFileSync(ref.log, 'latin1').split('\n'));
      expect(before['events.jsonl'].split('\n').filter((line) => !lines.has(line))).toEqual([]);
      await restoreSession(box.home, ref.id).catch((error) => expect(error.message).toContain('nothing to restore'));
      const withoutLocks = Object.entries(treeOf(ref.dir)).filter(([name]) => !name.startsWith('inuse.'));
      expect(Object.fromEntries(withoutLocks), `write ${n}`).toEqual(before);
      return true;
    });
    expect(writeOf(end)).toBeGreaterThan(8);
  },
  300_000,
);
