import { type Fields, fieldsOf, isFields, listOf, textOf } from '../base/fields';
import type { LogEvent } from '../events/record';
import { type Check, conform } from './shape';
import type { Shape } from './shapes';

const UUID = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
const TIMESTAMP = /^(\d{4}-\d\d-(\d\d))T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$/;

export const isUuid = (value: unknown): value is string => UUID.test(textOf(value));

export function isTimestamp(value: unknown): value is string {
  const [, date, day] = TIMESTAMP.exec(textOf(value)) ?? [];
  return date !== undefined && new Date(date).getUTCDate() === Number(day);
}

/** The same moment as Copilot writes it, if the value names one. */
export function asTimestamp(value: unknown): string | undefined {
  const time =
    typeof value === 'number' ? new Date(value) : new Date(/\d{4}/.test(textOf(value)) ? textOf(value) : Number.NaN);
  return isTimestamp(time.toJSON()) ? time.toJSON() : undefined;
}

/** What stands in for a part that an event has lost. */
export interface EventNeighbours {
  newId(): string;
  parentId: string | null;
  timestamp: string;
}

/** A blank would make these fields valid, but not right. */
function withInferred(type: string, data: Fields, given: Fields, newId: () => string): Fields {
  if (type === 'tool.execution_complete' && data.success === false && !/^(?:false|0)$/i.test(String(given.success)))
    return { ...data, success: !data.error };
  if (type !== 'assistant.message') return data;
  const named = (request: unknown) => (fieldsOf(request).name ? request : { ...fieldsOf(request), name: 'unknown' });
  return {
    ...data,
    messageId: data.messageId || newId(),
    toolRequests: data.toolRequests && listOf(data.toolRequests).map(named),
  };
}

/** The event itself if Copilot accepts it, and otherwise the nearest one that it does. */
export function conformEvent(event: LogEvent, shape: Shape, around: EventNeighbours, check: Check): LogEvent {
  const changes: Fields = {};
  const change = (key: string, expected: string, value: unknown) => {
    check.problems.push(`${key} is ${event[key] === undefined ? 'missing' : `not ${expected}`}`);
    changes[key] = value;
  };
  if (!isUuid(event.id)) change('id', 'a UUID', around.newId());
  if (!isTimestamp(event.timestamp))
    change('timestamp', 'a time with a zone', asTimestamp(event.timestamp) ?? around.timestamp);
  if (event.parentId !== null && !isUuid(event.parentId)) change('parentId', 'a UUID', around.parentId);
  if (event.agentId !== undefined && typeof event.agentId !== 'string')
    change('agentId', 'a string', event.agentId === null ? undefined : JSON.stringify(event.agentId));
  if (event.ephemeral !== undefined && typeof event.ephemeral !== 'boolean')
    change('ephemeral', 'a boolean', undefined);
  if (!isFields(event.data)) check.problems.push('data is not an object');
  // A message's text may stand in the place of its data, or beside it.
  const given = isFields(event.data) ? event.data : { content: event.data ?? event.content };
  const data = conform(given, shape, 'data', check) as Fields;
  if (data !== event.data) changes.data = withInferred(event.type, data, given, around.newId);
  return check.problems.length > 0 ? { ...event, ...changes } : event;
}
