import { startThread } from '../base/threads';
import type { TrimPlan, TrimTarget } from '../repair/trim/plan';
import type { TrimService } from '../repair/trim/trim.worker';
import type { SessionRef } from '../store/home/layout';
import { changeSession } from '../store/journal/change';
import type { Operator } from './operator';

/** `fork` trims a fork, and only reads the session itself. */
export type TrimVerdict = 'accept' | 'fork';

export interface Trimmed {
  /** The session that was trimmed. */
  ref: SessionRef;
  plan: TrimPlan;
}

/** Clears parts of a session's window, and keeps them in its log. A plan that clears nothing is returned with no review. */
export async function trimSession(
  operator: Operator,
  source: SessionRef,
  target: TrimTarget,
  review: (plan: TrimPlan) => Promise<TrimVerdict | undefined>,
): Promise<Trimmed | undefined> {
  const { home, cacheDir } = operator.environment;
  const folders = { home, cacheDir };
  await operator.release(source.id);
  const { call, stop } = startThread<TrimService>('trim');
  try {
    const plan = await operator.wait('Counting', () => call('planTrim', folders, source, target));
    if (plan.cleared.length === 0) return { ref: source, plan };
    const verdict = await review(plan);
    if (!verdict) return undefined;
    const isFork = verdict === 'fork';
    const ref = isFork ? await operator.wait('Forking', () => call('fork', source, plan.basis)) : source;
    const trim = (held: SessionRef) => call('trimNow', folders, held, target, isFork ? undefined : plan.basis);
    return { ref, plan: await operator.change([ref.id], 'Trimming', () => changeSession(ref, trim)) };
  } finally {
    stop();
  }
}
