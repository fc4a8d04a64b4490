import fs from 'node:fs';
import styles from 'ansi-styles';
import * as v from 'valibot';
import { decodeText } from '../text/decode';
import { ROLES } from '../text/roles';
import { lowerCaseText, parseConfig, SECTION } from './parse';
import { BUILT_IN_THEMES, type ThemeSource } from './theme';

const COLOUR = 'must be a number from 0 to 255, or "#rrggbb" in quotes';
const BASE = `must be one of ${[...BUILT_IN_THEMES.keys()].join(', ')}`;

const colour = v.pipe(
  lowerCaseText(COLOUR),
  v.regex(/^(?:1?\d?\d|2[0-4]\d|25[0-5]|#[\da-f]{3}|#?[\da-f]{6})$/, COLOUR),
  v.transform((value) => (value.length > 3 ? String(styles.hexToAnsi256(value)) : value)),
);

const schema = v.strictObject(
  {
    extends: v.optional(v.pipe(lowerCaseText(BASE), v.picklist([...BUILT_IN_THEMES.keys()], BASE)), 'dark'),
    palette: v.optional(v.record(v.string(), colour, SECTION), {}),
    roles: v.optional(
      v.record(
        v.picklist(ROLES, `is not a role. The roles are ${ROLES.join(', ')}`),
        lowerCaseText('must be words such as "black on yellow bold"'),
        SECTION,
      ),
      {},
    ),
  },
  SECTION,
);

// YAML takes `red: #ff0000` for a key with a comment, which no one who writes a theme means.
const BARE_HEX = /^(\s+[^\s#:]+:[ \t]+)(#(?:[\da-f]{3}){1,2})(?=\s|$)/gim;

/** What a user's theme leaves out comes from the theme that it extends. */
export function readOwnTheme(file: string): ThemeSource {
  const own = parseConfig(file, Buffer.from(decodeText(fs.readFileSync(file)).replace(BARE_HEX, '$1"$2"')), schema);
  const base = BUILT_IN_THEMES.get(own.extends) as ThemeSource;
  return { palette: { ...base.palette, ...own.palette }, roles: { ...base.roles, ...own.roles } };
}
