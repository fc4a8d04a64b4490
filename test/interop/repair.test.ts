import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { append, eventsOf, turn } from '../support/events';
import { fixtureNames, sandbox } from '../support/sandbox';
import { startModel } from '../support/scripted-model.mjs';

async function withCopilot() {
  const box = sandbox();
  const model = await startModel();
  onTestFinished(() => void model.close());
  box.useModel(model);
  /** The messages that the real CLI sends when it resumes the session. */
  async function resume({ id }) {
    const { exitCode, stderr } = await box.copilot([`--resume=${id}`, '-p', `again ${id}`]);
    expect(exitCode, stderr).toBe(0);
    return model.requests.findLast(({ messages }) => JSON.stringify(messages.at(-1)).includes(`again ${id}`)).messages;
  }
  return { box, resume };
}

const timesSent = (messages, marker) => JSON.stringify(messages).split(marker).length - 1;

function expectPaired(messages) {
  const called = messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
  expect(new Set(called).size).toBe(called.length);
  expect(messages.flatMap(({ tool_call_id }) => tool_call_id ?? []).sort()).toEqual(called.sort());
  for (const [at, { tool_calls = [] }] of messages.entries())
    expect(
      messages
        .slice(at + 1, at + 1 + tool_calls.length)
        .map(({ tool_call_id }) => tool_call_id)
        .sort(),
    ).toEqual(tool_calls.map(({ id }) => id).sort());
}

test.each(fixtureNames('damaged'))('after repair Copilot resumes %s, and sends each message once', async (kind) => {
  const { box, resume } = await withCopilot();
  const { ref, expected } = box.addDamaged(kind);
  await box.json(['doctor', ref.id, '--fix', '--yes']);
  const messages = await resume(ref);
  for (const marker of expected.mustSurvive.filter((marker) => !expected.summarised?.includes(marker)))
    expect(timesSent(messages, marker), marker).toBe(1);
  expectPaired(messages);
  expect((await box.json(['doctor', ref.id])).sessions[0].faults).toEqual([]);
});

test.each(['glued-whole-records', 'invalid-utf8', 'raw-newline-in-string'])(
  'what Copilot dropped from %s comes back from its backup',
  async (kind) => {
    const { box, resume } = await withCopilot();
    const { ref, expected } = box.addDamaged(kind);
    await resume(ref);
    expect((await box.json(['doctor', ref.id, '--fix', '--yes'])).sessions[0].faults).toContainEqual(
      expect.objectContaining({ kind: 'dropped-record' }),
    );
    const messages = await resume(ref);
    for (const marker of [...expected.mustSurvive, 'export function get'])
      expect(timesSent(messages, marker), marker).toBe(1);
    expectPaired(messages);
  },
);

test('Copilot sends each prompt of a log that changed its encoding, lost a type and a head, and has a huge number', async () => {
  const { box, resume } = await withCopilot();
  const prompts = ['apricot 杏', 'banana 蕉', 'cherry 樱', 'damson 李', 'elder 接'];
  const ref = box.addSession(prompts.flatMap((text) => turn(text)));
  const lines = fs.readFileSync(ref.log, 'utf8').split(/(?<=\n)/);
  lines[3] = lines[3].replace('"type":"user.message",', '');
  lines[5] = lines[5].replace('"data":{', '$&"size":1e999,');
  lines[7] = lines[7].slice(12);
  const inUtf16 = (from, to?) => Buffer.from(lines.slice(from, to).join(''), 'utf16le');
  fs.writeFileSync(ref.log, Buffer.concat([inUtf16(0, 3), Buffer.from(lines.slice(3, 9).join('')), inUtf16(9)]));
  await box.json(['doctor', ref.id, '--fix', '--yes']);
  const asked = (await resume(ref)).filter(({ role }) => role === 'user');
  expect(prompts.map((text) => timesSent(asked, text))).toEqual([1, 1, 1, 1, 1]);
});

/** Copies of a value, each with one member removed or given a value of another type. */
function* spoiled(value) {
  if (typeof value !== 'object' || value === null) return;
  for (const [key, member] of Object.entries(value))
    for (const other of [undefined, null, 'text', 1.5, {}, [7], ...spoiled(member)])
      yield Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [key]: other });
}

test('Copilot resumes a flat log in which each field of each kind of event has been spoiled', async () => {
  const { box, resume } = await withCopilot();
  const recorded = fixtureNames('recorded').flatMap((name) => eventsOf(box.addRecorded(name)));
  const small = recorded.filter((event) => JSON.stringify(event).length < 3000 && !event.type.startsWith('model.'));
  const samples = new Map(small.map((event) => [`${event.type} ${Object.keys(event.data)}`, event]));
  const ref = box.addSession([]);
  append(
    ref,
    [...samples.values()].flatMap(({ type, data }) => [...spoiled(data)].map((data) => ({ type, data }))),
  );
  append(ref, [
    { type: 'session.context_changed', data: { cwd: box.project } },
    { type: 'session.model_change', data: { newModel: 'gpt-4.1' } },
    ...turn('apricot'),
  ]);
  fs.renameSync(ref.log, `${ref.dir}.jsonl`);
  fs.rmSync(ref.dir, { recursive: true });
  expect((await box.json(['doctor', ref.id, '--fix', '--yes'])).sessions[0].faults.length).toBeGreaterThan(1000);
  expect(timesSent(await resume(ref), 'apricot')).toBeGreaterThan(0);
});
