import { isFields, isTooDeep, MAX_NESTING } from '../base/fields';
import { encodeEvent } from '../events/encode';
import { type ByteSource, endOf, type LogEvent } from '../events/record';
import type { Line } from './line';

const BYTE_ORDER_MARK = Buffer.from('\ufeff');
const LINE_FEED = Buffer.from('\n');

function shallow(value: unknown, depth = 0): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (depth >= MAX_NESTING) return `(nested more than ${MAX_NESTING} deep)`;
  return isFields(value)
    ? Object.fromEntries(Object.entries(value).map(([key, child]) => [key, shallow(child, depth + 1)]))
    : Object.values(value).map((child) => shallow(child, depth + 1));
}

function piecesOf({ rewritten, source, offset, length, margin }: Line): Buffer[] {
  if (!rewritten) {
    // The mark is only allowed on line 1, which this line may be leaving.
    const start =
      offset === margin && source.read(0, BYTE_ORDER_MARK.length).equals(BYTE_ORDER_MARK)
        ? BYTE_ORDER_MARK.length
        : offset - margin;
    return [source.read(start, offset + length - start), LINE_FEED];
  }
  return [Buffer.from(encodeEvent(isTooDeep(rewritten) ? (shallow(rewritten) as LogEvent) : rewritten))];
}

/** The repaired log, from the first line that is not already in place. With `keepsStart` false, from its start. */
export function renderLog(lines: Line[], log: ByteSource, keepsStart: boolean): { at: number; bytes: Buffer } {
  let at = 0;
  let kept = 0;
  for (const line of keepsStart ? lines : []) {
    if (line.rewritten || line.offset - line.margin !== at || endOf(line) === log.size) break;
    at = endOf(line) + 1;
    kept++;
  }
  const bytes = Buffer.concat(lines.slice(kept).flatMap(piecesOf));
  // A log that only lacks its last line feed is appended to.
  const rest = log.size - at;
  const isAppended = keepsStart && rest < bytes.length && log.read(at, rest).equals(bytes.subarray(0, rest));
  return isAppended ? { at: log.size, bytes: bytes.subarray(rest) } : { at, bytes };
}
