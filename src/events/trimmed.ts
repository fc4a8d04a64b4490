/**
 * How a trim is written into an event. Copilot sends a few fields and keeps those that it does not know, so the sent
 * fields are replaced, and their original values move to a field of ours in the same event.
 */
import { type Fields, fieldsOf, isFields, listOf, positive, textOf } from '../base/fields';
import type { LogEvent } from './record';

export const TRIM_FIELD = 'ctxdeckTrimmed';
const TRIM_VERSION = 1;

/** What one trim took off one message. The figures that were logged up to the time `until` still include it. */
export interface Saving {
  until: number;
  tokens: number;
}

/** What the model gets from now on. */
export interface Clearing {
  text: string;
  /** The positions of the attachments, or of a result's images, that are still sent. */
  kept: readonly number[];
}

const filtered = (items: unknown, kept: readonly number[]) =>
  Array.isArray(items) ? items.filter((_, at) => kept.includes(at)) : undefined;

/** The fields that Copilot sends, each by its path in the event's data, with its new value. */
function replacements({ type, data }: LogEvent, { text, kept }: Clearing): [path: string, value: unknown][] {
  const { attachments, success, error, result } = fieldsOf(data);
  // `content` is the prompt as it was typed, which Copilot shows and does not send.
  if (type === 'user.message')
    return [
      ['transformedContent', text],
      ['attachments', filtered(attachments, kept)],
    ];
  if (type === 'system.notification') return [['content', text]];
  return [
    [success === false && textOf(fieldsOf(error).message) ? 'error.message' : 'result.content', text],
    ['result.binaryResultsForLlm', filtered(fieldsOf(result).binaryResultsForLlm, kept)],
  ];
}

const valueAt = (data: Fields, path: string): unknown =>
  path.split('.').reduce<unknown>((value, key) => fieldsOf(value)[key], data);

function withValue(data: Fields, path: string, value: unknown): Fields {
  const [key, inner] = path.split('.') as [string, string?];
  return { ...data, [key]: inner ? { ...fieldsOf(data[key]), [inner]: value } : value };
}

/** Whether its sent fields are where Copilot reads them. In any other event a trim could not keep the originals. */
export function canTrim({ data }: LogEvent): boolean {
  const { result, error, success } = fieldsOf(data);
  return [result, error].every((part) => isFields(part ?? {})) && (!error || typeof success === 'boolean');
}

/** An event that was trimmed before keeps its first originals. */
export function trimmedEvent(event: LogEvent, clearing: Clearing, saving: Saving): LogEvent {
  let data = fieldsOf(event.data);
  const earlier = fieldsOf(data[TRIM_FIELD]);
  const original = { ...fieldsOf(earlier.original) };
  for (const [path, value] of replacements(event, clearing)) {
    const old = valueAt(data, path);
    if (value === undefined || value === old) continue;
    if (!(path in original)) original[path] = old ?? null;
    data = withValue(data, path, value);
  }
  const savings = [...listOf(earlier.savings), saving];
  return { ...event, data: { ...data, [TRIM_FIELD]: { version: TRIM_VERSION, savings, original } } };
}

/** The data of a trimmed event as it first was. */
export const untrimmed = (data: Fields): Fields =>
  Object.entries(fieldsOf(fieldsOf(data[TRIM_FIELD]).original)).reduce(
    (restored, [path, value]) => withValue(restored, path, value),
    data,
  );

export const savingsIn = (data: Fields): Saving[] =>
  listOf(fieldsOf(data[TRIM_FIELD]).savings)
    .map(fieldsOf)
    .map(({ until, tokens }) => ({ until: positive(until) ?? 0, tokens: positive(tokens) ?? 0 }));
