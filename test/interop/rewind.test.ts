import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { sandbox, treeOf } from '../support/sandbox';
import { startModel } from '../support/scripted-model.mjs';

async function withModel() {
  const box = sandbox();
  const model = await startModel();
  onTestFinished(() => void model.close());
  box.useModel(model);
  /** What the model is sent when Copilot resumes the session. */
  const resume = async (id, text) => {
    expect((await box.copilot([`--resume=${id}`, '--allow-all', '-p', text])).exitCode).toBe(0);
    return JSON.stringify(model.requests.at(-1).messages);
  };
  return { box, resume };
}

const tool = (name, args) => `\nCALL ${name} ${JSON.stringify(args)}`;

test("Copilot's own turn is undone and redone, and Copilot resumes after each, and in the abandoned branch", async () => {
  const { box, resume } = await withModel();
  const id = crypto.randomUUID();
  const file = box.write('a.txt', '\ufeffone\r\ntwo');
  const before = treeOf(box.project);
  await box.copilot(['--session-id', id, '-p', 'apricot']);
  const script =
    tool('edit', { path: file, old_str: 'two', new_str: '二\n三' }) +
    tool('bash', { command: 'echo hi > b.txt', description: 'write' });
  await resume(id, `banana${script}`);
  const after = treeOf(box.project);
  expect(Object.keys(after)).toEqual(['a.txt', 'b.txt']);

  await box.json(['undo', id, '--yes']);
  expect(treeOf(box.project)).toEqual(before);
  await box.json(['redo', id, '--yes']);
  expect(treeOf(box.project)).toEqual(after);
  expect(await resume(id, 'cherry')).toContain('banana');

  await box.json(['rewind', id, '2', '--yes']);
  expect(treeOf(box.project)).toEqual(before);
  const sent = await resume(id, 'damson');
  expect([sent.includes('apricot'), sent.includes('banana')]).toEqual([true, false]);

  const { fork } = await box.json(['redo', id, '--yes']);
  expect(await resume(fork, 'elder')).toMatch(/apricot.*banana.*cherry.*elder/);
});

test.for(['builtin', 'copilot'])(
  'what a script changed on the %s engine is undone, and Copilot resumes',
  async (engine) => {
    const { box, resume } = await withModel();
    box.write('a.txt', 'mine');
    box.write('run.sh', 'mv a.txt b.txt');
    const before = treeOf(box.project);
    const text = `apricot${tool('bash', { command: 'sh run.sh', description: 'move' })}`;
    await box.json(['--engine', engine, '--name', 'scripted', '--allow-all', '-p', text]);
    expect(Object.keys(treeOf(box.project))).toContain('b.txt');
    const { id } = await box.json(['undo', 'scripted', '--yes']);
    expect(treeOf(box.project)).toEqual(before);
    expect(await resume(id, 'banana')).not.toContain('apricot');
  },
);

test("Copilot's edit through a link is undone in the file behind it", async () => {
  const { box } = await withModel();
  const [file, link] = [box.write('AGENTS.md', 'old\n'), `${box.project}/CLAUDE.md`];
  fs.symlinkSync('AGENTS.md', link);
  await box.copilot([
    '--name',
    'link',
    '--allow-all',
    '-p',
    tool('edit', { path: link, old_str: 'old', new_str: 'new' }),
  ]);
  expect(fs.readFileSync(file, 'utf8')).toBe('new\n');
  expect((await box.json(['chronicle', 'link'])).files).toHaveLength(1);
  await box.json(['undo', 'link', '--yes']);
  expect([fs.readFileSync(file, 'utf8'), fs.readlinkSync(link)]).toEqual(['old\n', 'AGENTS.md']);
});

test('todos and the agent’s own tables go back with the turn, and come back with a redo', async () => {
  const { box, resume } = await withModel();
  const id = crypto.randomUUID();
  const sql = (query) => tool('sql', { description: 'plan', query });
  const tables = async () => {
    const sent = await resume(
      id,
      sql(
        "SELECT (SELECT group_concat(id || ':' || status) FROM todos) || ' ' || group_concat(name) FROM sqlite_master WHERE type = 'table'",
      ),
    );
    await box.json(['undo', id, '--yes']);
    return /\| (\S+ \S+) \|$/.exec(JSON.parse(sent).at(-1).content)?.[1];
  };
  await box.copilot([
    '--session-id',
    id,
    '--allow-all',
    '-p',
    sql("INSERT INTO todos (id, title) VALUES ('a', 'attach 迁移'), ('b', 'b')"),
  ]);
  const outside = `${box.root}/other.db`;
  await resume(
    id,
    sql(
      "UPDATE todos SET status = 'done', updated_at = datetime('now'); DELETE FROM todos WHERE id = 'b'; SELECT * FROM nothing_here",
    ) +
      sql(`ATTACH '${outside}' AS other; CREATE TABLE other.t (a)`) +
      sql("INSERT INTO todos (id, title) VALUES ('c', 'c'); CREATE TABLE findings (note)"),
  );
  expect((await box.run(['undo', id, '--yes'])).stdout).toContain('The todos go back with the conversation.');
  expect(await box.json(['redo', id, '--yes'])).toMatchObject({ left: [] });
  expect(await tables()).toBe('a:done,c:pending todos,todo_deps,findings');
  await box.json(['undo', id, '--yes']);
  expect(await tables()).toBe('a:pending,b:pending todos,todo_deps');
  expect(fs.existsSync(outside)).toBe(false);
});
