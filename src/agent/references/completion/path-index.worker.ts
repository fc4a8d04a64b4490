import path from 'node:path';
import { serve } from '../../../base/threads';
import { listFiles } from '../../../workspace/list';
import { indexPaths } from './path-index';

const service = {
  /** Paths in the first folder are relative, and those in the others are whole. */
  async index(roots: string[]) {
    const lists = await Promise.all(roots.map((root) => listFiles(root)));
    const prefixes = roots.map((root, at) => (at === 0 ? '' : path.join(root, '/').replaceAll(path.sep, '/')));
    return indexPaths(lists.flatMap(({ files }, at) => files.map((file) => prefixes[at] + file)));
  },
};

export type IndexWork = typeof service;

serve(service);
