import path from 'node:path';
import glob from 'fast-glob';
import { realPathOf } from '../../workspace/containment';
import { listFiles } from '../../workspace/list';

const MOST_MATCHES = 500_000;
const SEARCH_MS = 15_000;

function memoised<Args extends string[], T>(compute: (...args: Args) => T): (...args: Args) => T {
  const known = new Map<string, T>();
  return (...args) => {
    const key = args.join('\0');
    if (!known.has(key)) known.set(key, compute(...args));
    return known.get(key) as T;
  };
}

/** Ignored files are matched too, so that they can be counted. */
async function match(root: string, pattern: string): Promise<{ files: string[]; isTruncated: boolean }> {
  const files: string[] = [];
  const deadline = Date.now() + SEARCH_MS;
  const entries = glob.stream(pattern, {
    cwd: root,
    dot: true,
    objectMode: true,
    onlyFiles: false,
    followSymbolicLinks: false,
    suppressErrors: true,
    ignore: ['**/.git/**'],
  }) as AsyncIterable<unknown> as AsyncIterable<glob.Entry>;
  for await (const entry of entries) {
    if (!entry.dirent.isDirectory()) files.push(path.resolve(root, entry.path));
    if (files.length > MOST_MATCHES || Date.now() > deadline) return { files, isTruncated: true };
  }
  return { files: files.sort(), isTruncated: false };
}

export type Disk = ReturnType<typeof viewOfDisk>;

/** The searches that references need, each made once. A new view sees the disk anew. */
export const viewOfDisk = () => ({
  match: memoised(match),
  list: memoised(async (root: string) => {
    const listed = await listFiles(root);
    return { ...listed, files: new Set(listed.files) };
  }),
  realPath: memoised((file: string) => realPathOf(file)),
});
