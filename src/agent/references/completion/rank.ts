import Fuse from 'fuse.js';
import { foldPath, itemOf, maskOf, nameStartOf, type PathIndex } from './path-index';

const TYPO_CANDIDATES = 300;
const SHORTEST_WITH_TYPO = 4;

/** Best first. Within a rank the shorter path wins. */
const [CHILD, NAME_PREFIX, IN_NAME, IN_PATH, SPREAD_IN_NAME, SPREAD_IN_PATH] = [0, 1, 2, 3, 4, 5] as const;

/** Where the latest run of the query's characters, in order, starts in `text[from, to)`. -1 if there is none. */
function spreadStart(text: string, from: number, to: number, query: string): number {
  let wanted = query.length - 1;
  let code = query.charCodeAt(wanted);
  for (let at = to - 1; at >= from; at--) {
    if (text.charCodeAt(at) !== code) continue;
    if (wanted === 0) return at;
    code = query.charCodeAt(--wanted);
  }
  return -1;
}

function rankedMatches({ folded: { text, starts }, nameStarts, masks }: PathIndex, query: string, limit: number) {
  const ranks: number[][] = [[], [], [], [], [], []];
  const mask = maskOf(query);
  const hasRoom = (rank: number) => (ranks[rank] as number[]).length < limit;
  // One search runs ahead through all the paths, which is far quicker than a search in each.
  let found = -1;
  const nextFrom = (from: number) => {
    if (found < from) found = text.indexOf(query, from);
    if (found < 0) found = Infinity;
    return found;
  };
  for (let index = 0; index < masks.length && hasRoom(CHILD); index++) {
    if (((masks[index] as number) & mask) !== mask) continue;
    const start = starts[index] as number;
    const end = starts[index + 1] as number;
    const nameStart = nameStarts[index] as number;
    const first = nextFrom(start);
    let rank: number;
    if (first + query.length <= end) {
      if (first === start && query.length >= nameStart - start) rank = CHILD;
      else if (nextFrom(nameStart) + query.length > end) rank = IN_PATH;
      else rank = found === nameStart ? NAME_PREFIX : IN_NAME;
      // A folder that has been typed whole offers what is in it.
      if (rank === CHILD && query.endsWith('/') && query.length === end - start) continue;
    } else {
      if (!hasRoom(NAME_PREFIX) || !hasRoom(IN_PATH) || !hasRoom(SPREAD_IN_NAME)) continue;
      const spread = spreadStart(text, hasRoom(SPREAD_IN_PATH) ? start : nameStart, end, query);
      if (spread < 0) continue;
      rank = spread >= nameStart ? SPREAD_IN_NAME : SPREAD_IN_PATH;
    }
    if (hasRoom(rank)) ranks[rank]?.push(index);
  }
  return ranks.flat().slice(0, limit);
}

/** Fuse is too slow for every path, so it sees only names that lack at most one of the query's characters. */
function nearMatches({ folded, nameMasks }: PathIndex, query: string, limit: number): number[] {
  const name = query.slice(nameStartOf(query), nameStartOf(query) + 32);
  if (name.length < SHORTEST_WITH_TYPO) return [];
  const mask = maskOf(name);
  const complete: number[] = [];
  const lacking: number[] = [];
  for (let index = 0; index < nameMasks.length && complete.length < TYPO_CANDIDATES; index++) {
    const missing = mask & ~(nameMasks[index] as number);
    if (missing === 0) complete.push(index);
    else if ((missing & (missing - 1)) === 0 && lacking.length < TYPO_CANDIDATES) lacking.push(index);
  }
  const candidates = [...complete, ...lacking].slice(0, TYPO_CANDIDATES);
  const names = candidates.map((index) => itemOf(folded, index)).map((file) => file.slice(nameStartOf(file)));
  const fuse = new Fuse(names, { threshold: 0.4, ignoreLocation: true });
  return fuse.search(name, { limit }).map(({ refIndex }) => candidates[refIndex] as number);
}

/** The paths that best fit what has been typed. With nothing typed, they are those at the top of the workspace. */
export function rankPaths(index: PathIndex, typed: string, limit: number): string[] {
  const query = foldPath(typed);
  const matches = rankedMatches(index, query, limit);
  return (matches.length > 0 ? matches : nearMatches(index, query, limit)).map((match) => itemOf(index.paths, match));
}
