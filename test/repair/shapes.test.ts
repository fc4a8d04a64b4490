import { expect, test } from 'vitest';
import { shapesSource } from './derive-shapes';

test("the table of shapes is what Copilot's schema gives", async () => {
  await expect(shapesSource()).toMatchFileSnapshot('../../src/repair/shapes.ts');
});
