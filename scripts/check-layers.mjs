// Fails if an import points up the list of layers, or if a library or the process is used outside its layer.
import fs from 'node:fs';
import path from 'node:path';
import glob from 'fast-glob';

const LAYERS = [
  ['main.ts', 'load.ts'],
  ['cli'],
  ['ui'],
  ['demo', 'operations'],
  ['agent'],
  ['compaction', 'live'],
  ['sessions'],
  ['search', 'repair', 'usage'],
  ['rewind'],
  ['workspace'],
  ['model'],
  ['store'],
  ['events'],
  ['base'],
];
// A pattern, its layer, the rule, and a file that is excepted.
const CONFINED = [
  [/from 'blessed/, 'ui', 'only ui/ may import blessed'],
  [/from 'commander'/, 'cli', 'only cli/ may import commander'],
  [/\bprocess\.(?:argv|env)\b/, 'main.ts', 'only main.ts may read argv and the environment', 'base/programs.ts'],
];

const source = path.resolve(process.argv[2] ?? path.join(import.meta.dirname, '..', 'src'));
const layerOf = (file) => file.split('/')[0];
const rankOf = (layer) => LAYERS.findIndex((names) => names.includes(layer));

const faults = glob.sync('**/*.ts', { cwd: source, ignore: ['*.d.ts'] }).flatMap((file) => {
  const text = fs.readFileSync(path.join(source, file), 'utf8');
  const layer = layerOf(file);
  if (rankOf(layer) < 0) return `${file}: ${layer} is not a layer`;
  const imported = Array.from(text.matchAll(/(?:from |import\(?\s?)'(\.[^']+)'/g), ([, target]) =>
    layerOf(path.posix.join(path.posix.dirname(file), target)),
  );
  const upward = imported.filter((other) => other !== layer && other !== '..' && rankOf(other) <= rankOf(layer));
  const escaped = CONFINED.filter(
    ([pattern, home, , exception]) => layer !== home && file !== exception && pattern.test(text),
  );
  return [
    ...upward.map((other) => `${file}: imports ${other}, which is not below ${layer}`),
    ...escaped.map(([, , rule]) => `${file}: ${rule}`),
  ];
});

for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
