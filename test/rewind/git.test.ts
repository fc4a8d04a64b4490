import { expect, test } from 'vitest';
import { treeOf } from '../support/sandbox';
import { workbench } from './support';

function setUp() {
  const bench = workbench();
  bench.sh(`git init -q -b main; echo main > a; echo same > b; git add .; git commit -qm 1
    git checkout -qb feat; echo feat > a; echo f > f; git add .; git commit -qm 2; git checkout -q main`);
  return { ...bench, status: () => bench.sh('git status -sb').stdout };
}

test('what a switch of branch changed stays, the rest goes back, and the preview names the way back', async () => {
  const { turn, plan, rewind, status } = setUp();
  await turn('go', ['b', 'edited'], 'git checkout -q feat; echo new > n', ['a', 'edited on feat']);
  expect((await plan()).gaps).toEqual([expect.stringMatching(/from main to feat.*`git switch main` goes back\.$/)]);
  expect((await rewind()).left).toMatchObject([
    { name: 'f', why: expect.stringContaining('belongs to the branch main') },
  ]);
  expect(status()).toBe('## feat');
});

test('a switch there and back leaves nothing behind', async () => {
  const { turn, plan, rewind, status } = setUp();
  await turn('go', 'echo 1 >> a', 'git stash -q; git checkout -q feat', 'git checkout -q main', 'git stash pop -q');
  expect((await plan()).gaps).toEqual([]);
  expect([(await rewind()).left, status()]).toEqual([[], '## main']);
});

test('the files of a commit go back, on a new branch too, and the preview says that the commit stays', async () => {
  const { sh, turn, plan, rewind, read } = setUp();
  const first = sh('git rev-parse --short=12 HEAD').stdout;
  await turn('one', 'echo 1 > a; git commit -qam 3');
  expect((await plan()).gaps).toEqual([
    `The commits that the agent made or moved to stay. \`git reset ${first}\` moves main back.`,
  ]);
  await turn('two', 'git checkout -qb new; echo 2 > a; git commit -qam 4');
  expect((await plan()).gaps).toEqual([expect.stringMatching(/git switch main.*commits .* stay\.$/)]);
  await rewind(1);
  expect(read('a')).toBe('main\n');
});

test("a branch that the user has switched to since does not get the other one's files", async () => {
  const { sh, turn, rewind, status } = setUp();
  sh('git checkout -q feat');
  await turn('go', 'rm f');
  sh('git checkout -qf main');
  await rewind();
  expect(status()).toBe('## main');
});

test('work that a forced switch threw away comes back once the user has switched back', async () => {
  const { box, sh, turn, rewind } = setUp();
  box.write('a', 'mine');
  await turn('go', 'git checkout -qf feat');
  sh('git switch -q main');
  await rewind();
  expect(treeOf(box.project)).toMatchObject({ a: 'mine' });
});

test("what came out of the user's stash stays", async () => {
  const { sh, turn, rewind, read } = setUp();
  sh('echo mine > a; git stash -q');
  await turn('go', 'git stash pop -q');
  expect((await rewind()).left).toMatchObject([{ name: 'a', why: expect.stringContaining('git stash') }]);
  expect(read('a')).toBe('mine\n');
});

test('a repository that was renamed goes back with its history', async () => {
  const { sh, turn, rewind } = workbench();
  sh('mkdir lib; cd lib; git init -q -b main; echo 1 > a; git add .; git commit -qm 1');
  await turn('go', 'mv lib vendor');
  await rewind();
  expect(sh('ls; git -C lib status -sb').stdout).toBe('lib\n## main');
});

test('uncommitted work that a forced switch destroyed comes back beside the session, and nothing else does', async () => {
  const { ref, sh, turn, rewind, status } = setUp();
  sh('echo mine >> a');
  await turn('go', 'git checkout -qf feat');
  await rewind();
  expect([status(), Object.values(treeOf(`${ref.dir}/files`)).filter(Boolean)]).toEqual(['## feat', ['main\nmine\n']]);
});

test('the preview says how to get back a stash that the agent dropped', async () => {
  const { sh, turn, plan } = setUp();
  sh('echo mine >> a; git stash -q');
  await turn('go', 'git stash clear');
  sh(/`(git stash store \w+)`/.exec((await plan()).gaps.join())[1]);
  expect(sh('git stash show -p').stdout).toContain('+mine');
});

test('the preview says how to get back a branch that the agent deleted', async () => {
  const { sh, turn, plan } = setUp();
  await turn('go', 'git branch own', 'git branch -D feat own');
  const { gaps } = await plan();
  expect(gaps.join()).not.toContain('own');
  sh(/`(git branch feat \w+)`/.exec(gaps.join())[1]);
  expect(sh('git show feat:a').stdout).toBe('feat');
});

test.for(['rebase', 'merge', 'cherry-pick'])(
  'the preview says how to end a %s that has conflicts',
  async (operation) => {
    const { sh, turn, plan } = setUp();
    sh('echo other > a; git commit -qam 3');
    await turn('go', `git ${operation} feat || true`);
    expect((await plan()).gaps).toEqual([
      `A git ${operation} has stopped half-way, and undo does not end it. \`git ${operation} --abort\` does.`,
    ]);
  },
);

test('a worktree that the agent removed has lost no branch', async () => {
  const { sh, turn, plan } = workbench();
  sh('git init -qb main; echo a > a; git add a; git commit -qm a; git worktree add -qb side wt');
  await turn('go', 'git branch; git worktree remove --force wt');
  expect((await plan()).gaps.join()).not.toMatch(/branch/);
});
