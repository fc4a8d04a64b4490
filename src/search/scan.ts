import { boundaryAfter, boundaryBefore } from '../events/decode';
import type { Entry } from '../events/entry';
import { readEntries } from '../events/interpret';
import type { ByteSource } from '../events/record';
import { SPEAKING_TOOLS } from '../events/speech';

const SLAB_BYTES = 4 << 20;

/** Given some bytes, makes a function that finds the next place of interest in them, or -1. */
export type Finder = (bytes: Buffer) => (from: number) => number;

/** The entries around each place that the finder points at. Nothing else in the log is parsed. */
export function* entriesFound(log: ByteSource, finder: Finder, from = 0, to = log.size): Generator<Entry> {
  for (let start = from; start < to; ) {
    const base = start;
    const end = to - base > SLAB_BYTES ? Math.min(to, boundaryAfter(log, base + SLAB_BYTES)) : to;
    const slab = log.read(base, end - base);
    const source: ByteSource = {
      size: end,
      read: (offset, length) => slab.subarray(offset - base, offset - base + length),
    };
    const next = finder(slab);
    for (let hit = next(0); hit >= 0; ) {
      const recordEnd = boundaryAfter(source, base + hit);
      yield* readEntries(source, Math.max(base, boundaryBefore(source, base + hit, base)), recordEnd);
      hit = next(recordEnd - base);
    }
    start = end;
  }
}

const MESSAGE = Buffer.from('.message"');
/** A summary, and a refusal, which may have the user's reason. */
const RARE = ['"session.compaction_complete"', '"rejected"'].map((text) => Buffer.from(text));
/** A system prompt, or a reply that only calls tools. */
const WORDLESS = /^(?:m\.message"|t\.message","data":\{(?:"\w+":"[^"\\]*",)*?"content":"",)/;

const SPEAKING = new RegExp(`"(?:${SPEAKING_TOOLS.join('|')})"`);
const LINE_END = Buffer.from('\n');

/** Points at prompts, replies and summaries. */
export const findMessages: Finder = (bytes) => {
  const placeOf = (needle: Buffer, from: number) => {
    const at = bytes.indexOf(needle, from);
    return at < 0 ? Infinity : at;
  };
  const isWordless = (at: number) =>
    WORDLESS.test(bytes.toString('latin1', at - 1, at + 200)) &&
    (bytes[at - 1] === 'm'.charCodeAt(0) ||
      !SPEAKING.test(bytes.toString('latin1', at, Math.min(bytes.length, placeOf(LINE_END, at)))));
  let [message, rare] = [-1, RARE.map(() => -1)];
  return (from) => {
    if (message < from) {
      message = placeOf(MESSAGE, from);
      while (message < Infinity && isWordless(message)) message = placeOf(MESSAGE, message + 1);
    }
    rare = rare.map((at, index) => (at < from ? placeOf(RARE[index] as Buffer, from) : at));
    const next = Math.min(message, ...rare);
    return next < Infinity ? next : -1;
  };
};

/** V8 holds no string of more than 512 MB, and no line that long is read anyway. */
const MAX_SCANNED_BYTES = 500_000_000;

export function findPattern(pattern: string): Finder {
  const expression = new RegExp(pattern, 'gi');
  return (bytes) => {
    const text = bytes.toString('latin1', 0, MAX_SCANNED_BYTES);
    return (from) => {
      expression.lastIndex = from;
      return expression.exec(text)?.index ?? -1;
    };
  };
}
