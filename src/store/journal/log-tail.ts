import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { ifExists } from '../../base/errors';
import { appendBytes } from '../home/append';
import { readRange } from '../home/log';
import { changedMeanwhile, replaceByRename } from './file-state';

const GUARD_BYTES = 65_536;
const MAX_COPIED_BYTES = 16_000_000;

export const sizeOf = (file: string) => ifExists(() => fs.statSync(file).size) ?? 0;

/** The file's own bytes, whatever their encoding. */
export function readRaw(file: string, from: number, to = sizeOf(file)): Buffer {
  const fd = ifExists(() => fs.openSync(file, 'r'));
  if (fd === undefined) return Buffer.alloc(0);
  try {
    return readRange(fd, from, to - from);
  } finally {
    fs.closeSync(fd);
  }
}

export const guardAt = (file: string, at: number): string =>
  createHash('sha256')
    .update(readRaw(file, Math.max(0, at - GUARD_BYTES), at))
    .digest('hex');

/**
 * Replaces the `length` bytes from `at` to the end of a log in one atomic step: an append, a cut or a rename.
 * With `isSaved`, the journal holds both the old and the new bytes. A large log is then not copied: it is cut and
 * appended to, and a kill in between leaves a start of the new bytes, which a restore recognises.
 */
export function replaceTail(file: string, at: number, length: number, bytes: Buffer, isSaved = false): void {
  const isUnchanged = () => sizeOf(file) === at + length;
  if (!isUnchanged()) throw changedMeanwhile(file);
  if (length === 0) appendBytes(file, bytes);
  else if (bytes.length === 0) fs.truncateSync(file, at);
  else if (isSaved && at > MAX_COPIED_BYTES) {
    fs.truncateSync(file, at);
    appendBytes(file, bytes);
  } else {
    const mode = fs.statSync(file).mode & 0o777;
    const fill = (draft: string) => {
      if (at > 0) {
        fs.copyFileSync(file, draft, fs.constants.COPYFILE_FICLONE);
        fs.truncateSync(draft, at);
      }
      fs.writeFileSync(draft, bytes, { flag: 'a', mode, flush: true });
    };
    replaceByRename(fs.realpathSync(file), fill, isUnchanged);
  }
}
