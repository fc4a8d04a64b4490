import fs from 'node:fs';
import vm from 'node:vm';

type Chunk = (module: { exports: unknown }, requireInChunk: unknown, dirname: string, filename: string) => void;

const loaded = new Map<string, { exports: unknown }>();
/** Each file holds its own chunk, and may hold those that it needs. */
const chunks: Record<string, Chunk> = {};

/**
 * V8 accepts a code cache from another release of Node that has the same V8, and then crashes. So a cache is named
 * after the Node that made it. The executable's size tells two vendors' builds of one version apart.
 */
export const codeCacheFile = (script: string): string =>
  `${script}.${process.version}-${process.platform}-${process.arch}-${fs.statSync(process.execPath).size}.cache`;

function codeCacheOf(script: string): Buffer | undefined {
  try {
    return fs.readFileSync(codeCacheFile(script));
  } catch {
    return undefined;
  }
}

function evaluate(name: string) {
  const filename = `${__dirname}/${name}`;
  return new vm.Script(fs.readFileSync(filename, 'utf8'), {
    filename,
    cachedData: codeCacheOf(filename),
  }).runInThisContext();
}

const requireInChunk = Object.assign((id: string) => (id.startsWith('./') ? load(id.slice(2)) : require(id)), {
  resolve: require.resolve,
  /** A built-in module as an import sees it. esbuild's own way copies every export, in each chunk anew. */
  builtIn: (id: string) => Object.create(require(id), { default: { value: require(id) } }),
});

function load(name: string): unknown {
  let module = loaded.get(name);
  if (!module) {
    module = { exports: {} };
    loaded.set(name, module);
    if (!chunks[name]) Object.assign(chunks, evaluate(name));
    (chunks[name] as Chunk)(module, requireInChunk, __dirname, `${__dirname}/${name}`);
  }
  return module.exports;
}

export const start = (): void => void load('main.js');

// Only a worker thread starts here.
if (require.main?.filename === __filename) load(require('node:worker_threads').workerData);
