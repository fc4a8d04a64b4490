import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { UserError } from '../../base/errors';
import { decodeText } from '../../base/text/decode';
import { formatBytes, plural } from '../../base/text/format';
import { readRange } from '../../store/home/log';
import type { LineRange } from './targets';

/** More text than any window holds. */
export const MOST_TEXT_BYTES = 16e6;
/** Anthropic's limit, the lowest of the providers'. */
const MOST_IMAGE_BYTES = 5e6;
export const SNIFFED_BYTES = 8192;

const IMAGE_SIGNATURES = Object.entries({
  'image/png': /^\x89PNG\r\n/,
  'image/jpeg': /^\xff\xd8\xff/,
  'image/gif': /^GIF8[79]a/,
  'image/webp': /^RIFF.{4}WEBP/s,
});

export const imageTypeOf = (bytes: Buffer): string | undefined =>
  IMAGE_SIGNATURES.find(([, signature]) => signature.test(bytes.toString('latin1', 0, 12)))?.[0];

export function assertImageSize(bytes: number): void {
  if (bytes > MOST_IMAGE_BYTES)
    throw new UserError(`is ${formatBytes(bytes)}, and an image may have ${formatBytes(MOST_IMAGE_BYTES)}.`);
}

export function isNotText(bytes: Buffer): boolean {
  const head = decodeText(bytes.subarray(0, SNIFFED_BYTES));
  const controls = head.match(/[\x01-\x07\x0e-\x1a]/g)?.length ?? 0;
  return head.includes('\0') || head.startsWith('%PDF-') || controls > head.length / 20 || Boolean(imageTypeOf(bytes));
}

/** The first bytes of a file, and its size. It never waits on a pipe or a device. */
export function readStart(file: string, limit: number): { bytes: Buffer; size: number } {
  const fd = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  try {
    const stats = fs.fstatSync(fd);
    if (!stats.isFile()) throw new UserError('is not a regular file.');
    return { bytes: readRange(fd, 0, Math.min(limit, stats.size)), size: stats.size };
  } finally {
    fs.closeSync(fd);
  }
}

export const textOfFile = (bytes: Buffer): string => decodeText(bytes).replaceAll('\r\n', '\n');

/** A range that runs past the end stops there, and `lines` says where. `isWhole` is false for the start of a file. */
export function selectLines(
  text: string,
  { first, last }: LineRange,
  isWhole: boolean,
): { text: string; lines: string } {
  if (first < 1 || last < first)
    throw new UserError('is not a range: lines count from 1, and the lower number comes first.');
  const all = text.replace(/\n$/, '').split('\n');
  if (!isWhole && last >= all.length)
    throw new UserError(`reaches past the first ${formatBytes(MOST_TEXT_BYTES)} of the file, which is the limit.`);
  if (first > all.length)
    throw new UserError(`starts past the end of the file, which has ${plural(all.length, 'line')}.`);
  return {
    text: all.slice(first - 1, last).join('\n'),
    lines: `${first}-${Math.min(last, all.length)} of ${isWhole ? all.length : 'more'}`,
  };
}

/** Text between tags that say what it is. The text cannot close them, so it cannot pass for another file or for the user. */
export function labelled(name: string, attributes: Record<string, string | undefined>, text?: string): string {
  const listed = Object.entries(attributes).flatMap(([key, value]) =>
    value ? ` ${key}=${JSON.stringify(value)}` : [],
  );
  if (text === undefined) return `<${name}${listed.join('')}/>`;
  const tag = text.includes(`</${name}`) ? `${name}-${digestOf(text).slice(0, 8)}` : name;
  return `<${tag}${listed.join('')}>\n${text.replace(/\n$/, '')}\n</${tag}>`;
}

export const digestOf = (content: string | Buffer): string => createHash('sha256').update(content).digest('hex');
