import type { Environment } from '../base/environment';
import { UserError } from '../base/errors';
import { loadSettings } from '../base/settings/settings';
import { type Thread, withThread } from '../base/threads';
import { needsConsent } from '../model/consent';
import { addressOf, providerOf } from '../model/provider';
import type { SessionRef } from '../store/home/layout';
import type { CompactionService } from './compaction.worker';
import type { Progress, SummaryJob } from './job';

export const MODEL_TIMEOUT_MS = 60_000;
const MAX_FOCUS_LENGTH = 2000;

export interface Watch {
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
}

export interface SummaryOptions extends Watch {
  focus?: string;
  /** Add the narrative if a provider is configured. Nothing is sent until `recordConsent` has been called. */
  useModel?: boolean;
  /** For each request to the model. */
  timeoutMs?: number;
}

export const inWorker = <T>(use: (thread: Thread<CompactionService>) => Promise<T>, watch: Watch = {}): Promise<T> =>
  withThread<CompactionService, T, Progress>('compaction', use, { signal: watch.signal, onNotice: watch.onProgress });

/** The job for a summary that the user asked for, and a notice if it has to do without the model. */
export async function manualJob(
  environment: Environment,
  ref: SessionRef,
  { focus = '', useModel = true, timeoutMs = MODEL_TIMEOUT_MS }: SummaryOptions,
): Promise<{ job: SummaryJob; notice?: string }> {
  if (focus.length > MAX_FOCUS_LENGTH) throw new UserError(`A focus can have up to ${MAX_FOCUS_LENGTH} characters.`);
  const { limits, compaction } = await loadSettings(environment);
  const configured = providerOf(environment);
  const wanted = useModel ? configured : undefined;
  const isWithheld = wanted && !wanted.fault && needsConsent(ref, wanted);
  return {
    job: {
      folders: environment,
      ref,
      focus: focus.trim(),
      provider: isWithheld ? undefined : wanted,
      timeoutMs,
      limits,
      configured,
      startAt: compaction.startAt,
    },
    notice: isWithheld
      ? `The history was not sent to ${addressOf(wanted)}. The summary is the ledger alone.`
      : undefined,
  };
}

export const withNotice = <T extends { notice?: string }>(result: T, notice: string | undefined): T => ({
  ...result,
  notice: [notice, result.notice].filter(Boolean).join(' ') || undefined,
});
