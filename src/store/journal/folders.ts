import fs from 'node:fs';
import path from 'node:path';
import { atBestEffort } from '../../base/errors';
import { finishRespelling, isThereAsSpelled, respell } from '../../base/letter-case';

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

/** By the folder's path. */
export type FolderModes = Record<string, number>;

/** The modes of a file's folders, up to and including `top`. */
export function folderModesOf(
  file: string,
  top: string,
  modeOf = (dir: string) => lstatQuietly(dir)?.mode,
): FolderModes {
  const dir = path.dirname(file);
  const mode = modeOf(dir);
  return {
    ...(dir === top || dir === file ? {} : folderModesOf(dir, top, modeOf)),
    ...(mode === undefined ? {} : { [dir]: mode & 0o7777 }),
  };
}

/** Makes those of a file's folders that are missing as they once were, so that a private one comes back private. */
export function remakeFolders(file: string, modes: FolderModes | undefined): void {
  const dir = path.dirname(file);
  if (!modes || dir === file || lstatQuietly(dir)) return;
  remakeFolders(dir, modes);
  // The file has yet to be written in it.
  const mode = modes[dir] === undefined ? undefined : modes[dir] | 0o700;
  fs.mkdirSync(dir, { mode });
  if (mode) fs.chmodSync(dir, mode);
  // Root, as in a container, must not leave a folder of its own in someone's project.
  const { uid, gid } = fs.statSync(path.dirname(dir));
  if (process.getuid?.() === 0) atBestEffort(() => fs.chownSync(dir, uid, gid));
}

/** Makes a folder, or removes it. One that is not empty stays. One in another letter case is renamed, and not removed. */
export function setFolder(dir: string, mode: number, exists: boolean): void {
  const inside = path.join(dir, 'file');
  if (exists) {
    finishRespelling(dir);
    remakeFolders(inside, { [dir]: mode });
    respell(dir);
  } else if (isThereAsSpelled(dir)) pruneFolders(inside, dir);
}

export function hasMode(dir: string, mode: number): boolean {
  const stats = lstatQuietly(dir);
  return Boolean(stats?.isDirectory() && (stats.mode & 0o7777) === mode);
}

/** A folder whose mode is no longer `from` stays as it is. */
export function changeMode(dir: string, from: number, to: number): void {
  if (hasMode(dir, from)) fs.chmodSync(dir, to);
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
