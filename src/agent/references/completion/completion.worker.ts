import fs from 'node:fs/promises';
import path from 'node:path';
import { serve, type Thread, withThread } from '../../../base/threads';
import { expandHome, isNetworkPath } from '../mentions';
import { indexPaths, type PathIndex } from './path-index';
import type { IndexWork } from './path-index.worker';
import { rankPaths } from './rank';

const FRESH_MS = 5000;
const MOST_WORKSPACES = 4;

const workspaces = new Map<string, { index: Promise<PathIndex>; staleAt: number }>();

/** Listing has a thread of its own, so that the old index keeps answering until the new one is ready. */
function refresh(roots: string[]): Promise<PathIndex> {
  const key = roots.join('\0');
  const startedAt = Date.now();
  const next = withThread('path-index', (thread: Thread<IndexWork>) => thread.call('index', roots)).catch(() =>
    indexPaths([]),
  );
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
