import { UserError } from '../../base/errors';
import { programOf } from '../../base/processes';
import { formatTokens } from '../../base/text/format';
import { acceptCompaction, acceptInFork } from '../../compaction/accept';
import type { CompactionPreview } from '../../compaction/job';
import { previewCompaction, revisePreview } from '../../compaction/preview';
import { summaryMarkdown } from '../../events/summary-text';
import { resolveSession } from '../../store/catalog/resolve';
import { otherHolderOf } from '../../store/home/hold';
import type { SessionRef } from '../../store/home/layout';
import { ask, report, warn } from '../output';
import type { CommonFlags, Invocation } from '../subcommands';
import { answerTo, declined, edit, isEdit, isYes, type SummaryFlags, show, summaryOptions } from './summary';

function figures({ before, after, isBeforeEstimated, limit }: CompactionPreview): string {
  const share = limit ? ` (~${Math.round((100 * after) / limit)}% of ${formatTokens(limit)})` : '';
  return `${isBeforeEstimated ? '~' : ''}${formatTokens(before)} → ~${formatTokens(after)} tokens${share}`;
}

const textOf = (preview: CompactionPreview) =>
  `# ${preview.title}\n\n${summaryMarkdown(preview.summary)}\n\n${figures(preview)}`;

const jsonOf = ({ title, summary, before, after, limit, source, notice }: CompactionPreview) => ({
  title,
  summary,
  before,
  after,
  limit: limit ?? null,
  source,
  notice: notice ?? null,
});

/** A running Copilot never rereads its log. Only the user can choose a fork instead, so `--yes` does not. */
async function needsFork(ref: SessionRef, flags: CommonFlags): Promise<boolean> {
  const pid = otherHolderOf(ref);
  if (pid === undefined) return false;
  const inUse = `Session ${ref.id.slice(0, 8)} is in use by ${programOf(pid) ?? 'process'} ${pid}, which would not see a compaction.`;
  if (flags.dryRun) warn(`${inUse} --fork compacts a fork.`);
  else if (flags.yes || !isYes((await ask(`${inUse} Compact a fork? [y/N]`))?.toLowerCase() ?? ''))
    throw new UserError(`${inUse} Close it there, or give --fork to compact a fork.`);
  return true;
}

export async function compact(invocation: Invocation<SummaryFlags & { fork?: boolean }>): Promise<void> {
  const { environment, args, flags } = invocation;
  const ref = await resolveSession(environment, args[0] as string);
  const inFork = flags.fork || (await needsFork(ref, flags));
  let preview = await previewCompaction(environment, ref, await summaryOptions(invocation, ref));
  const { notice } = preview;
  const revise = async () => revisePreview(preview, await edit(environment, preview.summary));
  if (flags.edit) preview = await revise();
  if (flags.dryRun) await report(flags, { dryRun: true, id: ref.id, ...jsonOf(preview) }, textOf(preview));
  else await show(flags, textOf(preview));
  if (notice) warn(notice);
  if (flags.dryRun) return;
  while (!flags.yes) {
    const answer = await answerTo(`Compact${inFork ? ' a fork' : ''}? [y]es, [e]dit, [N]o`);
    if (isYes(answer)) break;
    if (!isEdit(answer)) throw declined();
    try {
      preview = await revise();
      await show(flags, textOf(preview));
    } catch (error) {
      // The summary so far may have taken a model a minute, or the user longer.
      if (!(error instanceof UserError)) throw error;
      warn(error.message);
    }
  }
  const { ref: compacted, checkpoint } = await (inFork ? acceptInFork : acceptCompaction)(ref, preview);
  await report(
    flags,
    { id: compacted.id, forkedFrom: inFork ? ref.id : null, checkpoint, ...jsonOf(preview) },
    `Wrote checkpoint ${checkpoint}${inFork ? ` in the fork ${compacted.id}` : ''}. \`ctxdeck restore ${compacted.id.slice(0, 8)}\` takes it back.`,
  );
}
