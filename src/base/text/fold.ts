import { inert } from './inert';

/** Text as a reader takes it in: nothing invisible, and any run of white space as one space. */
export const flatten = (text: string): string =>
  inert(text)
    .normalize()
    .replace(/\s{2,}|[^\S ]/g, ' ')
    .trim();

// Sigma is the one letter whose lower case depends on its neighbours.
export const lowerCase = (text: string): string => text.toLowerCase().replaceAll('ς', 'σ');

/** The form in which a query and a text are compared. It holds no line break. */
export const fold = (text: string): string => lowerCase(flatten(text));

/** A quote inside a word is text, as in `log("x")`. One that is still open runs to the end. */
const TERM = /["“](.+?)(?:["”](?=\s|$)|$)|\S+/gs;

/** The words and the quoted phrases of a query, folded. */
export const termsOf = (query: string): string[] =>
  Array.from(fold(query).matchAll(TERM), ([word, quoted = word]) => quoted.trim()).filter(Boolean);
