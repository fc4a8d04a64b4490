import { formatDateTime } from '../../base/text/format';
import { oneLine } from '../../base/text/inert';
import { type DroppedPrompt, droppedPrompts } from '../../compaction/dropped-prompts';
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

function droppedText(prompts: readonly DroppedPrompt[] = []): string {
  const items = prompts.map(
    ({ turn, text, isCutShort }) =>
      `Turn ${turn}${isCutShort ? ', of which only the start is left' : ''}:\n${text.trimEnd().replace(/^/gm, '> ')}`,
  );
  return items.length > 0 ? `\n\n## Your prompts that are no longer in the window\n\n${items.join('\n\n')}` : '';
}

export async function checkpoints({ environment, args: [session, number], flags }: Invocation): Promise<void> {
  const ref = await resolveSession(environment, session as string);
  const all = readCheckpoints(ref);
  if (number === undefined) {
    const rows = all.map((checkpoint) => [
      String(checkpoint.number),
      checkpoint.time ? formatDateTime(checkpoint.time) : '',
      oneLine(checkpoint.title),
    ]);
    return report(flags, all.map(jsonOf), table(rows, [0]) || 'This session has no checkpoints.');
  }
  const checkpoint = findCheckpoint(all, number);
  const dropped = checkpoint.endOffset === undefined ? undefined : droppedPrompts(ref, checkpoint.endOffset);
  await report(
    flags,
    { ...jsonOf(checkpoint), content: summaryMarkdown(checkpoint.summary), droppedPrompts: dropped ?? null },
    checkpointMarkdown(checkpoint) + droppedText(dropped),
  );
}
