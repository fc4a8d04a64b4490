import type fs from 'node:fs';
import type { Environment } from '../../base/environment';
import { mask } from '../../base/text/mask';
import { cacheEpoch, dropOutdatedCaches, emptyCaches, readCache, writeCache } from '../cache';
import { listSessions, locateSession, type SessionRef } from '../home/layout';
import { holdersOf } from '../home/locks';
import { openSessions } from '../home/open-sessions';
import { stampOf, workspaceStamp } from '../home/stamp';
import type { Tail } from './summarize';
import { summarize } from './summarize';
import { byRecency, type SessionSummary } from './summary';

const CACHE_NAME = 'catalog';

const holdsKey = ({ name, firstPrompt, step }: SessionSummary) =>
  [name, firstPrompt, step?.text ?? ''].some((text) => mask(text) !== text);

/** The summaries of all sessions, kept between runs and checked against the disk before they are believed. */
export class Catalog {
  readonly summaries: Map<string, SessionSummary>;
  /** The sessions that Copilot has open. That can change with no change to their folders. */
  #openInCopilot: { id: string; pid: number }[] = [];
  readonly #tails = new Map<string, Tail>();
  #isSaved = true;
  readonly #epoch: string | undefined;

  constructor(private readonly environment: Environment) {
    dropOutdatedCaches(environment);
    this.#epoch = cacheEpoch(environment);
    const cached = readCache<SessionSummary[]>(environment, CACHE_NAME) ?? [];
    const masked = cached.filter((summary) => !holdsKey(summary));
    // A run that did not know the key has cached it, perhaps in other caches too.
    if (masked.length < cached.length) emptyCaches(environment);
    this.summaries = new Map(masked.map((summary) => [summary.id, summary]));
    this.checkOpenSessions();
  }

  /** Finds out which sessions Copilot has open, with or without a lock. */
  checkOpenSessions(): string[] {
    this.#openInCopilot = openSessions(this.environment.home);
    return this.#openInCopilot.map(({ id }) => id);
  }

  /** Brings one session up to date. The result is the same object as before if nothing changed. */
  refresh(ref: SessionRef, log?: fs.Stats): SessionSummary {
    const known = this.summaries.get(ref.id);
    const stamp = stampOf(ref, log);
    const open = this.#openInCopilot.filter(({ id }) => id === ref.id);
    const mayBeHeld = known?.holders.length || open.length > 0;
    if (known?.stamp === stamp && (!mayBeHeld || String(holdersOf(ref, open)) === String(known.holders))) return known;
    const summary = summarize(ref, stamp, { tails: this.#tails, open });
    if (summary.holders.length === 0 || summary.trouble) this.#tails.delete(ref.id);
    // A new name or lock changes nothing that the index has said.
    const isSameLog = known?.isIndexed && stamp && known.stamp.split('/')[0] === stamp.split('/')[0];
    if (!isSameLog) return this.put(summary);
    const { tokens, isEstimated, model, loggedLimit, isLongContext, turns } = known;
    return this.put({ ...summary, tokens, isEstimated, model, loggedLimit, isLongContext, turns });
  }

  /** The known summary, if its name and first prompt still hold. It takes one stat, where `refresh` takes three. */
  named(ref: SessionRef, logStamp: string): SessionSummary | undefined {
    const known = this.summaries.get(ref.id);
    return known?.stamp.startsWith(logStamp) && known.stamp.includes(`/${workspaceStamp(ref)}/`) ? known : undefined;
  }

  put(summary: SessionSummary): SessionSummary {
    this.summaries.set(summary.id, summary);
    this.#isSaved = false;
    return summary;
  }

  /** Every session as it is now, last used first. */
  refreshAll(): SessionSummary[] {
    const refs = listSessions(this.environment.home);
    const present = new Set(refs.map((ref) => ref.id));
    for (const id of [...this.summaries.keys()]) if (!present.has(id)) this.forget(id);
    return refs.map((ref) => this.refresh(ref)).sort(byRecency);
  }

  forget(id: string): void {
    this.#tails.delete(id);
    if (this.summaries.delete(id)) this.#isSaved = false;
  }

  /** Those of these summaries that may be cached. Once the trash has been emptied, an outdated one may hold its text. */
  fitToCache(summaries: SessionSummary[]): SessionSummary[] {
    if (cacheEpoch(this.environment) === this.#epoch) return summaries;
    return summaries.filter(({ id, stamp }) => {
      const ref = locateSession(this.environment.home, id);
      return ref && stampOf(ref) === stamp;
    });
  }

  save(): void {
    if (!this.#isSaved) writeCache(this.environment, CACHE_NAME, this.fitToCache([...this.summaries.values()]));
    this.#isSaved = true;
  }
}

/** Every session as it is now, last used first. */
export function readCatalog(environment: Environment): SessionSummary[] {
  const catalog = new Catalog(environment);
  const summaries = catalog.refreshAll();
  catalog.save();
  return summaries;
}
