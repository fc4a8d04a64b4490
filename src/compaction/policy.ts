import { setTimeout as sleep } from 'node:timers/promises';
import { unlessCancelled } from '../base/async';
import type { Environment } from '../base/environment';
import type { Settings } from '../base/settings/settings';
import { formatTokens } from '../base/text/format';
import { estimateTokens } from '../base/text/tokens';
import { isConversation } from '../events/entry';
import type { Provider } from '../model/provider';
import type { SessionRef } from '../store/home/layout';
import { entriesBefore, withLog } from '../store/home/log';
import type { Trigger } from './accept';
import { BackgroundJob, type Ending } from './background';
import { CannotCompact, type Progress } from './job';
import { MODEL_TIMEOUT_MS } from './thread';

export { CannotCompact, type Progress };

export interface AutoOptions {
  environment: Environment;
  settings: Settings;
  ref: SessionRef;
  /** Writes the narrative. The engine has the user's consent for it already. */
  provider?: Provider;
  /** Gets undefined when a job has ended. */
  onProgress?(progress: Progress | undefined): void;
  timeoutMs?: number;
}

export interface WindowBudget {
  limit: number;
  /** The engine's system prompt and tools. */
  overhead: number;
  signal?: AbortSignal;
}

/** After a job, the context has to grow by this share of the limit before another starts by itself. */
const REST_SHARE = 0.05;
/** When this many requests in a row each need a compaction first, the model never gets to see its results. */
const MAX_WAITS_IN_A_ROW = 3;
const CLOSING_MS = 3000;

/** The size of the prompt that ends the log, or 0 if the model has begun on it. */
function unansweredTokens(ref: SessionRef): number {
  return withLog(ref.log, (log) => {
    for (const entry of entriesBefore(log))
      if (isConversation(entry) || (entry.kind === 'compactionEnd' && entry.ok))
        return entry.kind === 'prompt' ? estimateTokens(entry.sent) : 0;
    return 0;
  });
}

/**
 * Keeps an engine's context within its limit. The engine holds the session, and calls in only where no tool call is
 * open. A summary is written only during such a call, so the context never changes under a request.
 */
export class AutoCompactor {
  #job?: BackgroundJob;
  #restUntil = 0;
  #waitsInARow = 0;
  #signal?: AbortSignal;

  constructor(private readonly options: AutoOptions) {}

  /** Reread the log afterwards: the context may have been compacted. */
  async beforeRequest({ used: given, ...budget }: WindowBudget & { used: number }): Promise<void> {
    const { startAt, waitAt } = this.options.settings.compaction;
    const { limit } = budget;
    const full = (waitAt * limit) / 100;
    this.#signal = budget.signal;
    let used = given;
    if (used >= full) this.#assertFits(budget, full);
    if (this.#job && (this.#job.isReady || used >= full)) {
      const ending = await this.#finish(this.#job, budget.signal);
      if (ending.kind === 'compacted') used -= ending.compacted.before - ending.compacted.after;
      this.#restUntil = ending.kind === 'dropped' ? 0 : used + REST_SHARE * limit;
    }
    if (used >= full) return this.#compactAndWait(budget, 'threshold', full);
    if (given < full) this.#waitsInARow = 0;
    if (used < (startAt * limit) / 100) this.#restUntil = 0;
    else if (!this.#job && used >= this.#restUntil) this.#begin(budget, 'threshold');
  }

  /** For when the provider has refused the context as too long. */
  async compactNow(budget: WindowBudget): Promise<void> {
    this.#signal = budget.signal;
    this.#assertFits(budget, budget.limit);
    if (this.#job && (await this.#finish(this.#job, budget.signal)).kind === 'compacted') return;
    await this.#compactAndWait(budget, 'context_limit_retry', budget.limit);
  }

  /** Ends a running job. It gets a moment for the model, and then does with the ledger. After a cancel it is abandoned. */
  async close(): Promise<void> {
    const job = this.#job;
    if (!job) return;
    if (!this.#signal?.aborted) {
      await Promise.race([job.ready, sleep(CLOSING_MS, undefined, { ref: false })]);
      job.hurry();
      await job.ready;
    }
    await this.#end(job);
  }

  #assertFits({ limit, overhead }: WindowBudget, full: number): void {
    const of = `of the ${formatTokens(limit)} tokens that the model takes`;
    if (overhead >= full) throw this.#refusal(`The system prompt and the tools fill ${formatTokens(overhead)} ${of}.`);
    // Compacting would clip the message before the model had read it.
    const unanswered = unansweredTokens(this.options.ref);
    if (overhead + unanswered >= full)
      throw this.#refusal(`The last message alone fills the window: it has ~${formatTokens(unanswered)} ${of}.`);
  }

  async #compactAndWait(budget: WindowBudget, trigger: Trigger, full: number): Promise<void> {
    if (++this.#waitsInARow > MAX_WAITS_IN_A_ROW) {
      this.#waitsInARow = 0;
      throw this.#refusal(`The window was full again straight after each of ${MAX_WAITS_IN_A_ROW} compactions.`);
    }
    const ending = await this.#finish(this.#begin(budget, trigger), budget.signal);
    if (ending.kind === 'dropped') return;
    if (ending.kind === 'failed') throw this.#refusal(ending.reason);
    const { after } = ending.compacted;
    if (after >= full) throw this.#refusal(`Even compacted, the context takes ~${formatTokens(after)} tokens.`);
    this.#restUntil = after + REST_SHARE * budget.limit;
  }

  #begin({ limit, overhead }: WindowBudget, trigger: Trigger): BackgroundJob {
    const { ref, provider, settings, onProgress, timeoutMs = MODEL_TIMEOUT_MS } = this.options;
    const job = {
      folders: this.options.environment,
      ref,
      provider,
      configured: provider,
      timeoutMs,
      focus: '',
      limits: settings.limits,
      startAt: settings.compaction.startAt,
    };
    this.#job = new BackgroundJob(job, { limit, overhead }, trigger, (progress) => onProgress?.(progress));
    return this.#job;
  }

  async #finish(job: BackgroundJob, signal?: AbortSignal): Promise<Ending> {
    try {
      await unlessCancelled(signal, job.ready);
    } catch (error) {
      await this.#end(job);
      throw error;
    }
    return this.#end(job);
  }

  async #end(job: BackgroundJob): Promise<Ending> {
    if (this.#job !== job) return { kind: 'dropped' };
    this.#job = undefined;
    try {
      return await job.end();
    } finally {
      this.options.onProgress?.(undefined);
    }
  }

  #refusal(reason: string): CannotCompact {
    return new CannotCompact(reason, this.options.ref.id);
  }
}
