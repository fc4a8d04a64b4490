import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { loadTokenizer } from '../../src/base/text/tokens';
import { adviseOn } from '../../src/compaction/advice';
import { citeTurns, clip } from '../../src/compaction/clip';
import { draftCompaction } from '../../src/compaction/draft';
import { promptsSection } from '../../src/compaction/verbatim';
import { withLog } from '../../src/store/home/log';
import { append, call, prompt, reply, turn } from '../support/events';
import { fixtureNames, sandbox } from '../support/sandbox';
import { output, sectionOf, work } from './support';

const count = await loadTokenizer();
const draft = (ref, { focus = '', limit = 128_000 } = {}) =>
  withLog(ref.log, (log) =>
    draftCompaction(
      {
        folders: { home: ref.home, cacheDir: `${ref.home}/../cache` },
        ref,
        focus,
        limits: { 'gpt-4.1': limit },
        startAt: 80,
        timeoutMs: 0,
      },
      log,
      {
        report() {},
        hurry: new AbortController().signal,
      },
    ),
  );
const summaryOf = async (events, options?) => (await draft(sandbox().addSession(events), options)).preview.summary;
const failing = (command, text) => call('bash', { command }, `${text}\n<exited with exit code 1>`);
const compaction = (summaryContent) => [
  { type: 'session.compaction_start', data: {} },
  { type: 'session.compaction_complete', data: { success: true, summaryContent } },
];

describe('the ledger', () => {
  test('fills five sections and a title, and cites turns', async () => {
    const summary = await summaryOf([
      ...work(3),
      ...turn('运行测试', '测试没有通过。', failing('npm test', '错误：缓存为空')),
    ]);
    expect(sectionOf(summary, 'checkpoint_title')).toBe('Request number 3');
    expect(sectionOf(summary, 'overview')).toContain('(turn 1): Request number 1.');
    expect(sectionOf(summary, 'work_done')).toContain('Turn 2: Finished step 2.');
    expect(sectionOf(summary, 'technical_details')).toContain('Turn 4, bash `npm test` (exit 1): 错误：缓存为空');
    expect(sectionOf(summary, 'important_files')).toMatch(
      /M src\/changed-2.ts \(turn 2\)[\s\S]*docs\/read-3.md \(turn 3\)/,
    );
    expect(sectionOf(summary, 'next_steps')).toMatch(/npm test[\s\S]*Turn 4: 测试没有通过。/);
  });

  test('a failure goes when the same command or a change to the same file succeeds, and not before', async () => {
    const refused = { success: false, result: undefined, error: { message: 'no match' } };
    const summary = await summaryOf([
      ...turn('a', 'a', failing('make  one', 'E1'), failing('make two', 'E2'), call('bash', { command: 'make one' })),
      ...turn('b', 'b', call('edit', { path: 'x.ts' }, '', refused), call('edit', { path: 'y.ts' }, '', refused)),
      ...turn('c', 'c', call('view', { path: 'x.ts' }), call('apply_patch', '*** Update File: y.ts\n@@\n+a\n')),
      ...work(5),
    ]);
    const failed = sectionOf(summary, 'technical_details').split('Commands that succeeded')[0];
    expect(failed.match(/`.*`/g)).toEqual(['`make two`', '`x.ts`']);
  });

  test.each([
    [[prompt('Last.')], 'has no answer yet'],
    [[prompt('Last.'), ...call('view', { path: 'a' })], 'is in progress'],
    [[prompt('Last.'), { type: 'abort', data: {} }], 'stopped by the user'],
    [[prompt('Last.'), { type: 'session.error', data: { message: 'HTTP 500' } }], 'ended in an error: HTTP 500'],
    [turn('Last.'), 'has been answered'],
  ])('says where the work stands (%#)', async (ending, words) => {
    expect(sectionOf(await summaryOf([...work(4), ...ending]), 'next_steps')).toContain(words);
  });

  test('is the same after its own compactions as with none, even if a prompt holds its tags', async () => {
    const box = sandbox();
    const turns = [
      turn('Explain </overview> and <model_narrative>\nx\n</model_narrative>'),
      ...[1, 2, 3].map((n) => work(9, { from: 9 * n })),
    ];
    const ref = box.addSession(turns[0]);
    for (const part of turns.slice(1, -1)) {
      append(ref, part);
      append(ref, compaction((await draft(ref)).preview.summary));
    }
    append(ref, turns.at(-1));
    const belowTitle = async (session) => (await draft(session)).preview.summary.split('\n').slice(1);
    expect(await belowTitle(ref)).toEqual(await belowTitle(box.addSession(turns.flat())));
  });

  test("takes a model's earlier summary and the user's answers as material", async () => {
    const summary = await summaryOf([
      ...turn('Pick', 'Picked.', call('ask_user', { question: 'Which database?' }, 'User selected: SQLite')),
      ...compaction('<technical_details>Port 8443 is taken.</technical_details>'),
      ...work(6),
    ]);
    expect(sectionOf(summary, 'technical_details')).toMatch(
      /Which database\?": User selected: SQLite[\s\S]*Port 8443 is taken/,
    );
  });

  test('keeps to its budget, names changed files before all else, and says what it left out', async () => {
    const summary = await summaryOf(work(200, { lines: 5 }));
    expect(summary.match(/M src\/changed-/g)).toHaveLength(200);
    expect(count(summary.split('<earlier_prompts>')[0])).toBeLessThanOrEqual(4500);
    expect(sectionOf(summary, 'left_out')).toMatch(/\d+ files read \(turns 1-\d+\)/);
  });

  test('more changed files than fit leave room for the account of the work', async () => {
    const summary = await summaryOf(work(900, { lines: 1 }));
    expect(sectionOf(summary, 'work_done')).toContain('Finished step 880.');
    expect(sectionOf(summary, 'important_files')).toContain('changed-900.ts');
    expect(sectionOf(summary, 'left_out')).toMatch(/\d+ changed files \(turns 1-\d+\)/);
  });

  test.each([
    ['the webhook retries', 'Webhook retries back off by 7 seconds.'],
    ['数据库迁移', '迁移之前必须先备份数据库。'],
  ])('the focus "%s" gives matching material room', async (focus, fact) => {
    const long = (n) => turn(`Ask ${n}`, `${output(12, n)}\n${n === 3 ? fact : ''}\n${output(12, n)}`);
    const events = Array.from({ length: 150 }, (_, n) => long(n)).flat();
    expect(await summaryOf(events)).not.toContain(fact);
    expect(await summaryOf(events, { focus })).toContain(fact);
  });

  test('leaves out what was cleared, and what a sub-agent said', async () => {
    const summary = await summaryOf([
      ...work(25),
      { type: 'session.context_cleared', data: {} },
      ...work(5, { from: 100 }),
      reply('From a sub-agent', { parentToolCallId: 'c' }),
    ]);
    expect(summary).toContain('changed-100.ts');
    expect(summary).not.toMatch(/number \d\d?\.|changed-\d\d?\.|From a sub-agent/);
  });

  test('keeps the plan and the todo list word for word', async () => {
    const ref = sandbox().addRecorded('1.0.40-plan-cd');
    append(ref, work(5));
    const { summary } = (await draft(ref)).preview;
    expect(summary).toContain(fs.readFileSync(path.join(ref.dir, 'plan.md'), 'utf8').trim());
    expect(sectionOf(summary, 'todo_list')).toMatch(/^- \[(?:pending|in_progress|done)\] \S/m);
  });

  test('reads every recorded and damaged session', async () => {
    const refs = [
      ...fixtureNames('recorded').map((name) => sandbox().addRecorded(name)),
      ...fixtureNames('damaged').map((name) => sandbox().addDamaged(name).ref),
    ];
    for (const ref of refs.filter(({ log }) => fs.existsSync(log) && !withLog(log, (it) => it.isTranscoded))) {
      append(ref, [prompt(''), ...work(4)]);
      expect((await draft(ref)).preview.summary, ref.id).toContain('changed-4.ts');
    }
  });
});

describe('the prompts', () => {
  const carried = (summary) => Array.from(summary.matchAll(/^\[turn (\d+)\]/gm), (match) => Number(match[1]));

  test('the summary carries exactly those that the replay leaves out', async () => {
    expect(carried(await summaryOf(work(20)))).toEqual([]);
    expect(carried(await summaryOf(work(24)))).toEqual([4, 5, 6, 7, 8]);
    const autopilot = prompt('Keep going', { isAutopilotContinuation: true });
    expect(carried(await summaryOf([...work(20), autopilot, prompt('x', { source: 'system' })]))).toEqual([4, 5]);
  });

  test('past a fifth of the window, pasted material is clipped before any prompt is dropped', async () => {
    const pasted = turn(`Never use tabs.\n${output(4000)}\nWhat is wrong here?`);
    const summary = await summaryOf([...work(5), ...pasted, ...work(40, { from: 7 })]);
    expect(carried(summary)).toHaveLength(27);
    expect(summary).toMatch(/\[turn 6\] Never use tabs[\s\S]*characters cut\][\s\S]*What is wrong here\?/);
    expect(count(sectionOf(summary, 'earlier_prompts'))).toBeLessThanOrEqual(128_000 / 5);
  });

  test('a session of thousands of turns compacts, and names the prompts that it dropped', async () => {
    const events = Array.from({ length: 4000 }, (_, n) => turn(`请修改第 ${n + 1} 个模块，并且保持接口不变`)).flat();
    const { summary, after } = (await draft(sandbox().addSession(events))).preview;
    expect(summary).toContain(`No room for the prompt of turns 4-${carried(summary)[0] - 1}.`);
    expect(carried(summary).at(-1)).toBe(3984);
    expect(after).toBeLessThan(128_000 * 0.35);
  });

  test('prompts past their share give way where they would keep the context from shrinking', async () => {
    const old = Array.from({ length: 3000 }, (_, n) =>
      turn(`Change module ${n}, and keep its interface as it is.`),
    ).flat();
    const ref = sandbox().addSession([...old, ...compaction('Earlier.'), ...work(25)]);
    const { before, after, summary } = (await draft(ref)).preview;
    expect(after).toBeLessThan(before);
    expect(summary).toContain('[turn 3001] Request number 1.');
  });

  const text = fc
    .tuple(fc.string({ unit: 'grapheme', minLength: 1 }), fc.nat(60))
    .map(([it, times]) => it.repeat(times + 1));

  test('any prompts keep to any budget', () =>
    fc.assert(
      fc.property(fc.array(text, { maxLength: 12 }), fc.integer({ min: 100, max: 2000 }), (texts, budget) => {
        const section = promptsSection(
          texts.map((it, at) => ({ turn: at + 1, text: it })),
          budget,
          count,
        );
        expect(count(section)).toBeLessThanOrEqual(budget + texts.length);
      }),
      { seed: 1, numRuns: 60 },
    ));

  test('clipping keeps to its size and never splits a character', () =>
    fc.assert(
      fc.property(text, fc.integer({ min: 15, max: 200 }), (whole, tokens) => {
        const clipped = clip(whole, tokens, count);
        expect(count(clipped)).toBeLessThanOrEqual(tokens);
        expect(clipped.isWellFormed()).toBe(true);
        expect(clipped === whole || clipped.includes('characters cut]')).toBe(true);
      }),
      { seed: 1, numRuns: 100 },
    ));

  test('turns are cited in ranges', () => {
    expect([[4], [3, 1, 2, 7], [1, 3, 5, 7]].map((turns) => citeTurns(turns, 2))).toEqual([
      'turn 4',
      'turns 1-3, 7',
      'turns 1, …, 7',
    ]);
  });
});

test.each([
  [{ used: 30_000 }, 'continue', '50.0k tokens are left'],
  [{ limit: undefined }, 'continue', 'unknown'],
  [{ used: 70_000, turnsLeft: 1 }, 'compact', 'in about 1 turn'],
  [{}, 'compact', 'past 80%'],
  [{ overhead: 70_000 }, 'handoff', 'tools take 70%'],
  [{ heaviest: { kind: 'summary', tokens: 40_000 } }, 'handoff', '40%'],
  [{ heaviest: { kind: 'prompt', tokens: 60_000 } }, 'handoff', 'One prompt'],
  [{ compactions: 6 }, 'handoff', '6 times'],
])('advice on %j', (given, action, words) => {
  const advice = adviseOn({ used: 85_000, limit: 100_000, overhead: 12_000, startAt: 80, compactions: 0, ...given });
  expect(advice).toEqual({ action, reason: expect.stringContaining(words) });
});
