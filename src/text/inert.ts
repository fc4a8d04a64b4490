import stripAnsi from 'strip-ansi';

const ACTIVE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff]/g;
const ACTIVE_IN_JSON = /[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

/** Text that cannot act on a terminal: no escape sequence, control or bidi character. Tabs and line feeds stay. */
export const inert = (text: string): string =>
  stripAnsi(text)
    .replace(/\r\n?|[\u2028\u2029]/g, '\n')
    .replace(ACTIVE, '')
    .toWellFormed();

/** The start of a text as one inert line. Its cost does not depend on the length of the text. */
export const oneLine = (text: string, maxLength = 300): string =>
  inert(text.trimStart().slice(0, maxLength * 4))
    .replace(/\s+/g, ' ')
    .slice(0, maxLength)
    .toWellFormed()
    .trim();

/** JSON with the same value, in which every character that could act on a terminal or split a line is escaped. */
export const inertJson = (value: unknown, indent?: number): string =>
  JSON.stringify(value, null, indent).replace(
    ACTIVE_IN_JSON,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
