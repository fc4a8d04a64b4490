import { UserError } from '../../base/errors';
import { programOf } from '../../base/processes';
import { formatTokens } from '../../base/text/format';
import type { CompactionPreview } from '../../compaction/job';
import { describeSizes } from '../../compaction/job';
import { summaryMarkdown } from '../../events/summary-text';
import { compactSession } from '../../operations/compact';
import { resolveSession } from '../../store/catalog/resolve';
import { otherHolderOf } from '../../store/home/hold';
import type { SessionRef } from '../../store/home/layout';
import { shortId } from '../../store/home/layout';
import type { CommonFlags, Invocation } from '../invocation';
import { commandLineOperator } from '../operator';
import { answerTo, ask, declined, isYes, report, showPreview, warn } from '../output';

function figures(preview: CompactionPreview): string {
  const { after, limit } = preview;
  return describeSizes(preview) + (limit ? ` (~${Math.round((100 * after) / limit)}% of ${formatTokens(limit)})` : '');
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
  const inUse = `Session ${shortId(ref.id)} is in use by ${programOf(pid) ?? 'process'} ${pid}, which would not see a compaction.`;
  if (flags.dryRun) warn(`${inUse} --fork compacts a fork.`);
  else if (flags.yes || !isYes(await ask(`${inUse} Compact a fork? [y/N]`)))
    throw new UserError(`${inUse} Close it there, or give --fork to compact a fork.`);
  return true;
}

export async function compact(
  invocation: Invocation<{ edit?: boolean; model: boolean; fork?: boolean }>,
): Promise<void> {
  const { environment, args, flags } = invocation;
  const ref = await resolveSession(environment, args[0] as string);
  const inFork = flags.fork || (await needsFork(ref, flags));
  const request = { focus: args.slice(1).join(' '), useModel: flags.model, editsFirst: flags.edit };
  const done = await compactSession(commandLineOperator(invocation), ref, request, async (preview) => {
    await showPreview(flags, { text: textOf(preview), json: { id: ref.id, ...jsonOf(preview) } });
    if (preview.notice) warn(preview.notice);
    if (flags.dryRun) return undefined;
    const answer = flags.yes ? 'y' : await answerTo(`Compact${inFork ? ' a fork' : ''}? [y]es, [e]dit, [N]o`);
    if (isYes(answer)) return inFork ? 'fork' : 'accept';
    if (/^e(?:dit)?$/.test(answer)) return 'edit';
    throw declined();
  });
  if (!done) return;
  const { id } = done.ref;
  await report(
    flags,
    { id, forkedFrom: inFork ? ref.id : null, checkpoint: done.checkpoint, ...jsonOf(done.preview) },
    `Wrote checkpoint ${done.checkpoint}${inFork ? ` in the fork ${id}` : ''}. \`ctxdeck restore ${shortId(id)}\` takes it back.`,
  );
}
