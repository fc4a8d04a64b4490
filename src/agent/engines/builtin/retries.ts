import { plural } from '../../../base/text/format';
import type { ModelFailure } from '../../../model/failure';

const FIRST_WAITS_MS = [500, 2000, 5000, 10_000, 15_000];
const LATER_WAIT_MS = 30_000;
const PATIENCE_MS = 10 * 60_000;
/** A provider that has not been reached in this turn may have a wrong address, or not be running. */
const UNREACHED_PATIENCE_MS = 65_000;
/** Each try that has begun to answer is paid for. */
const MOST_BROKEN_REPLIES = 4;
const MOST_TIMEOUTS = 2;

/** Decides when to ask again for one reply. */
export class Retries {
  #tries = 0;
  #waited = 0;
  #brokenReplies = 0;
  #timeouts = 0;

  constructor(private readonly isFirstOfTurn: boolean) {}

  /** How long to wait before the next try. Undefined to give up. */
  waitAfter({ kind, isRetryable, retryAfterMs = 0 }: ModelFailure, hasSpoken: boolean): number | undefined {
    const wait = Math.max(retryAfterMs, FIRST_WAITS_MS[this.#tries++] ?? LATER_WAIT_MS);
    const patience = kind === 'unreachable' && this.isFirstOfTurn ? UNREACHED_PATIENCE_MS : PATIENCE_MS;
    if (!isRetryable || this.#waited + wait > patience) return undefined;
    if (hasSpoken && ++this.#brokenReplies === MOST_BROKEN_REPLIES) return undefined;
    if (kind === 'timeout' && ++this.#timeouts === MOST_TIMEOUTS) return undefined;
    this.#waited += wait;
    return wait;
  }

  /** The last failure, with why there is no further try. */
  explained(failure: ModelFailure): ModelFailure {
    const { message, isRetryable, retryAfterMs = 0 } = failure;
    if (!isRetryable) return failure;
    const why =
      this.#waited + retryAfterMs > PATIENCE_MS
        ? `It asks for a wait of ${plural(Math.ceil(retryAfterMs / 60_000), 'minute')}.`
        : `It was tried ${this.#tries} times.`;
    return { ...failure, message: `${message.replace(/\.$/, '')}. ${why}` };
  }
}
