import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Amounts, CALLS, INPUT, NANO, OUTPUT } from '../../src/events/usage';
import { totalOf } from '../../src/usage/report';
import { spendsOf, withRows } from '../../src/usage/spends';
import { daysOf } from '../../src/usage/table';

const call = fc.record({
  model: fc.constantFrom('a', 'b'),
  input: fc.integer({ min: 1, max: 90_000 }),
  output: fc.integer({ min: 1, max: 900 }),
  nano: fc.integer({ min: 1, max: 1e9 }),
});
const runs = fc.array(fc.record({ calls: fc.array(call, { minLength: 1, maxLength: 6 }), isKilled: fc.boolean() }), {
  minLength: 1,
  maxLength: 4,
});
/** Copilot's counters restart with each run (up to 1.0.60), go on (from 1.0.70), or come with a record of each call. */
const style = fc.constantFrom('restarts', 'goes on', 'records');
const SEEDED = { seed: 15, numRuns: 400 };

const amountsOf = (calls): Amounts => {
  const sumOf = (field) => calls.reduce((sum, it) => sum + it[field], 0);
  return [calls.length, sumOf('input'), 0, 0, sumOf('output'), sumOf('nano'), 0];
};

/** The log that such a Copilot writes, and the rows of its database. */
function written(style, runs) {
  const [readings, rows] = [[], []];
  const add = (reading) =>
    readings.push({ id: `e${readings.length}`, time: 1e12 + 60_000 * readings.length, turn: 1, ...reading });
  let counted = [];
  for (const { calls, isKilled } of runs) {
    add({ kind: 'run' });
    for (const it of calls) {
      const [model, amounts] = [it.model, amountsOf([it])];
      add(style === 'records' ? { kind: 'call', model, amounts } : { kind: 'reply', model, output: it.output });
      rows.push({ kind: 'call', time: readings.at(-1).time, model, amounts, gaps: 0 });
    }
    if (isKilled) continue;
    counted = style === 'restarts' ? calls : [...counted, ...calls];
    const models = [...new Set(counted.map(({ model }) => model))].map((model) => [
      model,
      amountsOf(counted.filter((it) => it.model === model)),
    ]);
    add({ kind: 'shutdown', nano: amountsOf(counted)[NANO], premium: 0, models });
  }
  return { readings, rows, truth: amountsOf(runs.flatMap(({ calls }) => calls)) };
}

const totalIn = (spends) => totalOf([{ days: daysOf(spends) }]);
const figures = (amounts) => [CALLS, INPUT, OUTPUT, NANO].map((at) => amounts[at]);

test('each call counts once under any version, and what a kill lost makes the sum "at least"', () => {
  fc.assert(
    fc.property(style, runs, (style, runs) => {
      const { readings, truth } = written(style, runs);
      const total = totalIn(spendsOf([readings], new Set()));
      const isLost = style !== 'records' && runs.some(({ isKilled }) => isKilled);
      const kept = amountsOf(runs.flatMap(({ calls, isKilled }) => (isKilled && isLost ? [] : calls)));
      expect(figures(total.amounts)).toEqual([truth[CALLS], kept[INPUT] || null, truth[OUTPUT], kept[NANO] || null]);
      expect([total.lacksCost, total.lacksTokens]).toEqual([isLost, isLost]);
    }),
    SEEDED,
  );
});

test('with the rows of the database the sum is whole, and no call is doubled', () => {
  fc.assert(
    fc.property(style, runs, (style, runs) => {
      const { readings, rows, truth } = written(style, runs);
      const total = totalIn(withRows(spendsOf([readings], new Set()), rows));
      expect([...figures(total.amounts), total.lacksCost]).toEqual([...figures(truth), false]);
    }),
    SEEDED,
  );
});

test('a copy of any part of a log adds nothing to its source', () => {
  fc.assert(
    fc.property(style, runs, fc.nat(30), (style, runs, length) => {
      const { readings } = written(style, runs);
      const seen = new Set<string>();
      Array.from(spendsOf([readings], seen));
      expect([...spendsOf([readings.slice(0, length)], seen)]).toEqual([]);
    }),
    SEEDED,
  );
});
