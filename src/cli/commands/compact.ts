import { UserError } from '../../base/errors';
import { programOf } from '../../base/processes';
import { formatTokens } from '../../base/text/format';
import type { CompactionPreview } from '../../compaction/job';
import { describeSizes } from '../../compaction/job';
import { summaryMarkdown } from '../../events/summary-text';
import { howToConnect, mayBeCopilot } from '../../live/installed';
import { type Link, withLink } from '../../live/link';
import { compactInCopilot, compactSession } from '../../operations/compact';
import { resolveSession } from '../../store/catalog/resolve';
import { otherHolderOf } from '../../store/home/hold';
import { type SessionRef, shortId } from '../../store/home/layout';
import type { CommonFlags, Invocation } from '../invocation';
import { commandLineOperator } from '../operator';
import { answerTo, ask, confirm, declined, isYes, report, showPreview, warn } from '../output';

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
async function needsFork(link: Link, flags: CommonFlags): Promise<boolean> {
  const { ref } = link;
  const pid = otherHolderOf(ref);
  if (pid === undefined) return false;
  const hint = mayBeCopilot(pid) ? ` ${howToConnect(link, 'ctxdeck ')}` : '';
  const inUse = `Session ${shortId(ref.id)} is in use by ${programOf(pid) ?? 'process'} ${pid}, which would not see a compaction.${hint}`;
  if (flags.dryRun) warn(`${inUse} --fork compacts a fork.`);
  else if (flags.yes || !isYes(await ask(`${inUse} Compact a fork? [y/N]`)))
    throw new UserError(`${inUse} Close it there, or give --fork to compact a fork.`);
  return true;
}

type CompactInvocation = Invocation<{ edit?: boolean; model: boolean; fork?: boolean }>;

async function compactThere(invocation: CompactInvocation, link: Link): Promise<void> {
  const { args, flags } = invocation;
  if (flags.edit || !flags.model)
    throw new UserError(
      `This session is open in Copilot, which writes the summary itself. ${flags.edit ? '--edit' : '--no-model'} needs --fork.`,
    );
  const known = { id: link.ref.id, source: 'copilot', forkedFrom: null };
  const done = await compactInCopilot(
    commandLineOperator(invocation),
    link,
    args.slice(1).join(' '),
    ({ text, before = null, limit = null }) =>
      confirm(flags, { text, json: { ...known, before, limit }, question: 'Compact it there?' }),
  );
  if (!done) return;
  const { text, summary, before = null, after = null, limit = null } = done;
  await report(flags, { ...known, summary, before, after, limit }, text);
}

export async function compact(invocation: CompactInvocation): Promise<void> {
  const { environment, args, flags } = invocation;
  await withLink(await resolveSession(environment, args[0] as string), async (link) => {
    if (link.can('compact') && !flags.fork) await compactThere(invocation, link);
    else await compactHere(invocation, link.ref, flags.fork || (await needsFork(link, flags)));
  });
}

async function compactHere(invocation: CompactInvocation, ref: SessionRef, inFork: boolean): Promise<void> {
  const { args, flags } = invocation;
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
