// @ completion and prices in a repository of 100,000 files, through the built workers, as the editor calls them.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import esbuild from 'esbuild';
import { median, percentile, ROOT } from './bench.mjs';

const FILES = 100_000;
const WORDS = 'auth user token store model view route cache query event render parse config client 登录 订单'.split(
  ' ',
);
const EXTENSIONS = ['ts', 'tsx', 'json', 'md', 'py'];

function randomFrom(seed) {
  let state = [...String(seed)].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 2147483646, 7) + 1;
  return (items) => items[(state = (state * 48271) % 2147483647) % items.length];
}

async function makeRepository(bench, pick) {
  const cwd = bench.folder('repository');
  const files = [];
  while (files.length < FILES) {
    const folder = `packages/${pick(WORDS)}-${pick(WORDS)}/src/${pick(WORDS)}/${pick(WORDS)}${files.length / 25}`;
    fs.mkdirSync(path.join(cwd, folder), { recursive: true });
    for (let index = 0; index < 25; index++)
      files.push(`${folder}/${pick(WORDS)}-${pick(WORDS)}${index}.${pick(EXTENSIONS)}`);
  }
  for (const file of files) fs.writeFileSync(path.join(cwd, file), '');
  fs.cpSync(path.join(ROOT, 'src/store'), path.join(cwd, 'lib'), { recursive: true });
  await bench.spawn('git', ['init'], { cwd });
  await bench.spawn('git', ['add', '.'], { cwd });
  return { cwd, files };
}

async function loadApi(bench) {
  const outfile = path.join(bench.folder('api'), 'api.cjs');
  await esbuild.build({
    stdin: {
      contents: "export * from './assistant'; export * from './resolve';",
      resolveDir: path.join(ROOT, 'src/agent/references'),
    },
    bundle: true,
    platform: 'node',
    define: { BUNDLE_DIR: JSON.stringify(path.join(ROOT, 'dist')) },
    outfile,
  });
  return createRequire(import.meta.url)(outfile);
}

export default async function (bench) {
  const pick = randomFrom(bench.seed);
  const { cwd, files } = await makeRepository(bench, pick);
  const { ReferenceAssistant, resolveReferences } = await loadApi(bench);
  const assistant = new ReferenceAssistant();
  const once = (work) => bench.time(work, { runs: 1 });
  const stalls = monitorEventLoopDelay({ resolution: 1 });
  stalls.enable();

  bench.report('Index 100,000 files, in the background', await once(() => assistant.refresh(cwd)), 'ms');
  const typed = Array.from({ length: 8 }, () => pick(files)).flatMap((file) => {
    const name = path.basename(file);
    return [file, name, file.replace(/([^/-])[^/-]*[/-]/g, '$1'), name.replace(/(.)(.)(.)/, '$1$3$2')];
  });
  const times = [];
  for (const text of [...typed, 'eeeeeeeeeeeeeeee', 'zzzz'])
    for (let length = 0; length <= text.length; length++)
      times.push(await once(() => assistant.complete(cwd, text.slice(0, length))));
  const note = `${times.length} keys: paths, names, initials and typos`;
  bench.report('@ completion, median key', median(times), 'ms', { atMost: 30, note });
  bench.report('@ completion, 99th percentile', percentile(times, 0.99), 'ms', { atMost: 30 });

  const price = (prompt) => () => assistant.price(prompt, { cwd, budget: 100_000 });
  bench.report('First price of a file', await once(price('@lib/log.ts')), 'ms', { note: 'loads the tokenizer' });
  bench.report('First price of a folder', await once(price('@lib/')), 'ms');
  bench.report('Its price at the next key', await bench.time(price('@lib/ and')), 'ms');
  bench.report('Refuse the whole repository', await once(price('@./')), 'ms');
  bench.report('Resolve a file on sending', await bench.time(() => resolveReferences('@lib/log.ts', { cwd })), 'ms');
  bench.report('Resolve a folder on sending', await bench.time(() => resolveReferences('@lib/', { cwd })), 'ms');
  bench.report('Delay of the calling thread, 99th percentile', stalls.percentile(99) / 1e6, 'ms', { atMost: 16 });
  stalls.disable();
  assistant.stop();
  fs.rmSync(cwd, { recursive: true });
}
