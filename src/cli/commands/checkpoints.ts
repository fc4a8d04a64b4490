import { formatDateTime } from '../../base/text/format';
import { oneLine } from '../../base/text/inert';
import { summaryMarkdown } from '../../events/summary-text';
import { resolveSession } from '../../store/catalog/resolve';
import { type Checkpoint, checkpointMarkdown, findCheckpoint, readCheckpoints } from '../../store/home/checkpoints';
import type { Invocation } from '../invocation';
import { report, table } from '../output';

const jsonOf = ({ number, title, file, time }: Checkpoint) => ({
  number,
  title,
  file: file || null,
  createdAt: time ? new Date(time).toISOString() : null,
});

export async function checkpoints({ environment, args: [session, number], flags }: Invocation): Promise<void> {
  const all = readCheckpoints(await resolveSession(environment, session as string));
  if (number === undefined) {
    const rows = all.map((checkpoint) => [
      String(checkpoint.number),
      checkpoint.time ? formatDateTime(checkpoint.time) : '',
      oneLine(checkpoint.title),
    ]);
    return report(flags, all.map(jsonOf), table(rows, [0]) || 'This session has no checkpoints.');
  }
  const checkpoint = findCheckpoint(all, number);
  await report(
    flags,
    { ...jsonOf(checkpoint), content: summaryMarkdown(checkpoint.summary) },
    checkpointMarkdown(checkpoint),
  );
}
