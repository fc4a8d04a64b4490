/**
 * A session's index on disk: one line with a checksum, the head as JSON on the next, and then each list's bytes. The
 * head says where those are, so a reader takes only the lists that it needs.
 */

import fs from 'node:fs';
import path from 'node:path';
import { crc32 } from 'node:zlib';
import { atBestEffort } from '../../base/errors';
import type { CacheFolders } from '../cache';
import { storeCacheDir, writeCacheFile } from '../cache';
import { readRange } from '../home/log';
import type { MessageText } from './fold';

/** Where some bytes are in an index file, and their checksum. */
export type Section = [at: number, bytes: number, checksum: number];

const [TAB, LINE_FEED] = [9, 10];
const FIRST_READ_BYTES = 16_384;

export const indexDir = (folders: CacheFolders): string => path.join(storeCacheDir(folders), 'index');

export const indexFile = (folders: CacheFolders, id: string): string => indexDir(folders) + path.sep + id;

/** The ids of the sessions that have an index, up to date or not. */
export const indexedIds = (folders: CacheFolders): Set<string> =>
  new Set(atBestEffort(() => fs.readdirSync(indexDir(folders))));

function withFile<T>(file: string, use: (fd: number) => T): T | undefined {
  return atBestEffort(() => {
    const fd = fs.openSync(file, 'r');
    try {
      return use(fd);
    } finally {
      fs.closeSync(fd);
    }
  });
}

/** Undefined if the file is gone or damaged, or has been replaced by one with other bytes there. */
export function readSection(file: string, [at, bytes, checksum]: Section): Buffer | undefined {
  const read = bytes === 0 ? Buffer.alloc(0) : withFile(file, (fd) => readRange(fd, at, bytes));
  return read && crc32(read) === checksum ? read : undefined;
}

/** The head, and where each list is. Undefined if the file is missing or damaged. */
export function readHead<Head, Name extends string>(
  file: string,
): { head: Head; sections: Record<Name, Section> } | undefined {
  return withFile(file, (fd) => {
    const first = readRange(fd, 0, FIRST_READ_BYTES);
    const start = first.indexOf('\n') + 1;
    const [length = 0, checksum] = first.toString('latin1', 0, start).split(' ').map(Number);
    const end = Math.min(start + length, fs.fstatSync(fd).size);
    const json = end <= first.length ? first.subarray(start, end) : readRange(fd, start, end - start);
    if (crc32(json) !== checksum) return undefined;
    const { head, lists } = JSON.parse(json.toString());
    return { head, sections: sectionsFrom<Name>(end, lists) };
  });
}

function sectionsFrom<Name extends string>(start: number, lists: [Name, number, number][]): Record<Name, Section> {
  let at = start;
  return Object.fromEntries(
    lists.map(([name, bytes, checksum]) => [name, [(at += bytes) - bytes, bytes, checksum]]),
  ) as Record<Name, Section>;
}

/** Undefined if it could not be written. */
export function writeIndexFile<Name extends string>(
  file: string,
  head: unknown,
  contents: readonly [Name, Buffer[]][],
): Record<Name, Section> | undefined {
  const lists = contents.map(([name, parts]): [Name, number, number] => [
    name,
    parts.reduce((sum, { length }) => sum + length, 0),
    parts.reduce((sum, part) => (part.length > 0 ? crc32(part, sum) : sum), 0),
  ]);
  const json = Buffer.from(JSON.stringify({ head, lists }));
  const prefix = Buffer.from(`${json.length} ${crc32(json)}\n`);
  const isWritten = writeCacheFile(file, [prefix, json, ...contents.flatMap(([, parts]) => parts)]);
  return isWritten ? sectionsFrom(prefix.length + json.length, lists) : undefined;
}

/** Messages are lines of plain text, which a search can look through without parsing. */
export const messageLine = ({ turn, offset, length, kind, text }: MessageText): string =>
  `${turn} ${offset} ${length} ${kind}\t${text}\n`;

export function messageIn(line: string): MessageText {
  const textAt = line.indexOf('\t');
  const [turn, offset, length, kind] = line.slice(0, textAt).split(' ');
  return {
    turn: Number(turn),
    offset: Number(offset),
    length: Number(length),
    kind: kind as MessageText['kind'],
    text: line.slice(textAt + 1),
  };
}

/** Where each message is, without decoding its text. */
export function messageSpansIn(lines: Buffer): Omit<MessageText, 'text'>[] {
  const spans = [];
  for (let at = 0; at < lines.length; at = lines.indexOf(LINE_FEED, at) + 1)
    spans.push(messageIn(lines.toString('latin1', at, lines.indexOf(TAB, at) + 1)));
  return spans;
}
