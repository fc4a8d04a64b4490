import { formatTokens, plural } from '../base/text/format';

export interface Situation {
  used: number;
  limit?: number;
  /** The system prompt and the tools. */
  overhead: number;
  /** The percentage of the limit at which automatic compaction starts. */
  startAt: number;
  /** How many compactions the session has had. */
  compactions: number;
  /** Until `startAt`, at the recent rate. */
  turnsLeft?: number;
  /** The tokens that a trim would free. */
  trimmable?: number;
  /** The largest message in the window. */
  heaviest?: { kind: 'summary' | 'prompt' | 'reply' | 'result'; tokens: number };
}

export interface Advice {
  action: 'continue' | 'trim' | 'compact' | 'handoff';
  reason: string;
}

const MANY_COMPACTIONS = 5;
const SOON_TURNS = 2;
/** A trim is enough if it leaves no more than this share of the level at which compaction starts. */
const ROOMY = 0.7;

/** Whether to go on, trim, compact or hand off. The one that loses least, and is enough, wins. */
export function adviseOn(situation: Situation): Advice {
  const { used, limit, overhead, startAt, compactions, turnsLeft, heaviest, trimmable = 0 } = situation;
  if (!limit)
    return { action: 'continue', reason: "The model's limit is unknown. Set it under limits in the settings." };
  const percent = (tokens: number) => `${Math.round((100 * tokens) / limit)}%`;
  const mark = (startAt * limit) / 100;
  const isSoon = turnsLeft !== undefined && turnsLeft <= SOON_TURNS && used >= mark / 2;
  if (used < mark && !isSoon) {
    const pace = turnsLeft === undefined ? '' : `, about ${plural(turnsLeft, 'turn')} at the recent rate`;
    return { action: 'continue', reason: `${formatTokens(mark - used)} tokens are left before ${startAt}%${pace}.` };
  }
  if (trimmable >= mark / 10 && used - trimmable <= ROOMY * mark)
    return {
      action: 'trim',
      reason: `Old results take ${percent(trimmable)}. Clearing them leaves about ${percent(used - trimmable)}, and every prompt and reply.`,
    };
  if (overhead >= 0.75 * mark)
    return {
      action: 'handoff',
      reason: `The system prompt and the tools take ${percent(overhead)}, which compacting cannot free. Start afresh with fewer tools or a larger model.`,
    };
  if (heaviest?.kind === 'summary' && overhead + heaviest.tokens >= 0.6 * mark)
    return {
      action: 'handoff',
      reason: `The summary and its prompts take ${percent(heaviest.tokens)} already. A handoff keeps only the prompts that you choose.`,
    };
  if (heaviest?.kind === 'prompt' && heaviest.tokens >= limit / 2)
    return {
      action: 'handoff',
      reason: `One prompt takes ${percent(heaviest.tokens)}. A handoff can leave it behind.`,
    };
  if (compactions >= MANY_COMPACTIONS)
    return {
      action: 'handoff',
      reason: `It has been compacted ${compactions} times, and still carries the prompts of every earlier task.`,
    };
  const when =
    used < mark ? `It will reach ${startAt}% in about ${plural(turnsLeft ?? 0, 'turn')}` : `It is past ${startAt}%`;
  return { action: 'compact', reason: `${when}, and messages take ${percent(used - overhead)} of the window.` };
}
