import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import glob from 'fast-glob';

export const ROOT = path.resolve(import.meta.dirname, '../..');
export const BIN = path.join(ROOT, 'bin/ctxdeck.js');
export const COPILOT = path.join(ROOT, 'test/copilot/node_modules/.bin/copilot');
const FIRST_RELEASE = 'dea4473';

export const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];
export const median = (values) => percentile(values, 0.5);

/** What each benchmark gets. All of its files are under one scratch folder. */
export class Bench {
  root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'deck-bench-')));
  variables = {
    HOME: this.root,
    PATH: process.env.PATH,
    LANG: 'C.UTF-8',
    XDG_CACHE_HOME: path.join(this.root, 'cache'),
    COPILOT_OFFLINE: 'true',
    COPILOT_AUTO_UPDATE: 'false',
    COPILOT_CACHE_HOME: path.join(this.root, 'copilot-cache'),
  };

  /** `home` is a store that the user gave, for the benchmarks that measure any store. It is only read. */
  constructor({ seed, runs, home, scales, baseline, stores }) {
    Object.assign(this, { seed, runs, home, baseline, stores });
    // The usual size is 200 sessions and a 5 MB log.
    this.sizes = scales.split(',').map((scale) => ({ scale, sessions: 200 * scale, megabytes: 5 * scale }));
  }

  folder(name) {
    return fs.mkdtempSync(path.join(this.root, `${name}-`));
  }

  /** A seeded store with its ground truth, `{home, sessions}`. It is shared: leave it as you found it. */
  async store({ sessions = 0, giants = [] }) {
    const args = [
      '--sessions',
      String(sessions),
      '--seed',
      this.seed,
      ...giants.flatMap((size) => ['--giant', String(size)]),
    ];
    const home = path.resolve(this.stores ?? this.root, `store-${this.seed}-${sessions}-${giants.join('-')}`);
    if (!fs.existsSync(`${home}.json`)) {
      const { stdout } = await execa(process.execPath, [path.join(ROOT, 'test/support/make-store.mjs'), home, ...args]);
      fs.writeFileSync(`${home}.json`, stdout);
    }
    return { home, ...JSON.parse(fs.readFileSync(`${home}.json`, 'utf8')) };
  }

  /** The executable of the first release, built from its commit unless `--baseline` names a built checkout. */
  async firstRelease() {
    if (!this.baseline) {
      const cwd = this.folder('baseline');
      await execa('git', ['archive', FIRST_RELEASE], { cwd: ROOT, encoding: 'buffer' }).pipe('tar', ['x'], { cwd });
      await execa('npm', ['ci', '--ignore-scripts'], { cwd });
      await execa('npm', ['run', 'build'], { cwd });
      this.baseline = cwd;
    }
    return path.resolve(this.baseline, 'bin/ctxdeck.js');
  }

  dropCache() {
    fs.rmSync(path.join(this.variables.XDG_CACHE_HOME, 'ctxdeck'), { recursive: true, force: true });
  }

  spawn(file, args, { env, ...options } = {}) {
    return execa(file, args, {
      cwd: this.root,
      env: { ...this.variables, ...env },
      extendEnv: false,
      stdin: 'ignore',
      maxBuffer: 1e9,
      ...options,
    });
  }

  /** Runs ctxdeck, and rejects if it fails. */
  ctxdeck(args, options) {
    return this.spawn(process.execPath, [BIN, ...args], options);
  }

  /** The median milliseconds of `work`. `before` and `after` run around each try, untimed. */
  async time(work, { runs = this.runs, before, after } = {}) {
    const times = [];
    for (let run = 0; run < runs; run++) {
      await before?.();
      const start = performance.now();
      await work();
      times.push(performance.now() - start);
      await after?.();
    }
    return median(times);
  }

  /** Prints one figure. `atMost` or `atLeast` is its target. */
  report(name, value, unit, { atMost, atLeast, note = '' } = {}) {
    const target = atMost === undefined ? atLeast : atMost;
    const isMet = atMost === undefined ? value >= atLeast : value <= atMost;
    const verdict =
      target === undefined ? '' : `${isMet ? 'meets' : 'MISSES'} ${atMost === undefined ? '≥' : '≤'} ${target} ${unit}`;
    console.log(`| ${name} | ${value.toFixed(value < 100 ? 1 : 0)} ${unit} | ${verdict} | ${note} |`);
  }

  remove() {
    fs.rmSync(this.root, { recursive: true, force: true });
  }
}

/** Searches until every session has its index, as each search adds some. It gives the time of each. */
export async function fillIndexes(bench, home, word) {
  const cache = path.join(bench.variables.XDG_CACHE_HOME, 'ctxdeck');
  const bytes = () =>
    glob.sync('*/index/*', { cwd: cache, stats: true }).reduce((sum, { stats }) => sum + stats.size, 0);
  const times = [];
  for (let before = -1; before !== (before = bytes()); )
    times.push(await bench.time(() => bench.ctxdeck(['search', word, '--home', home]), { runs: 1 }));
  return times;
}
