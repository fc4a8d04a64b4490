// Bundles src/ into dist/: one CommonJS chunk for each lazily imported part, each with a V8 code cache.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import v8 from 'node:v8';
import vm from 'node:vm';
import esbuild from 'esbuild';
import glob from 'fast-glob';
import { licenceNotices } from './licences.mjs';
import { plugins } from './plugins.mjs';

const root = path.resolve(import.meta.dirname, '..');
const dist = path.join(root, 'dist');
const require = createRequire(import.meta.url);
const { version, dependencies = {} } = require('../package.json');
const common = { absWorkingDir: root, bundle: true, platform: 'node', target: 'node20.19', logLevel: 'warning' };
// Each of these comes in one file with the many small chunks that it needs, since every start waits for it.
const PACKED =
  /^src\/(?:main|cli\/(?:dashboard|program|commands\/(?:context|chronicle|search|list|usage))|ui\/.*\.worker)\.ts$/;
const workers = glob.sync('src/**/*.worker.ts', { cwd: root });

// esbuild splits only ES modules, and V8 caches only scripts. So split first, then convert each chunk.
const { outputFiles, metafile } = await esbuild.build({
  ...common,
  entryPoints: Object.fromEntries(['src/main.ts', ...workers].map((file) => [path.basename(file, '.ts'), file])),
  format: 'esm',
  splitting: true,
  outdir: dist,
  write: false,
  metafile: true,
  external: Object.keys(dependencies),
  define: { BUNDLE_DIR: '__dirname', VERSION: JSON.stringify(version), 'import.meta.url': '__filename' },
  plugins,
});

const escapeNonAscii = (code) =>
  code.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

function codeCache(source, filename) {
  // Without this the cache would hold no function bodies. The flag is part of the cache's checksum, so it goes back first.
  v8.setFlagsFromString('--no-lazy');
  const script = new vm.Script(source, { filename });
  v8.setFlagsFromString('--lazy');
  return script.createCachedData();
}

async function asFunction(module) {
  const options = {
    format: 'cjs',
    target: common.target,
    supported: { 'dynamic-import': false },
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: 'none',
  };
  const { code } = await esbuild.transform(module, options);
  const body = escapeNonAscii(code).replace(/__toESM\d*\(require\(("node:[\w/]+")\)(?:,1)?\)/g, 'require.builtIn($1)');
  return `(function(module,require,__dirname,__filename){"use strict";${body}\n})`;
}

function writeScript(name, source) {
  const file = path.join(dist, name);
  fs.writeFileSync(file, source);
  fs.writeFileSync(require('../dist/load.js').codeCacheFile(file), codeCache(source, `ctxdeck/dist/${name}`));
}

/** A chunk, and all that it imports at once. */
function neededBy(output, found = new Set()) {
  if (!found.has(path.basename(output))) {
    found.add(path.basename(output));
    for (const { path: imported, kind, external } of metafile.outputs[output].imports)
      if (kind === 'import-statement' && !external) neededBy(imported, found);
  }
  return [...found];
}

const { pat_str: pattern, bpe_ranks: ranks } = require('tiktoken/encoders/o200k_base.json');

/** tiktoken's own table, in the form that src/base/text/tiktoken.ts reads without parsing. */
function vocabulary() {
  // After a mark and the first rank come all the tokens, in the order of their ranks.
  const tokens = ranks
    .trim()
    .split(' ')
    .slice(2)
    .map((token) => Buffer.from(token, 'base64'));
  return Buffer.concat([Buffer.from(`${pattern}\n`), ...tokens.flatMap((token) => [Buffer.of(token.length), token])]);
}

fs.rmSync(dist, { recursive: true, force: true });
await esbuild.build({ ...common, entryPoints: ['src/load.ts'], format: 'cjs', outfile: path.join(dist, 'load.js') });
const chunks = new Map(
  await Promise.all(outputFiles.map(async (file) => [path.basename(file.path), await asFunction(file.text)])),
);
const outputs = Object.entries(metafile.outputs);
const inMain = neededBy(outputs.find(([, { entryPoint }]) => entryPoint === 'src/main.ts')[0]);
for (const [output, { entryPoint = '' }] of outputs) {
  const [own, ...needed] = neededBy(output);
  const isLoaded = (name) => entryPoint.startsWith('src/cli/') && inMain.includes(name);
  const names = [own, ...(PACKED.test(entryPoint) ? needed.filter((name) => !isLoaded(name)) : [])];
  writeScript(own, `({${names.map((name) => `"${name}":${chunks.get(name)}`).join(',\n')}})`);
}

// `ctxdeck connect` copies these into the Copilot home. They stay readable, and import nothing of ctxdeck.
await esbuild.build({
  ...common,
  entryPoints: glob.sync('src/live/extension/*.extension.ts', { cwd: root }),
  format: 'esm',
  external: ['@github/copilot-sdk/extension'],
  outdir: dist,
  outExtension: { '.js': '.mjs' },
});

for (const [library, wasm] of [
  ['tiktoken/lite', 'tiktoken_bg.wasm'],
  ['node-sqlite3-wasm', 'node-sqlite3-wasm.wasm'],
]) {
  fs.copyFileSync(path.join(path.dirname(require.resolve(library)), wasm), path.join(dist, wasm));
}
fs.writeFileSync(path.join(dist, 'o200k_base.ranks'), ranks);
fs.writeFileSync(path.join(dist, 'o200k_base.tokens'), vocabulary());
fs.writeFileSync(path.join(dist, 'THIRD-PARTY-NOTICES.txt'), licenceNotices(root, Object.keys(metafile.inputs)));
