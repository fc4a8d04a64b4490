import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import esbuild from 'esbuild';
import { serveModel } from '../support/loopback-model.mjs';
import { percentile, ROOT } from './bench.mjs';

const REPLY = { text: Array(3000).fill('word ') };

/** A long reply, then a search of the project, a search of the log and a command. */
function respond({ messages, mayCallTools }) {
  if (!mayCallTools || !messages.at(-1).text.endsWith('Work')) return undefined;
  const calls = [
    { name: 'grep', args: { pattern: 'line 7 of' } },
    { name: 'recall', args: { query: 'error' } },
    { name: 'bash', args: { command: 'seq 200000' } },
  ];
  return { ...REPLY, calls };
}

// A key waits as long as the thread is busy, so this process does nothing but run turns and watch its own loop.
const WATCHER = `
import { Runner } from './src/agent/runner';
import { sessionRef } from './src/store/home/layout';
const [environment, id] = JSON.parse(process.argv[2]);
const onChange = ({ state }) => state.question && runner.answer('once');
const runner = new Runner(environment, sessionRef(environment.home, id), { engine: 'builtin', allowAll: true, onChange });
const gaps = [];
let last = performance.now();
const timer = setInterval(() => gaps.push(-last + (last = performance.now())), 1);
const outcome = await runner.submit('Work');
clearInterval(timer);
await runner.close();
if (outcome !== 'done') throw new Error(runner.state.failure);
console.log(JSON.stringify(gaps));`;

async function buildWatcher(bench) {
  const outfile = path.join(bench.folder('watcher'), 'watcher.mjs');
  await esbuild.build({
    stdin: { contents: WATCHER, resolveDir: ROOT },
    bundle: true,
    platform: 'node',
    format: 'esm',
    outfile,
    banner: {
      js: `import{createRequire as requireAt}from'module';const require=requireAt(${JSON.stringify(pathToFileURL(outfile))}),__filename='';`,
    },
    define: { BUNDLE_DIR: JSON.stringify(path.join(ROOT, 'dist')) },
  });
  return outfile;
}

export default async function (bench) {
  const model = await serveModel(respond);
  const env = { COPILOT_PROVIDER_BASE_URL: model.url, COPILOT_MODEL: 'gpt-4.1' };
  const cwd = bench.folder('project');
  for (let index = 0; index < 2000; index++)
    fs.writeFileSync(path.join(cwd, `${index}.txt`), `line ${index} of many\n`.repeat(50));

  const empty = bench.folder('home');
  bench.report(
    '`-p` in a new session',
    await bench.time(() => bench.ctxdeck(['--home', empty, '-p', 'Hello'], { env, cwd })),
    'ms',
    {
      note: 'whole process, with a model that answers at once',
    },
  );

  const watcher = await buildWatcher(bench);
  for (const megabytes of [5, 200]) {
    const store = await bench.store({ giants: [megabytes] });
    const [{ id }] = store.sessions;
    const home = bench.folder('home');
    fs.cpSync(store.home, home, { recursive: true });
    const variables = { ...bench.variables, ...env };
    const environment = { home, cwd, variables, cacheDir: bench.folder('cache'), configDir: bench.folder('config') };
    const gaps = JSON.parse((await bench.spawn(process.execPath, [watcher, JSON.stringify([environment, id])])).stdout);
    const note = `the longest was ${Math.max(...gaps).toFixed(0)} ms`;
    bench.report(`Wait of a key during a turn, ${megabytes} MB log, p99`, percentile(gaps, 0.99), 'ms', {
      atMost: 16,
      note,
    });
    const again = () =>
      bench.ctxdeck(['--home', home, `--resume=${id}`, '--engine', 'builtin', '-p', 'Hello'], { env, cwd });
    bench.report(`\`-p\` on a ${megabytes} MB log`, await bench.time(again, { runs: 3 }), 'ms', {
      note: 'whole process',
    });
    fs.rmSync(home, { recursive: true });
  }
  model.close();
}
