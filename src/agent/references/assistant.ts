import { explain } from '../../base/errors';
import { startThread, type Thread } from '../../base/threads';
import type { CompletionWork } from './completion/completion.worker';
import { formatMention, mayHaveMentions } from './mentions';
import { NO_REFERENCES, type Price, type ReferenceOptions } from './reference';
import type { ReferenceWork } from './references.worker';

export interface Completion {
  /** Raw text. A folder ends in `/`. */
  path: string;
  /** What replaces the mention being typed: with its `@`, and quoted if need be. */
  insert: string;
}

/** What the prompt editor asks while the user types. Completing and pricing each have a thread, started on first use. */
export class ReferenceAssistant {
  #completer?: Thread<CompletionWork>;
  #pricer?: Thread<ReferenceWork>;
  #pricing: Promise<unknown> = Promise.resolve();
  #latest = 0;

  /** Lists the folders anew. Call it when the user starts to type, so that `complete` seldom waits. */
  async refresh(cwd: string, folders: readonly string[] = []): Promise<void> {
    this.#completer ??= startThread('completion');
    await this.#completer.call('refresh', [cwd, ...folders]).catch(() => {});
  }

  /** The paths that fit `query`, which `mentionAt` gives, best first. It never rejects. */
  async complete(cwd: string, query: string, folders: readonly string[] = [], limit = 50): Promise<Completion[]> {
    this.#completer ??= startThread('completion');
    const paths = await this.#completer.call('complete', [cwd, ...folders], query, limit).catch(() => []);
    return paths.map((path) => ({ path, insert: formatMention(path) }));
  }

  /**
   * What the prompt's references would cost. It fetches no URL, reads nothing outside the folders and never rejects.
   * Call it at each key: a call that a later one has overtaken gives undefined.
   */
  async price(prompt: string, options: Omit<ReferenceOptions, 'allowOutside'>): Promise<Price | undefined> {
    const call = ++this.#latest;
    if (!mayHaveMentions(prompt)) return NO_REFERENCES;
    const pricing = this.#pricing
      .then(() => {
        if (call !== this.#latest) return undefined;
        this.#pricer ??= startThread('references');
        return this.#pricer.call('price', prompt, options);
      })
      .catch((error): Price => ({ ...NO_REFERENCES, refusal: explain(error) }));
    this.#pricing = pricing;
    const price = await pricing;
    return call === this.#latest ? price : undefined;
  }

  /** Ends the threads. A later call starts them again. */
  stop(): void {
    this.#latest++;
    this.#completer?.stop();
    this.#pricer?.stop();
    this.#completer = this.#pricer = undefined;
  }
}
