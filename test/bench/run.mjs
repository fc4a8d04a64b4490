// npm run bench -- [NAME...] [--seed S] [--runs N] [--scales 1,10,100] [--home DIR] [--baseline DIR] [--stores DIR]
// Each NAME is a file in this folder whose default export takes a Bench (see bench.mjs).
import os from 'node:os';
import { parseArgs } from 'node:util';
import { Bench } from './bench.mjs';

const ALL = [
  'startup',
  'index',
  'screen',
  'commands',
  'shapes',
  'gauge',
  'compaction',
  'carry',
  'trim',
  'references',
  'agent',
  'live',
  'rewind',
  'search',
  'usage',
];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    seed: { type: 'string', default: String(Date.now()) },
    runs: { type: 'string', default: '5' },
    baseline: { type: 'string' },
    home: { type: 'string' },
    stores: { type: 'string' },
    scales: { type: 'string', default: '1,10,100' },
  },
});
const bench = new Bench({ ...values, runs: Number(values.runs) });
process.on('exit', () => bench.remove());
process.on('SIGINT', () => process.exit(130));

console.log(
  `Seed ${values.seed}, Node ${process.version}, ${os.availableParallelism()} cores of ${os.cpus()[0]?.model}, ${os.type()}.`,
);
for (const name of positionals.length > 0 ? positionals : ALL) {
  console.log(`\n### ${name}\n\n| What | Figure | Target | Note |\n|---|---|---|---|`);
  await (await import(`./${name}.mjs`)).default(bench);
}
