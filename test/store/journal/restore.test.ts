import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { renameSession } from '../../../src/sessions/rename';
import { listTrash } from '../../../src/sessions/trash';
import { summarize } from '../../../src/store/catalog/summarize';
import { listSessions, locateSession } from '../../../src/store/home/layout';
import { changeSession, recoverSession } from '../../../src/store/journal/change';
import { commit } from '../../../src/store/journal/commit';
import { saveEntry } from '../../../src/store/journal/entries';
import { interruptedChange } from '../../../src/store/journal/interrupted';
import { fileEdit } from '../../../src/store/journal/session-edits';
import { promptsOf } from '../../rewind/support';
import { append, eventsOf, turn } from '../../support/events';
import { scene } from './scenes';

const NOTICE = Buffer.from('{"type":"session.info","data":{"infoType":"rewind","message":"Cut."},"id":"n"}\n');

function cutEdit(ref, onNewTurns = 'fork', bytes = NOTICE) {
  const log = fs.readFileSync(ref.log);
  const at = log.lastIndexOf('{"type":"user.message"');
  return { kind: 'tail', path: ref.log, size: log.length, at: at < 0 ? log.length : at, bytes, onNewTurns };
}

const change = (session, edits) => changeSession(session, (ref) => commit(ref, 'rewind', 'changed', edits(ref)));

/** Runs `intrude` just after the first call of this kind on a path that ends so. */
function after(method, ending, intrude) {
  const original = fs[method];
  const spy = vi.spyOn(fs, method).mockImplementation((...args) => {
    const result = original(...args);
    if (args.some((arg) => typeof arg === 'string' && arg.endsWith(ending))) {
      spy.mockRestore();
      intrude();
    }
    return result;
  });
  onTestFinished(() => spy.mockRestore());
}

test('restoring every change in turn passes back through the same states, and no new turn is ever lost', async () => {
  const steps = fc.array(fc.constantFrom('rename', 'delete', 'cut', 'append', 'file', 'restore', 'restore', 'turn'), {
    minLength: 6,
    maxLength: 14,
  });
  const run = async (kinds, flat) => {
    const it = scene({ flat });
    const prompts = ['one', 'two'];
    /** The state before each change, for as long as no one else has written since. */
    const stack = [];
    const restore = async () => {
      const [expected] = stack.splice(-1);
      await it.restore();
      if (expected) expect(it.state()).toEqual(expected);
    };
    for (const [at, kind] of kinds.entries()) {
      const ref = locateSession(it.box.home, it.ref.id);
      if (kind === 'restore' || !ref) {
        if (stack.length > 0) await restore();
      } else if (kind === 'turn') {
        append(ref, turn(`turn ${at}`));
        prompts.push(`turn ${at}`);
        stack.fill(undefined);
      } else {
        stack.push(it.state());
        if (kind === 'rename') await renameSession(ref, `name ${at}`);
        else if (kind === 'delete') await it.remove();
        else if (kind === 'cut') await change(ref, () => [cutEdit(ref)]);
        else if (kind === 'file')
          await change(ref, () => [fileEdit(path.join(it.box.project, `new/${at % 2}`), `${at}`)]);
        else await change(ref, () => [{ ...cutEdit(ref, 'keep'), at: fs.statSync(ref.log).size }]);
      }
    }
    while (stack.length > 0) await restore();
    const sessions = listSessions(it.box.home);
    expect(new Set(sessions.flatMap(promptsOf))).toEqual(new Set(prompts));
    for (const session of sessions)
      expect([eventsOf(session)[0].type, promptsOf(session)[0]]).toEqual(['session.start', expect.any(String)]);
    await expect(it.restore()).rejects.toThrow('nothing to restore');
  };
  await fc.assert(fc.asyncProperty(steps, fc.boolean(), run), { seed: 5, numRuns: 60 });
});

test('a flat session that has gained files in its folder stays there, and only its name goes back', async () => {
  const it = scene({ flat: true });
  await it.rename();
  it.box.write(path.join(it.ref.dir, 'plan.md'), 'A plan');
  expect((await it.restore()).left).toEqual([]);
  expect(listSessions(it.box.home).map((ref) => [ref.flat, summarize(ref).name, promptsOf(ref).length])).toEqual([
    [false, 'one', 2],
  ]);
  expect(it.state().store[`${it.ref.id}/plan.md`]).toContain('A plan');
});

test('a deleted session whose id is taken comes back beside the new one', async () => {
  const it = scene();
  await it.remove();
  it.box.addSession(turn('newcomer'), { id: it.ref.id });
  const { fork } = await it.restore();
  expect([promptsOf(fork), promptsOf(it.ref)]).toEqual([['one', 'two'], ['newcomer']]);
  expect(interruptedChange(it.ref)).toBeUndefined();
});

test.for(['applied', 'restoring', 'applying'])(
  'an entry that is %s and has lost its copies holds up no other change',
  async (state) => {
    const it = scene();
    const entry = await change(it.ref, (ref) => [cutEdit(ref)]);
    saveEntry(entry, state);
    fs.rmSync(path.join(entry.dir, 'copy-1'));
    await expect(it.restore()).rejects.toThrow(/cannot be restored, because .* is gone/);
    await it.rename();
    expect([summarize(it.ref).name, interruptedChange(it.ref)]).toEqual(['second', undefined]);
  },
);

test('a step that failed after it had taken effect is rolled back too', async () => {
  const it = scene();
  const before = it.state();
  after('renameSync', `${path.sep}a`, () => {
    throw Object.assign(new Error('EIO'), { code: 'EIO' });
  });
  await expect(change(it.ref, () => [fileEdit(path.join(it.box.project, 'a'), 'changed')])).rejects.toThrow('EIO');
  expect([it.state(), listTrash(it.box.home)]).toEqual([before, []]);
});

test('a turn that Copilot appends in the middle of a change cancels the change', async () => {
  const it = scene();
  const { project } = it.state();
  after('renameSync', `${path.sep}a`, it.addTurn);
  const edits = (ref) => [fileEdit(path.join(it.box.project, 'a'), 'changed'), cutEdit(ref)];
  await expect(change(it.ref, edits)).rejects.toThrow('changed meanwhile');
  expect([promptsOf(it.ref), it.state().project]).toEqual([['one', 'two', 'later'], project]);
});

test.for(['change', 'restore'])(
  'a %s stops at once when Copilot takes the session, and is settled later',
  async (kind) => {
    const it = scene();
    const before = it.state();
    const [plan, notes] = ['plan.md', 'notes.md'].map((name) => path.join(it.ref.dir, name));
    const write = () => change(it.ref, () => [fileEdit(plan, 'plan'), fileEdit(notes, 'notes')]);
    let holder: { end(): unknown };
    const intrude = () => {
      holder = it.box.lockByOther(it.ref);
    };
    if (kind === 'restore') await write();
    after(...(kind === 'change' ? ['renameSync', 'plan.md'] : ['unlinkSync', `${path.sep}notes.md`]), intrude);
    await expect(kind === 'change' ? write() : it.restore()).rejects.toThrow('in use by');
    expect([fs.existsSync(plan), fs.existsSync(notes)]).toEqual([true, false]);
    expect(interruptedChange(it.ref).text).toContain('was interrupted');
    expect((await it.box.run(['trash'])).stdout).toContain('(interrupted)');
    await holder.end();
    await recoverSession(it.ref);
    expect(it.state()).toEqual(before);
  },
);

test.for([
  ['cut', 0],
  ['half of the notice', 20],
])(
  'a large log that was cut in place comes back from a kill after the %s, and from one during its restore',
  async ([, written]) => {
    const it = scene({ padding: 17_000_000 });
    const [log, { ino }] = [fs.readFileSync(it.ref.log), fs.statSync(it.ref.log)];
    const edit = cutEdit(it.ref);
    for (const state of ['applying', 'restoring']) {
      const entry = await change(it.ref, () => [edit]);
      expect(fs.statSync(it.ref.log)).toMatchObject({ ino, size: edit.at + NOTICE.length });
      saveEntry(entry, state);
      fs.truncateSync(it.ref.log, edit.at);
      fs.appendFileSync(it.ref.log, (state === 'applying' ? NOTICE : log.subarray(edit.at)).subarray(0, written * 2));
      expect(await recoverSession(it.ref)).toMatchObject([{ left: [] }]);
      expect([fs.readFileSync(it.ref.log).equals(log), listSessions(it.box.home).length]).toEqual([true, 1]);
    }
  },
);

test('of several ctxdecks at once, each either does its change whole or refuses', async () => {
  const it = scene();
  const before = it.state();
  const commands = [['undo'], ['delete'], ['rename', 'second'], ['restore'], ['undo'], ['restore']];
  for (let round = 0; round < 3; round++) {
    const results = await Promise.all(
      commands.map(([name, ...rest]) => it.box.run([name, it.ref.id, ...rest, '--yes'])),
    );
    for (const { stderr } of results) expect(stderr).not.toMatch(/\n\s+at /);
    for (let left = commands.length; left > 0; left--)
      await it.restore().catch((error) => expect(error.message).toContain('nothing to restore'));
    expect(it.state()).toEqual(before);
  }
});

test('while another ctxdeck is moving a session to the trash, its entry is neither restored, destroyed nor called interrupted', async () => {
  const it = scene();
  const entry = await it.remove();
  const locks = path.join(it.box.home, 'ctxdeck/locks', it.ref.id);
  fs.mkdirSync(locks, { recursive: true });
  const holder = it.box.lockByOther({ dir: locks });
  expect(await it.box.json(['trash', '--empty', '--yes'])).toMatchObject({ kept: 1 });
  saveEntry(entry, 'applying');
  expect(interruptedChange(it.ref)).toBeUndefined();
  await expect(it.restore()).rejects.toThrow('in use by');
  await holder.end();
  await it.restore();
  expect(promptsOf(it.ref)).toEqual(['one', 'two']);
});

test('on Windows, a file counts as unchanged whatever mode it was written with', async () => {
  const { box, ref, restore } = scene();
  const file = path.join(box.project, 'new');
  await change(ref, () => [fileEdit(file, 'text')]);
  fs.chmodSync(file, 0o666);
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('win32');
  onTestFinished(() => platform.mockRestore());
  expect([(await restore()).left, fs.existsSync(file)]).toEqual([[], false]);
});
