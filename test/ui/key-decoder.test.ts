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
