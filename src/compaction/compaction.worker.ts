import { UserError } from '../base/errors';
import { mask } from '../base/text/mask';
import { loadTokenizer } from '../base/text/tokens';
import { notify, serve } from '../base/threads';
import { learnKeys } from '../model/request';
import { todosAt } from '../rewind/todos';
import { summarize } from '../store/catalog/summarize';
import { findCheckpoint, readCheckpoints } from '../store/home/checkpoints';
import { copySession, type ForkOptions } from '../store/home/copy';
import type { SessionRef } from '../store/home/layout';
import { type Log, withLog, withMaskedLog } from '../store/home/log';
import { readPlan } from '../store/home/notes';
import { unwrittenCheckpoints } from '../store/journal/checkpoint-edits';
import type { Channel } from './compose';
import { draftCompaction } from './draft';
import { draftHandoff, makeHandoff, seedSession } from './fresh-session';
import type { Progress, SummaryJob } from './job';

const hurry = new AbortController();
const channel: Channel = { report: notify<Progress>, hurry: hurry.signal };

async function forkAtCheckpoint(
  ref: SessionRef,
  given: string,
  { name: chosenName, isLight }: Pick<ForkOptions, 'name' | 'isLight'>,
): Promise<SessionRef> {
  const { number, title, summary, endOffset } = findCheckpoint(readCheckpoints(ref), given);
  const { name: sourceName, model } = summarize(ref);
  const name = chosenName ?? `${sourceName.slice(0, 80)} (from checkpoint ${number})`;
  if (endOffset !== undefined) {
    const { bytes: database } = await withLog(ref.log, (log) => todosAt(ref, log, endOffset));
    return copySession(ref, { upTo: endOffset, name, database, isLight });
  }
  if (!summary.trim()) throw new UserError(`Checkpoint ${number} has no file, and the log holds no copy of it.`);
  return seedSession(ref, { name, title, summary, model, plan: mask(readPlan(ref) ?? '') });
}

/** The log and the focus are masked here, and `survey` masks what it reads from other files. */
async function draftFrom<T>(
  job: SummaryJob,
  draft: (job: SummaryJob, log: Log, channel: Channel) => Promise<T>,
): Promise<T> {
  const provider = job.provider ?? job.configured;
  if (provider) await learnKeys(provider, hurry.signal);
  return withMaskedLog(job.ref.log, (log) => draft({ ...job, focus: mask(job.focus) }, log, channel));
}

const service = {
  draft: (job: SummaryJob) => draftFrom(job, draftCompaction),
  draftHandoff: (job: SummaryJob) => draftFrom(job, draftHandoff),
  hurry: () => hurry.abort(),
  count: async (text: string) => (await loadTokenizer())(text),
  fork: (ref: SessionRef, options: Omit<ForkOptions, 'tail'>) => copySession(ref, options),
  unwrittenCheckpoints,
  forkAtCheckpoint,
  makeHandoff,
};

export type CompactionService = typeof service;

serve(service);
