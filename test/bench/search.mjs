import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { rgPath } from '@vscode/ripgrep';
import esbuild from 'esbuild';
import { fillIndexes, median, ROOT } from './bench.mjs';

const SESSIONS = Number(process.env.SEARCH_SESSIONS ?? 10_000);

/** The parts that no subcommand exposes, with the built workers behind them. */
async function loadParts(bench) {
  const outfile = path.join(bench.folder('parts'), 'parts.cjs');
  const contents = ['search/searcher', 'events/decode', 'events/record']
    .map((file) => `export * from './src/${file}';`)
    .join('');
  const define = { BUNDLE_DIR: JSON.stringify(path.join(ROOT, 'dist')) };
  await esbuild.build({ stdin: { contents, resolveDir: ROOT }, bundle: true, platform: 'node', outfile, define });
  return createRequire(import.meta.url)(outfile);
}

async function commands(bench, { home, sessions }) {
  const { userNeedle, toolNeedle } = sessions.filter((session) => session.toolNeedle).at(-1);
  const search = (...args) => bench.ctxdeck(['search', ...args, '--home', home, '--json']);
  const cwd = path.join(home, 'session-state');
  const ripgrep = (text, paths = ['.']) =>
    bench.time(() => bench.spawn(rgPath, ['-liF', text, ...paths], { cwd, reject: false }));
  const walking = await ripgrep(userNeedle);
  bench.report('rg -liF, given the folder', walking, 'ms');
  const logs = sessions.map(({ id }) => `${id}/events.jsonl`);
  bench.report('rg -liF, given each log by name', await ripgrep(userNeedle, logs), 'ms');

  const cold = [
    ['a rare word', [userNeedle]],
    ['a word in most sessions', ['segment']],
    ['--tools', [toolNeedle, '--tools']],
  ];
  for (const [name, args] of cold) {
    const ms = await bench.time(() => search(...args), { runs: 1, before: () => bench.dropCache() });
    bench.report(`with no cache: ${name}`, ms / (await ripgrep(args[0])), '× rg’s time', {
      atMost: 3,
      note: `${ms.toFixed(0)} ms`,
    });
  }
  bench.dropCache();
  const series = await fillIndexes(bench, home, userNeedle);
  bench.report('slowest search while the index fills', Math.max(...series) / walking, '× rg’s time', {
    atMost: 3,
    note: `${Math.max(...series).toFixed(0)} ms, of ${series.length} searches`,
  });
  for (const [name, args, atLeast] of [
    ['messages, a rare word', [userNeedle], 4],
    ['messages, two Chinese characters', ['熊猫'], 4],
    ['messages, a word in most sessions', ['segment'], 1],
    ['--tools, a rare word', [toolNeedle, '--tools'], 1],
    ['--tools, two Chinese characters', ['熊猫', '--tools'], 1],
  ]) {
    const hits = JSON.parse((await search(...args)).stdout).length;
    const [ours, theirs] = [await bench.time(() => search(...args)), await ripgrep(args[0])];
    bench.report(name, theirs / ours, '× rg', {
      atLeast,
      note: `${ours.toFixed(0)} ms, rg ${theirs.toFixed(0)} ms, ${hits} hits`,
    });
  }
}

async function screen(bench, { home, sessions }, { Searcher }) {
  const cacheDir = path.join(bench.variables.XDG_CACHE_HOME, 'ctxdeck');
  const rare = sessions[0].userNeedle;
  for (const [name, folder, typed] of [
    ['a common word, no cache', bench.folder('empty'), ['seg']],
    ['a common word', cacheDir, ['s', 'se', 'seg', 'segm', 'segme']],
    ['a rare word', cacheDir, Array(5).fill(rare)],
  ]) {
    const searcher = new Searcher({ home, cacheDir: folder, variables: {} });
    const times = [];
    for (const query of typed) {
      await setTimeout(350);
      const start = performance.now();
      await new Promise((onHits) => searcher.search(query, { onHits }).then(onHits));
      times.push(performance.now() - start);
    }
    searcher.stop();
    bench.report(`keystroke to first hit: ${name}`, median(times), 'ms', { atMost: 100 });
  }
}

/** Eight times the input should take about eight times as long, whatever it is made of. */
async function decoder(bench, { decodeRecords, bufferSource }) {
  const start = '{"type":"a.b","data":{"content":"';
  const units = [
    '\0',
    '\n',
    '{',
    '[',
    '{}',
    '"',
    '\\',
    'a\n',
    '{"\n',
    '{"type"}',
    '\x1b',
    ' ',
    start,
    `:${start}`,
    '{"type":"a.b","data":{}}',
  ];
  const timeOf = (bytes) =>
    bench.time(
      () => {
        for (const _ of decodeRecords(bufferSource(bytes)));
      },
      { runs: 1 },
    );
  const growths = [];
  for (const lead of ['', start])
    for (const unit of units) {
      const [small, large] = [250_000, 2_000_000].map((size) =>
        Buffer.concat([Buffer.from(lead), Buffer.alloc(size, unit)]),
      );
      const [short, long] = [await timeOf(small), await timeOf(large)];
      growths.push({ input: JSON.stringify(lead + unit), long, growth: long / Math.max(short, 5) });
    }
  const worst = (key) => growths.toSorted((a, b) => b[key] - a[key])[0];
  bench.report('decoder: time for 8× of hostile input', worst('growth').growth, '×', {
    atMost: 16,
    note: worst('growth').input,
  });
  bench.report('decoder: slowest 2 MB', worst('long').long, 'ms', { note: worst('long').input });
}

async function doctor(bench) {
  const { home, sessions } = await bench.store({ sessions: 200, giants: [50] });
  const giant = sessions.find((session) => session.giant);
  const time = (args, options) => bench.time(() => bench.ctxdeck([...args, '--home', home]), { runs: 1, ...options });
  bench.report('doctor, 200 sessions and one of 50 MB', await time(['doctor']), 'ms');
  bench.report('prune --dry-run, the same', await time(['prune', '--older-than=30d', '--dry-run']), 'ms');
  const copy = bench.folder('damaged');
  const dir = path.join(copy, 'session-state', giant.id);
  fs.cpSync(path.join(home, 'session-state', giant.id), dir, { recursive: true });
  const log = path.join(dir, 'events.jsonl');
  fs.writeFileSync(log, Buffer.concat([Buffer.from('junk\n'), fs.readFileSync(log)]));
  bench.report(
    'doctor --fix, line 1 of 50 MB',
    await bench.time(() => bench.ctxdeck(['doctor', '--fix', '--yes', '--home', copy]), { runs: 1 }),
    'ms',
  );
}

export default async function (bench) {
  const parts = await loadParts(bench);
  const store = await bench.store({ sessions: SESSIONS });
  await commands(bench, store);
  await screen(bench, store, parts);
  await decoder(bench, parts);
  await doctor(bench);
}
