import styles from 'ansi-styles';
import * as z from 'zod/mini';
import { messageOf, UserError } from '../errors';
import { isFields } from '../fields';
import { decodeText } from '../text/decode';
import { ROLES } from '../text/roles';
import { parseYaml } from '../text/yaml';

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
function parseConfig<T>(file: string, bytes: Uint8Array, schema: z.ZodMiniType<T>): T {
  let value: unknown;
  try {
    value = tidied(parseYaml(bytes) || {});
  } catch (error) {
    throw new UserError(`${file} is not valid YAML: ${messageOf(error)}`);
  }
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const issue = result.error.issues[0] as z.core.$ZodIssue;
  const unknown = issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [];
  const cause = issue.code === 'invalid_key' ? issue.issues[0] : issue;
  const problem = unknown.length > 0 ? 'is not a known key' : cause?.message;
  throw new UserError(`${file}: ${[...issue.path, ...unknown].join('.') || 'the file'} ${problem}.`);
}

/** Text that fits the pattern, in any letter case, and what it stands for. */
const word = <T>(pattern: RegExp, expected: string, read: (text: string) => T) =>
  z.pipe(z.string(expected).check(z.trim(), z.toLowerCase(), z.regex(pattern, expected)), z.transform(read));

const SECTION = 'must be a list of `key: value` lines';

const onOff = word(/^(?:true|yes|on|false|no|off)$/, 'must be true or false', (it) => /true|yes|on/.test(it));

const tokens = word(
  /^(?:\d{1,3}(?:[,_ ]\d{3})+|\d+|\d+(?:\.\d+)?[km])$/,
  'must be a number of tokens, such as 128000 or 128k',
  (it) =>
    Math.round(Number.parseFloat(it.replace(/[,_ ]/g, '')) * (it.endsWith('m') ? 1e6 : it.endsWith('k') ? 1e3 : 1)),
).check(z.gte(1000, 'must be at least 1000 tokens'));

const PERCENT = 'must be a percentage from 10 to 100';
const percent = word(/^\d+(?:\.\d+)? ?%?$/, PERCENT, Number.parseFloat).check(z.gte(10, PERCENT), z.lte(100, PERCENT));

const CREDITS = 'must be a number of credits above 0, such as 1500';
const credits = word(
  /^(?:\d{1,3}(?:[,_ ]\d{3})+|\d+)(?:\.\d+)?k?(?: ?(?:cr|credits))?$/,
  CREDITS,
  (it) => Number.parseFloat(it.replace(/[,_ ]/g, '')) * (it.includes('k') ? 1e3 : 1),
).check(z.gt(0, CREDITS));

const settings = z.partial(
  z.strictObject(
    {
      theme: z.string('must be the name of a theme'),
      bell: onOff,
      notifications: onOff,
      mouse: onOff,
      budget: credits,
      limits: z.record(z.string(), tokens, SECTION),
      compaction: z.partial(z.strictObject({ start_at: percent, wait_at: percent }, SECTION)),
    },
    SECTION,
  ),
);

export const parseSettings = (file: string, bytes: Uint8Array) => parseConfig(file, bytes, settings);

const colour = word(
  /^(?:1?\d?\d|2[0-4]\d|25[0-5]|#[\da-f]{3}|#?[\da-f]{6})$/,
  'must be a number from 0 to 255, or "#rrggbb" in quotes',
  (value) => (value.length > 3 ? String(styles.hexToAnsi256(value)) : value),
);

const role = z
  .string()
  .check(z.regex(new RegExp(`^(?:${ROLES.join('|')})$`), `is not a role. The roles are ${ROLES.join(', ')}`));

// YAML takes `red: #ff0000` for a key with a comment, which no one who writes a theme means.
const BARE_HEX = /^(\s+[^\s#:]+:[ \t]+)(#(?:[\da-f]{3}){1,2})(?=\s|$)/gim;

/** `bases` are the names of the themes that it may extend. */
export function parseTheme(file: string, bytes: Uint8Array, bases: readonly string[]) {
  const parts = {
    extends: word(new RegExp(`^(?:${bases.join('|')})$`), `must be one of ${bases.join(', ')}`, String),
    palette: z.record(z.string(), colour, SECTION),
    roles: z.record(role, word(/./, 'must be words such as "black on yellow bold"', String), SECTION),
  };
  const quoted = Buffer.from(decodeText(bytes).replace(BARE_HEX, '$1"$2"'));
  return parseConfig(file, quoted, z.partial(z.strictObject(parts, SECTION)));
}
