import { constants } from 'node:buffer';
import { isFields, parseJson } from '../base/fields';
import { mendStrings, scanObject } from './json-scan';
import { asEvent, type LogEvent, type LogRecord } from './record';

/** Quotes inside a JSON string are escaped, so this cannot be part of anyone's text. */
const RECORD_START = /\{\s{0,40}"type"\s{0,4}:\s{0,4}"[\w.]{1,80}"\s{0,4},\s{0,40}"data"\s{0,4}:(?=\s{0,4}\{)/g;
const BYTE_ORDER_MARK = '\xef\xbb\xbf';
const SHORTEST_EVENT = '{"type":"","id":0}'.length;
const BRACE = 0x7b;
/** How many times over a run may be scanned in search of records that hold other records. */
const SCANS_OF_A_RUN = 4;

const isSpace = (byte: number | undefined) => byte === 0x20 || byte === 10 || byte === 13 || byte === 9;

function trimmedEnd(bytes: Buffer, start: number, limit: number): number {
  let end = limit;
  while (end > start && isSpace(bytes[end - 1])) end--;
  return end;
}

/** The first row whose keys are all in a record's data gives its type. */
const TYPES_BY_KEYS: [type: string | undefined, ...keys: string[]][] = [
  ['user.message', 'transformedContent'],
  ['assistant.message', 'toolRequests'],
  ['tool.execution_complete', 'toolCallId', 'success'],
  ['tool.execution_start', 'toolCallId', 'toolName'],
  ['session.compaction_complete', 'summaryContent', 'success'],
  ['session.start', 'sessionId', 'startTime'],
  ['system.message', 'role', 'content'],
  ['assistant.reasoning', 'reasoningId'],
  ['skill.invoked', 'name', 'path', 'content'],
  [undefined, 'kind'],
  ['user.message', 'delivery'],
  ['user.message', 'attachments'],
  ['assistant.message', 'messageId', 'content'],
  ['user.message', 'content'],
];

export const typeByKeys = (has: (key: string) => boolean): string | undefined =>
  TYPES_BY_KEYS.find(([, ...keys]) => keys.every(has))?.[0];

/** Also a record that has lost its type. The envelope tells it from an object inside another record. */
function asSalvagedEvent(value: unknown): LogEvent | undefined {
  if (!isFields(value) || typeof value.type === 'string') return asEvent(value);
  const { data } = value;
  const type = isFields(data) && ('timestamp' in value || 'parentId' in value) && typeByKeys((key) => key in data);
  return type ? { ...value, type } : undefined;
}

function parseBytes(bytes: Buffer, closing = ''): LogEvent | undefined {
  if (bytes.length + closing.length < SHORTEST_EVENT) return undefined;
  const json =
    bytes.includes('"type"') || bytes.includes('"data"') || bytes.includes(0) ? mendStrings(bytes) : undefined;
  return json && json.length < constants.MAX_STRING_LENGTH / 2
    ? asSalvagedEvent(parseJson(json.toString() + closing))
    : undefined;
}

const CONTENT_KEY = '"content":"';
const CONTENT_END = /",\s?"\w+":|"\}/;

/** As when someone has typed a quotation into a message by hand. */
function withQuotesEscaped(bytes: Buffer): Buffer | undefined {
  const text = bytes.toString('latin1');
  const start = text.indexOf(CONTENT_KEY) + CONTENT_KEY.length;
  const length = start < CONTENT_KEY.length ? -1 : text.slice(start).search(CONTENT_END);
  if (length < 0) return undefined;
  const content = text.slice(start, start + length).replace(/\\.|"/gs, (found) => (found === '"' ? '\\"' : found));
  return Buffer.from(text.slice(0, start) + content + text.slice(start + length), 'latin1');
}

/** Closes a record where it was cut or, if that is no good, earlier: before its last key, before its envelope, or after its text. */
function closeTorn(torn: Buffer): LogEvent | undefined {
  if (torn.length < SHORTEST_EVENT) return undefined;
  const brokenEscape =
    /\\(?:u[0-9a-f]{0,3})?\0*$/i.exec(torn.toString('latin1', Math.max(0, torn.length - 8)))?.[0].length ?? 0;
  const content = torn.indexOf(CONTENT_KEY);
  const afterContent = content < 0 ? -1 : torn.indexOf('",', content + CONTENT_KEY.length);
  for (const end of [
    torn.length - brokenEscape,
    torn.length,
    torn.lastIndexOf(',"'),
    torn.lastIndexOf(',"id"'),
    afterContent,
  ]) {
    const event = end > 0 && parseBytes(torn.subarray(0, end), scanObject(torn, 0, end).closing);
    if (event) return event;
  }
  // After a hole, the quotes may be those of another record.
  const escaped = torn.includes(0) ? undefined : withQuotesEscaped(torn);
  return escaped && escaped.length > torn.length ? parseBytes(escaped) : undefined;
}

function* salvagePiece(piece: Buffer, base: number): Generator<LogRecord> {
  let reported = 0;
  function* junkUpTo(limit: number): Generator<LogRecord> {
    if (reported === limit) return;
    const end = trimmedEnd(piece, reported, limit);
    const isFiller =
      end - reported < 1000 &&
      !/[^ \t\r\n]/.test(piece.toString('latin1', reported, end).replaceAll(BYTE_ORDER_MARK, ''));
    while (reported < end && isSpace(piece[reported])) reported++;
    if (isFiller) return;
    // A record with one bad byte is junk as a whole, and may still have its message.
    const salvage = piece[reported] === BRACE ? closeTorn(piece.subarray(reported, end)) : undefined;
    yield { offset: base + reported, length: end - reported, damage: salvage ? 'torn' : 'unreadable', salvage };
  }
  for (let at = piece.indexOf(BRACE); at >= 0; ) {
    const { end, closing, isTooDeep } = scanObject(piece, at, piece.length);
    const event = closing || isTooDeep ? undefined : parseBytes(piece.subarray(at, end));
    if (event || closing || isTooDeep) {
      yield* junkUpTo(at);
      reported = end;
      const bytes = piece.subarray(at, trimmedEnd(piece, at, end));
      const span = { offset: base + at, length: bytes.length };
      if (event) yield { ...span, event, mended: true };
      else yield isTooDeep ? { ...span, damage: 'oversize' } : { ...span, damage: 'torn', salvage: closeTorn(bytes) };
    }
    at = piece.indexOf(BRACE, end);
  }
  yield* junkUpTo(piece.length);
}

const MAY_PRECEDE_VALUE = Buffer.from(':,[');

/** Finds the records in a run of lines that are not sound, in time linear in its length. */
export function* salvageRecords(bytes: Buffer, base: number): Generator<LogRecord> {
  let budget = bytes.length * SCANS_OF_A_RUN;
  const wholeAt = (index: number) => {
    const { end, closing, isTooDeep } = scanObject(bytes, index, bytes.length);
    budget -= end - index;
    return { end, event: closing || isTooDeep ? undefined : parseBytes(bytes.subarray(index, end)) };
  };
  let start = 0;
  for (const { index } of bytes.toString('latin1').matchAll(RECORD_START)) {
    if (index < start) continue;
    // A record may hold what looks like another, as in a tool's arguments. That stands where a value does, and has no envelope.
    const whole = budget >= 0 ? wholeAt(index) : undefined;
    const isValue = index > start && MAY_PRECEDE_VALUE.includes(bytes[index - 1] as number);
    if (whole && isValue && !(whole.event && ('timestamp' in whole.event || 'parentId' in whole.event))) continue;
    if (index > start) yield* salvagePiece(bytes.subarray(start, index), base + start);
    if (whole?.event) yield { offset: base + index, length: whole.end - index, event: whole.event, mended: true };
    start = whole?.event ? whole.end : index;
  }
  yield* salvagePiece(bytes.subarray(start), base + start);
}
