import * as v from 'valibot';
import { messageOf, UserError } from '../errors';
import { isFields } from '../fields';
import { parseYaml } from '../text/yaml';
import { DEFAULT_SETTINGS, type Settings } from './settings';

/** Keys in any letter case mean the same, and a key with no value is one that was left out. */
const tidied = (value: unknown): unknown =>
  isFields(value)
    ? Object.fromEntries(
        Object.entries(value).flatMap(([key, child]) =>
          child === '' || child === null ? [] : [[key.toLowerCase(), tidied(child)]],
        ),
      )
    : value;

/** Reads a file that the user wrote. An error names the file, the key and what is expected there. */
export function parseConfig<T>(file: string, bytes: Uint8Array, schema: v.GenericSchema<unknown, T>): T {
  let value: unknown;
  try {
    value = tidied(parseYaml(bytes) || {});
  } catch (error) {
    throw new UserError(`${file} is not valid YAML: ${messageOf(error)}`);
  }
  const result = v.safeParse(schema, value);
  if (result.success) return result.output;
  const [issue] = result.issues;
  const problem = issue.expected === 'never' ? 'is not a known key' : issue.message;
  throw new UserError(`${file}: ${v.getDotPath(issue) ?? 'the file'} ${problem}.`);
}

export const lowerCaseText = (expected: string) => v.pipe(v.string(expected), v.trim(), v.toLowerCase());
export const SECTION = 'must be a list of `key: value` lines';

const SWITCH = 'must be true or false';
const onOff = v.pipe(
  lowerCaseText(SWITCH),
  v.picklist(['true', 'yes', 'on', 'false', 'no', 'off'], SWITCH),
  v.transform((word) => ['true', 'yes', 'on'].includes(word)),
);

const TOKENS = 'must be a number of tokens, such as 128000 or 128k';
const tokens = v.pipe(
  lowerCaseText(TOKENS),
  v.regex(/^(?:\d{1,3}(?:[,_ ]\d{3})+|\d+|\d+(?:\.\d+)?[km])$/, TOKENS),
  v.transform((word) =>
    Math.round(
      Number.parseFloat(word.replace(/[,_ ]/g, '')) * (word.endsWith('m') ? 1e6 : word.endsWith('k') ? 1e3 : 1),
    ),
  ),
  v.minValue(1000, 'must be at least 1000 tokens'),
);

const PERCENT = 'must be a percentage from 10 to 100';
const percent = v.pipe(
  lowerCaseText(PERCENT),
  v.regex(/^\d+(?:\.\d+)? ?%?$/, PERCENT),
  v.transform(Number.parseFloat),
  v.minValue(10, PERCENT),
  v.maxValue(100, PERCENT),
);

const schema = v.strictObject(
  {
    theme: v.optional(v.string('must be the name of a theme')),
    bell: v.optional(onOff),
    notifications: v.optional(onOff),
    mouse: v.optional(onOff),
    limits: v.optional(v.record(v.string(), tokens, SECTION)),
    compaction: v.optional(v.strictObject({ start_at: v.optional(percent), wait_at: v.optional(percent) }, SECTION)),
  },
  SECTION,
);

export function parseSettings(file: string, bytes: Uint8Array): Settings {
  const { compaction, ...rest } = parseConfig(file, bytes, schema);
  const startAt = compaction?.start_at ?? DEFAULT_SETTINGS.compaction.startAt;
  const waitAt = compaction?.wait_at ?? DEFAULT_SETTINGS.compaction.waitAt;
  if (startAt > waitAt)
    throw new UserError(`${file}: compaction.start_at (${startAt}) must not be above compaction.wait_at (${waitAt}).`);
  return { ...DEFAULT_SETTINGS, ...rest, compaction: { startAt, waitAt } };
}
