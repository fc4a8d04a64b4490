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

/** What a terminal would act on, draw as nothing, or draw as a plain space. */
const UNSEEN = /(?![\t\n ])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\p{Emoji_Modifier}\u2800]|\u20e3/gu;
const CONTROL_NAMES: Record<string, string> = { '\x07': 'BEL', '\t': 'TAB', '\n': 'LF', '\r': 'CR', '\x1b': 'ESC' };

const spelledOut = (character: string) =>
  `⟨${CONTROL_NAMES[character] ?? `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`}⟩`;

/** Inert text from which nothing is left out: what cannot be seen is named, as in ⟨ESC⟩ or ⟨U+202E⟩. Tabs and line feeds stay. */
export const visible = (text: string): string => text.replace(UNSEEN, spelledOut);

/** The same on one line, however long. */
export const visibleLine = (text: string): string => visible(text).replace(/[\t\n]/g, spelledOut);
