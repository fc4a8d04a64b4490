import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { ifExists, UserError } from '../../base/errors';
import { isBinary } from '../../base/text/diff';
import { formatBytes } from '../../base/text/format';

const MAX_FILE_BYTES = 50_000_000;

export function readTextBytes(file: string): Buffer {
  const stats = ifExists(() => fs.statSync(file));
  if (!stats) throw new UserError(`${file} does not exist.`);
  if (!stats.isFile()) throw new UserError(`${file} is not a regular file.`);
  if (stats.size > MAX_FILE_BYTES)
    throw new UserError(
      `${file} has ${formatBytes(stats.size)}, and the limit is ${formatBytes(MAX_FILE_BYTES)}. Use grep.`,
    );
  const bytes = fs.readFileSync(file);
  if (!getBOMEncoding(bytes) && isBinary(bytes)) throw new UserError(`${file} is not text.`);
  return bytes;
}

/** Decodes a file so that encoding gives the same bytes back, byte-order mark included. An unknown encoding is read byte for byte. */
function losslessCodec(bytes: Buffer): { text: string; encode(text: string): Buffer; isUnknown?: boolean } {
  const marked = bytes.length % 2 === 0 && getBOMEncoding(bytes);
  if (marked === 'utf-16le' || marked === 'utf-16be') {
    const ordered = (units: Buffer) => (marked === 'utf-16be' ? Buffer.from(units).swap16() : units);
    return { text: ordered(bytes).toString('utf16le'), encode: (text) => ordered(Buffer.from(text, 'utf16le')) };
  }
  const encoding = isUtf8(bytes) ? 'utf8' : 'latin1';
  return {
    text: bytes.toString(encoding),
    encode: (text) => Buffer.from(text, encoding),
    isUnknown: encoding !== 'utf8',
  };
}

/** Replaces the one place that holds `before`, with any line ends. New lines end as those around them do. */
export function replaceOnce(bytes: Buffer, before: string, after: string): Buffer {
  const { text, encode, isUnknown } = losslessCodec(bytes);
  if (isUnknown && /[^\0-\x7f]/.test(before + after))
    throw new UserError('The file is not UTF-8, so only ASCII text can be replaced in it.');
  const [plain, wanted] = [text.replaceAll('\r\n', '\n'), before.replaceAll('\r\n', '\n')];
  const found = plain.indexOf(wanted);
  if (found < 0) throw new UserError('old_str is not in the file. View the file, and copy the text exactly.');
  if (plain.includes(wanted, found + 1))
    throw new UserError('old_str is in the file more than once. Add lines around it, so that it fits one place.');
  const advance = (from: number, steps: number) => {
    let at = from;
    for (let step = 0; step < steps; step++) at += text.startsWith('\r\n', at) ? 2 : 1;
    return at;
  };
  const start = advance(0, found);
  const nextBreak = text.indexOf('\n', start);
  const lineEnd = text[(nextBreak < 0 ? text.lastIndexOf('\n') : nextBreak) - 1] === '\r' ? '\r\n' : '\n';
  return encode(text.slice(0, start) + after.replace(/\r?\n/g, lineEnd) + text.slice(advance(start, wanted.length)));
}
