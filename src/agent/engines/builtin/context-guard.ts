import { unlessCancelled } from '../../../base/async';
import { explain, UserError } from '../../../base/errors';
import type { Settings } from '../../../base/settings/settings';
import { formatTokens } from '../../../base/text/format';
import { AutoCompactor, CannotCompact } from '../../../compaction/policy';
import type { Provider } from '../../../model/provider';
import type { EngineOptions } from '../../engine';
import * as events from './events';
import type { TurnContext } from './turn-context';

const IDLE_CHECK_MS = 200;
/** With a history below this share of the limit, a compaction before the prompt would gain nothing. */
const WORTH_COMPACTING = 0.1;
/** What a summary is sized for when the provider has refused a context and no limit is known. */
const SMALLEST_GUESS = 8000;

export interface Policy {
  provider: Provider;
  settings: Settings;
  limit?: number;
}

type Coming = { sent: string; images: number };

/** Keeps each request of the built-in engine within the prompt limit. It outlives a turn, as a compaction may. */
export class ContextGuard {
  readonly #compactor: AutoCompactor;
  #turn: TurnContext;
  #size = { used: 0, overhead: 0 };
  #step?: string;
  #isBlocking = false;
  #idleCheck?: NodeJS.Timeout;
  #writing?: Promise<void>;

  constructor(
    options: EngineOptions,
    readonly policy: Policy,
    turn: TurnContext,
  ) {
    this.#turn = turn;
    this.#compactor = new AutoCompactor({
      ...options,
      ...policy,
      onProgress: (progress) => {
        this.#step = progress?.label;
        this.#tell();
      },
    });
  }

  #tell(): void {
    this.#turn.listener.onCompaction(
      this.#step === undefined ? undefined : { step: this.#step, isBlocking: this.#isBlocking },
    );
  }

  async beginTurn(turn: TurnContext): Promise<void> {
    await this.#stopIdling();
    this.#turn = turn;
  }

  /** Writes a background summary as soon as it is ready, since no request will come to do that before the next turn. */
  endTurn(): void {
    const { limit } = this.policy;
    if (!limit) return;
    const check = () => {
      if (this.#step === undefined) return;
      this.#writing ??= this.#compactor
        .beforeRequest({ ...this.#size, limit })
        .catch((error) => this.#turn.listener.onNotice(explain(error)))
        .finally(() => {
          this.#writing = undefined;
        });
    };
    this.#idleCheck = setInterval(check, IDLE_CHECK_MS).unref();
  }

  async #stopIdling(): Promise<void> {
    clearInterval(this.#idleCheck);
    await this.#writing;
  }

  async #measure(coming?: Coming) {
    const { thread, signal, append } = this.#turn;
    const size = await unlessCancelled(signal, thread.call('measure', coming));
    const { model } = this.policy.provider;
    if (size.loggedModel !== model) await append(events.modelChange(model, size.loggedModel));
    if (size.newSystem)
      await append(events.systemMessage(size.newSystem, { limit: this.policy.limit, toolTokens: size.toolTokens }));
    this.#size = { used: size.used - size.coming, overhead: size.overhead };
    return size;
  }

  async #waitFor(work: () => Promise<void>, isBlocking: boolean): Promise<void> {
    this.#isBlocking = isBlocking;
    this.#tell();
    try {
      await work();
    } finally {
      this.#isBlocking = false;
      this.#tell();
    }
  }

  /** Applies the policy before a request, or before a prompt that is `coming`. It throws if that cannot fit. */
  async make(coming?: Coming): Promise<{ limit?: number; toolTokens: number }> {
    const { limit, settings } = this.policy;
    let size = await this.#measure(coming);
    if (!limit) return size;
    const full = (limit * settings.compaction.waitAt) / 100;
    const refusal = () => tooLarge(size, limit, full);
    if (size.overhead + size.coming >= full) throw refusal();
    const history = size.used - size.overhead - size.coming;
    if (coming && size.used < full && history < WORTH_COMPACTING * limit) return size;
    // A summary that was begun earlier may leave too much, and then a second one is due.
    for (let attempt = 0; attempt < 2; attempt++) {
      const { used, overhead } = size;
      await this.#waitFor(
        () => this.#compactor.beforeRequest({ used, overhead, limit, signal: this.#turn.signal }),
        used >= full,
      ).catch((error) => Promise.reject(coming && attempt > 0 && error instanceof CannotCompact ? refusal() : error));
      size = await this.#measure(coming);
      if (size.used < full) return { ...size, limit };
    }
    throw refusal();
  }

  /** For when the provider has said, in `complaint`, that the context is too long. */
  async shrink(complaint: string): Promise<void> {
    const { used, overhead } = this.#size;
    // The refusal shows that the real limit is below the size of the request, whatever is configured.
    const limit = Math.min(this.policy.limit ?? Number.POSITIVE_INFINITY, Math.max(used, SMALLEST_GUESS + overhead));
    await this.#waitFor(() => this.#compactor.compactNow({ limit, overhead, signal: this.#turn.signal }), true).catch(
      (error) =>
        Promise.reject(error instanceof CannotCompact ? new UserError(`${complaint}\n${error.message}`) : error),
    );
  }

  async close(): Promise<void> {
    await this.#stopIdling();
    await this.#compactor.close();
  }
}

function tooLarge(
  { used, overhead, coming }: { used: number; overhead: number; coming: number },
  limit: number,
  full: number,
): UserError {
  const takes = `The model takes ${formatTokens(limit)} tokens`;
  if (overhead >= full)
    return new UserError(
      `${takes}, and the tools and the project’s instructions alone have ~${formatTokens(overhead)}.`,
    );
  if (!coming)
    return new UserError(
      `${takes}, and even compacted the context has ~${formatTokens(used)}. Hand off to a fresh session.`,
    );
  const room = Math.max(0, full - (overhead + coming >= full ? overhead : used - coming));
  return new UserError(
    `The prompt has ~${formatTokens(coming)} tokens, and there is room for ${formatTokens(room)}. It was not sent.`,
  );
}
