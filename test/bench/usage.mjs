// `usage` beside ccusage's native binary, on 10,000 sessions.
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';

const CCUSAGE = `@ccusage/ccusage-${process.platform}-${process.arch}`;

export default async function usage(bench) {
  const prefix = bench.folder('ccusage');
  await execa('npm', ['install', '--prefix', prefix, '--ignore-scripts', `${CCUSAGE}@20.0.24`]);
  const binary = path.join(prefix, 'node_modules', CCUSAGE, 'bin/ccusage');
  fs.chmodSync(binary, 0o755);
  const { home } = await bench.store({ sessions: 10_000 });
  const ours = (...args) => bench.ctxdeck(['usage', '--home', home, ...args]);
  const theirs = () =>
    bench.spawn(binary, ['copilot', 'daily', '--json', '--offline'], {
      env: { COPILOT_HOME: home },
    });
  if (JSON.parse((await theirs()).stdout).daily.length === 0) throw new Error('ccusage found no usage in the store.');
  const peer = await bench.time(theirs);
  bench.dropCache();
  bench.report('usage, first run', await bench.time(() => ours('--json'), { runs: 1 }), 'ms');
  const indexed = await bench.time(() => ours('--json'));
  bench.report('usage --json, beside ccusage', peer / indexed, '×', {
    atLeast: 2.5,
    note: `${indexed.toFixed(0)} ms, ccusage ${peer.toFixed(0)} ms`,
  });
  for (const args of [[], ['--by', 'session'], ['--since', '30d']])
    bench.report(`usage ${args.join(' ')}`.trim(), await bench.time(() => ours(...args)), 'ms');
}
