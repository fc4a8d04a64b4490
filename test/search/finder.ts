import { SearchEngine } from '../../src/search/engine';
import { parseQuery } from '../../src/search/query';

/** Searches as separate runs would: each with a new engine, which leaves its cache on disk. */
export function finder(box, { isCached = true } = {}) {
  async function find(typed: string, options = {}) {
    const engine = new SearchEngine(box.environment);
    const hits = [];
    await engine.search(parseQuery(typed), { ...options, onHits: (found) => void hits.push(...found) });
    if (isCached) await engine.fill(Number.POSITIVE_INFINITY);
    return hits;
  }
  return { find, turnsOf: async (typed: string, options = {}) => (await find(typed, options)).map(({ turn }) => turn) };
}
