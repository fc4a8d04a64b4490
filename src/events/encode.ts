import { randomUUID } from 'node:crypto';
import type { Fields } from '../base/fields';
import { PRODUCER } from './entry';
import type { LogEvent } from './record';

/** An event before it has its place in a log. Only types that Copilot knows may be written. */
export interface NewEvent {
  type: string;
  data: Fields;
  id?: string;
}

const wellFormed = (_key: string, value: unknown) => (typeof value === 'string' ? value.toWellFormed() : value);

/** One line that every Copilot version accepts: 1.0.40 refuses raw U+2028 and U+2029, and chokes on a lone surrogate. */
export const encodeEvent = ({ type, data, ...rest }: LogEvent): string =>
  `${JSON.stringify({ type, data, ...rest }, wellFormed)
    .replaceAll('\u2028', '\\u2028')
    .replaceAll('\u2029', '\\u2029')}\n`;

/** Gives the drafts ids and times, chained from `parentId`, and returns their lines. */
export function encodeEvents(drafts: readonly NewEvent[], parentId: string | null): string {
  let parent = parentId;
  let lines = '';
  for (const { type, data, id = randomUUID() } of drafts) {
    lines += encodeEvent({ type, data, id, timestamp: new Date().toISOString(), parentId: parent });
    parent = id;
  }
  return lines;
}

export function sessionStart(sessionId: string, context: Fields | undefined, selectedModel?: string): NewEvent {
  const startTime = new Date().toISOString();
  return {
    type: 'session.start',
    data: { sessionId, version: 1, producer: PRODUCER, copilotVersion: '0.0.0', startTime, selectedModel, context },
  };
}
