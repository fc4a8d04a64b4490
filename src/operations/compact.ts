import { UserError } from '../base/errors';
import { fieldsOf, textOf } from '../base/fields';
import { formatTokens } from '../base/text/format';
import type { Compacted } from '../compaction/accept';
import { acceptCompaction, acceptInFork } from '../compaction/accept';
import type { CompactionPreview } from '../compaction/job';
import { previewCompaction, revisePreview } from '../compaction/preview';
import type { Link } from '../live/link';
import type { SessionRef } from '../store/home/layout';
import { recordSummaryUsage, withCall } from '../store/unlogged-spend';
import type { Operator } from './operator';
import type { SummaryWishes } from './summary';
import { editSummary, summarise } from './summary';

/** `fork` accepts the summary in a fork, and `copilot` asks for Copilot's own in its place. */
export type CompactVerdict = 'accept' | 'fork' | 'edit' | 'copilot';

async function revise(
  operator: Operator,
  ref: SessionRef,
  preview: CompactionPreview,
  verdict: CompactVerdict,
): Promise<CompactionPreview> {
  if (verdict === 'edit') {
    const edited = await editSummary(operator, preview.summary);
    return operator.wait('Counting', () => revisePreview(preview, edited));
  }
  const { copilotSummary } = await import('../agent/engines/copilot/summary');
  return operator.wait('Copilot is summarising', async ({ signal }) => {
    const written = await copilotSummary(operator.environment, ref, { focus: preview.focus, signal });
    // It is set at once, since the call stays paid for if this summary is refused.
    if (written.usage) recordSummaryUsage(ref, (preview.usage = withCall(preview.usage, written.usage)));
    return revisePreview(preview, written.summary, 'external');
  });
}

/** Replaces a session's context with a summary. Throws `CannotCompact` if that would not help. */
export async function compactSession(
  operator: Operator,
  ref: SessionRef,
  wishes: SummaryWishes,
  review: (preview: CompactionPreview) => Promise<CompactVerdict | undefined>,
): Promise<(Compacted & { preview: CompactionPreview }) | undefined> {
  await operator.release(ref.id);
  let preview = await summarise(operator, ref, wishes, previewCompaction);
  for (let verdict = wishes.editsFirst ? 'edit' : await review(preview); verdict; verdict = await review(preview)) {
    try {
      if (verdict === 'accept')
        return { ...(await operator.change([ref.id], 'Compacting', () => acceptCompaction(ref, preview))), preview };
      if (verdict === 'fork') return { ...(await operator.wait('Forking', () => acceptInFork(ref, preview))), preview };
      preview = await revise(operator, ref, preview, verdict);
    } catch (error) {
      // The summary so far may have taken a model a minute, or the user longer.
      operator.allowRetry(error);
    }
  }
  return undefined;
}

export interface LiveCompaction {
  /** What the user has to know before agreeing. */
  text: string;
  before?: number;
  limit?: number;
}

/** Has the connected Copilot compact its own context. Undefined if the review declines. */
export async function compactInCopilot(
  operator: Operator,
  link: Link,
  focus: string,
  review: (plan: LiveCompaction) => Promise<boolean>,
): Promise<(LiveCompaction & { after?: number; summary: string }) | undefined> {
  const { used: before, loggedLimit } = (await link.context()) ?? {};
  const limit = loggedLimit?.tokens;
  const size = before ? ` Its context has ${formatTokens(before)} tokens.` : '';
  const text = [
    `This session is open in Copilot, so the compaction runs there.${size}`,
    'Copilot writes this summary. It cannot be previewed, and ctxdeck cannot take it back. The log keeps the whole history.',
    ...(focus ? [`Focus: ${focus}`] : []),
  ].join('\n');
  if (!(await review({ text, before, limit }))) return undefined;
  const result = fieldsOf(await operator.wait('Copilot is compacting', () => link.request('compact', { focus })));
  if (!result.success) throw new UserError('Copilot did not compact. Its terminal says why.');
  const after = (await link.context())?.used;
  const sizes = before && after ? `: ${formatTokens(before)} → ${formatTokens(after)} tokens` : '';
  return {
    text: `Copilot has compacted the session${sizes}.`,
    before,
    after,
    limit,
    summary: textOf(result.summaryContent),
  };
}
