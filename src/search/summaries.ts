import type { Environment } from '../base/environment';
import { Catalog } from '../store/catalog/catalog';
import { summarize } from '../store/catalog/summarize';
import type { SessionSummary } from '../store/catalog/summary';
import { listSessions, type SessionRef } from '../store/home/layout';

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
