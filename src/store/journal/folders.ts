import fs from 'node:fs';
import path from 'node:path';
import { statQuietly } from '../stamp';

/** The topmost folder that writing this file would have to make. */
export function topMissingFolder(file: string): string | undefined {
  const dir = path.dirname(file);
  if (dir === file || statQuietly(dir)?.isDirectory()) return undefined;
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
