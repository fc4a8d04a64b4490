import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { encodeEvents } from '../../src/events/encode';
import { repairSessions } from '../../src/operations/repair';
import { diagnoseNow, repairNow } from '../../src/repair/examine';
import { sessionRef } from '../../src/store/home/layout';
import { withLog } from '../../src/store/home/log';
import { readWorkspace } from '../../src/store/home/workspace';
import { restoreSession } from '../../src/store/journal/change';
import { append, call, eventsOf, prompt, reply, turn } from '../support/events';
import { operatorOf } from '../support/operator';
import { faultAt, fixtureNames, sandbox, treeOf } from '../support/sandbox';
import { schemaFaults } from '../support/schema';
import { schemaFaultsBesideTrims } from './trim-support';

const diagnose = (ref) => diagnoseNow(ref, { includeUnused: true });
const repair = (box, ref) => repairSessions(operatorOf(box), [ref], { includeUnused: true }, async () => ({}));

const linesOf = (ref) => fs.readFileSync(ref.log, 'utf8').split(/(?<=\n)/);
const editLog = (ref, change) => fs.writeFileSync(ref.log, change(linesOf(ref)).join(''));
const faultsOf = (ref) => diagnoseNow(ref, {}).faults.map(({ kind, line }) => (line ? `${kind}:${line}` : kind));
const textsOf = (ref) => eventsOf(ref).flatMap(({ data }) => data.content || data.result?.content || []);

test('of the damaged samples, each shows its messages, those that need it are repaired, and restore takes that back', async () => {
  const box = sandbox();
  const samples = fixtureNames('damaged').map((kind) => ({ kind, ...box.addDamaged(kind) }));
  const missing = ({ ref, expected }) => {
    const shown = withLog(ref.log, (log) => [...log.entries()].map((entry) => entry.text).join());
    return expected.mustSurvive.filter((marker) => !shown.includes(marker));
  };
  expect(samples.flatMap(missing)).toEqual([]);
  const before = treeOf(box.home);
  const { sessions } = await box.json(['doctor']);
  await box.json(['doctor', '--fix', '--dry-run']);
  expect(treeOf(box.home)).toEqual(before);

  const due = samples.filter(({ kind, expected }) => expected.repair !== 'none needed' || kind === 'stale-lock');
  const ids = due.map(({ ref }) => ref.id).sort();
  expect(sessions.map(({ id }) => id).sort()).toEqual(ids);
  for (const { ref, expected } of due) {
    const line = /\(line (\d+)/.exec(expected.copilot['1.0.40'])?.[1];
    if (line) expect(faultsOf(ref).join(' '), expected.damage).toMatch(new RegExp(`:${line}\\b`));
  }
  const trees = samples.map(({ ref }) => treeOf(ref.dir));
  expect((await box.json(['doctor', '--fix', '--yes'])).repaired.sort()).toEqual(ids);
  expect(samples.filter(({ ref }, at) => JSON.stringify(treeOf(ref.dir)) !== JSON.stringify(trees[at]))).toEqual(due);
  expect(samples.flatMap(missing)).toEqual([]);
  expect(await box.json(['doctor'])).toEqual({ checked: 62, sessions: [], connection: [] });

  for (const id of ids) await restoreSession(box.home, id);
  expect(samples.map(({ ref }) => treeOf(ref.dir))).toEqual(trees);
});

test('what Copilot itself wrote is sound, and so is a folder that never had a prompt', async () => {
  const box = sandbox();
  for (const name of fixtureNames('recorded')) box.addRecorded(name);
  fs.rmSync(box.addSession([]).log);
  const before = treeOf(box.home);
  expect(await box.json(['doctor', '--fix', '--yes'])).toMatchObject({ checked: 13, sessions: [], repaired: [] });
  expect(treeOf(box.home)).toEqual(before);
});

test('the report names each fault with its line and its remedy, and nothing changes without a yes', async () => {
  const box = sandbox();
  const ref = box.addSession(turn('one'), { name: 'Notes \x1b[31m' });
  editLog(ref, ([start, asked, answer]) => [start, 'junk\n', asked.replace('"content":"one"', '"content":1'), answer]);
  const before = treeOf(box.home);
  const { stdout, exitCode } = await box.run(['doctor', ref.id, '--fix'], { input: 'n\n' });
  expect(stdout).toMatch(/events\.jsonl:2 .*no event.*\n.*Remove/);
  expect(stdout).toMatch(/events\.jsonl:3 .*data\.content is not a string.*\n.*nearest valid/);
  expect([exitCode, stdout.includes('\x1b'), treeOf(box.home)]).toEqual([1, false, before]);
});

test('what is left of a torn message is kept, but not half a summary', async () => {
  const box = sandbox();
  const ref = box.addSession([
    ...turn('one'),
    { type: 'session.compaction_complete', data: { success: true, summaryContent: 'half|' } },
    prompt('登录|'),
  ]);
  editLog(ref, (lines) => lines.map((line) => line.replace(/\|.*/, '')));
  await repair(box, ref);
  expect(eventsOf(ref).map(({ type }) => type)).not.toContain('session.compaction_complete');
  expect([textsOf(ref), schemaFaults(eventsOf(ref))]).toEqual([['one', 'Done.', '登录'], []]);
});

test.for(['say "hi" now', 'a 5" disk', '"好"'])('a prompt with bare quotes, %s, is kept', async (text) => {
  const box = sandbox();
  const ref = box.addSession([...turn('TEXT'), ...turn('two')]);
  editLog(ref, (lines) => lines.map((line) => line.replace('TEXT', text)));
  await repair(box, ref);
  expect([textsOf(ref), faultsOf(ref)]).toEqual([[text, 'Done.', 'two', 'Done.'], []]);
});

const said = (ref) =>
  eventsOf(ref).flatMap(({ type, data }) => {
    const text = data.transformedContent || data.content;
    return text ? `${type} ${text}` : (data.message ?? []);
  });

test.for([
  ['a prompt with no type', '{"data":{"content":"a b"},"timestamp":"2026-01-01T00:00:00Z"}', ['user.message a b']],
  [
    'a reply with no type',
    '{"type":7,"data":{"messageId":"m","content":"a b"},"parentId":null}',
    ['assistant.message a b'],
  ],
  ['a prompt with no data', '{"type":"user.message","content":"a b","id":"p"}', ['user.message a b']],
  ['a prompt in a list', '{"type":"user.message","data":[{"text":"a b"}],"id":"p"}', ['user.message a b']],
  ['a prompt with no start', 'ssage","data":{"content":"a b"},"id":"p"}', ['user.message a b']],
  [
    'a prompt whose sent form is cut',
    '{"type":"user.message","data":{"content":"a b","transformedContent":"<time>',
    ['user.message a b'],
  ],
  ['the end of a reply', 'a b","toolRequests":[]},"id":"p"}', ['assistant.message a b']],
  ['the end of an id', '0bdb24","delivery":"idle"},"id":"p"}', []],
  [
    'a prompt that ran into the id of a reply',
    '{"type":"assistant.message","data":{"messageId":"m","content":"a b"},"id":"c3\nc d"},"id":"p"}',
    ['assistant.message a b', 'Recovered from a damaged line: c3\nc d'],
  ],
  ['the end of a listing', 'a b"}],"delivery":"idle"},"id":"p"}', ['Recovered from a damaged line: a b']],
  ['the end of a result', 'lt":{"content":"a b"}},"id":"p"}', ['Recovered from a damaged line: a b']],
  ['the end of a system prompt', 'ta":{"role":"system","content":"a b"},"id":"p"}', []],
  [
    'a cut plan approval',
    '{"type":"user.message","data":{"content":"","transformedContent":"a b',
    ['user.message a b'],
  ],
  [
    'two prompts around a hole',
    '{"type":"user.message","data":{"content":"a b\0\0ta":{"content":"c d","transformedContent":"c d"},"id":"p"}',
    ['user.message a b', 'user.message c d'],
  ],
  ['a prompt that was said before', '{"type":"user.message","data":{"content":"go on', ['user.message go on']],
  [
    'the same prompt twice, with no id',
    '{"type":"user.message","data":{"content":"yes"}}\n'.repeat(2),
    ['user.message yes', 'user.message yes'],
  ],
  [
    'a reply that was only streamed',
    ['a', ' b']
      .map((part) => `{"type":"assistant.message_delta","data":{"messageId":"m","deltaContent":"${part}"}}`)
      .join('\n'),
    ['assistant.message a b'],
  ],
  [
    'a reply that was also streamed',
    '{"type":"assistant.message_delta","data":{"messageId":"m","deltaContent":"a"}}\n{"type":"assistant.message","data":{"messageId":"m","content":"a b"}}',
    ['assistant.message a b'],
  ],
])('a repair loses nothing that was said in %s', ([, damaged, expected]) => {
  const ref = sandbox().addSession(turn('go on'));
  fs.appendFileSync(ref.log, `${damaged}\n`);
  repairNow(ref, {});
  expect([said(ref).slice(2), faultsOf(ref)]).toEqual([expected, []]);
});

test('a call and its result find each other when either has lost the id', async () => {
  const box = sandbox();
  const ref = box.addSession(turn('go', 'Done.', call('view', {}, 'first'), call('view', {}, 'second')));
  editLog(ref, (lines) =>
    lines.map((line, at) => (at === 2 || at === 7 ? line.replace(/"toolCallId":"\w+",/, '') : line)),
  );
  await repair(box, ref);
  const events = eventsOf(ref);
  expect([4, 7].map((at) => events[at].data.toolCallId)).toEqual(
    [2, 5].map((at) => events[at].data.toolRequests[0].toolCallId),
  );
  expect([events.length, faultsOf(ref)]).toEqual([9, []]);
});

test('a byte-order mark does not move down with the line that was first', async () => {
  const box = sandbox();
  const ref = box.addSession(turn('one'));
  editLog(ref, (lines) => ['\ufeff', ...lines.slice(1)]);
  await repair(box, ref);
  expect(textsOf(ref)).toEqual(['one', 'Done.']);
});

test('a value that only a newer Copilot knows is left alone in its logs', () => {
  const ref = sandbox().addSession([prompt('one', { delivery: 'beamed' })]);
  expect(faultsOf(ref)).toEqual(['bad-field:2']);
  editLog(ref, (lines) => lines.map((line) => line.replace('1.0.102', '1.0.1000')));
  expect(faultsOf(ref)).toEqual([]);
});

describe('recovery from a backup', () => {
  function dropped() {
    const box = sandbox();
    const ref = box.addSession([...turn('one', 'a'), ...turn('two', 'b'), ...turn('three', 'c')]);
    const lines = linesOf(ref);
    fs.writeFileSync(
      `${ref.log}.backup-before-recovery-1f`,
      lines.map((line, at) => (at === 3 ? `\0\0${line}` : line)).join(''),
    );
    editLog(ref, () => lines.toSpliced(3, 1));
    return { box, ref };
  }

  test('puts a message back in its place, once', async () => {
    const { box, ref } = dropped();
    append(ref, turn('four', 'd'));
    expect(diagnose(ref).faults).toMatchObject([{ file: 'events.jsonl.backup-before-recovery-1f', line: 4 }]);
    await repair(box, ref);
    expect([textsOf(ref).join(' '), faultsOf(ref)]).toEqual(['one a two b three c four d', []]);
  });

  test('does not bring back what was rewound', () => {
    const { ref } = dropped();
    editLog(ref, (lines) => lines.slice(0, 4));
    expect(faultsOf(ref)).toEqual(['dropped-record:4']);
    editLog(ref, (lines) => lines.slice(0, 3));
    expect(faultsOf(ref)).toEqual([]);
  });

  test('fills a log that was emptied', async () => {
    const { box, ref } = dropped();
    fs.writeFileSync(ref.log, '');
    await repair(box, ref);
    expect(textsOf(ref).join(' ')).toBe('one a two b three c');
  });
});

test('a damaged flat session moves into a folder, and back', async () => {
  const box = sandbox();
  const folder = box.addSession(turn('one'));
  const flat = sessionRef(box.home, folder.id, true);
  const bytes = `${linesOf(folder).join('')}{"type":"assi`;
  fs.rmSync(folder.dir, { recursive: true });
  fs.writeFileSync(flat.log, bytes);
  expect(faultsOf(flat)).toEqual(['torn-record:4', 'flat']);
  await box.json(['doctor', flat.id, '--fix', '--yes']);
  expect([textsOf(folder), readWorkspace(path.join(folder.dir, 'workspace.yaml')).cwd]).toEqual([
    ['one', 'Done.'],
    box.project,
  ]);
  await box.json(['restore', flat.id]);
  expect([fs.readFileSync(flat.log, 'utf8'), fs.existsSync(folder.dir)]).toEqual([bytes, false]);
});

test.each([
  ['name: fix: bug\nsummary_count: 3\n', { name: 'fix: bug', summary_count: '3' }],
  ['name: 2026\nuser_named: "true"\nbranch:\n', { name: '2026', user_named: 'true' }],
  ['name: old\nname: 新\n', { name: '新' }],
  [
    'name: kept\ncreated_at: 2026-01-02\nsummary_count: -1\n',
    { name: 'kept', created_at: '2026-01-02T00:00:00.000Z', summary_count: '0' },
  ],
])('workspace.yaml keeps its values: %j', async (text, values) => {
  const box = sandbox();
  const ref = box.addSession(turn('one'));
  const file = path.join(ref.dir, 'workspace.yaml');
  fs.writeFileSync(file, text);
  await repair(box, ref);
  expect([readWorkspace(file), faultsOf(ref)]).toMatchObject([{ id: ref.id, ...values }, []]);
});

test('what is too large to send is pointed out, and taken out only on request', async () => {
  const box = sandbox();
  const data = 'A'.repeat(6e6);
  const ref = box.addSession([
    ...turn('compacted away', 'Done.', call('view', {}, 'x'.repeat(1e6))),
    { type: 'session.compaction_complete', data: { success: true, summaryContent: 'So far.' } },
    {
      type: 'session.binary_asset',
      data: { assetId: 'a', type: 'image', mimeType: 'image/png', byteLength: 45e5, data },
    },
    prompt('look', {
      attachments: ['a', 'small'].map((assetId) => ({ type: 'file', path: '/p.png', displayName: assetId, assetId })),
    }),
    ...call('view', {}, `first${'y'.repeat(1e6)}last`),
    reply('Seen.'),
  ]);
  const before = treeOf(ref.dir);
  expect((await box.json(['doctor', '--fix', '--yes'])).sessions).toMatchObject([
    { faults: [], oversized: [{ line: 9 }, { line: 12 }] },
  ]);
  expect(treeOf(ref.dir)).toEqual(before);
  await box.json(['doctor', '--fix', '--remove-oversized', '--yes']);
  const events = eventsOf(ref);
  expect(fs.readFileSync(ref.log, 'utf8')).toContain(`first${'y'.repeat(1e6)}last`);
  expect(events[8].data.attachments).toMatchObject([{ assetId: 'small' }]);
  expect(events[11].data.result.content).toMatch(/^firsty{1995}\n.Cleared.*1\.0 MB.\ny{1996}last$/);
  expect([schemaFaultsBesideTrims(ref), diagnoseNow(ref, {}).oversized]).toEqual([[], []]);
  await box.json(['restore', ref.id]);
  expect(treeOf(ref.dir)).toEqual(before);
});

test('a session in use is not written to, its unfinished line is no fault, and the others are still repaired', async () => {
  const box = sandbox();
  const [busy, free] = [box.addSession(turn('one')), box.addSession(turn('two'))];
  const { pid } = box.lockByOther(busy);
  fs.appendFileSync(busy.log, '{"type":"user.mess');
  expect(diagnose(busy)).toMatchObject({ faults: [], inUseBy: pid });
  for (const ref of [busy, free]) editLog(ref, (lines) => lines.toSpliced(1, 0, 'junk\n'));
  const { stderr, exitCode } = await box.run(['doctor', '--fix', '--yes']);
  expect([exitCode, stderr, faultsOf(busy), faultsOf(free)]).toEqual([
    1,
    expect.stringContaining(`${pid}`),
    ['not-an-event:2'],
    [],
  ]);
});

test('turns that were added after a repair outlive its restore', async () => {
  const box = sandbox();
  const { ref } = box.addDamaged('glued-whole-records');
  const original = fs.readFileSync(ref.log, 'utf8');
  await repair(box, ref);
  const added = encodeEvents(turn('later'), null);
  fs.appendFileSync(ref.log, added);
  await restoreSession(box.home, ref.id);
  expect(fs.readFileSync(ref.log, 'utf8')).toBe(original + added);
});

test('doctor names a deletion that was cut off, and brings the session back', async () => {
  const box = sandbox();
  const ref = box.addSession(turn('one'));
  for (let n = 1; fs.existsSync(ref.dir); n++) await box.run(['delete', ref.id, '--yes'], faultAt(n, 'kill', box.home));
  expect((await box.json(['doctor', '--fix', '--yes'])).sessions).toMatchObject([
    { id: ref.id, faults: [{ kind: 'interrupted' }] },
  ]);
  expect([textsOf(ref), faultsOf(ref)]).toEqual([['one', 'Done.'], []]);
});

test.each(['kill', 'ENOSPC', 'EROFS'])(
  'a repair that meets %s at any write loses nothing, and can be done again',
  async (fault) => {
    const seen = new Set();
    for (let n = 1; ; n++) {
      const box = sandbox();
      const ref = box.addSession(turn('one'));
      const sound = fs.readFileSync(ref.log, 'utf8');
      fs.writeFileSync(ref.log, sound.replace('\n', '\njunk\n'));
      fs.writeFileSync(path.join(ref.dir, 'workspace.yaml'), '');
      const { stderr } = await box.run(['doctor', ref.id, '--fix', '--yes'], faultAt(n, fault, box.home));
      if (!stderr.includes('fault\n') && stderr !== 'fault') break;
      expect(fs.readFileSync(ref.log, 'utf8').replace('junk\n', '')).toBe(sound);
      for (const kind of faultsOf(ref)) seen.add(kind);
      await repair(box, ref);
      expect([fs.readFileSync(ref.log, 'utf8'), faultsOf(ref)]).toEqual([sound, []]);
    }
    expect([...seen]).toContain(fault === 'kill' ? 'interrupted' : 'workspace');
  },
);
