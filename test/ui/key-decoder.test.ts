import fc from 'fast-check';
import { expect, test } from 'vitest';
import { KeyDecoder } from '../../src/ui/screen/key-decoder';

const SAMPLES = [
  ['a', { name: 'a', text: 'a' }],
  ['😀', { name: '😀', text: '😀' }],
  ['\r', { name: 'enter' }],
  ['\n', { name: 'ctrl+j' }],
  ['\x1b\r', { name: 'alt+enter' }],
  ['\x1b[13;2u', { name: 'shift+enter' }],
  ['\x1b[27;2;13~', { name: 'shift+enter' }],
  ['\x1b[99;5u', { name: 'ctrl+c' }],
  ['\x1b[97;9u', { name: 'super+a' }],
  ['\x1b[121;17u', { name: 'hyper+y' }],
  ['\x1b[13;33u', { name: 'meta+enter' }],
  ['\x1b[27;9;121~', { name: 'super+y' }],
  ['\x1b[121;2u', { name: 'Y', text: 'Y' }],
  ['\x1b[121;129u', { name: 'y', text: 'y' }],
  ['\x1b[99;197u', { name: 'ctrl+c' }],
  ['\x1b[1089::99;5u', { name: 'ctrl+c' }],
  ['\x1b[45:95;6u', { name: 'ctrl+_' }],
  ['\x1b[57414u', { name: 'enter' }],
  ['\x1b[1089:1057:99;6u', { name: 'ctrl+C' }],
  ['\x1b[57400;129u', { name: '1', text: '1' }],
  ['\x1b[57426u', { name: 'delete' }],
  ['\x1b[1;2Z', { name: 'shift+tab' }],
  ['\x1bO5C', { name: 'ctrl+right' }],
  ['\x1bOA', { name: 'up' }],
  ['\x1b[1;5D', { name: 'ctrl+left' }],
  ['\x1b[6~', { name: 'pagedown' }],
  ['\x1b[Z', { name: 'shift+tab' }],
  ['\x1b[<64;10;3M', { action: 'wheel-up', x: 9, y: 2 }],
  ['\x1b[200~q\r\x1b[Ax\x1b[201~', { name: 'paste', text: 'q\r\x1b[Ax' }],
] as const;

test('keys are the same however the input is split across reads', () => {
  const property = fc.property(
    fc.array(fc.constantFrom(...SAMPLES), { maxLength: 12 }),
    fc.infiniteStream(fc.integer({ min: 1, max: 9 })),
    (samples, sizes) => {
      const decoder = new KeyDecoder();
      const characters = [...samples.map(([input]) => input).join('')];
      const events = [];
      while (characters.length > 0) events.push(...decoder.decode(characters.splice(0, sizes.next().value).join('')));
      expect(events).toEqual(samples.map(([, event]) => event));
    },
  );
  fc.assert(property, { seed: 4, numRuns: 500 });
});

test('a lone Esc waits to be flushed, and two in one read are two', () => {
  const decoder = new KeyDecoder();
  expect(decoder.decode('\x1b\x1b')).toEqual([{ name: 'escape' }]);
  expect(decoder.isWaiting).toBe(true);
  expect(decoder.flush()).toEqual([{ name: 'escape' }]);
});

test('a release, a media key and an old mouse report are no keys', () => {
  expect(new KeyDecoder().decode('\x1b[121;1:3u\x1b[57428u\x1b[M ya')).toEqual([]);
});

test('no function key leaves a letter behind, however it is split', () => {
  const keys = '\x1b[[A\x1b[[D\x1b[23$\x1b[11^\x1bOP\x1bO2S\x1b[1;2Q\x1b[57376u';
  const decoder = new KeyDecoder();
  expect([new KeyDecoder().decode(keys), [...keys].flatMap((byte) => decoder.decode(byte))]).toEqual([[], []]);
});

const coded = (codes: string | number, bits: number) => new KeyDecoder().decode(`\x1b[${codes};${bits + 1}u`);
const anyCode = fc.oneof(fc.nat(127), fc.integer({ min: 57344, max: 57460 }), fc.nat(0x120000));
const SEEDED = { seed: 16, numRuns: 2000 };

test('with super, hyper, meta or an unknown modifier, no key is a plain one', () => {
  const property = fc.property(anyCode, fc.constantFrom(8, 16, 32, 256), fc.nat(255), (code, held, others) => {
    for (const key of coded(code, held | others))
      expect(key).toEqual({ name: expect.stringMatching(/^(?:meta|hyper|super)\+/) });
  });
  fc.assert(property, SEEDED);
});

test('caps lock and num lock change no key', () => {
  const property = fc.property(anyCode, fc.nat(63), fc.constantFrom(64, 128, 192), (code, bits, locks) => {
    expect(coded(code, bits | locks)).toEqual(coded(code, bits));
  });
  fc.assert(property, SEEDED);
});

test('no code types a control, half a pair, or the number of a function key', () => {
  const property = fc.property(fc.oneof(anyCode, fc.integer({ min: 0xd700, max: 0xf900 })), fc.nat(1), (code, bits) => {
    for (const key of coded(code, bits)) expect(key.text ?? '').not.toMatch(/[\p{Cc}\p{Cs}\ue000-\uf8ff]/u);
  });
  fc.assert(property, SEEDED);
});

test('a shortcut on a Cyrillic or Greek layout is that of the same key on a US one', () => {
  const [foreign, latin] = [fc.integer({ min: 0x3b1, max: 0x44f }), fc.integer({ min: 97, max: 122 })];
  const property = fc.property(foreign, latin, fc.constantFrom(2, 4, 6), fc.nat(1), (code, base, held, shift) => {
    expect(coded(`${code}:${shift ? code - 32 : ''}:${base}`, held | shift)).toEqual(coded(base, held | shift));
  });
  fc.assert(property, SEEDED);
});
