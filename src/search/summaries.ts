import type { Environment } from '../runtime/environment';
import { Catalog } from '../store/catalog';
import { listSessions, type SessionRef } from '../store/layout';
import { summarize } from '../store/summarize';
import type { SessionSummary } from '../store/summary';

const READ_SINGLY = 30;

/** Summaries on demand. A few are quicker to read than the whole catalog is. */
export class Summaries {
  #catalog?: Catalog;
  #count = 0;

  constructor(private readonly environment: Environment) {}

  of(ref: SessionRef): SessionSummary {
    if (++this.#count > READ_SINGLY) this.#catalog ??= new Catalog(this.environment);
    return this.#catalog?.refresh(ref) ?? summarize(ref);
  }

  save(): void {
    this.#catalog?.keepOnly(listSessions(this.environment.home));
    this.#catalog?.save();
  }
}
