import type { Tokenizer } from './tiktoken';

export type CountTokens = (text: string) => number;

/** An instant figure, within about a tenth of the real count for code, prose and Chinese. */
export const estimateTokens: CountTokens = (text) => Math.ceil(Buffer.byteLength(text) / 4);

/** tiktoken is quadratic in a run of one character, so it only sees short pieces. */
const PIECE_LENGTH = 2000;
/** No window holds more than this. The rest of such a text is estimated. */
const COUNTED_LENGTH = 2_000_000;

function pieceEnd(text: string, start: number): number {
  const end = start + PIECE_LENGTH;
  if (end >= text.length) return text.length;
  const newline = text.slice(start, end).lastIndexOf('\n');
  if (newline > 0) return start + newline + 1;
  return (text.codePointAt(end - 1) as number) > 0xffff ? end - 1 : end;
}

function countWith(encoding: Tokenizer, text: string): number {
  let tokens = 0;
  let start = 0;
  let last = { piece: '', tokens: 0 };
  while (start < Math.min(text.length, COUNTED_LENGTH)) {
    const piece = text.slice(start, pieceEnd(text, start));
    if (piece !== last.piece) last = { piece, tokens: encoding.encode(piece).length };
    tokens += last.tokens;
    start += piece.length;
  }
  return tokens + estimateTokens(text.slice(start));
}

let counter: Promise<CountTokens> | undefined;

/** The o200k_base count of each text. It is quick to start and leaves no memory taken, so prefer it for a known batch. */
export async function countAll(texts: readonly string[]): Promise<Map<string, number>> {
  const count = await counter;
  if (count) return new Map(texts.map((text) => [text, count(text)]));
  const encoding = (await import('./tiktoken')).encodingFor(
    texts.map((text) => text.slice(0, COUNTED_LENGTH + PIECE_LENGTH)),
  );
  try {
    return new Map(texts.map((text) => [text, countWith(encoding, text)]));
  } finally {
    encoding.free();
  }
}

/** The o200k_base counter for any text. Loading blocks, and takes 70 MB: never call this on the thread that paints. */
export const loadTokenizer = (): Promise<CountTokens> =>
  (counter ??= import('./tiktoken').then(({ encodingFor }) => {
    const encoding = encodingFor();
    return (text) => countWith(encoding, text);
  }));
