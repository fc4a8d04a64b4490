import { nextTurnOfLoop } from '../base/async';
import type { Environment } from '../base/environment';
import { explain, isExpected, UserError } from '../base/errors';
import { plural } from '../base/text/format';
import { withThread } from '../base/threads';
import { forgetSessions } from '../store/catalog/forget';
import { SessionInUse } from '../store/home/hold';
import { locateSession, type SessionRef } from '../store/home/layout';
import { holdersOf } from '../store/home/locks';
import { isPinned } from '../store/home/pins';
import { statQuietly } from '../store/home/stamp';
import { trashSession } from './housekeeping';
import type { PruneService } from './prune.worker';
import type { PruneCandidate, PruneCriteria, PrunePlan, Skipped } from './prune-plan';

/** The sessions that meet the criteria, less those that are pinned or in use. It changes nothing. */
export const planPrune = (
  environment: Environment,
  criteria: PruneCriteria,
  signal?: AbortSignal,
): Promise<PrunePlan> =>
  withThread<PruneService, PrunePlan>('prune', (thread) => thread.call('selectSessions', environment, criteria), {
    signal,
  });

export interface Pruned {
  deleted: PruneCandidate[];
  /** Those of the plan's sessions that should no longer go. */
  skipped: Skipped[];
}

function reasonToKeep(ref: SessionRef, planned: PruneCandidate): Skipped['reason'] | undefined {
  if (isPinned(ref.home, ref.id)) return 'pinned';
  if (holdersOf(ref).length > 0) return 'in use';
  return (statQuietly(ref.log)?.size ?? 0) === planned.bytes ? undefined : 'used since the preview';
}

/** Moves the plan's sessions to the trash, one at a time. Aborting stops after the current one. */
export async function applyPrune(
  environment: Environment,
  plan: PrunePlan,
  { signal, onProgress }: { signal?: AbortSignal; onProgress?: (done: number, total: number) => void } = {},
): Promise<Pruned> {
  const pruned: Pruned = { deleted: [], skipped: [] };
  try {
    for (const [done, session] of plan.sessions.entries()) {
      if (signal?.aborted) break;
      const ref = locateSession(environment.home, session.id);
      if (!ref) continue;
      const reason = reasonToKeep(ref, session) ?? (await trashUnlessTaken(ref));
      if (reason) pruned.skipped.push({ ...session, reason });
      else pruned.deleted.push(session);
      onProgress?.(done + 1, plan.sessions.length);
      await nextTurnOfLoop();
    }
  } catch (error) {
    if (pruned.deleted.length === 0 || !isExpected(error)) throw error;
    throw new UserError(`${explain(error)} ${plural(pruned.deleted.length, 'session')} went to the trash before that.`);
  } finally {
    forgetSessions(
      environment,
      pruned.deleted.map(({ id }) => id),
    );
  }
  return pruned;
}

async function trashUnlessTaken(ref: SessionRef): Promise<'in use' | undefined> {
  try {
    await trashSession(ref);
    return undefined;
  } catch (error) {
    if (error instanceof SessionInUse) return 'in use';
    throw error;
  }
}
