import { formatDate } from '../base/text/format';
import type { CacheFolders } from '../store/cache';
import { readCache, writeCache } from '../store/cache';
import { creditsOf, formatAmount } from './format';
import type { Tally } from './report';

const CACHE_NAME = 'budget';
const ALERT_SHARES = [1, 0.8];

/** Undefined without a budget, or if the month's calls have no credits on record. */
export function budgetShare(month: Tally, budget: number | undefined): number | undefined {
  const credits = creditsOf(month);
  return budget === undefined || credits === null ? undefined : credits / budget;
}

export const shareText = (share: number, { lacksCost }: Tally): string =>
  `${lacksCost ? '≥' : ''}${Math.floor(share * 100 + 1e-9)}%`;

/** What to tell the user, if the month has passed a mark that no dashboard has told of yet. */
export function budgetAlert(folders: CacheFolders, month: Tally, budget: number | undefined): string | undefined {
  const share = budgetShare(month, budget);
  const mark = ALERT_SHARES.find((it) => Number(share) >= it - 1e-9);
  if (!mark || !share || !budget) return undefined;
  const scope = `${formatDate(Date.now()).slice(0, 7)} ${budget}`;
  const told = readCache<{ scope: string; mark: number }>(folders, CACHE_NAME);
  if (told?.scope === scope && told.mark >= mark) return undefined;
  writeCache(folders, CACHE_NAME, { scope, mark });
  return `This month has used ${shareText(share, month)} of your budget of ${formatAmount(budget)} credits.`;
}
