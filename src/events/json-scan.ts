/** Parsing takes memory for each open bracket, so a record that nests deeper is not parsed. */
export const MAX_PARSED_NESTING = 10_000;

const [QUOTE, BACKSLASH, SPACE, LETTER_U] = [0x22, 0x5c, 0x20, 0x75];
const ESCAPABLE = new Set(Buffer.from('"\\/bfnrt'));
// In ASCII each closing bracket is two after its opening one.
const isOpening = (byte: number) => byte === 0x7b || byte === 0x5b;
const isClosing = (byte: number) => byte === 0x7d || byte === 0x5d;

export interface Scan {
  end: number;
  /** What would close the object, if it was cut short. */
  closing: string;
  isTooDeep: boolean;
}

/** Follows the object that begins at `start` to its closing brace, or to `limit`. */
export function scanObject(bytes: Buffer, start: number, limit: number): Scan {
  const closers: number[] = [];
  let inString = false;
  let at = start;
  do {
    const byte = bytes[at++] as number;
    if (inString) {
      if (byte === BACKSLASH) at++;
      else if (byte === QUOTE) inString = false;
    } else if (byte === QUOTE) inString = true;
    else if (isClosing(byte)) closers.pop();
    else if (isOpening(byte) && closers.push(byte + 2) > MAX_PARSED_NESTING)
      return { end: limit, closing: '', isTooDeep: true };
  } while (at < limit && closers.length > 0);
  return {
    end: Math.min(at, limit),
    closing: (inString ? '"' : '') + String.fromCharCode(...closers.reverse()),
    isTooDeep: false,
  };
}

/** Counting brackets is many times faster than following strings, and nearly always settles it. */
export function nestsTooDeep(bytes: Buffer): boolean {
  let count = 0;
  for (const bracket of '{[')
    for (let at = bytes.indexOf(bracket); at >= 0 && count <= MAX_PARSED_NESTING; at = bytes.indexOf(bracket, at + 1))
      count++;
  return count > MAX_PARSED_NESTING && scanObject(bytes, Math.max(0, bytes.indexOf('{')), bytes.length).isTooDeep;
}

const CONTROL_ESCAPES = Array.from({ length: SPACE }, (_, code) =>
  Buffer.from(JSON.stringify(String.fromCharCode(code)).slice(1, -1)),
);
const LONGEST_ESCAPE = 6;

const isEscape = (bytes: Buffer, at: number) =>
  bytes[at + 1] === LETTER_U
    ? /^[0-9a-f]{4}$/i.test(bytes.toString('latin1', at + 2, at + 6))
    : ESCAPABLE.has(bytes[at + 1] as number);

/** JSON text with NULs dropped and, inside strings, raw control characters and stray backslashes escaped. */
export function mendStrings(bytes: Buffer): Buffer {
  let mended = Buffer.allocUnsafe(bytes.length + LONGEST_ESCAPE);
  let length = 0;
  let inString = false;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (byte === 0) continue;
    if (length + LONGEST_ESCAPE > mended.length) mended = Buffer.concat([mended], mended.length * 2);
    if (inString && byte < SPACE) {
      for (const part of CONTROL_ESCAPES[byte] as Buffer) mended[length++] = part;
      continue;
    }
    mended[length++] = byte;
    if (byte === QUOTE) inString = !inString;
    else if (inString && byte === BACKSLASH)
      mended[length++] = isEscape(bytes, at) ? (bytes[++at] as number) : BACKSLASH;
  }
  return mended.subarray(0, length);
}
