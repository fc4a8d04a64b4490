const MAX_CHARACTERS = 100;
const COLOUR = String.raw`\\u001b\[[0-9;?]*[a-z]`;
const WIDE_SPACE = String.raw`\xc2[\x80-\xa0]|\xe2[\x80\x81][\x80-\xbf]|\xe3\x80\x80|\xe1\x9a\x80|\xef\xbb\xbf`;
const GAP = String.raw`(?:[\x00-\x20]|\\[nrtfb]|${COLOUR}|\\u[0-9a-f]{4}|${WIDE_SPACE}|</?[a-z_]+>)+`;
const WORD = /^[\p{L}\p{N}]/u;

const hex = (code: number, digits: number) => code.toString(16).padStart(digits, '0');
const asBytes = (text: string) => Array.from(Buffer.from(text), (byte) => `\\x${hex(byte, 2)}`).join('');
const asEscapes = (text: string) => Array.from(text.split(''), (unit) => `\\\\u${hex(unit.charCodeAt(0), 4)}`).join('');

/** Each way in which JSON may spell one folded character with its accents. */
function spellings(character: string): string {
  if (/^[a-z0-9]$/.test(character)) return character;
  const cases = [character, character.toUpperCase(), ...({ σ: 'ς', ß: 'ẞ' }[character] ?? '')];
  const forms = new Set(cases.flatMap((form) => [form.normalize('NFC'), form.normalize('NFD')]));
  const written = [...forms].flatMap((form) => [asBytes(form), asEscapes(form)]);
  if ('"\\/'.includes(character)) written.push(asBytes(`\\${character}`));
  // A writer that escapes an accent leaves its ASCII letter as it is.
  for (const form of forms) if (/^[a-z]./is.test(form)) written.push(form[0] + asEscapes(form.slice(1)));
  return `(?:${written.join('|')})`;
}

/**
 * A pattern over a log's bytes, with ASCII case ignored, that fits wherever the folded phrase may be. It also fits keys and
 * ids, so what it finds has to be decoded and checked. ripgrep and JavaScript read it alike.
 */
export function rawPattern(needle: string): string {
  const characters = (needle.match(/ |\P{M}\p{M}*|\p{M}+/gu) ?? []).slice(0, MAX_CHARACTERS);
  const parts = characters.map((character, at) => {
    if (character === ' ') return GAP;
    const previous = characters[at - 1] ?? ' ';
    const mayChangeColour = previous !== ' ' && !(WORD.test(previous) && WORD.test(character));
    return (mayChangeColour ? `(?:${COLOUR})*` : '') + spellings(character);
  });
  return parts.join('');
}
