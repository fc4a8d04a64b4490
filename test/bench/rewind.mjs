import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import esbuild from 'esbuild';
import { median, ROOT } from './bench.mjs';

const FOLDERS = 1000;
const FILES_IN_EACH = 20;

/** Capture has no subcommand. This bundles its caller's side, which then starts the built worker. */
async function loadCapture(bench) {
  const outfile = path.join(bench.folder('capture'), 'capture.mjs');
  await esbuild.build({
    entryPoints: [path.join(ROOT, 'src/rewind/capture/capture.ts')],
    bundle: true,
    platform: 'node',
    format: 'esm',
    banner: { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" },
    define: { BUNDLE_DIR: JSON.stringify(path.join(ROOT, 'dist')) },
    outfile,
  });
  return import(pathToFileURL(outfile).href);
}

async function makeRepository(bench) {
  const project = bench.folder('repository');
  for (let folder = 0; folder < FOLDERS; folder++) {
    const dir = path.join(project, 'packages', `p${folder % 50}`, `d${folder}`);
    fs.mkdirSync(dir, { recursive: true });
    for (let file = 0; file < FILES_IN_EACH; file++)
      fs.writeFileSync(
        path.join(dir, `f${file}.ts`),
        `export const n = '${bench.seed}/${folder}/${file}';\n`.repeat(80),
      );
  }
  fs.writeFileSync(path.join(project, '.gitignore'), 'dist/\n*.log\n');
  await bench.spawn('git', ['init', '-q'], { cwd: project });
  await bench.spawn('git', ['add', '.'], { cwd: project });
  return project;
}

async function around(capture, command) {
  const after = await capture.beforeCommand('npm run format -- packages/p0 > /tmp/format.log');
  command();
  await after();
}

const line = (type, data, id = crypto.randomUUID()) =>
  `${JSON.stringify({ type, data, id, timestamp: new Date().toISOString(), parentId: null })}\n`;

export default async function (bench) {
  const { beginCapture } = await loadCapture(bench);
  const project = await makeRepository(bench);
  let count = 0;
  const command = () => {
    count++;
    for (let folder = 0; folder < 5; folder++)
      fs.appendFileSync(path.join(project, `packages/p${folder}/d${folder}/f0.ts`), `// ${count}\n`);
    fs.writeFileSync(path.join(project, `new-${count}.txt`), 'new\n');
  };

  for (const megabytes of [5, 200]) {
    const store = await bench.store({ giants: [megabytes] });
    const home = bench.folder('home');
    fs.cpSync(store.home, home, { recursive: true });
    const [id] = fs.readdirSync(path.join(home, 'session-state'));
    const dir = path.join(home, 'session-state', id);
    const ref = { home, id, dir, log: path.join(dir, 'events.jsonl'), flat: false };
    const environment = { home, cwd: project, cacheDir: bench.folder('cache'), variables: bench.variables };
    const eventId = crypto.randomUUID();
    fs.appendFileSync(
      ref.log,
      line('session.context_changed', { cwd: project }) + line('user.message', { content: 'Go' }, eventId),
    );
    const capture = beginCapture(environment, ref, { eventId, folders: [project] });
    const times = [];
    for (let run = 0; run <= bench.runs * 2; run++)
      times.push(await bench.time(() => around(capture, command), { runs: 1 }));
    await capture.end();
    if (megabytes === 5) {
      bench.report('capture, first command', times[0], 'ms', { note: '20,000 files are copied' });
      bench.report('capture, each later command', median(times.slice(1)), 'ms', {
        atMost: 150,
        note: '6 of 20,000 files change',
      });
    }

    const run = (name) => bench.ctxdeck([name, id, '--yes', '--json', '--home', home]);
    const redos = [];
    let restored;
    const undo = await bench.time(async () => ({ restored } = JSON.parse((await run('undo')).stdout)), {
      after: async () => redos.push(await bench.time(() => run('redo'), { runs: 1 })),
    });
    if (restored.length !== 5 + times.length) throw new Error(`undo put back ${restored.length} files`);
    bench.report(`undo, ${megabytes} MB log`, undo, 'ms', {
      atMost: 1000,
      note: `${restored.length} files, whole command`,
    });
    bench.report(`redo, ${megabytes} MB log`, median(redos), 'ms');
    if (megabytes === 5) {
      const wide = beginCapture(environment, ref, { eventId, folders: [project] });
      const files = fs
        .readdirSync(path.join(project, 'packages'), { recursive: true })
        .filter((name) => /f[1-5]\.ts$/.test(name));
      const format = () => {
        for (const file of files) fs.appendFileSync(path.join(project, 'packages', file), '\n');
      };
      bench.report(
        'capture, a command that changes 5,000 files',
        await bench.time(() => around(wide, format), { runs: 1 }),
        'ms',
      );
      await wide.end();
      bench.report('undo, 5,000 files', await bench.time(() => run('undo'), { runs: 1 }), 'ms');
    }
    fs.rmSync(home, { recursive: true });
  }
}
