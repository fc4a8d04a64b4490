import path from 'node:path';
import { Cancelled } from '../base/errors';
import { gitFiles } from './git-files';
import { walkFiles } from './walk';

const MAX_LISTED_FILES = 300_000;

export interface FileList {
  /** Relative to the root, with `/`, sorted. A link is listed and never followed. */
  files: string[];
  /** There are more files than the limit. */
  isTruncated: boolean;
  /** Git made the list. */
  isRepository: boolean;
}

/** The files below `root` that are not ignored, as the disk is now. It writes nothing. A missing folder has none. */
export async function listFiles(
  root: string,
  { limit = MAX_LISTED_FILES, signal }: { limit?: number; signal?: AbortSignal } = {},
): Promise<FileList> {
  const known = await gitFiles(root, signal);
  const files = known?.files ?? (await walkFiles(root, limit, signal));
  let isTruncated = known?.isTruncated ?? false;
  for (const folder of known?.nested ?? []) {
    if (files.length > limit) break;
    const inner = await listFiles(path.join(root, folder), { limit: limit - files.length, signal });
    for (const file of inner.files) files.push(`${folder}/${file}`);
    isTruncated ||= inner.isTruncated;
  }
  if (signal?.aborted) throw new Cancelled();
  return {
    files: files.slice(0, limit).sort(),
    isTruncated: isTruncated || files.length > limit,
    isRepository: known !== undefined,
  };
}
