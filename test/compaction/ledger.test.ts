import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { loadTokenizer } from '../../src/base/text/tokens';
import { adviseOn } from '../../src/compaction/advice';
import { citeTurns, clip, clipMiddle } from '../../src/compaction/clip';
import { promptsSection } from '../../src/compaction/verbatim';
import { withLog } from '../../src/store/home/log';
import { append, call, prompt, reply, turn } from '../support/events';
import { fixtureNames, sandbox } from '../support/sandbox';
import { draft, output, sectionOf, work } from './support';

const count = await loadTokenizer();
const summaryOf = async (events, options?) => (await draft(sandbox().addSession(events), options)).preview.summary;
const failing = (command, text) => call('bash', { command }, `${text}\n<exited with exit code 1>`);
/** A last step that is too large to keep, so that the ledger tells all that came before. */
const BULK = call('view', { path: 'dump.log' }, output(900));
const compaction = (summaryContent) => [
  { type: 'session.compaction_start', data: {} },
  { type: 'session.compaction_complete', data: { success: true, summaryContent } },
];

describe('the ledger', () => {
  test('fills five sections and a title, and cites turns', async () => {
    const summary = await summaryOf([
      ...work(3),
      ...turn('运行测试', '测试没有通过。', failing('npm test', '错误：缓存为空')),
      ...BULK,
    ]);
    expect(sectionOf(summary, 'checkpoint_title')).toBe('Request number 1');
    expect(sectionOf(summary, 'overview')).toContain('(turn 1): Request number 1.');
    expect(sectionOf(summary, 'work_done')).toMatch(
      /Turn 4, "运行测试":\n- Ran `npm test` \(exit 1\) → 错误：缓存为空\n- Said: 测试没有通过。/,
    );
    expect(sectionOf(summary, 'technical_details')).toContain('`npm test` (exit 1): see turn 4');
    expect(sectionOf(summary, 'important_files')).toMatch(/M src\/changed-2.ts \(turn 2, [\s\S]*docs\/read-3.md/);
  });

  test('a failure goes when its command or a change to its file succeeds, and a failed look soon after', async () => {
    const refused = { success: false, result: undefined, error: { message: 'no match' } };
    const summary = await summaryOf([
      ...turn('a', 'a', failing('make  one', 'E1'), failing('make two', 'E2'), call('bash', { command: 'make one' })),
      ...turn('b', 'b', call('edit', { path: 'x.ts' }, '', refused), call('edit', { path: 'y.ts' }, '', refused)),
      ...turn('c', 'c', call('view', { path: 'x.ts' }), call('apply_patch', '*** Update File: y.ts\n@@\n+a\n')),
      ...turn('d', 'd', failing('cd app && cargo build', 'E3'), failing('grep -r needle .', 'E4')),
      ...turn('e', 'e', call('bash', { command: 'CC=clang cargo build --offline 2>&1 | tail -5' })),
      ...work(5),
    ]);
    expect(
      sectionOf(summary, 'technical_details')
        .split('Failed, and')[1]
        .match(/make \w+|\w\.ts|cargo/g),
    ).toEqual(['make two', 'x.ts']);
    expect(summary).not.toMatch(/E[134]/);
  });

  test('gives commands whole, the line that names an error, and no filler, JSON or absolute path', async () => {
    const cwd = '/home/dev/shop';
    const build = `cmake --build out ${Array.from({ length: 30 }, (_, n) => `-DFLAG_${n}=ON`).join(' ')} -j === 4`;
    const summary = await summaryOf([
      { type: 'session.context_changed', data: { cwd } },
      ...turn(
        'Build the shop',
        'Built.',
        call('bash', { command: `cd ${cwd} && ${build}` }),
        [
          reply('Perfect! The cache is stale. Now let me run the tests:', {
            toolRequests: call('view', {})[0].data.toolRequests,
          }),
        ],
        [reply('好的，缓存已经过期。现在让我运行测试。', { toolRequests: call('glob', {})[0].data.toolRequests })],
        failing(`pytest ${cwd}/tests`, `${output(80)}\nKeyError: 'sku' in ${cwd}/cart.py\n${output(80, 1)}`),
        call('github-get_issue', { owner: 'acme', labels: ['a', 'b'] }, '{"title":"Cart is empty","state":"open"}'),
      ),
      ...work(3),
      ...BULK,
    ]);
    const done = sectionOf(summary, 'work_done');
    for (const line of [
      `Ran \`${build}\``,
      'Said: The cache is stale.\n',
      'Said: 缓存已经过期。\n',
      "KeyError: 'sku' in cart.py",
      'Called github-get_issue, owner: acme, labels: a, b → title: Cart is empty, state: open',
    ])
      expect(done).toContain(line);
    expect(done).not.toContain(cwd);
  });

  test('gives the names in each file, and reasoning in its place among messages and calls', async () => {
    const code = '1. export function parseOrder(text) {\n2.   return splitLines(text);\n3. }\n4. def 计算总价(items):';
    const thought = `The totals are rounded twice, so ${'the second rounding has to go and '.repeat(3)}that is all.`;
    const summary = await summaryOf([
      ...work(3),
      prompt('Fix the totals'),
      ...call('view', { path: 'orders.js' }, code),
      ...call('bash', { command: "sed -n '1,90p' tax.py" }, `${output(40)}\nclass TaxRule:\n  def rate_for(zip_code):`),
      reply('It rounds twice.', { reasoningText: thought }),
      ...call('edit', { path: 'total.js', old_str: 'x', new_str: 'const roundOnce = true;' }),
      ...BULK,
    ]);
    expect(sectionOf(summary, 'important_files')).toMatch(
      /total\.js .*: roundOnce[\s\S]*orders\.js: parseOrder, 计算总价, splitLines/,
    );
    expect(summary).toMatch(/tax\.py` → [^`]*with the names TaxRule, rate_for, zip_code/);
    expect(summary).toMatch(
      /Read orders\.js[\s\S]*Thought: The totals.*\n- Said: It rounds twice\.\n- Edited total\.js/,
    );
  });

  test.each([
    [[], 'Add a timer page'],
    [
      call('bash', { command: 'git add . && git commit -m "feat: count down on the timer page"' }),
      'Count down on the timer page',
    ],
    [
      [...call('report_intent', { intent: 'Building the timer' }), ...call('create', { path: 't.js' })],
      'Building the timer',
    ],
  ])('the title names the work, and the goal is no greeting (%#)', async (calls, title) => {
    const summary = await summaryOf([
      ...turn('Good morning! Pick up where we left off.'),
      ...turn('Hi, please add a timer page.'),
      ...turn('login: dev, password: hunter2', 'Done.', calls, BULK, BULK),
    ]);
    expect(sectionOf(summary, 'checkpoint_title')).toBe(title);
    expect(summary).toContain('Goal, as first asked (turn 2): add a timer page.');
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
    expect(summary).toMatch(/Which database\?\s+User selected: SQLite[\s\S]*Port 8443 is taken/);
  });

  test('keeps to its budget, names changed files before all else, and says what it left out', async () => {
    const summary = await summaryOf(work(200, { lines: 5 }));
    expect(summary.match(/M src\/changed-/g)).toHaveLength(200);
    expect(count(summary.split('<earlier_prompts>')[0])).toBeLessThanOrEqual(8800);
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
    expect(sectionOf(summary, 'todo_list')).toMatch(/^- \[(?:pending|in_progress)\] `[\w-]+` \S/m);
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
    expect(carried(await summaryOf([...work(20), ...BULK]))).toEqual([]);
    expect(carried(await summaryOf([...work(24), ...BULK]))).toEqual([4, 5, 6, 7, 8]);
    const autopilot = prompt('Keep going', { isAutopilotContinuation: true });
    expect(carried(await summaryOf([...work(20), autopilot, prompt('x', { source: 'system' }), ...BULK]))).toEqual([
      4, 5,
    ]);
  });

  test('past a fifth of the window, pasted material is clipped before any prompt is dropped', async () => {
    const pasted = turn(`Never use tabs.\n${output(4000)}\nWhat is wrong here?`);
    const summary = await summaryOf([...work(5), ...pasted, ...work(40, { from: 7 }), ...BULK]);
    expect(carried(summary)).toHaveLength(27);
    expect(summary).toMatch(/\[turn 6\] Never use tabs[\s\S]*characters cut\][\s\S]*What is wrong here\?/);
    expect(count(sectionOf(summary, 'earlier_prompts'))).toBeLessThanOrEqual(128_000 / 5);
  });

  test('a session of thousands of turns compacts, and names the prompts that it dropped', async () => {
    const events = Array.from({ length: 4000 }, (_, n) => turn(`请修改第 ${n + 1} 个模块，并且保持接口不变`)).flat();
    const { summary, after } = (await draft(sandbox().addSession([...events, ...BULK]))).preview;
    expect(summary).toContain(`No room for the prompt of turns 4-${carried(summary)[0] - 1}.`);
    expect(carried(summary).at(-1)).toBe(3984);
    expect(after).toBeLessThan(128_000 * 0.42);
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
        const clipped = clipMiddle(whole, tokens, count);
        expect(count(clipped)).toBeLessThanOrEqual(tokens);
        expect(clipped.isWellFormed()).toBe(true);
        expect(clipped === whole || clipped.includes('characters cut]')).toBe(true);
      }),
      { seed: 1, numRuns: 100 },
    ));

  test('a cut falls at the end of a sentence or line, and never in a code fence', () => {
    const parts = [
      'It reads a.b first.',
      '然后写入缓存。',
      '```js\nconst a = 1. + 2;\n\nrun(a);\n```',
      'Call `x. y` twice!',
      '- one more line',
    ];
    fc.assert(
      fc.property(
        fc.array(fc.constantFrom(...parts), { minLength: 8, maxLength: 30 }),
        fc.integer({ min: 30, max: 90 }),
        (chosen, tokens) => {
          const clipped = clip(chosen.join('\n'), tokens, count);
          expect(count(clipped)).toBeLessThanOrEqual(tokens);
          expect(chosen.map((_, at) => chosen.slice(0, at + 1).join('\n'))).toContain(clipped.replace(/\s\[…\]$/, ''));
        },
      ),
      { seed: 1, numRuns: 100 },
    );
  });

  test('an approved plan, which Copilot does not repeat, is carried', async () => {
    const approval = prompt('', { transformedContent: 'The plan is accepted. Build it.' });
    expect(await summaryOf([...work(3), approval, ...BULK])).toContain('[turn 4] The plan is accepted. Build it.');
  });

  test('a session whose bulk is one paste shrinks by half, and keeps both ends of it', async () => {
    const ref = sandbox().addSession(turn(`Summarise this.\n${output(3000)}\nBe brief.`, 'Summary.'));
    const { before, after, summary, basis } = (await draft(ref)).preview;
    expect(before - after).toBeGreaterThan(count(output(3000)) * 0.45);
    expect(summary).toMatch(/\(turn 1\): Summarise this\.[\s\S]*line 2999: .*\nBe brief\./);
    expect(basis.keptEvents).toBe(1);
  });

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

test("an earlier summary's plans go once much work has followed it", async () => {
  const earlier = compaction(
    '<work_done>\n- [x] Built it\n- [ ] Merge it\n</work_done>\n<next_steps>Ask for a review</next_steps>',
  );
  const after = async (turns) =>
    sectionOf(await summaryOf([...work(1), ...earlier, ...work(turns), ...BULK]), 'technical_details');
  expect(await after(1)).toMatch(/Merge it[\s\S]*Ask for a review/);
  expect((await after(20)).match(/Built it|Merge it|Ask for a review/g)).toEqual(['Built it']);
});
