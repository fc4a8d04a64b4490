import { createHash } from 'node:crypto';
import { type Fields, fieldsOf, listOf, optionalText, textOf } from '../base/fields';
import { decodeRecords } from '../events/decode';
import { type ByteSource, endOf, type LogEvent, type Span } from '../events/record';

/** One line of the repaired log. It keeps little of a sound record, whose bytes stay on disk. */
export interface Line extends Span {
  file: string;
  source: ByteSource;
  type: string;
  id: string;
  /** Set on a sub-agent's events. */
  agent?: string;
  /** The calls that a reply makes, or the one that a tool's event is about. */
  callIds: readonly string[];
  /** The blank lines before it, which stay too. */
  margin: number;
  /** What to write instead of its bytes. */
  rewritten?: LogEvent;
  /** It was cut short, and this is what is left. */
  isTorn?: boolean;
  /** It is past the limit on a line's size. Only its type and its call are known. */
  isUnread?: boolean;
}

const NO_CALLS: readonly string[] = [];

function callIdsOf(type: string, data: Fields): readonly string[] {
  if (type === 'assistant.message')
    return listOf(data.toolRequests).map((request) => textOf(fieldsOf(request).toolCallId));
  return type.startsWith('tool.') ? [textOf(data.toolCallId)] : NO_CALLS;
}

export function lineFactsOf(event: LogEvent): Pick<Line, 'type' | 'id' | 'agent' | 'callIds'> {
  const data = fieldsOf(event.data);
  const agent = optionalText(event.agentId) ?? optionalText(data.parentToolCallId);
  return { type: event.type, id: textOf(event.id), agent, callIds: callIdsOf(event.type, data) };
}

export const bytesOf = (line: Line): Buffer => line.source.read(line.offset, line.length);

export const eventOf = (line: Line): LogEvent =>
  line.rewritten ?? (decodeRecords(line.source, line.offset, endOf(line)).next().value?.event as LogEvent);

export const dataOf = (line: Line): Fields => fieldsOf(eventOf(line).data);

export function rewrite(line: Line, event: LogEvent): void {
  Object.assign(line, lineFactsOf(event), { rewritten: event });
}

export const rewriteData = (line: Line, changes: Fields): void =>
  rewrite(line, { ...eventOf(line), data: { ...dataOf(line), ...changes } });

/** A new line, reported at the place of `beside`. */
export const lineBeside = (
  { file, source, offset }: Pick<Line, 'file' | 'source' | 'offset'>,
  event: LogEvent,
): Line => ({
  ...lineFactsOf(event),
  file,
  source,
  offset,
  length: 0,
  margin: 0,
  rewritten: event,
});

/** A UUID that is the same each time, so that a record which was recovered once is recognised. */
export const uuidOf = (seed: Buffer | string): string =>
  createHash('sha256')
    .update(seed)
    .digest('hex')
    .replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');
