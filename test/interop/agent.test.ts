import fs from 'node:fs';
import { expect, test } from 'vitest';
import { sessionRef } from '../../src/store/home/layout';
import { locksOf } from '../../src/store/home/locks';
import { calling } from '../agent/support';
import { atEachWrite } from '../support/each-write';
import { eventsOf } from '../support/events';
import { startProvider } from '../support/providers';
import { faultAt, sandbox } from '../support/sandbox';
import { schemaFaults } from '../support/schema';

async function setUp() {
  const box = sandbox();
  const model = await startProvider();
  Object.assign(box.variables, model.variables);
  const conversation = () => model.requests.findLast(({ mayCallTools }) => mayCallTools).messages.slice(1);
  return { box, model, conversation };
}

test('a session passes from ctxdeck to Copilot and back with its history whole', async () => {
  const { box, conversation } = await setUp();
  box.write('a.txt', '杏 apricot\u2028\n');
  box.write(
    'logo.png',
    Buffer.from(
      'iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAIAAABLbSncAAAAEklEQVR4nGP4z8CAFWEXHbQSACj/P8Fu7N9hAAAAAElFTkSuQmCC',
      'base64',
    ),
  );
  const first = calling(
    ['edit', { path: 'a.txt', old_str: 'apricot', new_str: 'plum' }],
    ['bash', { command: 'echo from-ctxdeck' }],
    ['recall', { query: 'apricot' }],
    ['view', '{'],
  );
  const { id } = await box.json(['--name', '往返', '--allow-all', '-p', `Read @a.txt @logo.png\n${first}`]);
  const ours = conversation();

  const second = calling(['bash', { command: 'echo from-copilot', description: 'say' }]);
  expect((await box.copilot(['--resume=往返', '--allow-all', '-p', second])).exitCode).toBe(0);
  const theirs = conversation();
  await box.json([`--resume=${id}`, '-p', 'Back again']);
  const back = conversation();

  const outline = (messages) =>
    messages.map(({ role, text, calls, callId }) => [role, calls, callId, role === 'user' || text]);
  expect(outline(theirs).slice(0, ours.length)).toEqual(outline(ours));
  expect(outline(back).slice(0, theirs.length)).toEqual(outline(theirs));
  for (const messages of [theirs, back])
    expect(messages[0]).toMatchObject({ text: expect.stringContaining('杏 apricot'), images: 1 });
  expect(
    back
      .slice(ours.length)
      .map(({ text }) => text)
      .join(),
  ).toMatch(/Done\..*from-copilot.*Done\..*Back again/s);
});

const TURN = ['--allow-all', '-p', `plum\n${calling(['edit', { path: 'a.txt', old_str: 'old', new_str: 'new' }])}`];

test.each(['kill', 'ENOSPC'] as const)(
  '%s at each write of a turn leaves a session that both programs resume',
  async (fault) => {
    const triedWithCopilot = new Set();
    const end = await atEachWrite(async () => {
      const { box, conversation } = await setUp();
      const { id } = await box.json(['-p', 'apricot']);
      const ref = sessionRef(box.home, id);
      const [saved, broken] = [`${box.root}/saved`, `${box.root}/broken`];
      const replace = (to: string, from: string) => {
        fs.rmSync(to, { recursive: true, force: true });
        fs.cpSync(from, to, { recursive: true });
      };
      replace(saved, box.home);
      return async (n) => {
        replace(box.home, saved);
        const file = box.write('a.txt', 'old');
        const { stderr, exitCode } = await box.run([`--resume=${id}`, ...TURN], faultAt(n, fault, box.root));
        if (!stderr.includes('fault')) return false;
        expect(['old', 'new']).toContain(fs.readFileSync(file, 'utf8'));
        if (fault === 'ENOSPC' && exitCode !== 0) expect(stderr).toContain('disk is full');

        // Copilot is slow to start, so it sees each way in which the log can end once.
        const ending = fs.readFileSync(ref.log, 'utf8').split('\n').length;
        if (fault === 'kill' && !triedWithCopilot.has(ending)) {
          triedWithCopilot.add(ending);
          replace(broken, box.home);
          expect((await box.copilot([`--resume=${id}`, '-p', 'by Copilot'])).exitCode).toBe(0);
          expect(
            conversation()
              .map(({ text }) => text)
              .join(),
          ).toMatch(/apricot.*by Copilot/s);
          replace(box.home, broken);
        }
        await box.json([`--resume=${id}`, '-p', 'by ctxdeck']);
        expect(
          conversation()
            .map(({ text }) => text)
            .join(),
        ).toMatch(/apricot.*by ctxdeck/s);
        expect(schemaFaults(eventsOf(ref))).toEqual([]);
        return true;
      };
    });
    expect(end).toBeGreaterThan(8);
  },
  400_000,
);

test('-p moves a session between the two engines, and says so each time', async () => {
  const { box, conversation } = await setUp();
  const touch = (name: string) => calling(['bash', { command: `touch ${name}`, description: 'touch' }]);
  const { id, ...first } = await box.json(['--engine', 'copilot', '--name', 'both', '-p', `apricot\n${touch('a')}`]);
  expect(first).toMatchObject({
    engine: 'copilot',
    refused: [expect.stringContaining('touch a')],
    status: 'cancelled',
    reply: '',
    notices: ['Copilot ends a turn when a tool is refused.'],
  });
  expect(await box.json(['--resume=both', '--engine', 'builtin', '-p', 'plum'])).toMatchObject({
    engine: 'builtin',
    notices: [expect.stringContaining('last ran on Copilot')],
  });
  expect(await box.json(['--resume=both', '--allow-all', '-p', touch('b')])).toMatchObject({
    engine: 'copilot',
    reply: 'Done.',
    notices: [expect.stringContaining('last ran on the built-in engine')],
  });
  expect(JSON.stringify(conversation())).toMatch(/apricot.*plum/);
  expect([fs.readdirSync(box.project), locksOf(sessionRef(box.home, id))]).toEqual([['b'], []]);
});
