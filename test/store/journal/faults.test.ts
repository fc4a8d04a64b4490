import { expect, test } from 'vitest';
import { listSessions } from '../../../src/store/home/layout';
import { recoverSession } from '../../../src/store/journal/change';
import { interruptedChange } from '../../../src/store/journal/interrupted';
import { promptsOf, workbench } from '../../rewind/support';
import { atEachWrite } from '../../support/each-write';
import { faultAt } from '../../support/sandbox';
import { scene } from './scenes';

const rewind = ({ box, ref }) => workbench(box, ref).rewind();
const OPERATIONS = {
  delete: { args: ['delete', '--yes'] },
  rename: { args: ['rename', 'second', '--yes'] },
  'rename of a flat session': { args: ['rename', 'second', '--yes'], flat: true },
  undo: { args: ['undo', '--yes'] },
  'restore of a delete': { args: ['restore'], first: (it) => it.remove() },
  'restore of a flat session': { args: ['restore'], first: (it) => it.rename(), flat: true },
  trim: { args: ['trim', '--yes'], results: 12 },
  'restore of a trim': { args: ['restore'], first: (it) => it.trim(), results: 12 },
  redo: { args: ['redo', '--yes'], first: rewind },
};
const CASES = Object.keys(OPERATIONS).flatMap((name) =>
  (name.includes('trim') ? ['kill'] : ['kill', 'ENOSPC', 'EROFS']).map((fault) => [name, fault]),
);

/** Runs the command with the fault at its first write, then at its second, and so on until it gets through. */
async function withFaults(fault, prepare, check) {
  const end = await atEachWrite(() => async (n) => {
    const { it, args, ...known } = await prepare();
    const { exitCode, stderr } = await it.box.run(
      [args[0], it.ref.id, ...args.slice(1)],
      faultAt(n, fault, it.box.root),
    );
    expect(stderr, `at write ${n}`).not.toMatch(/\n\s+at /);
    await check({ it, n, exitCode, ...known });
    const hasFaulted = /^fault$/m.test(stderr);
    if (!hasFaulted) expect(exitCode).toBe(0);
    return hasFaulted;
  });
  expect(end).toBeGreaterThan(1);
}

/** The command either happened whole or not at all, once the next change has had its turn. Until then it shows. */
function wholeOrNothing({ args, first = undefined, ...options }, fault) {
  const prepare = async () => {
    const it = scene(options);
    const original = it.state();
    await first?.(it);
    return { it, args, original, before: it.state() };
  };
  return withFaults(fault, prepare, async ({ it, n, exitCode, original, before }) => {
    const wasShown = interruptedChange(it.ref) !== undefined;
    const crashed = it.state();
    expect((await recoverSession(it.ref)).length > 0, `at write ${n}`).toBe(wasShown);
    expect(interruptedChange(it.ref)).toBeUndefined();
    const settled = it.state();
    if (!wasShown) expect(settled).toEqual(crashed);
    const isAsBefore = JSON.stringify(settled) === JSON.stringify(before);
    if (exitCode === 0) expect(isAsBefore).toBe(false);
    if (!first && !isAsBefore)
      expect([
        promptsOf(listSessions(it.box.home)[0] ?? { log: '/dev/null' }).length,
        Object.keys(settled.project),
      ]).toEqual(
        { delete: [0, ['a', 'b']], rename: [2, ['a', 'b']], trim: [2, ['a', 'b']], undo: [1, ['a']] }[args[0]],
      );
    if (first ? isAsBefore : !isAsBefore) expect((await it.restore()).left).toEqual([]);
    expect(it.state(), `at write ${n}`).toEqual(original);
  });
}

test.for(CASES)('%s survives %s at each write', ([name, fault]) => wholeOrNothing(OPERATIONS[name], fault));

test.for(['kill', 'EROFS'])(
  'emptying the trash survives %s at each write, and never restores half a session',
  async (fault) => {
    const end = await atEachWrite(() => async (n) => {
      const it = scene();
      const original = it.state();
      await it.remove();
      const { stderr } = await it.box.run(['trash', '--empty', '--yes'], faultAt(n, fault, it.box.root));
      expect(stderr, `at write ${n}`).not.toMatch(/\n\s+at /);
      await it.restore().catch((error) => expect(error.message).toContain('nothing to restore'));
      expect([original, { ...original, store: {} }], `at write ${n}`).toContainEqual(it.state());
      return /^fault$/m.test(stderr);
    });
    expect(end).toBeGreaterThan(1);
  },
);

test('a redo that forks makes one fork, wherever it is killed', async () => {
  const prepare = async () => {
    const it = scene();
    await rewind(it);
    it.addTurn();
    return { it, args: ['restore'] };
  };
  await withFaults('kill', prepare, async ({ it, n }) => {
    await it.restore().catch((error) => expect(error.message).toContain('nothing to restore'));
    expect(listSessions(it.box.home).map(promptsOf).sort(), `at write ${n}`).toEqual([
      ['one', 'later'],
      ['one', 'two'],
    ]);
  });
});

test('if Copilot adds a turn after an undo was killed, both that turn and the old ones are kept', async () => {
  await withFaults(
    'kill',
    () => ({ it: scene(), args: ['undo', '--yes'] }),
    async ({ it, n }) => {
      it.addTurn();
      await it.restore().catch((error) => expect(error.message).toContain('nothing to restore'));
      const logs = listSessions(it.box.home).map(promptsOf).sort();
      expect(['one,two,later', 'one,later|one,two'], `at write ${n}`).toContain(logs.join('|'));
      expect(it.state().project).toMatchObject({ a: expect.stringMatching(/new$/), b: expect.stringMatching(/made$/) });
    },
  );
});
