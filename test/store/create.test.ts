import { expect, test } from 'vitest';
import { createSession } from '../../src/store/home/create';
import { eventsOf, turn } from '../support/events';
import { sandbox } from '../support/sandbox';
import { schemaFaults } from '../support/schema';

test("a new session's events fit Copilot's schema", () => {
  const box = sandbox();
  const events = eventsOf(
    createSession(box.home, { place: { cwd: box.project }, events: turn('line\u2028break \ud83d') }),
  );
  expect(schemaFaults(events)).toEqual([]);
  expect(events[1].data.content).toBe('line\u2028break \ufffd');
  expect(schemaFaults([{ ...events[2], data: {} }])).not.toEqual([]);
});
