import type { PlannedFile, RewindChoice, RewindPlan, Rewound } from '../rewind/plan';
import { applyRewind, assertIdle, planRewind } from '../rewind/rewind';
import { capturedTurns } from '../store/captures/records';
import { otherHolderOf, SessionInUse } from '../store/home/hold';
import type { SessionRef } from '../store/home/layout';
import { readSnapshots } from '../store/home/snapshots';
import { recoverSession } from '../store/journal/change';
import { interruptedChange } from '../store/journal/interrupted';
import { remarksOn } from '../store/journal/restore';
import type { Operator } from './operator';

export interface RewindWishes {
  turn: number | 'last';
  /** Take back only this file. */
  only?: string;
  /** The files that are to stay as they are. */
  keptIn?(plan: RewindPlan): PlannedFile[];
}

/** A plan has to start from a whole session that no one is writing to. */
export async function prepareRewind(operator: Operator, ref: SessionRef): Promise<void> {
  const interrupted = interruptedChange(ref);
  if (operator.isDryRun) {
    const holder = otherHolderOf(ref);
    if (holder !== undefined) operator.warn(new SessionInUse(ref, holder).message);
    return interrupted && operator.warn(interrupted.text);
  }
  await operator.release(ref.id);
  assertIdle(ref);
  if (!interrupted) return;
  for (const restored of await operator.change([ref.id], 'Recovering', () => recoverSession(ref)))
    operator.warn([`An interrupted ${restored.entry.action} was taken back first.`, ...remarksOn(restored)].join(' '));
}

/** A turn that Copilot ran in its own terminal was not captured, also if its prompt came from here. */
function withSourceNoted(ref: SessionRef, plan: RewindPlan): RewindPlan {
  const turns = plan.cut.eventIds.map((eventId) => ({ eventId }));
  const captured = new Set(capturedTurns(ref, turns).map(({ eventId }) => eventId));
  const isUncaptured =
    captured.size === 0
      ? plan.files.length + plan.gaps.length > 0
      : readSnapshots(ref).some(({ eventId }) => plan.cut.eventIds.includes(eventId) && !captured.has(eventId));
  if (!isUncaptured) return plan;
  const which = captured.size > 0 ? 'some of these turns' : turns.length > 1 ? 'these turns' : 'this turn';
  const gap = `ctxdeck captured nothing of ${which}, so undo has only Copilot's own snapshots and the edits in the log.`;
  return { ...plan, gaps: [gap, ...plan.gaps] };
}

/** Goes back to just before a turn: in the conversation, in the files, or in both. */
export async function rewindSession(
  operator: Operator,
  ref: SessionRef,
  { turn, only, keptIn }: RewindWishes,
  review: (plan: RewindPlan) => Promise<RewindChoice | undefined>,
): Promise<Rewound | undefined> {
  const { environment } = operator;
  await prepareRewind(operator, ref);
  const plan = await operator.wait('Working out the changes', async ({ signal }) => {
    const whole = await planRewind(environment, ref, turn, { signal, only });
    const kept = keptIn?.(whole).map(({ path }) => path) ?? [];
    // A file that is kept from coming back can make another one the last copy.
    return kept.length > 0 ? planRewind(environment, ref, turn, { signal, only, kept }) : whole;
  });
  const choice = await review(withSourceNoted(ref, plan));
  return choice && operator.change([ref.id], 'Going back', () => applyRewind(environment, ref, plan, choice));
}
