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
    'store/a.ts: imports ui, which is not below store',
    'search/b.ts: only ui/ may import blessed',
  ]);
});
