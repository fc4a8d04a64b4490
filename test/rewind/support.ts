import fs from 'node:fs';
import path from 'node:path';
import { execaSync } from 'execa';
import { beginCapture } from '../../src/rewind/capture/capture';
import { applyRewind, planRewind } from '../../src/rewind/rewind';
import { append, call, eventsOf, prompt, reply } from '../support/events';
import { sandbox } from '../support/sandbox';

/** Everything below a folder: bytes and modes, links, and the folders themselves. */
export function stateOf(dir: string, state = {}, prefix = '') {
  for (const entry of fs.readdirSync(dir, { withFileTypes: true })) {
    const [file, name] = [path.join(dir, entry.name), prefix + entry.name];
    if (/^inuse\./.test(entry.name)) continue;
    if (entry.isSymbolicLink()) state[name] = `-> ${fs.readlinkSync(file)}`;
    else if (entry.isFile())
      state[name] = `${(fs.statSync(file).mode & 0o777).toString(8)} ${fs.readFileSync(file, 'latin1')}`;
    else stateOf(file, Object.assign(state, { [`${name}/`]: '' }), `${name}/`);
  }
  return state;
}

export const GIT_AUTHOR = {
  GIT_AUTHOR_NAME: 'test',
  GIT_AUTHOR_EMAIL: 'test@example.com',
  GIT_COMMITTER_NAME: 'test',
  GIT_COMMITTER_EMAIL: 'test@example.com',
};

export const promptsOf = (ref) =>
  eventsOf(ref)
    .filter(({ type }) => type === 'user.message')
    .map(({ data }) => data.content);

export const compaction = (checkpointNumber: number) => [
  { type: 'session.compaction_start', data: {} },
  {
    type: 'session.compaction_complete',
    data: { success: true, summaryContent: `Summary ${checkpointNumber}`, checkpointNumber },
  },
];

/** Runs `work` as an engine runs a tool, once `saving` has saved its files. */
export async function around(saving, work) {
  const after = await saving;
  try {
    return await work();
  } finally {
    await after();
  }
}

/** A session whose turns run as an engine runs them: logged, and captured. */
export function workbench(box = sandbox(), ref = box.addSession([], { name: 'work' })) {
  const sh = (script) =>
    execaSync('sh', ['-c', script], { cwd: box.project, env: { ...box.variables, ...GIT_AUTHOR } });
  const plan = (turn: number | 'last' = 'last', options = {}) => planRewind(box.environment, ref, turn, options);
  return {
    box,
    ref,
    sh,
    plan,
    read: (file) => fs.readFileSync(path.resolve(box.project, file), 'utf8'),
    rewind: async (turn: number | 'last' = 'last', choice = {}) =>
      applyRewind(box.environment, ref, await plan(turn), choice),
    /** Each action is a shell script, a function that stands for one, or `[file, content]` for a file tool. */
    async turn(text: string, ...actions) {
      const eventId = crypto.randomUUID();
      append(ref, [{ ...prompt(text), id: eventId }]);
      const capture = beginCapture(box.environment, ref, { eventId, folders: [box.project] });
      for (const action of actions) {
        if (Array.isArray(action)) {
          await around(capture.beforeFiles([action[0]]), () => box.write(action[0], action[1]));
          append(ref, call('create', { path: action[0], file_text: String(action[1]) }));
        } else {
          await around(capture.beforeCommand(typeof action === 'string' ? action : ''), () =>
            typeof action === 'string' ? sh(action) : action(),
          );
          append(ref, call('bash', { command: typeof action === 'string' ? action : 'a script' }));
        }
      }
      await capture.end();
      append(ref, [reply('Done.')]);
    },
    /** As Copilot does it. */
    compact() {
      const dir = path.join(ref.dir, 'checkpoints');
      const number = fs.readdirSync(dir).filter((name) => name !== 'index.md').length + 1;
      append(ref, compaction(number));
      fs.writeFileSync(path.join(dir, `00${number}-part.md`), `Summary ${number}`);
      fs.appendFileSync(path.join(dir, 'index.md'), `| ${number} | Part ${number} | 00${number}-part.md |\n`);
      const workspace = path.join(ref.dir, 'workspace.yaml');
      fs.writeFileSync(
        workspace,
        fs.readFileSync(workspace, 'utf8').replace(/summary_count: \d+/, `summary_count: ${number}`),
      );
    },
  };
}
