import type { SessionSummary } from '../../../store/catalog/summary';
import { shareOf } from '../../../store/catalog/summary';
import type { LimitSources } from '../../../store/index/models';

/** What a live session's change is worth telling its user, if anything. */
export function alertFor(
  now: SessionSummary,
  before: SessionSummary,
  startAt: number,
  sources: LimitSources,
): string | undefined {
  if (now.holders.length + before.holders.length === 0 || now.bytes <= before.bytes) return undefined;
  const isPast = (summary: SessionSummary) => (shareOf(summary, sources) ?? 0) * 100 >= startAt;
  const hasSpoken = now.updatedAt !== before.updatedAt;
  const news = [
    now.activity === 'waiting' &&
      (before.activity !== 'waiting' || now.step?.text !== before.step?.text) &&
      `is waiting for you${now.step ? `: ${now.step.text}` : ''}`,
    now.activity === 'idle' && now.hasPrompt && hasSpoken && 'finished its turn',
    isPast(now) && !isPast(before) && `passed ${startAt}% of its context`,
  ].filter(Boolean);
  return news.length > 0 ? `${now.name} ${news.join(' and ')}` : undefined;
}
