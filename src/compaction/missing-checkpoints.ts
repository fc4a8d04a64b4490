import type { SessionRef } from '../store/home/layout';
import { changeSession } from '../store/journal/change';
import { addCheckpoints } from '../store/journal/checkpoint-edits';
import { inWorker } from './thread';

/** Copilot logs a compaction over ACP but writes no checkpoint. This writes those that are missing, and gives their numbers. */
export const writeMissingCheckpoints = (session: SessionRef): Promise<number[]> =>
  changeSession(session, async (ref) =>
    ref.flat ? [] : addCheckpoints(ref, await inWorker((thread) => thread.call('unwrittenCheckpoints', ref))),
  );
