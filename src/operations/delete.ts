import { UserError } from '../base/errors';
import type { PruneCandidate, PrunePlan, Skipped } from '../sessions/prune';
import { trashSession } from '../sessions/trash';
import { SessionInUse } from '../store/home/hold';
import type { SessionRef } from '../store/home/layout';
import { locateSession } from '../store/home/layout';
import { holdersOf } from '../store/home/locks';
import { isPinned } from '../store/home/pins';
import { statQuietly } from '../store/home/stamp';
import type { Failure, Operator } from './operator';
import { changeEach } from './operator';

/** Moves sessions to the trash. Without a review it does not ask, since `restore` brings them back. */
export async function deleteSessions(
  operator: Operator,
  ids: readonly string[],
  review?: () => Promise<boolean>,
): Promise<{ deleted: string[]; failures: Failure[] } | undefined> {
  if (review && !(await review())) return undefined;
  const sessions = ids.map((id) => ({ id }));
  const { done, failures } = await changeEach(operator, 'Deleting', sessions, async ({ id }) => {
    const ref = locateSession(operator.environment.home, id);
    if (!ref) throw new UserError(`Session ${id} no longer exists.`);
    await trashSession(ref);
  });
  return { deleted: done.map(({ id }) => id), failures };
}

export interface Pruned {
  plan: PrunePlan;
  deleted: PruneCandidate[];
  /** Those of the plan's sessions that should no longer go. */
  skipped: Skipped[];
  failures: Failure[];
}

function reasonToKeep(ref: SessionRef, planned: PruneCandidate): Skipped['reason'] | undefined {
  if (isPinned(ref.home, ref.id)) return 'pinned';
  if (holdersOf(ref).length > 0) return 'in use';
  return (statQuietly(ref.log)?.size ?? 0) === planned.bytes ? undefined : 'used since the preview';
}

/** Moves the selected sessions to the trash, but for those that have been pinned, opened or used since. */
export async function pruneSessions(
  operator: Operator,
  select: () => PrunePlan | Promise<PrunePlan>,
  review: (plan: PrunePlan) => Promise<boolean>,
): Promise<Pruned | undefined> {
  const plan = await operator.wait('Listing the sessions', async () => select());
  if (!(await review(plan))) return undefined;
  const deleted: PruneCandidate[] = [];
  const skipped: Skipped[] = [];
  const { failures } = await changeEach(operator, 'Deleting', plan.sessions, async (session) => {
    const ref = locateSession(operator.environment.home, session.id);
    if (!ref) return;
    const reason = reasonToKeep(ref, session);
    if (reason) return skipped.push({ ...session, reason });
    try {
      await trashSession(ref);
      return deleted.push(session);
    } catch (error) {
      if (!(error instanceof SessionInUse)) throw error;
      return skipped.push({ ...session, reason: 'in use' });
    }
  });
  return { plan, deleted, skipped, failures };
}
