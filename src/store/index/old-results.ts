import { SPEAKING_TOOLS } from '../../events/speech';
import type { ContextItem } from './context';

/** The results of this many calls, the newest, are what the agent is working from. */
const KEPT_RESULTS = 10;
/** Ten large results can be half of a window. So beyond the last few, they stay only as far as they fit in this. */
const [ALWAYS_KEPT, KEPT_TOKENS] = [3, 4000];
/** About what the note in a result's place costs, with its message. */
export const NOTE_TOKENS = 35;
/** No call can give these again: the user's answers, the reports of sub-agents, and skills. */
const KEPT_TOOLS = new Set([...SPEAKING_TOOLS, 'task', 'read_agent', 'skill']);

/** The results that a trim clears, oldest first. */
export function oldResults(items: readonly ContextItem[]): ContextItem[] {
  const lastReply = items.findLast(({ kind }) => kind === 'reply')?.offset ?? 0;
  const results = items.filter(({ kind }) => kind === 'result');
  const tokensOfLast = (count: number) => results.slice(-count).reduce((sum, { estimate }) => sum + estimate, 0);
  let kept = KEPT_RESULTS;
  while (kept > ALWAYS_KEPT && tokensOfLast(kept) > KEPT_TOKENS) kept--;
  return (
    results
      .slice(0, -kept)
      // One step may make more calls than are kept, and the model has yet to read those after its last reply.
      .filter(({ offset }) => offset < lastReply)
      .filter(({ tool = '', savings, estimate }) => !KEPT_TOOLS.has(tool) && !savings && estimate > NOTE_TOKENS)
  );
}
