import { getEnvironmentData, setEnvironmentData } from 'node:worker_threads';

export const MASK = '[redacted]';

/** A shorter piece of a key is often only its vendor's prefix. */
const SHORTEST_PIECE = 12;
const ELLIPSIS = /(\s*(?:…|\.{3})\s*)/;

const longestFirst = (given: readonly string[]) => [...new Set(given)].sort((a, b) => b.length - a.length);

let keys = (getEnvironmentData('keys') ?? []) as readonly string[];

export const knownKeys = (): readonly string[] => keys;

/** From now on `mask` hides these, on this thread and on each thread that it starts. */
export function rememberKeys(more: readonly string[]): void {
  keys = longestFirst([...keys, ...more]);
  setEnvironmentData('keys', keys);
}

/** Copilot and tools clip text too, which leaves the start or the end of a key beside the cut. */
function maskPieces(text: string, key: string): string {
  const [head, tail] = [key.slice(0, SHORTEST_PIECE), key.slice(-SHORTEST_PIECE)];
  if (key.length <= SHORTEST_PIECE || !(text.includes(head) || text.includes(tail))) return text;
  const maskEnd = (part: string) => {
    const start = part.lastIndexOf(head);
    return start >= 0 && key.startsWith(part.slice(start)) ? part.slice(0, start) + MASK : part;
  };
  const maskStart = (part: string) => {
    const end = part.indexOf(tail) + tail.length;
    return end >= tail.length && key.endsWith(part.slice(0, end)) ? MASK + part.slice(end) : part;
  };
  return text.split(ELLIPSIS).map(maskEnd).map(maskStart).join('');
}

/** The text with `MASK` in place of each known key, and of each of `others`. Call it before clipping the text. */
export const mask = (text: string, others?: readonly string[]): string =>
  (others ? longestFirst([...keys, ...others]) : keys).reduce(
    (masked, key) => maskPieces(masked.replaceAll(key, MASK), key),
    text,
  );

/** Masks each string in plain data. What holds no key is returned itself, so `!==` tells whether there was one. */
export function maskAll<T>(value: T): T {
  if (keys.length === 0) return value;
  if (typeof value === 'string') return mask(value) as T;
  if (typeof value !== 'object' || value === null) return value;
  let copy: T | undefined;
  for (const name in value) {
    const masked = maskAll(value[name]);
    if (Object.is(masked, value[name])) continue;
    copy ??= (Array.isArray(value) ? [...value] : { ...value }) as T;
    copy[name] = masked;
  }
  return copy ?? value;
}
