// An editor may save a log as UTF-16, PowerShell appends in it, and Copilot appends UTF-8 to whatever it finds.
// So one log can change its encoding at any record.

type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

/** `{"` in UTF-16. Big-endian has one more NUL in front. */
export const UTF_16_OPENING = '{\0"\0';

const LOG_START = /^(?:\xff\xfe|\xfe\xff|\0?(?:[\r\n ]\0)*\{\0["\r\n ]\0)/;
const RECORD_START = /(?:\xef\xbb\xbf)?\{"(?:type|data|id)":|(?:\xff\xfe|\xfe\xff\0)?\{\0"\0(?:[a-z]\0){2}/g;

export const beginsAsUtf16 = (head: Buffer): boolean => LOG_START.test(head.toString('latin1'));

function decoded(bytes: Buffer, encoding: Encoding): Buffer {
  if (encoding === 'utf-8') return bytes;
  const units = Buffer.from(bytes.subarray(0, bytes.length - (bytes.length % 2)));
  const text = (encoding === 'utf-16be' ? units.swap16() : units).toString('utf16le').replace(/^\ufeff/, '');
  // An odd byte is the line feed that a writer of UTF-8 put first.
  return Buffer.from(bytes.length % 2 === 1 && bytes.at(-1) === 10 ? `${text}\n` : text);
}

/** A whole log as UTF-8, with each stretch of UTF-16 decoded and every other byte as it was. */
export function toUtf8(bytes: Buffer): Buffer {
  const text = bytes.toString('latin1');
  const pieces: Buffer[] = [];
  let start = 0;
  let encoding: Encoding = 'utf-8';
  if (LOG_START.test(text)) encoding = text[0] === '\0' || text[0] === '\xfe' ? 'utf-16be' : 'utf-16le';
  for (const { 0: found, index } of text.matchAll(RECORD_START)) {
    let next: Encoding = encoding;
    if (!found.includes('\0')) next = 'utf-8';
    else if (found[0] !== '{') next = found[0] === '\xfe' ? 'utf-16be' : 'utf-16le';
    else if (encoding === 'utf-8')
      next = text[index - 1] === '\0' && text[index - 2] !== '\0' ? 'utf-16be' : 'utf-16le';
    // Starting afresh at each record also gets back in step after a lost byte.
    const at = Math.max(start, next === 'utf-16be' && found[0] === '{' ? index - 1 : index);
    pieces.push(decoded(bytes.subarray(start, at), encoding));
    [start, encoding] = [at, next];
  }
  return Buffer.concat([...pieces, decoded(bytes.subarray(start), encoding)]);
}
