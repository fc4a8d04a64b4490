import { expect, test } from 'vitest';
import { fieldsIn, fillForm } from '../../src/agent/form';

test('an empty field takes its default, and a number has to be in its range', () => {
  const properties = {
    port: { type: 'integer', maximum: 65_535, default: 5432 },
    ssl: { type: 'boolean', default: false },
    name: { type: 'string' },
  };
  const fields = fieldsIn({ properties }, false);
  expect(fillForm(fields, '{"port":""}')).toEqual({ port: 5432, ssl: false });
  expect(() => fillForm(fields, '{"port":99999}')).toThrow('"port" takes a whole number up to 65535.');
});
