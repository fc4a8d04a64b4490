/** A Bloom filter of each run of four bytes in a text. It lets a search pass over most sessions unread. */

const GRAM_BYTES = 4;
const TEXT_BYTES_FOR_EACH_BYTE = 8;

const bitOf = (gram: number, bytes: number) => Math.floor(((Math.imul(gram, 0x9e3779b1) >>> 0) * bytes) / 2 ** 29);

export function bloomOf(text: Buffer): Buffer {
  const bloom = Buffer.alloc(Math.ceil(text.length / TEXT_BYTES_FOR_EACH_BYTE) + 1);
  for (let at = 0, gram = 0; at < text.length; at++) {
    gram = (gram << 8) | (text[at] as number);
    const bit = bitOf(gram, bloom.length);
    bloom[bit >>> 3] = (bloom[bit >>> 3] as number) | (1 << (bit & 7));
  }
  return bloom;
}

export function gramsOf(folded: string): number[] {
  const needle = Buffer.from(folded);
  return Array.from({ length: Math.max(0, needle.length - GRAM_BYTES + 1) }, (_, at) => needle.readInt32BE(at));
}

/** False only if the text, whose filter is at this place in `bytes`, cannot hold the needle. An empty filter passes all. */
export function mayHold(bytes: Buffer, start: number, length: number, grams: readonly number[]): boolean {
  for (const gram of length > 0 ? grams : []) {
    const bit = bitOf(gram, length);
    if (((bytes[start + (bit >>> 3)] as number) & (1 << (bit & 7))) === 0) return false;
  }
  return true;
}
