import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { ifExists } from '../../base/errors';
import { namesIn, writePrivate } from '../../base/files';
import { dataDir } from '../home/layout';
import { chunksOf } from './chunks';

/** A larger file is saved as a list of chunks, each a blob of its own, so that its versions share them. */
const WHOLE_BYTES = 32_768;
const CHUNK_LIST = '.chunks';
const HASH_BYTES = 32;

const blobsDir = (home: string) => path.join(dataDir(home), 'blobs');

export const hashOf = (bytes: Uint8Array | string): string => createHash('sha256').update(bytes).digest('hex');

const blobFile = (home: string, hash: string) => path.join(blobsDir(home), hash.slice(0, 2), hash);

const readFile = (file: string) => ifExists(() => fs.readFileSync(file));

/** The blobs that this content is made of. None if it is saved whole. */
export function chunkHashesOf(home: string, hash: string): string[] {
  const list = readFile(blobFile(home, hash) + CHUNK_LIST) ?? Buffer.alloc(0);
  return Array.from({ length: list.length / HASH_BYTES }, (_, at) =>
    list.toString('hex', at * HASH_BYTES, (at + 1) * HASH_BYTES),
  );
}

/** Undefined if the copy is gone or no longer has its hash. */
export function readBlob(home: string, hash: string): Buffer | undefined {
  const whole = readFile(blobFile(home, hash));
  if (whole && hashOf(whole) === hash) return whole;
  const joined = Buffer.concat(chunkHashesOf(home, hash).flatMap((chunk) => readFile(blobFile(home, chunk)) ?? []));
  return hashOf(joined) === hash ? joined : undefined;
}

/** Returns how many bytes it added. A sound copy only has its time renewed, so that a collection under way spares it. */
function keep(file: string, bytes: Buffer): number {
  if (fs.existsSync(file)) {
    ifExists(() => fs.utimesSync(file, new Date(), new Date()));
    if (readFile(file)?.equals(bytes)) return 0;
  }
  writePrivate(file, bytes, { flush: false });
  return bytes.length;
}

/** Returns how many bytes the store has grown by. */
export function saveBlob(home: string, hash: string, bytes: Buffer): number {
  if (bytes.length <= WHOLE_BYTES) return keep(blobFile(home, hash), bytes);
  const chunks = chunksOf(bytes).map((chunk) => ({ chunk, hash: hashOf(chunk) }));
  const added = chunks.reduce((sum, { chunk, hash }) => sum + keep(blobFile(home, hash), chunk), 0);
  return added + keep(blobFile(home, hash) + CHUNK_LIST, Buffer.from(chunks.map(({ hash }) => hash).join(''), 'hex'));
}

export interface Blob {
  file: string;
  /** That of a draft, which a kill left behind, matches no content. */
  hash: string;
  bytes: number;
}

export const listBlobs = (home: string): Blob[] =>
  namesIn(blobsDir(home)).flatMap((prefix) =>
    namesIn(path.join(blobsDir(home), prefix)).map((name) => {
      const file = path.join(blobsDir(home), prefix, name);
      return { file, hash: path.basename(name, CHUNK_LIST), bytes: ifExists(() => fs.lstatSync(file).size) ?? 0 };
    }),
  );

export const totalBytes = (blobs: readonly Blob[]): number => blobs.reduce((sum, { bytes }) => sum + bytes, 0);
