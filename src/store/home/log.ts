import fs from 'node:fs';
import { ifExists } from '../../base/errors';
import { maskAll } from '../../base/text/mask';
import { boundaryBefore, recordsContaining } from '../../events/decode';
import type { Entry } from '../../events/entry';
import { interpret, readEntries, readEntry } from '../../events/interpret';
import { type ByteSource, bufferSource, type Span } from '../../events/record';
import { beginsAsUtf16, toUtf8, UTF_16_OPENING } from '../../events/transcode';

export function readRange(fd: number, offset: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(Math.max(0, length));
  let filled = 0;
  for (let got = 1; got > 0 && filled < length; filled += got)
    got = fs.readSync(fd, bytes, filled, length - filled, offset + filled);
  return bytes.subarray(0, filled);
}

function* masking(entries: Iterable<Entry>): Generator<Entry> {
  for (const entry of entries) yield maskAll(entry);
}

/** A log as it was when opened. A missing log is an empty one. */
export class Log implements ByteSource {
  readonly size: number;
  readonly stats?: fs.Stats;
  /** The file has UTF-16. Offsets then refer to a UTF-8 copy in memory, so it cannot be changed in place. */
  readonly isTranscoded: boolean = false;
  readonly read: ByteSource['read'];
  readonly #fd?: number;
  readonly #isMasked: boolean;

  /** `isThorough` also looks for UTF-16 past the start, which reads the whole file. */
  constructor(file: string, { isMasked = false, isThorough = false } = {}) {
    this.#isMasked = isMasked;
    const fd = ifExists(() => fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK));
    let source = bufferSource(Buffer.alloc(0));
    this.#fd = fd;
    this.stats = fd === undefined ? undefined : fs.fstatSync(fd);
    if (fd !== undefined && this.stats?.isFile()) {
      const { size } = this.stats;
      source = { size, read: (offset, length) => readRange(fd, offset, Math.min(length, size - offset)) };
      this.isTranscoded =
        beginsAsUtf16(source.read(0, 16)) || (isThorough && !recordsContaining(source, UTF_16_OPENING).next().done);
      if (this.isTranscoded) source = bufferSource(toUtf8(source.read(0, size)));
    }
    this.size = source.size;
    this.read = source.read;
  }

  entries(from = 0, to = this.size): Generator<Entry> {
    const entries = readEntries(this, from, to);
    return this.#isMasked ? masking(entries) : entries;
  }

  readonly entryAt = (span: Span): Entry | undefined => {
    const entry = readEntry(this, span);
    return this.#isMasked ? maskAll(entry) : entry;
  };

  /** The same log with its keys in it, for counting what is really sent. */
  unmasked(): Log {
    return Object.assign(Object.create(this), {
      entries: (from = 0, to = this.size) => readEntries(this, from, to),
      entryAt: (span: Span) => readEntry(this, span),
    });
  }

  close(): void {
    if (this.#fd !== undefined) fs.closeSync(this.#fd);
  }
}

/** Opens a log for the length of one call, which may be asynchronous. */
export const withLog = <T>(file: string, use: (log: Log) => T): T => closeAfter(new Log(file), use);

/** The same, for whatever derives text from the log: its entries come with their keys masked. Its bytes do not. */
export const withMaskedLog = <T>(file: string, use: (log: Log) => T): T =>
  closeAfter(new Log(file, { isMasked: true }), use);

function closeAfter<T>(log: Log, use: (log: Log) => T): T {
  let result: T | undefined;
  try {
    result = use(log);
    return result instanceof Promise ? (result.finally(() => log.close()) as T) : result;
  } finally {
    if (!(result instanceof Promise)) log.close();
  }
}

/** The entries around each place that holds these bytes. For a rare needle this is many times faster than decoding all. */
export function* entriesContaining(log: Log, needle: string, from = 0): Generator<Entry> {
  for (const record of recordsContaining(log, needle, from)) yield interpret(record);
}

/** The entries before an offset, newest first. */
export function* entriesBefore(log: Log, offset = log.size): Generator<Entry> {
  for (let end = offset; end > 0; ) {
    const start = boundaryBefore(log, end - 1);
    yield* [...log.entries(start, end)].reverse();
    end = start;
  }
}
