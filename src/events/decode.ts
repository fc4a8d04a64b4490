import { parseJson } from '../base/fields';
import { nestsTooDeep } from './json-scan';
import { asEvent, type ByteSource, endOf, type LogRecord, type Span } from './record';
import { salvageRecords } from './salvage';

export const MAX_LINE_BYTES = 128_000_000;
/** A shorter line is cheap to parse, however it nests. */
const ALWAYS_PARSED_BYTES = 200_000;
const FIRST_CHUNK_BYTES = 16_384;
const CHUNK_BYTES = 1 << 20;
const LINE_FEED = 10;

/** The first place at or after `from` that holds the needle, or -1. */
function indexIn(source: ByteSource, needle: Buffer, from: number, to = source.size): number {
  for (let at = from, step = FIRST_CHUNK_BYTES; at < to; at += step, step = Math.min(step * 4, CHUNK_BYTES)) {
    const found = source.read(at, Math.min(step + needle.length - 1, to - at)).indexOf(needle);
    if (found >= 0) return at + found;
  }
  return -1;
}

const textOf = (bytes: Buffer, start: number, end: number) =>
  end - start > ALWAYS_PARSED_BYTES && nestsTooDeep(bytes.subarray(start, end))
    ? undefined
    : bytes.toString('utf8', start, end);

/** `text` is absent for a line that is too long or too deeply nested to read. */
function* readLines(source: ByteSource, from: number, to: number): Generator<Span & { text?: string }> {
  for (let offset = from, step = FIRST_CHUNK_BYTES; offset < to; step = Math.min(step * 4, CHUNK_BYTES)) {
    const chunk = source.read(offset, Math.min(step, to - offset));
    if (chunk.length === 0) return;
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end >= 0; end = chunk.indexOf(LINE_FEED, start)) {
      yield { offset: offset + start, length: end - start, text: textOf(chunk, start, end) };
      start = end + 1;
    }
    if (offset + chunk.length === to && start < chunk.length) {
      yield { offset: offset + start, length: chunk.length - start, text: textOf(chunk, start, chunk.length) };
      return;
    }
    if (start === 0) {
      const lineEnd = indexIn(source, Buffer.of(LINE_FEED), offset + chunk.length, to);
      const length = (lineEnd < 0 ? to : lineEnd) - offset;
      yield {
        offset,
        length,
        text: length > MAX_LINE_BYTES ? undefined : textOf(source.read(offset, length), 0, length),
      };
      start = length + 1;
    }
    offset += start;
  }
}

function* salvageRun(source: ByteSource, run: Span): Generator<LogRecord> {
  const isOpenEnded = endOf(run) === source.size;
  let held: LogRecord | undefined;
  for (const record of salvageRecords(source.read(run.offset, run.length), run.offset)) {
    if (held) yield held;
    held = record;
  }
  if (held) yield isOpenEnded && !held.event && held.damage !== 'oversize' ? { ...held, damage: 'unfinished' } : held;
}

const isEventText = (text: string) => /^\s*\{/.test(text) && text.includes('"type"') && /\}\s*$/.test(text.slice(-64));

/**
 * The one tolerant decoder. Every byte from `from` to `to` that is not white space ends up in an event or in a
 * damage record, in file order. Both bounds have to lie between records.
 */
export function* decodeRecords(source: ByteSource, from = 0, to = source.size): Generator<LogRecord> {
  let run: Span | undefined;
  for (const { offset, length, text } of readLines(source, from, to)) {
    const event =
      text !== undefined && isEventText(text)
        ? asEvent(parseJson(offset === 0 ? text.replace(/^\ufeff/, '') : text))
        : undefined;
    // A run never passes a boundary, so that decoding from any boundary gives the same records.
    if (
      run &&
      (event || text === undefined || text.startsWith('{"') || offset + length - run.offset > MAX_LINE_BYTES)
    ) {
      yield* salvageRun(source, run);
      run = undefined;
    }
    if (event) yield { offset, length, event, mended: false };
    else if (text === undefined) yield { offset, length, damage: 'oversize' };
    else if (run) run.length = offset + length - run.offset;
    else if (text.trim()) run = { offset, length };
  }
  if (run) yield* salvageRun(source, run);
}

const RECORD_LINE = Buffer.from('\n{"');

/** The start of the last line at or before `offset` that begins a record, or 0. Gives up, with -1, below `floor`. */
export function boundaryBefore(source: ByteSource, offset: number, floor = 0): number {
  for (let end = offset, step = FIRST_CHUNK_BYTES; end > floor; end -= step, step = Math.min(step * 4, CHUNK_BYTES)) {
    const start = Math.max(floor, end - step);
    const found = source.read(start, end - start + RECORD_LINE.length - 1).lastIndexOf(RECORD_LINE);
    if (found >= 0) return start + found + 1;
  }
  return floor > 0 ? -1 : 0;
}

/** The start of the first line after `offset` that begins a record, or the end of the log. Gives up, with -1, past `ceiling`. */
export function boundaryAfter(source: ByteSource, offset: number, ceiling = source.size): number {
  const found = indexIn(source, RECORD_LINE, offset, Math.min(ceiling, source.size));
  if (found >= 0) return found + 1;
  return ceiling < source.size ? -1 : source.size;
}

/** The records around each place that holds these bytes. For a rare needle this is many times faster than decoding all. */
export function* recordsContaining(source: ByteSource, needle: string, from = 0): Generator<LogRecord> {
  const bytes = Buffer.from(needle);
  for (let hit = indexIn(source, bytes, from); hit >= 0; ) {
    const end = boundaryAfter(source, hit);
    yield* decodeRecords(source, Math.max(from, boundaryBefore(source, hit)), end);
    hit = indexIn(source, bytes, end);
  }
}
