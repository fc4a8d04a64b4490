import type { Marked } from '../../base/text/roles';
import { startThread, type Thread } from '../../base/threads';
import type { HighlightService } from './highlight.worker';

const KEPT = 300;

/** Colours code in a worker, since a language's first use takes longer than a frame. */
export class Highlighter {
  readonly #known = new Map<string, Marked[] | undefined>();
  #thread?: Thread<HighlightService>;

  constructor(private readonly onChange: () => void) {}

  /** Undefined until the worker has answered. */
  readonly lookUp = (code: string, language: string): Marked[] | undefined => {
    const key = `${language}\n${code}`;
    if (!this.#known.has(key)) {
      if (this.#known.size >= KEPT) this.#known.delete(this.#known.keys().next().value as string);
      this.#known.set(key, undefined);
      // Not now: starting a thread would hold up the frame that is being drawn.
      setImmediate(async () => {
        this.#thread ??= startThread<HighlightService>('highlight');
        this.#known.set(key, await this.#thread.call('highlight', code, language).catch((): Marked[] => [[code]]));
        this.onChange();
      });
    }
    return this.#known.get(key);
  };
}
