import fs from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { ROOT, sandbox } from '../support/sandbox';

test('the check of layers fails on an import that points up, and on blessed outside ui/', async () => {
  const box = sandbox();
  box.write('store/a.ts', "const { App } = await import('../ui/app');");
  box.write('search/b.ts', "import blessed from 'blessed';\nimport { a } from '../store/a';");
  const { exitCode, stderr } = await execa(process.execPath, [`${ROOT}/scripts/check-layers.mjs`, box.project], {
    reject: false,
  });
  expect(exitCode).toBe(1);
  expect(stderr.split('\n').sort()).toEqual([
    'search/b.ts: only ui/ may import blessed',
    'store/a.ts: imports ui, which is not below store',
  ]);
});

test('lint fails on a cycle, also one of types or of lazy imports', async () => {
  const box = sandbox();
  fs.copyFileSync(`${ROOT}/biome.json`, `${box.project}/biome.json`);
  box.write('a.ts', "import type { B } from './b';\n\nexport const a: B = 1;\n");
  box.write('b.ts', "export type B = number;\nexport const load = () => import('./a');\n");
  const { exitCode, stderr } = await execa(`${ROOT}/node_modules/.bin/biome`, ['lint'], {
    cwd: box.project,
    reject: false,
  });
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining('noImportCycles')]);
});
