import path from 'node:path';
import { indexPaths } from './completion/path-index';
import { rankPaths } from './completion/rank';
import type { Disk } from './disk';
import { formatMention } from './mentions';
import type { ReferenceOptions } from './reference';
import { rootsOf, statOf } from './targets';

const MOST_NOTICES = 5;
const MOST_LOOKED_UP = 50;
const CANDIDATES = 20;
/** Unlike `@types/node` or `@app.route`, these are surely meant as paths. */
const SURELY_PATH = /^[.~]*\/|\/.*\.\w+$|\/$|\*/;

/** A notice for each of these mentions that was probably meant as a path, with the nearest path if there is one. */
export async function describeTypos(unmatched: string[], options: ReferenceOptions, disk: Disk): Promise<string[]> {
  if (unmatched.length === 0) return [];
  const index = indexPaths([...(await disk.list(options.cwd)).files]);

  function nearestTo(name: string): string | undefined {
    if (name.includes('*')) return undefined;
    const alike = rankPaths(index, name.replace(/^\.\//, ''), CANDIDATES).filter(
      (file) => path.extname(file) === path.extname(name) || name.includes('/'),
    );
    return alike.find((file) => path.dirname(file) === path.dirname(path.normalize(name))) ?? alike[0];
  }
  const beginsInFolder = (name: string) =>
    rootsOf(options).some((root) => statOf(path.join(root, name.split('/')[0] as string))?.isDirectory());

  const notices = [...new Set(unmatched)].slice(0, MOST_LOOKED_UP).flatMap((name) => {
    const nearest = nearestTo(name);
    if (!SURELY_PATH.test(name) && !(name.includes('/') ? beginsInFolder(name) : nearest)) return [];
    return `@${name} names no file, so it was sent as text.${nearest ? ` Did you mean ${formatMention(nearest)}?` : ''}`;
  });
  return notices.slice(0, MOST_NOTICES);
}
