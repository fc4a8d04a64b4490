import fs from 'node:fs';
import path from 'node:path';

const QUIET = { throwIfNoEntry: false };

export function lstatQuietly(file: string): fs.Stats | undefined {
  try {
    return fs.lstatSync(file, QUIET);
  } catch {
    return undefined;
  }
}

/** The topmost folder that writing this file would have to make. */
export function topMissingFolder(file: string): string | undefined {
  const dir = path.dirname(file);
  if (dir === file || lstatQuietly(dir)?.isDirectory()) return undefined;
  return topMissingFolder(dir) ?? dir;
}

/** Removes the folders of a file that is gone, up to and including `top`, as far as they are empty. */
export function pruneFolders(file: string, top: string | undefined): void {
  if (!top) return;
  for (let dir = path.dirname(file); dir === top || dir.startsWith(top + path.sep); dir = path.dirname(dir)) {
    try {
      fs.rmdirSync(dir);
    } catch {
      if (fs.existsSync(dir)) return;
    }
  }
}

/** Makes a rename in this folder outlast a power cut. Windows cannot open a folder, and needs no such step. */
export function flushFolder(dir: string): void {
  let fd: number | undefined;
  try {
    fd = fs.openSync(dir, 'r');
    fs.fsyncSync(fd);
  } catch {
    // The rename itself has happened.
  } finally {
    if (fd !== undefined) fs.closeSync(fd);
  }
}
