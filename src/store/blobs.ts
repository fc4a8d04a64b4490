import { createHash, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { ifExists } from '../runtime/errors';
import { makePrivateDir, namesIn, PRIVATE_FILE } from './files';
import { dataDir } from './layout';

const blobsDir = (home: string) => path.join(dataDir(home), 'blobs');

export const hashOf = (bytes: Uint8Array | string): string => createHash('sha256').update(bytes).digest('hex');

export const blobFile = (home: string, hash: string): string => path.join(blobsDir(home), hash.slice(0, 2), hash);

/** Undefined if the copy is gone or no longer has its hash. */
export function readBlob(home: string, hash: string): Buffer | undefined {
  const bytes = ifExists(() => fs.readFileSync(blobFile(home, hash)));
  return bytes && hashOf(bytes) === hash ? bytes : undefined;
}

/** Whether a sound copy is there already. Its time is renewed, so that a collection that is under way spares it. */
export function reuseBlob(home: string, hash: string): boolean {
  ifExists(() => fs.utimesSync(blobFile(home, hash), new Date(), new Date()));
  return readBlob(home, hash) !== undefined;
}

export function writeBlob(home: string, hash: string, bytes: Buffer): void {
  const file = blobFile(home, hash);
  const draft = `${file}.${randomUUID()}`;
  makePrivateDir(path.dirname(file));
  try {
    fs.writeFileSync(draft, bytes, { mode: PRIVATE_FILE });
    fs.renameSync(draft, file);
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
  }
}

export interface Blob {
  file: string;
  bytes: number;
}

/** Also the drafts that a kill left behind, whose names are no hash. */
export const listBlobs = (home: string): Blob[] =>
  namesIn(blobsDir(home)).flatMap((prefix) =>
    namesIn(path.join(blobsDir(home), prefix)).map((name) => {
      const file = path.join(blobsDir(home), prefix, name);
      return { file, bytes: ifExists(() => fs.lstatSync(file).size) ?? 0 };
    }),
  );

export const totalBytes = (blobs: readonly Blob[]): number => blobs.reduce((sum, { bytes }) => sum + bytes, 0);
