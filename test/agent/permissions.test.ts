import fs from 'node:fs';
import { expect, test } from 'vitest';
import { summarize } from '../../src/store/catalog/summarize';
import { readPlan, todoListOf } from '../../src/store/home/notes';
import { eventsOf } from '../support/events';
import { schemaFaults } from '../support/schema';
import { calling, until, workbench } from './support';

const create = (path: string) => ['create', { path, file_text: 'x\n' }];
const bash = (command: string) => ['bash', { command }];

test('an edit shows its diff, and is allowed once, for the session, or not at all', async () => {
  const { box, runner, results, questions, answers } = await workbench();
  answers.push('no', 'once', 'session', 'no', 'no');
  const [refused] = await results(...['a', 'b', 'c', 'd', '../outside', '.git/hooks/pre-commit'].map(create));
  expect(refused).toContain('refused');
  expect(fs.readdirSync(box.project)).toEqual(['b', 'c', 'd']);
  expect(questions[0]).toMatchObject({ kind: 'edit', title: 'Create a', diff: [expect.stringMatching(/^@@/), '+x'] });
  expect(questions.slice(3).map(({ title }) => title)).toEqual([
    `Create ${box.root}/outside`,
    'Create .git/hooks/pre-commit',
  ]);
  expect(schemaFaults(eventsOf(runner.ref))).toEqual([]);
});

test('a command that is allowed for the session allows no other target, folder or program', async () => {
  const { box, runner, results, questions, answers } = await workbench();
  const allowed = ['make test', 'npm test', 'go test', 'pytest', 'cargo test', 'mvn test'];
  const others = [
    ...[' deploy', ' -C ..', ' -f other', ' SHELL=./x', '; touch a', ' $(touch a)', '\ntouch a', ' > a'].map(
      (more) => `make test${more}`,
    ),
    'npm test --prefix ..',
    'npm test --script-shell ./x',
    'go test -exec ./x',
    'pytest -p x',
    'cargo test --manifest-path ../Cargo.toml',
    'mvn test deploy',
  ];
  answers.push(...allowed.map(() => 'session'), ...others.map(() => 'no'));
  // None of these tools has to be installed, and none should really run.
  box.variables.PATH = box.root;
  await results(...allowed.map(bash));
  await runner.release();
  for (const other of others) await results(bash('make test'), bash(other));
  expect(questions.map(({ command }) => command)).toEqual([...allowed, ...others]);
  expect(schemaFaults(eventsOf(runner.ref))).toEqual([]);
});

test('reading outside the folders asks, also through a link, until the folder is added', async () => {
  const { box, runner, results, questions, answers } = await workbench();
  box.write('.env', 'A=private');
  fs.symlinkSync(box.write('../other/a.txt', 'private'), `${box.project}/link`);
  const reads = [
    ['view', { path: 'link' }],
    ['view', { path: '~/other/a.txt' }],
    ['grep', { pattern: 'priv', paths: ['.', '../other'] }],
    ['glob', { pattern: '../other/*' }],
    ['edit', { path: 'link', old_str: 'guess', new_str: '' }],
  ];
  answers.push(...Array(6).fill('no'));
  expect(await results(...reads, ['view', { path: '.env' }])).toEqual(
    Array(6).fill(expect.stringContaining('refused')),
  );
  expect(questions[0]).toMatchObject({ kind: 'read', title: `Read ${box.root}/other/a.txt` });
  expect(schemaFaults(eventsOf(runner.ref))).toEqual([]);

  await runner.addFolder('../other');
  expect((await results(...reads))[0]).toBe('private');
});

test('a reference outside the folders asks, and a no sends nothing', async () => {
  const { box, model, runner, answers } = await workbench();
  box.write('../a.txt', 'apricot');
  answers.push('no', 'once');
  expect([await runner.submit('See @../a.txt'), model.requests.length]).toEqual(['failed', 0]);
  await runner.submit(runner.takeUnsent()[0]);
  expect(model.requests[0].text).toContain('apricot');
});

test('a file that the user changes during the question is left alone', async () => {
  const { box, model, runner } = await workbench();
  const file = box.write('a.txt', 'old');
  const outcome = runner.submit(calling(['edit', { path: 'a.txt', old_str: 'old', new_str: 'new' }]));
  await until(() => runner.state.question);
  expect(summarize(runner.ref).activity).toBe('waiting');
  fs.writeFileSync(file, 'old, and mine');
  runner.answer('once');
  await outcome;
  expect(fs.readFileSync(file, 'utf8')).toBe('old, and mine');
  expect(model.requests.at(-1).text).toContain('changed while');
});

test('plan mode changes only plan.md, even when all is allowed', async () => {
  const { box, model, runner, results } = await workbench({ allowAll: true });
  const plan = `${runner.ref.dir}/plan.md`;
  await runner.setPlanMode(true);
  const [, , edited, ran] = await results(
    create(plan),
    ['create', { path: plan, file_text: '- [ ] step' }],
    create('a'),
    bash('touch b'),
  );
  expect([fs.readFileSync(plan, 'utf8'), fs.readdirSync(box.project)]).toEqual(['- [ ] step', []]);
  expect([edited, ran]).toEqual([
    expect.stringContaining('In plan mode only'),
    expect.stringContaining('no tool "bash" in plan mode'),
  ]);
  expect(model.requests[0].messages[0].text).toContain('Plan mode is on');

  expect(todoListOf({ todos: [], plan: readPlan(runner.ref) })).toEqual([
    { title: 'step', description: '', status: 'pending' },
  ]);

  await runner.setPlanMode(false);
  const [, store] = await results(create('a'), create(`${runner.ref.dir}/checkpoints/001-x.md`));
  expect([fs.readdirSync(box.project), store]).toEqual([['a'], expect.stringContaining('session store')]);
});
