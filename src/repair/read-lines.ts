import { isUtf8 } from 'node:buffer';
import { type Fields, fieldsOf, listOf, textOf } from '../base/fields';
import { formatBytes } from '../base/text/format';
import { decodeRecords } from '../events/decode';
import { type ByteSource, endOf, type LogEvent, type LogRecord } from '../events/record';
import { conformEvent, isTimestamp, isUuid } from './envelope';
import type { FindingSink, Note } from './findings';
import { dataOf, type Line, lineFactsOf, rewrite, uuidOf } from './line';
import { rescuedFrom } from './rescue';
import { isPassing, shapeOfEvent } from './shape';

/** The version whose schema the shapes come from. */
const KNOWN_VERSION = '1.0.102';
const SEPARATORS = ['\u2028', '\u2029'].map((character) => Buffer.from(character));
const MAX_LISTED_PROBLEMS = 4;

/** Each escape is matched, so that an escaped backslash hides the letters after it. */
const ESCAPE = /\\ud[89ab]..\\ud[c-f]..|\\(ud[89a-f]..)|\\./gi;
const hasLoneSurrogate = (bytes: Buffer) =>
  (bytes.includes('\\ud') || bytes.includes('\\uD')) &&
  [...bytes.toString('latin1').matchAll(ESCAPE)].some((match) => match[1]);

function spellingFault(bytes: Buffer): Omit<Note, 'at'> | undefined {
  if (!isUtf8(bytes))
    return {
      kind: 'invalid-utf8',
      cause: 'It has bytes that are not UTF-8, so Copilot drops the record.',
      remedy: 'Put U+FFFD in their place.',
    };
  if (SEPARATORS.some((separator) => bytes.includes(separator)))
    return {
      kind: 'raw-separator',
      cause: 'It has a raw U+2028 or U+2029, which Copilot 1.0.40 takes for the end of the line.',
      remedy: 'Write it as an escape.',
    };
  return hasLoneSurrogate(bytes)
    ? {
        kind: 'lone-surrogate',
        cause: 'It has half of a surrogate pair, which providers reject.',
        remedy: 'Put U+FFFD in its place.',
      }
    : undefined;
}

const LARGEST_NUMBER = 1e308;

/** JSON can spell a number, such as 1e999, that no double holds. This changes each in place, and says if there was one. */
function clampNumbers(event: LogEvent): boolean {
  let found = false;
  const objects: Fields[] = [event];
  for (const object of objects)
    for (const key in object) {
      const value = object[key];
      if (typeof value === 'object' && value) objects.push(value as Fields);
      else if (typeof value === 'number' && !Number.isFinite(value)) {
        object[key] = Math.sign(value) * LARGEST_NUMBER;
        found = true;
      }
    }
  return found;
}

/** Half a summary would stand for the whole history, so only messages and results are kept in part. */
function isWorthKeeping({ type, data }: LogEvent): boolean {
  const { content, result, toolCallId, toolRequests } = fieldsOf(data);
  if (type === 'tool.execution_complete') return Boolean(toolCallId && textOf(fieldsOf(result).content));
  const hasCalls = listOf(toolRequests).some((request) => fieldsOf(request).arguments);
  return (type === 'user.message' || type === 'assistant.message') && (hasCalls || textOf(content) !== '');
}

/** Copilot sends `transformedContent` in the place of a prompt, so one that was cut before the prompt's end has to go. */
function withWholePrompt(torn: LogEvent): LogEvent {
  const { transformedContent, ...data } = fieldsOf(torn.data);
  const isCut = Object.keys(fieldsOf(torn.data)).at(-1) === 'transformedContent' && !('id' in torn);
  return isCut && !textOf(transformedContent).includes(textOf(data.content)) ? { ...torn, data } : torn;
}

/** Turns a log into the lines that it should have, judging each record alone. */
export class LineReader {
  lines: Line[] = [];
  /** Where the last record ends. */
  #end = 0;
  #parentId: string | null = null;
  #timestamp: string;
  #isNewer = false;
  readonly #madeIds = new Set<string>();
  /** By message id, the replies that are put together from their streamed pieces. */
  readonly #streamed = new Map<unknown, Line>();

  constructor(
    private readonly file: string,
    private readonly source: ByteSource,
    private readonly notes: FindingSink,
    /** `isLive`: a writer may still finish the last line. */
    private readonly known: { createdAt: number; isLive: boolean },
  ) {
    this.#timestamp = new Date(known.createdAt).toISOString();
  }

  read(): Line[] {
    for (const record of decodeRecords(this.source)) {
      const margin = this.#marginBefore(record.offset, record.event !== undefined && !record.mended);
      if (record.event) this.#addEvent(record, record.event, margin);
      else this.#addDamage(record);
      this.#end = endOf(record);
    }
    this.#dropStreamedCopies();
    this.#marginBefore(this.source.size, true);
    const last = this.lines.at(-1);
    if (last && endOf(last) === this.source.size && !last.isTorn && !this.known.isLive)
      this.#fault(
        last.offset,
        'no-final-newline',
        'The last line has no end, so Copilot 1.0.40 writes on into it.',
        'Add a line feed.',
      );
    return this.lines;
  }

  #fault(offset: number, kind: string, cause: string, remedy: string): void {
    this.notes.faults.push({ at: { file: this.file, offset }, kind, cause, remedy });
  }

  /** How many bytes of blank lines to keep before a line that starts here. */
  #marginBefore(offset: number, isOwnLine: boolean): number {
    const from = this.#end === 0 ? 0 : this.#end + 1;
    if (offset <= from || !isOwnLine) return 0;
    const gap = this.source.read(this.#end, offset - this.#end).toString('latin1');
    if (/[^ \t\r\n]/.test(this.#end === 0 ? gap.replace(/^\xef\xbb\xbf/, '') : gap))
      this.#fault(from, 'not-an-event', 'The line has only invisible characters.', 'Remove it.');
    else if (this.#end === 0 || gap[0] === '\n') return offset - from;
    return 0;
  }

  #addDamage(record: Extract<LogRecord, { event?: undefined }>): void {
    const { offset, length, damage, salvage } = record;
    if (damage === 'unfinished' && this.known.isLive) this.#add(record, { type: '' }, 0);
    else if (damage === 'oversize') this.#addUnread(record);
    else if (salvage && isWorthKeeping(salvage)) {
      const kept = this.#addTorn(record, withWholePrompt(salvage));
      this.#rescue(record, { ...kept, leftOut: fieldsOf(salvage.data).transformedContent });
    } else if (this.#rescue(record, undefined)) return;
    else if (this.source.read(offset, 1)[0] === 0x7b && (salvage || damage !== 'unreadable'))
      this.#fault(
        offset,
        'torn-record',
        `A record${salvage ? ` (${salvage.type})` : ''} is cut short, and no message is left in it.`,
        'Remove it.',
      );
    else {
      const what = this.source.read(offset, Math.min(length, 100)).includes(0) ? 'NUL bytes' : 'text that is no event';
      this.#fault(offset, 'not-an-event', `The log has ${what} here (${formatBytes(length)}).`, 'Remove that.');
    }
  }

  #addTorn(record: LogRecord, left: LogEvent): LogEvent {
    const line = this.#add(record, left, 0);
    line.isTorn = true;
    clampNumbers(left);
    // The envelope comes last, so it is the first thing that a cut takes.
    const agentId = this.lines.at(-2)?.agent;
    const kept = this.#conformed(line, { agentId, ...left }, []);
    rewrite(line, kept);
    return kept;
  }

  /** Keeps what a message said in a record's bytes, as far as `kept` does not. Says if there was anything. */
  #rescue(record: LogRecord, kept: LogEvent | undefined): boolean {
    const events = rescuedFrom(this.source.read(record.offset, record.length), kept);
    for (const event of events) this.#addTorn(record, event);
    return events.length > 0;
  }

  /** Streamed pieces may be all that there is of a reply. */
  #addStreamed(record: LogRecord, event: LogEvent): void {
    const { messageId, deltaContent, parentToolCallId } = fieldsOf(event.data);
    const line = this.#streamed.get(messageId) ?? this.#add(record, event, 0);
    const content = textOf(fieldsOf(line.rewritten?.data).content) + textOf(deltaContent);
    const data = { messageId, content, parentToolCallId };
    this.#streamed.set(messageId, line);
    rewrite(line, this.#conformed(line, { ...event, type: 'assistant.message', data }, []));
  }

  #dropStreamedCopies(): void {
    if (this.#streamed.size === 0) return;
    const made = new Set(this.#streamed.values());
    const replies = this.lines.filter((line) => line.type === 'assistant.message' && !line.isUnread && !made.has(line));
    const whole = new Set(replies.filter((line) => !line.isTorn).map((line) => dataOf(line).messageId));
    const copies = new Set([...this.#streamed].flatMap(([id, line]) => (whole.has(id) ? line : [])));
    this.lines = this.lines.filter((line) => !copies.has(line));
  }

  /** Too long to parse, so it is kept as it is. Its start tells which call it answers. */
  #addUnread(record: LogRecord): void {
    const head = decodeRecords(this.source, record.offset, record.offset + 1000).next().value;
    const line = this.#add(record, (!head?.event && head?.salvage) || { type: '' }, 0);
    line.isUnread = true;
  }

  #addEvent(record: LogRecord & { mended: boolean }, event: LogEvent, margin: number): void {
    const { offset, length } = record;
    if (event.type === 'session.start')
      this.#isNewer =
        textOf(fieldsOf(event.data).copilotVersion).localeCompare(KNOWN_VERSION, 'en', { numeric: true }) > 0;
    if (isPassing(event.type) && event.ephemeral !== true && !this.#isNewer) {
      const isStreamed = event.type === 'assistant.message_delta' && textOf(fieldsOf(event.data).deltaContent) !== '';
      if (isStreamed) this.#addStreamed(record, event);
      this.#fault(
        offset,
        'passing-event',
        `This ${event.type} event is never meant to be stored, and Copilot 1.0.40 refuses it.`,
        isStreamed ? 'Remove it, and keep its text as a reply unless the log has that.' : 'Remove it.',
      );
      return;
    }
    const line = this.#add(record, event, margin);
    if (record.mended)
      this.#fault(
        offset,
        'not-one-line',
        `This ${event.type} record lacks its type or is not one line of valid JSON to itself, so Copilot drops it.`,
        'Write it as one.',
      );
    const spelling = spellingFault(this.source.read(offset, length));
    if (spelling) this.notes.faults.push({ ...spelling, at: line });
    const problems = clampNumbers(event) ? ['a number is out of range'] : [];
    const conformed = this.#conformed(line, event, problems);
    if (problems.length > 0) {
      const listed =
        problems.slice(0, MAX_LISTED_PROBLEMS).join(', ') + (problems.length > MAX_LISTED_PROBLEMS ? ', and more' : '');
      this.#fault(
        offset,
        'bad-field',
        `Copilot refuses this ${event.type}: ${listed}.`,
        'Put in the nearest valid value.',
      );
    }
    if (!record.mended && !spelling && problems.length === 0) return;
    rewrite(line, conformed);
    // Two records with a hole between them may parse as one.
    if (record.mended) this.#rescue(record, conformed);
  }

  #add({ offset, length }: LogRecord, event: LogEvent, margin: number): Line {
    const { type, id, agent, callIds } = lineFactsOf(event);
    const line = { file: this.file, source: this.source, offset, length, margin, type, id, agent, callIds };
    this.lines.push(line);
    return line;
  }

  /** The same bytes may stand for two events, as when one prompt was typed twice. */
  #idFor({ offset, length }: Line): string {
    let id = uuidOf(this.source.read(offset, length));
    if (this.#madeIds.has(id)) id = uuidOf(id + this.#madeIds.size);
    this.#madeIds.add(id);
    return id;
  }

  /** Copilot checks nothing in an event of a type that it does not know. */
  #conformed(line: Line, event: LogEvent, problems: string[]): LogEvent {
    const shape = shapeOfEvent(event.type);
    let made: string | undefined;
    const newId = () => (made ??= this.#idFor(line));
    const around = { newId, parentId: this.#parentId, timestamp: this.#timestamp };
    const conformed = shape ? conformEvent(event, shape, around, { problems, allowsNewValues: this.#isNewer }) : event;
    if (shape || isUuid(conformed.id)) this.#parentId = conformed.id as string;
    if (shape || isTimestamp(conformed.timestamp)) this.#timestamp = conformed.timestamp as string;
    return conformed;
  }
}
