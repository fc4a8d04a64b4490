import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { onTestFinished, vi } from 'vitest';
import { encodeEvents, type NewEvent, sessionStart } from '../../src/events/encode';
import { sessionRef } from '../../src/store/home/layout';

export const ROOT = path.resolve(import.meta.dirname, '../..');
export const BIN = path.join(ROOT, 'bin/ctxdeck.js');
export const FIXTURES = path.join(ROOT, 'test/fixtures');
const COPILOT_DIR = path.join(ROOT, 'test/copilot/node_modules/.bin');
/** Copilot unpacks itself on its first run. Sharing that saves seconds in each test. */
const COPILOT_CACHE = path.join(ROOT, 'test/copilot/node_modules/.cache/copilot');

/** How far the tests' own clock is from the machine's. */
const CLOCK_SHIFT_MS = Number(process.env.CLOCK_SHIFT_MS ?? 0);

const preload = (file: string) => `--require ${JSON.stringify(path.join(ROOT, 'test/support', file))}`;
const clockShiftedBy = (ms: number) => ({ NODE_OPTIONS: preload('clock.cjs'), CLOCK_SHIFT_MS: String(ms) });

export type Sandbox = ReturnType<typeof sandbox>;

/** A user of their own, with a Copilot home and a project folder, removed when the test ends. */
export function sandbox() {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'deck-test-')));
  // A Copilot that is shutting down still adds files, and rm's own retries do not look for new ones.
  onTestFinished(() => vi.waitFor(() => fs.rmSync(root, { recursive: true, force: true }), 30_000), 40_000);
  const home = path.join(root, '.copilot');
  const project = path.join(root, 'project');
  fs.mkdirSync(path.join(home, 'session-state'), { recursive: true });
  fs.mkdirSync(project);
  fs.writeFileSync(path.join(home, 'config.json'), JSON.stringify({ trustedFolders: [project] }));
  const variables: Record<string, string> = {
    HOME: root,
    PATH: [COPILOT_DIR, path.dirname(process.execPath), '/usr/bin', '/bin'].join(path.delimiter),
    LANG: 'C.UTF-8',
    TZ: 'UTC',
    XDG_CACHE_HOME: path.join(root, '.cache'),
    COPILOT_OFFLINE: 'true',
    COPILOT_AUTO_UPDATE: 'false',
    COPILOT_CACHE_HOME: COPILOT_CACHE,
    ...(CLOCK_SHIFT_MS !== 0 && clockShiftedBy(CLOCK_SHIFT_MS)),
  };
  const environment = {
    home,
    cwd: project,
    cacheDir: path.join(root, '.cache/ctxdeck'),
    configDir: path.join(root, '.config/ctxdeck'),
    variables,
  };
  const spawn = (file, args, { env = {}, ...options } = {}) =>
    execa(file, args, {
      cwd: project,
      env: { ...variables, ...env },
      extendEnv: false,
      reject: false,
      input: '',
      maxBuffer: 1e9,
      ...options,
    });
  const run = (args: string[], options = {}) => spawn(process.execPath, [BIN, ...args], options);

  return {
    root,
    home,
    project,
    variables,
    environment,
    run,
    spawn,
    /** Runs a subcommand that has to succeed, and parses what it prints. */
    async json(args: string[], options = {}) {
      const { exitCode, stdout, stderr } = await run([...args, '--json'], options);
      if (exitCode !== 0) throw new Error(`ctxdeck ${args.join(' ')} failed: ${stderr}`);
      return JSON.parse(stdout);
    },
    /** The real Copilot CLI, offline. */
    copilot: (args: string[], options = {}) => spawn(path.join(COPILOT_DIR, 'copilot'), args, options),
    /** Points both programs at a model on loopback. */
    useModel(model: { url: string }, extra = {}) {
      Object.assign(variables, { COPILOT_PROVIDER_BASE_URL: model.url, COPILOT_MODEL: 'gpt-4.1', ...extra });
    },
    /** Sets the clock of the programs that start from now on. A test that shows the age of a fixture needs it. */
    setClock(time: string) {
      Object.assign(variables, clockShiftedBy(CLOCK_SHIFT_MS + Date.parse(time) - Date.now()));
    },
    addRecorded(name: string) {
      const from = path.join(FIXTURES, 'recorded', name);
      const ref = sessionRef(home, /^id: (.*)$/m.exec(fs.readFileSync(path.join(from, 'workspace.yaml'), 'utf8'))[1]);
      fs.cpSync(from, ref.dir, { recursive: true });
      return ref;
    },
    addDamaged(kind: string) {
      const expected = JSON.parse(fs.readFileSync(path.join(FIXTURES, 'damaged', kind, 'expect.json'), 'utf8'));
      const ref = sessionRef(home, expected.id);
      fs.cpSync(path.join(FIXTURES, 'damaged', kind, expected.id), ref.dir, { recursive: true });
      return { ref, expected };
    },
    /** A session in the project folder, as Copilot would have left it. */
    addSession(
      events: NewEvent[],
      { name = undefined, cwd = project, id = crypto.randomUUID(), model = 'gpt-4.1' } = {},
    ) {
      const ref = sessionRef(home, id);
      const now = new Date().toISOString();
      const start = sessionStart(id, { cwd }, model);
      Object.assign(start.data, { producer: 'copilot-agent', copilotVersion: '1.0.102' });
      fs.mkdirSync(path.join(ref.dir, 'checkpoints'), { recursive: true });
      fs.writeFileSync(ref.log, encodeEvents([start, ...events], null));
      const named = name ? `name: ${JSON.stringify(name)}\nuser_named: true\n` : '';
      fs.writeFileSync(
        path.join(ref.dir, 'workspace.yaml'),
        `id: ${id}\ncwd: ${cwd}\n${named}summary_count: 0\ncreated_at: ${now}\nupdated_at: ${now}\n`,
      );
      return ref;
    },
    /** A seeded store of any size. Resolves to its ground truth. */
    async makeStore(...args: string[]) {
      fs.rmdirSync(path.join(home, 'session-state'));
      return JSON.parse(
        (await execa(process.execPath, [path.join(ROOT, 'test/support/make-store.mjs'), home, ...args])).stdout,
      );
    },
    /** Locks a session for another live process, and returns that process. */
    lockByOther(ref) {
      const holder = execa('sleep', ['600'], { reject: false });
      onTestFinished(() => void holder.kill());
      fs.writeFileSync(path.join(ref.dir, `inuse.${holder.pid}.lock`), `${holder.pid}\n`);
      return { pid: holder.pid, end: () => holder.kill() && holder.then(() => {}) };
    },
    write(file: string, content: string | Buffer) {
      const target = path.resolve(project, file);
      fs.mkdirSync(path.dirname(target), { recursive: true });
      fs.writeFileSync(target, content);
      return target;
    },
  };
}

export const fixtureNames = (group: 'recorded' | 'damaged') =>
  fs.readdirSync(path.join(FIXTURES, group)).filter((name) => name !== 'README.md');

/** Each file below a folder, with its bytes, for comparing before and after. */
export const treeOf = (dir: string) =>
  Object.fromEntries(
    fs
      .readdirSync(dir, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => path.join(entry.parentPath, entry.name))
      .map((file) => [path.relative(dir, file), fs.readFileSync(file, 'latin1')]),
  );

/** Options for `run` that end the process, or fail a write, at its n-th change to the disk under `within`. */
export const faultAt = (n: number, fault: 'kill' | 'ENOSPC' | 'EROFS', within: string) => ({
  env: {
    NODE_OPTIONS: [...(CLOCK_SHIFT_MS ? ['clock.cjs'] : []), 'fault.cjs'].map(preload).join(' '),
    FAULT: JSON.stringify({ n, fault, within }),
  },
});
