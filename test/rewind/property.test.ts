import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyRewind, redo } from '../../src/rewind/rewind';
import { treeOf } from '../support/sandbox';
import { promptsOf, stateOf, workbench } from './support';

const file = fc.constantFrom('a', 'b', 'dir/c');
const action = fc.record({
  kind: fc.constantFrom('tool', 'write', 'remove', 'rename', 'userDuring'),
  file,
  other: file,
});
const step = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({ kind: fc.constant('turn'), actions: fc.array(action, { minLength: 1, maxLength: 3 }) }),
  },
  { weight: 2, arbitrary: fc.record({ kind: fc.constant('user'), file }) },
  { weight: 1, arbitrary: fc.record({ kind: fc.constant('compact') }) },
  { weight: 2, arbitrary: fc.record({ kind: fc.constant('redo') }) },
  {
    weight: 3,
    arbitrary: fc.record({
      kind: fc.constant('rewind'),
      depth: fc.nat(2),
      scope: fc.constantFrom('both', 'both', 'files', 'conversation'),
    }),
  },
);

test("no interleaving loses the user's content, and a rewind followed by a redo changes nothing", async () => {
  const seen = { rewinds: 0, redos: 0, forks: 0, left: 0 };
  const run = async (steps) => {
    const { box, ref, turn, compact, plan } = workbench();
    let count = 0;
    let redoable = 0;
    const mine = () => Object.values(treeOf(box.project)).filter((text) => /^(?:user|during)/.test(text));
    const act = ({ kind, file, other }) => {
      if (kind === 'tool') return [file, `agent ${++count}`];
      const [from, to] = [file, other].map((name) => path.join(box.project, name));
      return () => {
        if (kind === 'remove') fs.rmSync(from, { force: true });
        else if (kind !== 'rename') box.write(file, `${kind === 'write' ? 'shell' : 'during'} ${++count}`);
        else if (fs.existsSync(from) && from !== to) fs.renameSync(from, box.write(to, ''));
      };
    };
    /** The user's content is in the project. Only what a command touched, or ran beside, may wait in the journal. */
    const touchedByCommands = new Set();
    const expectKept = (texts, entryDir) => {
      const [inProject, inJournal] = [mine(), Object.values(treeOf(entryDir))];
      for (const text of texts)
        expect(touchedByCommands.has(text) ? [...inProject, ...inJournal] : inProject).toContain(text);
    };
    for (const next of steps) {
      const before = { mine: mine(), project: treeOf(box.project), session: stateOf(ref.dir) };
      if (next.kind === 'user') box.write(next.file, `user ${++count}`);
      else if (next.kind === 'compact') compact();
      else if (next.kind === 'turn') {
        await turn(`turn ${++count}`, ...next.actions.map(act));
        const after = treeOf(box.project);
        for (const name of Object.keys({ ...before.project, ...after }))
          if (before.project[name] !== after[name] || next.actions.some(({ file }) => file === name))
            touchedByCommands.add(before.project[name]).add(after[name]);
      } else if (next.kind === 'redo' && redoable > 0) {
        const prompts = promptsOf(ref);
        const { entry, fork } = await redo(ref);
        expectKept(before.mine, entry.dir);
        expect(promptsOf(ref).slice(0, prompts.length)).toEqual(prompts);
        redoable--;
        seen[fork ? 'forks' : 'redos']++;
      } else if (next.kind === 'rewind' && promptsOf(ref).length > 0) {
        const shown = await plan(Math.max(1, promptsOf(ref).length - next.depth));
        if (next.scope === 'files' && shown.files.every(({ action }) => action === 'leave')) continue;
        await applyRewind(box.environment, ref, shown, next);
        const { entry } = await redo(ref);
        expect({ mine: mine(), project: treeOf(box.project), session: stateOf(ref.dir) }).toEqual(before);
        seen.left += (await applyRewind(box.environment, ref, shown, next)).left.length;
        expectKept(before.mine, entry.dir);
        redoable++;
        seen.rewinds++;
      }
    }
  };
  await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 16 }), run), {
    seed: 5,
    numRuns: 12,
    endOnFailure: true,
  });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(0);
});
