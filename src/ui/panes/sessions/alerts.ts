import type { Settings } from '../../../base/settings/settings';
import type { SessionSummary } from '../../../store/catalog/summary';
import { limitOf } from '../../../store/index/models';

/** The share of its limit that a session uses, if both are known. */
export function shareOf({ tokens, model, loggedLimit }: SessionSummary, { limits }: Settings): number | undefined {
  const limit = limitOf(model, loggedLimit, limits);
  return tokens === undefined || !limit ? undefined : tokens / limit.tokens;
}

/** What a live session's change is worth telling its user, if anything. */
export function alertFor(now: SessionSummary, before: SessionSummary, settings: Settings): string | undefined {
  if (now.holders.length + before.holders.length === 0 || now.bytes <= before.bytes) return undefined;
  const { startAt } = settings.compaction;
  const isPast = (summary: SessionSummary) => (shareOf(summary, settings) ?? 0) * 100 >= startAt;
  const hasSpoken = now.updatedAt !== before.updatedAt;
  const news = [
    now.activity === 'waiting' &&
      (before.activity !== 'waiting' || now.question !== before.question) &&
      `is waiting for you${now.question ? `: ${now.question}` : ''}`,
    now.activity === 'idle' && now.hasPrompt && hasSpoken && 'finished its turn',
    isPast(now) && !isPast(before) && `passed ${startAt}% of its context`,
  ].filter(Boolean);
  return news.length > 0 ? `${now.name} ${news.join(' and ')}` : undefined;
}
