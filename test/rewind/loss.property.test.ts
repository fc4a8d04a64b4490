import fs from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hashOf } from '../../src/store/captures/blobs';
import { calling } from '../agent/support';
import { startProvider } from '../support/providers';
import { GIT_AUTHOR, stateOf, workbench } from './support';

const SAVED = ['tracked', 'dir/inner', 'untracked', '.env'];
const UNSAVED = ['large', 'build/out', '../away/file'];
const START = `mkdir dir build ../away; printf 'build\\n.env\\n' > .gitignore; git init -q -b main
  echo main > branched; touch tracked dir/inner; git add .; git commit -qm 1
  git checkout -qb feat; echo feat > branched; git commit -qam 2; git checkout -q main
  head -c 5100000 /dev/zero > large; for name in ${[...SAVED, ...UNSAVED].join(' ')}; do echo "mine:$name;" >> $name; done; sleep 0.05`;

const commandsOver = (names: string[], git: string[]) => {
  const [from, to] = [fc.constantFrom(...names, 'dir', 'new'), fc.constantFrom(...names, 'new', 'new', 'other')];
  return fc
    .tuple(fc.nat(git.length > 0 ? 10 : 8), from, to, fc.nat())
    .map(
      ([kind, from, to, pick]) =>
        [
          `mv ${from} ${to}`,
          `mv ${from} ${to}`,
          `rm -r ${from}`,
          `cp -r ${from} ${to}`,
          `cat ${from} >> ${to} && rm ${from}`,
          `gzip -r ${from}`,
          `tar czf ${path.basename(to)}.tgz ${from} --remove-files`,
          `tar cf all.tar ${from}`,
          'tar xf all.tar && rm all.tar',
        ][kind] ?? git[pick % git.length],
    );
};
const GIT = ['git reset -q --hard', 'git clean -qfd', 'git stash -q', 'git commit -qam more', 'git checkout -q feat'];

/** A turn of commands, each of one or two steps. With `killAfter`, ctxdeck dies after that step. */
const turnOf = (isAllSaved: boolean) =>
  fc.record({
    isAllSaved: fc.constant(isAllSaved),
    commands: fc.array(
      fc.array(isAllSaved ? commandsOver(SAVED, []) : commandsOver([...SAVED, ...UNSAVED], GIT), {
        minLength: 1,
        maxLength: 2,
      }),
      { minLength: 2, maxLength: 4 },
    ),
    killAfter: fc.option(fc.nat(4), { freq: 2 }),
  });

/** The user's texts that some file holds, packed or not. What only git has does not count. */
function textsIn(...folders: string[]) {
  const unpacked = (bytes: Buffer) => {
    const inner = [...bytes.toString('latin1').matchAll(/\x1f\x8b\x08/g)].flatMap(({ index }) => {
      try {
        return unpacked(gunzipSync(bytes.subarray(index), { finishFlush: 2 }));
      } catch {
        return [];
      }
    });
    return [...(bytes.toString('latin1').match(/mine:[^;]+/g) ?? []), ...inner];
  };
  const files = folders.flatMap((dir) =>
    fs
      .readdirSync(dir, { recursive: true, withFileTypes: true })
      .filter((it) => it.isFile() && !it.parentPath.includes('.git')),
  );
  return new Set(files.flatMap(({ parentPath, name }) => unpacked(fs.readFileSync(path.join(parentPath, name)))));
}

test('after any commands and a kill at any point, undo loses nothing and restores what was saved, and redo is exact', async () => {
  const model = await startProvider();
  const seen = { kills: 0, spared: 0, exact: 0 };
  const run = async ({ isAllSaved, commands, killAfter }) => {
    const { box, ref, sh } = workbench();
    Object.assign(box.variables, model.variables, GIT_AUTHOR);
    sh(START);
    const state = () =>
      Object.entries(stateOf(box.project)).flatMap(([name, content]) =>
        name.startsWith('.git/') ? [] : `${name} ${hashOf(content)}`,
      );
    const notes = path.join(ref.dir, 'files');
    fs.mkdirSync(notes);
    const texts = () => textsIn(box.project, path.join(box.root, 'away'), notes);
    const before = state();
    let step = 0;
    const scripts = commands.map((steps) =>
      steps.map((text) => (step++ === killAfter ? `${text}; kill -9 $PPID; exit` : text)).join('; '),
    );
    const prompt = calling(...scripts.map((command) => ['bash', { command }]));
    const { signal } = await box.run([
      `--resume=${ref.id}`,
      '--engine',
      'builtin',
      '--allow-all',
      '--yes',
      '-p',
      prompt,
    ]);
    const [after, surviving] = [state(), texts()];

    const { left, gaps } = await box.json(['undo', ref.id, '--yes']);
    expect([...texts()]).toEqual(expect.arrayContaining([...surviving]));
    if (sh('git branch --show-current').stdout === 'feat') expect(sh('cat branched').stdout).toBe('feat');
    else expect([...texts()]).toEqual(expect.arrayContaining(SAVED.map((name) => `mine:${name}`)));
    if (isAllSaved) expect(state()).toEqual(before);
    expect(gaps.some((gap) => gap.includes('was not seen'))).toBe(signal === 'SIGKILL');

    expect((await box.json(['redo', ref.id, '--yes'])).left).toEqual([]);
    expect(state()).toEqual(after);
    seen.kills += Number(signal === 'SIGKILL');
    seen.spared += left.filter(({ why }) => why.includes('last copy')).length;
    seen.exact += Number(isAllSaved);
    fs.rmSync(box.project, { recursive: true });
  };
  const turns = fc.oneof({ weight: 1, arbitrary: turnOf(true) }, { weight: 3, arbitrary: turnOf(false) });
  await fc.assert(fc.asyncProperty(turns, run), {
    seed: Number(process.env.SEED ?? 10),
    numRuns: Number(process.env.RUNS ?? 16),
    endOnFailure: true,
    unbiased: true,
  });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(0);
});
