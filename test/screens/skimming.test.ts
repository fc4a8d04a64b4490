import { expect, test } from 'vitest';
import { command, dashboard, KEYS } from '../support/dashboard';
import { call, prompt, reply, turn } from '../support/events';
import { sandbox } from '../support/sandbox';

const read = (name, text = 'x') => call('view', { path: `src/${name}` }, text);
const asked = call(
  'ask_user',
  { question: 'Which store?', choices: ['SQLite', 'Postgres'] },
  'User selected: Postgres, with pooling',
);
const finished = call('task_complete', { summary: 'The heron cache is never emptied.' });
const FROM_EDITOR =
  'Fix the kestrel\n<reminder>\nMay be relevant.\n</reminder>\n<attachments>\nosprey\n</attachments>\n<userRequest>\nFix the kestrel\n</userRequest>';
const APPROVED =
  '<current_datetime>2026-08-02T10:00:00Z</current_datetime>\n\nThe plover plan is accepted.\n\n<reminder>\nosprey\n</reminder>';
const ENVELOPES = [
  prompt(FROM_EDITOR),
  ...asked,
  reply('A plan.'),
  prompt('', { transformedContent: APPROVED }),
  ...finished,
];

async function open(events) {
  const box = sandbox();
  const screen = await dashboard(box, [`--resume=${box.addSession(events).id}`]);
  await screen.press(KEYS.shiftTab).waitFor('q quit');
  return screen;
}

test('a command shows its description, reads and searches fold into one row, and a link shows its text', async () => {
  const lookups = [
    read('a.ts'),
    [reply('', { reasoningText: 'Next.' })],
    read('b.ts', 'a needle'),
    call('grep', { pattern: 'x' }),
  ];
  const tests = call('bash', { command: 'cd /long/way && npm test', description: 'Run the tests' });
  const screen = await open(
    turn('Go', 'See [the store](/very/long/store.ts) and [a guide](https://example.com/long).', ...lookups, tests),
  );
  expect(screen.text).toMatch(/▸ 2 reads, 1 search +a\.ts, b\.ts +~\d+ .*\n.*▸ \$ Run the tests/);
  expect(screen.text).toContain('See the store and a guide (example.com).');
  expect(await screen.press('/', 'needle', KEYS.enter).waitFor('a needle')).toContain('▸ view src/a.ts');
});

test('v shows prompts and answers alone, however much lies between them, and keeps the place', async () => {
  const work = Array.from({ length: 40 }, () => call('bash', { command: 'make' }, 'x'.repeat(9000)));
  const screen = await open(
    [1, 2, 3].flatMap((number) => turn(`Question ${number}`, `Answer ${number}`, ...work, asked)),
  );
  const brief = (await screen.press('v').waitFor('❯ Question 1'))
    .replace(/^.{0,43}/gm, '')
    .split('\n')
    .slice(2)
    .join('\n');
  expect(brief.match(/Question \d|Which store|❯ Postgres|Answer \d|\$ make/g)).toEqual(
    [1, 2, 3].flatMap((number) => [`Question ${number}`, 'Which store', '❯ Postgres', `Answer ${number}`]),
  );
  await screen.press(command('turn 2')).waitFor('▌❯ Question 2');
  await screen.press('v').waitFor(/▌❯ Question 2[^$]*\$ make/);
});

test('what was said is shown as such, whatever its envelope', async () => {
  const { text } = await open(ENVELOPES);
  expect(text).toMatch(
    /❯ Fix the kestrel[^$]*Which store\?[^$]*• SQLite[^$]*❯ Postgres, with pooling[^$]*❯ The plover plan is accepted\.[^$]*The heron cache/,
  );
  expect(text).not.toMatch(/osprey|userRequest|▸ task_complete|User selected/);
});

test.for(['indexed', 'skimmed'])('it is exported and searched as such, in a session that is %s', async (kind) => {
  const box = sandbox();
  // A store this large is searched before it is indexed.
  const bulk = kind === 'skimmed' ? call('view', { path: 'a' }, 'x'.repeat(9_000_000)) : [];
  const [first, second] = [
    box.addSession([...ENVELOPES, ...bulk]),
    box.addSession([prompt('Review'), ...finished, ...bulk]),
  ];
  const found = async (...words) => {
    const hits = await box.json(['search', ...words], { env: { XDG_CACHE_HOME: `${box.root}/cache-${words[0]}` } });
    return hits.map(({ id, turn }) => `${id === second.id ? 'second' : 'first'} ${turn}`).sort();
  };
  expect(await Promise.all(['pooling', 'plover', 'heron', 'osprey'].map((word) => found(word)))).toEqual([
    ['first 1'],
    ['first 2'],
    ['first 2', 'second 1'],
    [],
  ]);
  expect((await box.json(['show', first.id])).turns).toMatchObject([
    { prompt: 'Fix the kestrel', answers: ['Postgres, with pooling'] },
    { prompt: 'The plover plan is accepted.', replies: ['The heron cache is never emptied.'] },
  ]);
});

test('tags that a person typed stay in the prompt', async () => {
  const box = sandbox();
  const typed = 'Why does this fail?\n<context>\nmine\n</context>\n<userRequest>x</userRequest> is the template.';
  expect((await box.json(['show', box.addSession(turn(typed)).id])).turns[0].prompt).toBe(typed);
});

test('search takes words in any order, and phrases come first, also from older sessions', async () => {
  const box = sandbox();
  box.addSession(turn('Turn on echo guardrails'), { name: 'older' });
  await new Promise((resolve) => setTimeout(resolve, 5));
  box.addSession([...turn('Add some guardrails to our echo setup'), ...turn('echo', 'guardrails')], { name: 'newer' });
  const found = async (...words) => (await box.json(['search', ...words])).map(({ name, turn }) => `${name} ${turn}`);
  expect(await found('echo', 'guardrails')).toEqual(['older 1', 'newer 1']);
  expect(await found('echo guardrails', '--limit', '1')).toEqual(['older 1']);
  expect(await found('"echo guardrails"')).toEqual(['older 1']);
  expect(await found('guardrails “echo setup”')).toEqual(['newer 1']);
});

test('an id that is no UUID is printed whole, and a name that the disk has decomposed is found', async () => {
  const box = sandbox();
  for (const id of ['nightly-report-1', 'nightly-report-2']) box.addSession(turn('Report'), { id });
  for (const args of [['list'], ['search', 'report']])
    expect((await box.run(args)).stdout).toMatch(/^nightly-report-1 /m);
  box.write('보고서/résumé.md'.normalize('NFD'), 'some words here');
  const screen = await dashboard(box, ['--name', 'work']);
  await screen.press('See @보고서/résumé.md ').waitFor(/\.md.*(?:~\d+ tokens|1 line|path)/);
  expect(screen.text).not.toContain('mistyped');
});

test.for([
  [
    [
      'good morning. Where did we leave off?',
      'ok, can you please add rate limiting to the login endpoint, and test it?',
      'yes',
    ],
    'Add rate limiting to the login endpoint',
  ],
  [['你好', '请帮我重构登录模块，然后跑测试。谢谢'], '重构登录模块，然后跑测试'],
  [['hi', 'go on'], 'Changes to limiter.ts'],
])('a rename with no name makes a title of the work: %j', async ([prompts, name]) => {
  const box = sandbox();
  const work = (at) => (at === prompts.length - 1 ? [call('create', { path: 'limiter.ts', file_text: 'x' })] : []);
  const { id } = box.addSession(prompts.flatMap((text, at) => turn(text, 'Done.', ...work(at))));
  expect(await box.json(['rename', id, '--yes'])).toMatchObject({ name });
});
