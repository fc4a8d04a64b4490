import fs from 'node:fs';
import { expect, test } from 'vitest';
import { capturesDir } from '../../src/store/home/layout';
import { workbench } from '../agent/support';

test('a file is found whose capture arrived after the log was cached', async () => {
  const { box, runner, results } = await workbench({ allowAll: true });
  await results(['bash', { command: 'echo 1 > made.txt' }]);
  await runner.release();
  fs.renameSync(capturesDir(runner.ref), `${box.root}/aside`);
  expect(await box.json(['search', 'file:made.txt'])).toEqual([]);
  fs.renameSync(`${box.root}/aside`, capturesDir(runner.ref));
  expect(await box.json(['search', 'file:made.txt'])).toMatchObject([{ id: runner.ref.id, turn: 1 }]);
});
