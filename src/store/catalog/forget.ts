import path from 'node:path';
import type { Environment } from '../../base/environment';
import { isOwner } from '../../base/processes';
import { dropCaches, emptyCaches, FIRST_LISTING_PREFIX, removeFrom } from '../cache';
import { indexDir } from '../index/index-file';
import { Catalog } from './catalog';

/** Takes sessions out of every cache that holds their words: their indexes, and the catalog with its first prompts. */
export function forgetSessions(
  environment: Environment,
  ids: readonly string[],
  catalog = new Catalog(environment),
): void {
  const gone = new Set(ids);
  removeFrom(indexDir(environment), (name) => gone.has(name));
  dropCaches(environment, FIRST_LISTING_PREFIX);
  for (const id of ids) catalog.forget(id);
  catalog.save();
}

/** Where Copilot summarises copies of sessions. Each copy's name begins with the id of the process that made it. */
export const summaryCopiesDir = ({ cacheDir }: Environment): string => path.join(cacheDir, 'copilot-summaries');

/** A ctxdeck that is killed leaves its copy, with the session's text and Copilot's sign-in. */
export function dropAbandonedCopies(environment: Environment): void {
  const dir = summaryCopiesDir(environment);
  removeFrom(dir, (name) => !isOwner(Number.parseInt(name, 10), path.join(dir, name)));
}

/** For once the trash is emptied. A cache may hold text from before an undo, and nothing tells which, so all go. */
export function forgetDestroyedText(environment: Environment): void {
  emptyCaches(environment);
  dropAbandonedCopies(environment);
}
