import { forkFromCheckpoint, forkWhole } from '../compaction/new-sessions';
import { tidyName } from '../sessions/names';
import type { SessionRef } from '../store/home/layout';
import type { Operator } from './operator';

export interface ForkWishes {
  name?: string;
  /** Copy the session as it was just after this compaction. */
  checkpoint?: number;
  /** Leave out the history that the last compaction replaced. */
  isLight?: boolean;
  /** A fork loses nothing, so it need not be reviewed. */
  review?(): Promise<boolean>;
}

/** Copies a session into a new one. The source is only read, so it may be in use. */
export async function forkSession(
  operator: Operator,
  source: SessionRef,
  { name: given, checkpoint, isLight, review }: ForkWishes = {},
): Promise<SessionRef | undefined> {
  const name = tidyName(given ?? '') || undefined;
  if (review && !(await review())) return undefined;
  return operator.wait(
    'Forking',
    () =>
      checkpoint === undefined
        ? forkWhole(source, name, isLight)
        : forkFromCheckpoint(source, checkpoint, name, isLight),
    { holdsKeys: true },
  );
}
