import { parse } from 'yaml';
import { decodeText } from './decode';

export const MAX_YAML_BYTES = 1_000_000;
export const MAX_YAML_ALIASES = 100;

/** Every scalar but null comes back as a string, since an id such as `1234e56` would otherwise turn into a number. Throws on bad input. */
export function parseYaml(bytes: Uint8Array): unknown {
  if (bytes.length > MAX_YAML_BYTES) throw new Error('it is larger than the limit of 1 MB');
  return parse(decodeText(bytes).replace(/\r\n?/g, '\n'), {
    schema: 'failsafe',
    customTags: ['null'],
    maxAliasCount: MAX_YAML_ALIASES,
    logLevel: 'error',
  });
}
