import { formatBytes } from '../base/text/format';
import { LimitReached } from './failure';
import type { Provider } from './provider';

const MINUTE_MS = 60_000;
/** A local server sends no response until it has read the whole prompt, which can be slow. */
const RESPONSE_MS = 10 * MINUTE_MS;
const SILENCE_MS = 5 * MINUTE_MS;
/** From here on, the user is told that the model is silent. */
const QUIET_MS = 30_000;
/** No model writes more in one reply, unless the variables say so. */
const MOST_OUTPUT_TOKENS = 128_000;
/** Twice the usual. */
const CHARACTERS_PER_TOKEN = 8;

/** Stops a reply that stays silent or never ends. Keep-alives do not count as speech, since only output is reported to it. */
export class Watchdog {
  hasSpoken = false;
  readonly #stop = new AbortController();
  readonly #mostCharacters: number;
  #characters = 0;
  #isQuiet = false;
  #deadline: NodeJS.Timeout;
  readonly #quiet: NodeJS.Timeout;

  constructor(
    { maxOutputTokens = 0 }: Provider,
    private readonly onQuiet: (status: string | undefined) => void,
  ) {
    this.#mostCharacters = CHARACTERS_PER_TOKEN * Math.max(maxOutputTokens, MOST_OUTPUT_TOKENS);
    this.#deadline = this.#stopAfter(RESPONSE_MS, 'no response came in');
    this.#quiet = setTimeout(() => this.#setQuiet(true), QUIET_MS);
  }

  /** Its reason is a `LimitReached`. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  #stopAfter(ms: number, what: string): NodeJS.Timeout {
    return setTimeout(() => this.#stop.abort(new LimitReached('timeout', `${what} ${ms / MINUTE_MS} minutes.`)), ms);
  }

  #setQuiet(isQuiet: boolean): void {
    if (isQuiet !== this.#isQuiet) this.onQuiet(isQuiet ? 'Waiting for the model, which is silent.' : undefined);
    this.#isQuiet = isQuiet;
  }

  noteResponse(): void {
    clearTimeout(this.#deadline);
    this.#deadline = this.#stopAfter(SILENCE_MS, 'it said nothing for');
  }

  /** Some servers send white space as their keep-alive, so that counts towards the size only. */
  noteOutput(text: string, characters = text.length): void {
    this.#characters += characters;
    if (text.trim()) {
      this.hasSpoken = true;
      this.#deadline.refresh();
      this.#quiet.refresh();
      this.#setQuiet(false);
    }
    if (this.#characters > this.#mostCharacters)
      this.#stop.abort(new LimitReached('endless', `it was stopped at ${formatBytes(this.#mostCharacters)}.`));
  }

  /** Also closes a request that is still open, so that the provider stops writing. */
  end(): void {
    clearTimeout(this.#deadline);
    clearTimeout(this.#quiet);
    this.#setQuiet(false);
    this.#stop.abort();
  }
}
