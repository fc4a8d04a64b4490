import { nextTurnOfLoop } from '../../base/async';

/** A held key repeats about every 30 ms, so work that starts this soon after one is done before the next. */
const AFTER_KEY_MS = 10;
const PAUSE_MS = 60;

/** Finds moments at which a few milliseconds of work delay no key: straight after one, or once they have paused. */
export class SpareTime {
  #keyAt = 0;
  #wake?: () => void;

  noteKey(): void {
    this.#keyAt = Date.now();
    this.#wake?.();
  }

  /** Resolves at the next such moment. It serves one caller at a time. */
  readonly next = async (): Promise<void> => {
    await nextTurnOfLoop();
    const sinceKey = Date.now() - this.#keyAt;
    if (sinceKey < AFTER_KEY_MS || sinceKey >= PAUSE_MS) return;
    await new Promise<void>((resolve) => {
      this.#wake = resolve;
      setTimeout(resolve, PAUSE_MS - sinceKey);
    });
    await nextTurnOfLoop();
  };
}
