import type { Environment } from '../base/environment';
import { UserError } from '../base/errors';
import { mask } from '../base/text/mask';
import { titleOf } from '../events/summary-text';
import { checkpointTitle } from '../store/home/checkpoints';
import type { SessionRef } from '../store/home/layout';
import { CannotCompact, type CompactionPreview, claimJob } from './job';
import { inWorker, manualJob, type SummaryOptions, type Watch, withNotice } from './thread';

/** Writes nothing, so the session may be in use. Throws `CannotCompact` if compacting would not help. */
export async function previewCompaction(
  environment: Environment,
  ref: SessionRef,
  options: SummaryOptions = {},
): Promise<CompactionPreview> {
  const release = claimJob(ref);
  try {
    const { job, notice } = await manualJob(environment, ref, options);
    const drafted = await inWorker((thread) => thread.call('draft', job), options);
    if ('refusal' in drafted) throw new CannotCompact(drafted.refusal, ref.id);
    return withNotice(drafted.preview, notice);
  } finally {
    release();
  }
}

/**
 * The preview with another summary. Keys are masked in it. An `edited` one is otherwise taken as it is.
 * An `external` one, such as Copilot's own, gets the prompts, the plan and the todo list added.
 */
export async function revisePreview(
  preview: CompactionPreview,
  given: string,
  source: 'edited' | 'external' = 'edited',
  watch: Watch = {},
): Promise<CompactionPreview> {
  const { basis } = preview;
  const text = mask(given).trim();
  if (!text) throw new UserError('The summary is empty, so it was not taken.');
  if (text === preview.summary) return preview;
  const summary = source === 'external' && basis.verbatim ? `${text}\n\n${basis.verbatim}` : text;
  const tokens = await inWorker((thread) => thread.call('count', summary), watch);
  return {
    ...preview,
    title: checkpointTitle(titleOf(text) || preview.title),
    summary,
    after: basis.floor + Math.ceil(basis.factor * tokens),
    source,
    notice: undefined,
    basis: source === 'external' ? { ...basis, unedited: summary } : basis,
  };
}
