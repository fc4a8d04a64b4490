import fs from 'node:fs';
import path from 'node:path';
import { Tiktoken } from 'tiktoken/lite';

/** The folder of the bundle. The build defines it, and puts the vocabulary there. */
declare const BUNDLE_DIR: string;

const GRAM_BYTES = 4;
const FILTER_BITS = 23;

/** The pattern that splits text into words on the first line. Then each token of o200k_base by rank, after its length. */
const readVocabulary = () => fs.readFileSync(path.join(BUNDLE_DIR, 'o200k_base.tokens'));

const slotOf = (gram: number, length: number) => Math.imul(gram + length, 0x9e3779b1) >>> (32 - FILTER_BITS);

/** Tells whether a token may be a part of one of these texts: each run of up to four bytes in it is. */
function filterOf(texts: readonly string[]): (bytes: Buffer, from: number, to: number) => boolean {
  const seen = new Uint8Array(1 << (FILTER_BITS - 3));
  const mark = (slot: number) => {
    seen[slot >>> 3] = (seen[slot >>> 3] as number) | (1 << (slot & 7));
  };
  for (const text of texts) {
    const bytes = Buffer.from(text);
    for (let at = 0, gram = 0; at < bytes.length; at++) {
      gram = (gram << 8) | (bytes[at] as number);
      mark(slotOf(gram & 0xffff, 2));
      mark(slotOf(gram & 0xffffff, 3));
      mark(slotOf(gram, GRAM_BYTES));
    }
  }
  return (bytes, from, to) => {
    const length = Math.min(GRAM_BYTES, to - from);
    for (let at = from, gram = 0; at < to && length > 1; at++) {
      gram = (gram << 8) | (bytes[at] as number);
      const slot = slotOf(gram, length);
      if (at - from + 1 >= length && ((seen[slot >>> 3] as number) & (1 << (slot & 7))) === 0) return false;
    }
    return true;
  };
}

/** In tiktoken's form, the tokens that can occur in these texts. */
function ranksFor(texts: readonly string[], tokens: Buffer): string {
  const mayOccur = filterOf(texts);
  const ranks: string[] = [];
  for (let at = 0, rank = 0; at < tokens.length; rank++) {
    const end = at + 1 + (tokens[at] as number);
    if (mayOccur(tokens, at + 1, end)) ranks.push(`${tokens.toString('base64', at + 1, end)} ${rank}`);
    at = end;
  }
  return ranks.join('\n');
}

export interface Tokenizer {
  encode(text: string): Uint32Array;
  free(): void;
}

/** A noncharacter, which marks the end of each word. */
const WORD_END = '\uffff';

/** tiktoken's pattern in JavaScript's dialect, which has no flags inside a pattern and another idea of white space. */
function wordsPattern(source: string): RegExp {
  const anyCase = (letters: string) => letters.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
  const translated = source
    .replace(/\(\?i:([^)]*)\)/g, (_, choices) => `(?:${anyCase(choices)})`)
    .replaceAll('\\s', '\\p{White_Space}')
    .replaceAll('\\S', '\\P{White_Space}');
  return new RegExp(translated, 'gu');
}

/**
 * The o200k_base encoding. With `texts`, it has only the tokens that can occur in them. It encodes those texts exactly
 * as the whole one does, and takes a fraction of its time and memory to load.
 */
export function encodingFor(texts?: readonly string[]): Tokenizer {
  const vocabulary = readVocabulary();
  const patternEnd = vocabulary.indexOf('\n');
  const ranks = texts
    ? ranksFor(texts, vocabulary.subarray(patternEnd + 1))
    : fs.readFileSync(path.join(BUNDLE_DIR, 'o200k_base.ranks'), 'latin1');
  // The text is split here, because tiktoken takes longer to compile that pattern than to count a full window.
  const words = wordsPattern(vocabulary.toString('utf8', 0, patternEnd));
  const tiktoken = new Tiktoken(ranks, {}, `[^${WORD_END}]+`);
  return {
    encode: (text) => tiktoken.encode_ordinary(text.match(words)?.join(WORD_END) ?? ''),
    free: () => tiktoken.free(),
  };
}
