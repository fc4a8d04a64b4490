import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { UserError } from '../base/errors';
import { formatTokens } from '../base/text/format';
import type { NewEvent } from '../events/encode';
import { compactionUsage } from '../events/usage';
import { bytesToAppend } from '../store/home/append';
import { checkpointsDir } from '../store/home/checkpoints';
import type { SessionRef } from '../store/home/layout';
import { holdersOf } from '../store/home/locks';
import { type Log, withLog } from '../store/home/log';
import { changeSession } from '../store/journal/change';
import { checkpointEdits, nextCheckpoint } from '../store/journal/checkpoint-edits';
import { commit, type Edit } from '../store/journal/commit';
import { guardAt } from '../store/journal/log-tail';
import { additionsEdits } from './additions';
import type { CompactionPreview } from './job';
import { keptOffset } from './kept';
import { inWorker } from './thread';

export interface Compacted {
  /** The session that was compacted, as it is stored now. */
  ref: SessionRef;
  checkpoint: number;
  title: string;
  before: number;
  after: number;
}

export type Trigger = 'manual' | 'threshold' | 'context_limit_retry';

/** The start event holds no figures, because the gauge would show them as recorded by Copilot. */
export const startEvent = (trigger: Trigger): NewEvent => ({
  type: 'session.compaction_start',
  data: { trigger },
  id: randomUUID(),
});

/**
 * Puts the start event before the kept steps, whose bytes stay as they are, and `ending` after them. An automatic
 * compaction has logged its start at the cut already, and that line is moved.
 */
function logEdit(ref: SessionRef, log: Log, { basis }: CompactionPreview, trigger: Trigger, ending: NewEvent[]): Edit {
  const edit = (at: number, ...parts: Buffer[]): Edit => ({
    kind: 'tail',
    path: ref.log,
    size: log.size,
    at,
    bytes: Buffer.concat(parts),
    onNewTurns: 'keep',
  });
  const isManual = trigger === 'manual';
  const start = startEvent(trigger);
  if (basis.keptEvents === 0) return edit(log.size, bytesToAppend(log, isManual ? [start, ...ending] : ending));
  const cut = isManual ? log.size : basis.cut;
  const at = keptOffset(log, cut, basis.keptEvents);
  const rest = log.read(cut, log.size - cut);
  const startEnd = rest.indexOf(10, 1) + 1;
  // After a last line with no end, the logged start began with that end.
  const lineEnd = rest.subarray(0, Number(rest[0] === 10));
  const opening = isManual ? bytesToAppend(log, [start], at) : rest.subarray(lineEnd.length, startEnd);
  return edit(at, opening, log.read(at, cut - at), lineEnd, rest.subarray(startEnd), bytesToAppend(log, ending));
}

/** Logs the completion after `lead` and writes the checkpoint, as one change that can be restored. */
export function commitCompaction(
  ref: SessionRef,
  preview: CompactionPreview,
  trigger: Trigger,
  lead: NewEvent[] = [],
): Compacted {
  const { title, summary, before, after, focus, basis } = preview;
  const row = nextCheckpoint(ref, title, basis.lastCheckpoint);
  const { edits, stored } = checkpointEdits(ref, row, summary);
  const id = preview.usage?.id ?? randomUUID();
  const completion: NewEvent = {
    id,
    type: 'session.compaction_complete',
    data: {
      success: true,
      summaryContent: summary,
      checkpointNumber: row.number,
      checkpointPath: path.join(checkpointsDir(stored), row.file),
      preCompactionTokens: Math.round(before),
      postCompactionTokens: Math.round(after),
      customInstructions: focus || undefined,
      compactionTokensUsed: preview.usage && compactionUsage(preview.usage),
      trigger,
    },
  };
  const logged = withLog(ref.log, (log) => logEdit(ref, log, preview, trigger, [...lead, completion]));
  const added = additionsEdits(stored, id, basis.unedited, summary);
  commit(ref, 'compact', `compacted to checkpoint ${row.number}`, [logged, ...edits, ...added]);
  return { ref: stored, checkpoint: row.number, title, before, after };
}

function assertShrinks({ before, after }: CompactionPreview): void {
  if (after >= before)
    throw new UserError(
      `With this summary the context would not shrink (${formatTokens(before)} to ~${formatTokens(after)} tokens), so nothing was written.`,
    );
}

const outdated = () =>
  new UserError('The session has changed since the preview, so nothing was written. Compact it again.');

/** Writes a previewed compaction if the log is still as it was. Throws `SessionInUse`: offer `acceptInFork` then. */
export async function acceptCompaction(session: SessionRef, preview: CompactionPreview): Promise<Compacted> {
  const { cut, guard, hasOpenCall } = preview.basis;
  assertShrinks(preview);
  // In a closed session an open call was interrupted, and no result can come after the cut.
  const mayGetResult = hasOpenCall && holdersOf(session).length > 0;
  return changeSession(session, (ref) => {
    if (mayGetResult) throw new UserError('A tool is still running in this session. Compact it when that has ended.');
    if (withLog(ref.log, (log) => log.size) !== cut || guardAt(ref.log, cut) !== guard) throw outdated();
    return commitCompaction(ref, preview, 'manual');
  });
}

/** Forks the session as it was at the preview, and compacts the fork. The source is only read. */
export async function acceptInFork(source: SessionRef, preview: CompactionPreview): Promise<Compacted> {
  const { cut, guard } = preview.basis;
  assertShrinks(preview);
  if (guardAt(source.log, cut) !== guard) throw outdated();
  const fork = await inWorker((thread) => thread.call('fork', source, { upTo: cut }));
  return changeSession(fork, (ref) => commitCompaction(ref, preview, 'manual'));
}
