import type { Environment } from '../runtime/environment';
import { dropCaches, FIRST_LISTING_PREFIX } from './cache';
import { Catalog } from './catalog';
import { forgetSearchText } from './search-files';

/** Takes sessions out of every cache that holds their words: the search text, and the catalog with its first prompts. */
export function forgetSessions(
  environment: Environment,
  ids: readonly string[],
  catalog = new Catalog(environment),
): void {
  forgetSearchText(environment, ids);
  dropCaches(environment, FIRST_LISTING_PREFIX);
  for (const id of ids) catalog.forget(id);
  catalog.save();
}
