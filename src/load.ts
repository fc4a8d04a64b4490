import fs from 'node:fs';
import path from 'node:path';
import vm from 'node:vm';

const loaded = new Map<string, { exports: unknown }>();

function codeCacheOf(file: string): Buffer | undefined {
  try {
    return fs.readFileSync(`${file}.cache`);
  } catch {
    return undefined;
  }
}

/** Runs one chunk of the bundle from its V8 code cache. A Node that did not make the cache rejects it, and compiles. */
export function load(name: string): unknown {
  let module = loaded.get(name);
  if (!module) {
    module = { exports: {} };
    loaded.set(name, module);
    const file = __dirname + path.sep + name;
    const script = new vm.Script(fs.readFileSync(file, 'latin1'), { filename: file, cachedData: codeCacheOf(file) });
    const requireInChunk = Object.assign((id: string) => (id.startsWith('./') ? load(id.slice(2)) : require(id)), {
      resolve: require.resolve,
    });
    script.runInThisContext()(module, requireInChunk, __dirname, file);
  }
  return module.exports;
}

// Only a worker thread starts here.
if (require.main?.filename === __filename) load(require('node:worker_threads').workerData);
