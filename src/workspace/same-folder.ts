import path from 'node:path';
import type { SessionSummary } from '../store/catalog/summary';
import { realPathOf } from './containment';

/** Thousands of sessions share a few folders, and a sort asks for each many times. */
const realFolders = new Map<string, string>();

/** A folder's path with its links resolved. A network path stays as it is, since looking at one contacts its host. */
export function realFolder(folder: string): string {
  let real = realFolders.get(folder);
  if (real === undefined) {
    const isLocal = path.isAbsolute(folder) && !/^[\\/]{2}/.test(folder);
    real = (isLocal && realPathOf(folder)) || folder;
    realFolders.set(folder, real);
  }
  return real;
}

/** Whether the session was run in this folder, or in the repository whose root this is, by whichever path. */
export const isIn = ({ cwd, gitRoot }: SessionSummary, folder: string): boolean =>
  [cwd, gitRoot].some((own) => own && realFolder(own) === realFolder(folder));
