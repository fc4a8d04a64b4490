import { type Fields, isFields } from '../base/fields';

/** A range of bytes in a log. */
export interface Span {
  offset: number;
  length: number;
}

export const endOf = (span: Span): number => span.offset + span.length;

/** A log as UTF-8 bytes. */
export interface ByteSource {
  readonly size: number;
  /** May return fewer bytes at the end of the log. */
  read(offset: number, length: number): Buffer;
}

export const bufferSource = (bytes: Buffer): ByteSource => ({
  size: bytes.length,
  read: (offset, length) => bytes.subarray(offset, offset + length),
});

/** One line of the log, as written. Only `type` has been checked. */
export type LogEvent = Fields & { type: string };

/**
 * `unfinished` is a last line with no end, which a live writer may still complete.
 * `torn` is the start of a record, and `unreadable` is anything else that holds no event.
 */
export type DamageKind = 'unfinished' | 'torn' | 'unreadable' | 'oversize';

export type LogRecord = Span &
  (
    | { event: LogEvent /** It was not a line of valid JSON to itself. */; mended: boolean }
    | { event?: undefined; damage: DamageKind /** What is left of a record that was cut short. */; salvage?: LogEvent }
  );

export const asEvent = (value: unknown): LogEvent | undefined =>
  isFields(value) && typeof value.type === 'string' && ('data' in value || 'id' in value)
    ? (value as LogEvent)
    : undefined;
