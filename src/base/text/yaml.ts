import { Lexer, parse } from 'yaml';
import { decodeText } from './decode';

export const MAX_YAML_BYTES = 1_000_000;
export const MAX_YAML_ALIASES = 100;
/** The parser takes time in the square of a mapping's keys, and stack for each level. */
const MAX_TOKENS = 10_000;
const MAX_OPEN_BRACKETS = 100;
/** Whatever a text this short holds, it is parsed at once. */
const UNCHECKED_LENGTH = 1000;

/** Throws if the file is past a limit. */
export function yamlText(bytes: Uint8Array): string {
  if (bytes.length > MAX_YAML_BYTES) throw new Error('it is larger than the limit of 1 MB');
  const text = decodeText(bytes);
  let [tokens, depth] = [0, 0];
  for (const token of text.length > UNCHECKED_LENGTH ? new Lexer().lex(text) : []) {
    depth += Number(token === '[' || token === '{') - Number(token === ']' || token === '}');
    if (depth > MAX_OPEN_BRACKETS) throw new Error(`it nests deeper than the limit of ${MAX_OPEN_BRACKETS}`);
    if (++tokens > MAX_TOKENS) throw new Error('it has more than the limit of 10,000 keys, values and marks');
  }
  return text;
}

/** Every scalar but null comes back as a string, since an id such as `1234e56` would otherwise turn into a number. Throws on bad input. */
export function parseYaml(bytes: Uint8Array): unknown {
  return parse(yamlText(bytes).replace(/\r\n?/g, '\n'), {
    schema: 'failsafe',
    customTags: ['null'],
    maxAliasCount: MAX_YAML_ALIASES,
    logLevel: 'error',
  });
}
