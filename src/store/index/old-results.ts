import { SPEAKING_TOOLS } from '../../events/speech';
import type { ContextItem } from './context';

/** The results of this many calls, the newest, are what the agent is working from. */
export const KEPT_RESULTS = 10;
/** About what the note in a result's place costs, with its message. */
export const NOTE_TOKENS = 35;
/** No call can give these again: the user's answers, the reports of sub-agents, and skills. */
const KEPT_TOOLS = new Set([...SPEAKING_TOOLS, 'task', 'read_agent', 'skill']);

/** The results that a trim clears, oldest first. */
export function oldResults(items: readonly ContextItem[]): ContextItem[] {
  const lastReply = items.findLast(({ kind }) => kind === 'reply')?.offset ?? 0;
  return (
    items
      .filter(({ kind }) => kind === 'result')
      .slice(0, -KEPT_RESULTS)
      // One step may make more calls than are kept, and the model has yet to read those after its last reply.
      .filter(({ offset }) => offset < lastReply)
      .filter(({ tool = '', savings, estimate }) => !KEPT_TOOLS.has(tool) && !savings && estimate > NOTE_TOKENS)
  );
}
