import { eastAsianWidth } from 'get-east-asian-width';

const COMBINING = /[\p{Mn}\p{Me}\p{Cf}\u1160-\u11ff]/u;
const PRINTABLE_ASCII = /^[ -~]*$/;

/** Terminal columns of one code point. */
export function codePointWidth(code: number): 0 | 1 | 2 {
  if (code < 0x300 || (code >= 0x2190 && code < 0x2300) || (code >= 0x2500 && code < 0x25fd)) return 1;
  if (code >= 0x4e00 && code <= 0x9fff) return 2;
  return COMBINING.test(String.fromCodePoint(code)) ? 0 : eastAsianWidth(code);
}

export function textWidth(text: string): number {
  if (PRINTABLE_ASCII.test(text)) return text.length;
  let width = 0;
  for (const character of text) width += codePointWidth(character.codePointAt(0) as number);
  return width;
}

/** The longest start of the text that fits in `columns`. */
export function takeColumns(text: string, columns: number): string {
  let width = 0;
  let end = 0;
  for (const character of text) {
    width += codePointWidth(character.codePointAt(0) as number);
    if (width > columns) break;
    end += character.length;
  }
  return text.slice(0, end);
}

export const ellipsize = (text: string, columns: number): string =>
  takeColumns(text, columns).length === text.length ? text : `${takeColumns(text, columns - 1)}…`;

export const padColumns = (text: string, columns: number): string =>
  text + ' '.repeat(Math.max(0, columns - textWidth(text)));
