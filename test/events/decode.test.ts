import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX_NESTING } from '../../src/base/fields';
import {
  boundaryAfter,
  boundaryBefore,
  decodeRecords,
  MAX_LINE_BYTES,
  recordsContaining,
} from '../../src/events/decode';
import { readEntries } from '../../src/events/interpret';
import { MAX_PARSED_NESTING } from '../../src/events/json-scan';
import { bufferSource, endOf } from '../../src/events/record';
import { damagedLog, HARMS, mangledLog, propertyRuns, soundLog } from '../support/damage';

const decode = (bytes) => [...decodeRecords(bufferSource(Buffer.from(bytes)))];
const entries = (bytes) => [...readEntries(bufferSource(Buffer.from(bytes)))];
const promptLine = (content) => `${JSON.stringify({ type: 'user.message', data: { content }, id: 'p' })}\n`;
const check = (arbitrary, property) => fc.assert(fc.property(arbitrary, property), propertyRuns(300));

test('a log cut at any byte gives its whole records, and at most one unfinished', () => {
  check(fc.tuple(soundLog, fc.nat()), ([{ lines }, n]) => {
    const bytes = Buffer.from(lines.join(''));
    const size = (n * 7919) % bytes.length;
    const whole = decode(bytes).filter((record) => endOf(record) <= size);
    const records = decode(bytes.subarray(0, size));
    expect(records.slice(0, whole.length)).toEqual(whole);
    expect(records.slice(whole.length).map(({ damage }) => damage)).toEqual(
      size > endOf(whole.at(-1) ?? { offset: -1, length: 0 }) + 1 ? ['unfinished'] : [],
    );
  });
});

test('every record survives damage that leaves its bytes', () => {
  check(damagedLog(HARMS), ({ bytes, markers }) => {
    const texts = entries(bytes).flatMap((entry) => (entry.kind === 'damage' ? [] : (entry.text ?? [])));
    expect([...new Set(texts.flatMap((text) => text.match(/^MK\d+x/) ?? []))]).toEqual(markers);
    expect(decode(bytes).map(({ event }) => event?.type)).not.toContain('some.event');
  });
});

test('whatever the bytes, records are in order and leave out only white space', () => {
  check(mangledLog, (bytes) => {
    let end = 0;
    for (const record of [...decode(bytes), { offset: bytes.length, length: 1 }]) {
      expect(record.offset >= end && record.length > 0).toBe(true);
      expect(bytes.toString('utf8', end, record.offset).trim()).toBe('');
      end = endOf(record);
    }
    expect(entries(bytes)).toHaveLength(decode(bytes).length);
  });
});

test('reading backwards from boundary to boundary agrees with reading forwards', () => {
  check(fc.tuple(mangledLog, fc.integer({ min: 1, max: 900 })), ([bytes, step]) => {
    const source = bufferSource(bytes);
    const backwards = [];
    for (let end = bytes.length; end > 0; ) {
      const start = boundaryBefore(source, Math.max(0, end - step));
      expect(boundaryAfter(source, start)).toBeLessThanOrEqual(end);
      backwards.unshift(...decodeRecords(source, start, end));
      end = start;
    }
    expect(backwards).toEqual(decode(bytes));
  });
});

test('recordsContaining misses no record that holds the needle', () => {
  check(mangledLog, (bytes) => {
    const holds = (record) => bytes.subarray(record.offset, endOf(record)).includes('MK1x');
    expect([...recordsContaining(bufferSource(bytes), 'MK1x')].filter(holds)).toEqual(decode(bytes).filter(holds));
  });
});

test('records and boundaries are found across the edges of chunks', () => {
  for (let size = 16_330; size < 16_400; size++) {
    const long = promptLine('x'.repeat(size));
    const source = bufferSource(Buffer.from(promptLine('a') + long + long));
    expect([...readEntries(source)].map(({ text }) => text.length)).toEqual([1, size, size]);
    expect(boundaryBefore(source, source.size - 1)).toBe(source.size - long.length);
    expect(boundaryAfter(source, promptLine('a').length)).toBe(source.size - long.length);
  }
});

test.each([
  ['in a word', '{"type":"user.message","data":{"content":"登录你', '登录你'],
  ['in an escape', '{"type":"user.message","data":{"content":"half \\u76', 'half '],
  ['after an escaped backslash', '{"type":"user.message","data":{"content":"C:\\\\', 'C:\\'],
  ['in a key', '{"type":"user.message","data":{"content":"whole"},"timest', 'whole'],
  ['by a bad byte in its envelope', '{"type":"user.message","data":{"content":"whole"},"id":?,"a":1,"b":2}', 'whole'],
  ['by a bad byte in its data', '{"type":"user.message","data":{"content":"whole",?"a":1,"b":2},"id":"p"}', 'whole'],
])('a message that is broken %s keeps its text', (_, line, text) => {
  expect(entries(`${line}\n${promptLine('next')}`)).toMatchObject([{ damage: 'torn', text }, { text: 'next' }]);
});

test('a retry is found wherever the first try was cut', () => {
  const line = `${JSON.stringify({ type: 'user.message', data: { content: 'a, b: [c' }, id: 'p', parentId: null })}\n`;
  for (let cut = 1; cut < line.length; cut++)
    expect(entries(line.slice(0, cut) + line).at(-1), line.slice(0, cut)).toMatchObject({
      kind: 'prompt',
      offset: cut,
    });
});

test('a line past the limit on size is reported, and hides nothing else', () => {
  const sized = (bytes) =>
    Buffer.concat([Buffer.from('{"type":"a.b","data":"'), Buffer.alloc(bytes - 24, 'x'), Buffer.from('"}\n')]);
  const log = Buffer.concat([sized(MAX_LINE_BYTES), sized(MAX_LINE_BYTES + 1), Buffer.from(promptLine('after'))]);
  expect([...readEntries(bufferSource(log))]).toMatchObject([
    { kind: 'other', length: MAX_LINE_BYTES },
    { damage: 'oversize' },
    { text: 'after' },
  ]);
});

test('arguments past the limit on nesting are not shown, and a record far past it is not parsed', () => {
  const nested = (depth, padding = '') =>
    `{"type":"tool.execution_start","data":{"pad":"${padding}","arguments":${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}}}\n`;
  const padding = '['.repeat(300_000);
  const log = [
    nested(MAX_NESTING),
    nested(MAX_NESTING + 1),
    nested(MAX_PARSED_NESTING - 2, padding),
    nested(MAX_PARSED_NESTING, padding),
  ];
  const [within, past, parsed, ...rest] = entries(
    `${log.join('')}\0${nested(MAX_PARSED_NESTING)}${promptLine('after')}`,
  );
  expect(within.call.args).toHaveProperty('a');
  expect([past.call.args, parsed.call.args]).toEqual(Array(2).fill(expect.stringContaining('not shown')));
  expect(rest).toMatchObject([
    { damage: 'oversize' },
    { damage: 'unreadable' },
    { damage: 'oversize' },
    { text: 'after' },
  ]);
});
