import type { Environment } from '../runtime/environment';
import { Catalog } from './catalog';
import { forgetSearchText } from './search-files';

/** Takes sessions out of every cache that holds their words: the search text, and the catalog with its first prompts. */
export function forgetSessions(environment: Environment, ids: readonly string[]): void {
  forgetSearchText(environment, ids);
  const catalog = new Catalog(environment);
  for (const id of ids) catalog.forget(id);
  catalog.save();
}
