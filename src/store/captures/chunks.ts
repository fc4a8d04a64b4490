import { createHash } from 'node:crypto';

const LARGE_FILE_BYTES = 4 << 20;
/** A chunk is about 2 to the power of this. A large file gets larger ones, so that it does not take thousands of files. */
const [USUAL_BITS, LARGE_BITS] = [13, 16];

/** A fixed random number for each byte. With other numbers, new copies would share nothing with the saved ones. */
const gearTable = () =>
  Int32Array.from({ length: 256 }, (_, byte) => createHash('sha256').update(String(byte)).digest().readInt32BE());

let gear: Int32Array | undefined;

/** Content-defined chunking with a gear hash: the cuts follow the content, so an edit changes only the chunks near it. */
export function chunksOf(bytes: Buffer): Buffer[] {
  const table = (gear ??= gearTable());
  const bits = bytes.length > LARGE_FILE_BYTES ? LARGE_BITS : USUAL_BITS;
  const [shortest, longest] = [1 << (bits - 1), 1 << (bits + 2)];
  const chunks: Buffer[] = [];
  for (let start = 0; start < bytes.length; ) {
    const limit = Math.min(bytes.length, start + longest);
    let end = Math.min(limit, start + shortest);
    for (let hash = 0; end < limit; ) {
      hash = ((hash << 1) + (table[bytes[end++] as number] as number)) | 0;
      if (hash >>> (33 - bits) === 0) break;
    }
    chunks.push(bytes.subarray(start, end));
    start = end;
  }
  return chunks;
}
