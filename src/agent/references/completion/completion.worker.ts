import fs from 'node:fs/promises';
import path from 'node:path';
import { serve } from '../../../base/threads';
import { listFiles } from '../../../workspace/list';
import { expandHome, isNetworkPath } from '../mentions';
import { indexPaths, type PathIndex } from './path-index';
import { rankPaths } from './rank';

const FRESH_MS = 5000;
const MOST_WORKSPACES = 4;

const workspaces = new Map<string, { index: Promise<PathIndex>; staleAt: number }>();

/** Paths in the first folder are relative, and those in the others are whole. */
async function indexFolders(roots: string[]): Promise<PathIndex> {
  const lists = await Promise.all(roots.map((root) => listFiles(root)));
  const prefixes = roots.map((root, at) => (at === 0 ? '' : path.join(root, '/').replaceAll(path.sep, '/')));
  return indexPaths(lists.flatMap(({ files }, at) => files.map((file) => prefixes[at] + file)));
}

/** The old index goes on answering while the folders are listed. */
function refresh(roots: string[]): Promise<PathIndex> {
  const key = roots.join('\0');
  const startedAt = Date.now();
  const next = indexFolders(roots).catch(() => indexPaths([]));
  const workspace = { index: workspaces.get(key)?.index ?? next, staleAt: Infinity };
  workspaces.delete(key);
  workspaces.set(key, workspace);
  for (const oldest of [...workspaces.keys()].slice(0, -MOST_WORKSPACES)) workspaces.delete(oldest);
  return next.then((index) => {
    const took = Date.now() - startedAt;
    Object.assign(workspace, { index: next, staleAt: Date.now() + Math.max(FRESH_MS, 10 * took) });
    return index;
  });
}

function indexOf(roots: string[]): Promise<PathIndex> {
  const workspace = workspaces.get(roots.join('\0'));
  if (!workspace) return refresh(roots);
  if (Date.now() > workspace.staleAt) void refresh(roots);
  return workspace.index;
}

/** The names in one folder, for a path that the index does not cover. */
async function completeInFolder(cwd: string, query: string, limit: number): Promise<string[]> {
  if (isNetworkPath(query)) return [];
  const folder = query.slice(0, query.replaceAll('\\', '/').lastIndexOf('/') + 1);
  const entries = await fs.readdir(path.resolve(cwd, expandHome(folder)), { withFileTypes: true }).catch(() => []);
  const names = entries.map((entry) => entry.name + (entry.isDirectory() ? '/' : ''));
  return rankPaths(indexPaths(names), query.slice(folder.length), limit).map((name) => folder + name);
}

const service = {
  refresh: async (roots: string[]) => void (await refresh(roots)),

  async complete(roots: [string, ...string[]], query: string, limit: number): Promise<string[]> {
    if (/^(?:\.\.|~)[\\/]/.test(query) || path.isAbsolute(query)) return completeInFolder(roots[0], query, limit);
    const paths = rankPaths(await indexOf(roots), query.replace(/^\.[\\/]/, ''), limit);
    return paths.length > 0 || !query.includes('/') ? paths : completeInFolder(roots[0], query, limit);
  },
};

export type CompletionWork = typeof service;

serve(service);
