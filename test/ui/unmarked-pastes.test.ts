import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { KeyDecoder } from '../../src/ui/screen/key-decoder';
import { mayLackPasteMarkers, UnmarkedPastes } from '../../src/ui/screen/unmarked-pastes';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** What the dashboard gets from these reads. A number is a pause, in milliseconds. */
function eventsFrom(...reads: (string | number)[]) {
  const events = [];
  const decoder = new KeyDecoder();
  const pastes = new UnmarkedPastes((some) => events.push(...some));
  for (const read of reads) typeof read === 'number' ? vi.advanceTimersByTime(read) : pastes.push(decoder.decode(read));
  vi.runAllTimers();
  return events;
}

test('a paste without markers is one paste, however the console cuts it up', () => {
  const property = fc.property(
    fc.array(fc.constantFrom(...'xyq:/ \r\n\t好😀'), { minLength: 2, maxLength: 60 }),
    fc.infiniteStream(fc.tuple(fc.integer({ min: 1, max: 20 }), fc.integer({ min: 0, max: 10 }))),
    (characters, cuts) => {
      const reads = [];
      for (const rest = [...characters]; rest.length > 0; ) {
        const [size, pause] = cuts.next().value;
        reads.push(rest.splice(0, size).join(''), pause);
      }
      expect(eventsFrom(...reads)).toEqual([{ name: 'paste', text: characters.join('') }]);
    },
  );
  fc.assert(property, { seed: 16, numRuns: 300 });
});

test('the last line end of a paste sends nothing although it comes late, and its control keys do nothing', () => {
  expect(eventsFrom('\x03npm \x1b[31mpublish\x04', 120, '\r')).toEqual([{ name: 'paste', text: 'npm publish\r' }]);
});

test('typing, a key that is held down, and an Enter after a paste stay keys', () => {
  const reads = ['h', 40, 'i', 40, '\r', 40, 'j', 30, 'j', 30, '\x1b[B\x1b[B', 'some pasted text', 300, '\r'];
  expect(eventsFrom(...reads).map(({ name }) => name)).toEqual('h i enter j j down down paste enter'.split(' '));
});

test('a paste with markers stays whole, and a report in the middle of typing is no key', () => {
  expect(eventsFrom('\x1b[200~a\rb\x1b[201~', 50, 'y\x1b]11;rgb:ff/ff/ff\x07')).toEqual([
    { name: 'paste', text: 'a\rb' },
    { background: 'light' },
    { name: 'y', text: 'y' },
  ]);
});

test('only on Windows can markers be missing: with an older Node, or in the old console window', () => {
  const lacks = (version: string, env: NodeJS.ProcessEnv = { WT_SESSION: '1' }, platform: NodeJS.Platform = 'win32') =>
    mayLackPasteMarkers({ platform, version, env });
  const [older, newer] = [
    ['v20.20.0', 'v22.16.0', 'v23.11.1', 'v24.1.0'],
    ['v22.17.0', 'v24.2.0', 'v25.0.0'],
  ];
  expect([...older, ...newer].filter((version) => lacks(version))).toEqual(older);
  expect([lacks('v24.2.0', {}), lacks('v20.20.0', {}, 'linux')]).toEqual([true, false]);
});
