import { learnKeys } from '../model/request';
import { keysOf } from '../model/secrets';
import { UserError } from '../runtime/errors';
import { notify, serve } from '../runtime/threads';
import { unwrittenCheckpoints } from '../store/checkpoint-edits';
import { findCheckpoint, readCheckpoints } from '../store/checkpoints';
import { type ForkOptions, forkSession } from '../store/fork';
import type { SessionRef } from '../store/layout';
import { type Log, withMaskedLog } from '../store/log';
import { readPlan } from '../store/notes';
import { summarize } from '../store/summarize';
import { mask, rememberKeys } from '../text/mask';
import { loadTokenizer } from '../text/tokens';
import type { Channel } from './compose';
import { draftCompaction } from './draft';
import { draftHandoff, makeHandoff, seedSession } from './fresh-session';
import type { Job, Progress } from './job';

const hurry = new AbortController();
const channel: Channel = { report: notify<Progress>, hurry: hurry.signal };

function forkAtCheckpoint(ref: SessionRef, given: string, chosenName?: string): SessionRef {
  const { number, title, summary, endOffset } = findCheckpoint(readCheckpoints(ref), given);
  const { name: sourceName, model } = summarize(ref);
  const name = chosenName ?? `${sourceName.slice(0, 80)} (from checkpoint ${number})`;
  if (endOffset !== undefined) return forkSession(ref, { upTo: endOffset, name });
  if (!summary.trim()) throw new UserError(`Checkpoint ${number} has no file, and the log holds no copy of it.`);
  return seedSession(ref, { name, title, summary, model, plan: mask(readPlan(ref) ?? '') });
}

/** The log and the focus are masked here, and `survey` masks what it reads from other files. */
async function draftFrom<T>(job: Job, draft: (job: Job, log: Log, channel: Channel) => Promise<T>): Promise<T> {
  rememberKeys(keysOf(job.configured));
  if (job.provider) await learnKeys(job.provider, hurry.signal);
  return withMaskedLog(job.ref.log, (log) => draft({ ...job, focus: mask(job.focus) }, log, channel));
}

const service = {
  draft: (job: Job) => draftFrom(job, draftCompaction),
  draftHandoff: (job: Job) => draftFrom(job, draftHandoff),
  hurry: () => hurry.abort(),
  count: async (text: string) => (await loadTokenizer())(text),
  fork: (ref: SessionRef, options: Omit<ForkOptions, 'tail'>) => forkSession(ref, options),
  unwrittenCheckpoints,
  forkAtCheckpoint,
  makeHandoff,
};

export type CompactionService = typeof service;

serve(service);
