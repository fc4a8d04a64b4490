import os from 'node:os';
import path from 'node:path';
import type { Environment } from '../../../base/environment';
import { contains, realPathOf } from '../../../workspace/containment';
import { listFiles } from '../../../workspace/list';
import { gitRootOf } from '../../../workspace/place';
import type { Limits } from '../../limits';
import { Baseline, type Observer, TooLarge } from './baseline';

const KEPT_BASELINES = 6;

/** Hears of all that changes in some folders while a command runs. */
export interface Watcher extends Observer {
  baselines: ReadonlySet<Baseline>;
}

export interface ScanRequest {
  environment: Environment;
  /** The folders that the agent works in. */
  folders: readonly string[];
  limits: Limits;
  /** Throws if the disk cannot take this much. */
  assertSpace(bytes: number): void;
  /** A command has begun, so only an existing copy shows what it has changed. */
  keepsWorn: boolean;
}

const isSiblingHome = (folder: string, home: string) =>
  path.dirname(folder) === path.dirname(home) && /^(?:home|users)$/i.test(path.basename(path.dirname(home)));

function isTooWide({ variables: { HOME, USERPROFILE } }: Environment, folder: string): boolean {
  const homes = [HOME, USERPROFILE, os.homedir()].flatMap((home) => (home && realPathOf(home)) || []);
  return path.dirname(folder) === folder || homes.some((home) => contains(folder, home) || isSiblingHome(folder, home));
}

/** The baselines of one process. Each scan's findings go to the commands that are running at that moment. */
export class Scanner {
  readonly #baselines = new Map<string, Baseline>();
  readonly #watchers = new Set<Watcher>();

  /** The baselines that cover these folders and the repositories that hold them, and what they leave out. */
  async open(request: ScanRequest): Promise<{ baselines: Baseline[]; fresh: Baseline[]; gaps: string[] }> {
    const { environment, folders } = request;
    const store = realPathOf(environment.home) ?? environment.home;
    const known = new Set(this.#baselines.values());
    const baselines: Baseline[] = [];
    const gaps: string[] = [];
    const isCovered = (folder: string) => baselines.some((baseline) => baseline.covers(folder));
    const real = folders.flatMap((folder) => (path.isAbsolute(folder) && realPathOf(folder)) || []);
    for (const folder of real.filter((folder) => !contains(store, folder)).sort()) {
      if (isTooWide(environment, folder)) {
        gaps.push(`${folder} was not scanned: a home folder or a whole disk never is.`);
        continue;
      }
      const top = gitRootOf(folder) ?? folder;
      try {
        if (!isTooWide(environment, top) && !isCovered(top)) baselines.push(await this.#baselineOf(top, request));
      } catch (error) {
        if (!(error instanceof TooLarge) || top === folder) throw error;
        gaps.push(`Only ${folder} was scanned: ${error.message}`);
      }
      if (!isCovered(folder) && folder !== baselines.at(-1)?.root)
        baselines.push(await this.#baselineOf(folder, request));
    }
    this.#dropOldest(baselines);
    return { baselines, fresh: baselines.filter((baseline) => !known.has(baseline)), gaps };
  }

  async #baselineOf(root: string, { environment, limits, assertSpace, keepsWorn }: ScanRequest): Promise<Baseline> {
    const key = `${environment.home}\0${root}`;
    const known = this.#baselines.get(key);
    if (known && (keepsWorn || !known.isWorn || this.#watchersOf(known).length > 0)) return known;
    known?.discard();
    this.#baselines.delete(key);
    const { files, isRepository } = await listFiles(root, { limit: limits.scannedEntries });
    const baseline = new Baseline(root, { environment, inRepository: isRepository ? files : [], limits });
    try {
      baseline.fill(assertSpace);
    } catch (error) {
      baseline.discard();
      throw error;
    }
    this.#baselines.set(key, baseline);
    return baseline;
  }

  #dropOldest(needed: readonly Baseline[]): void {
    for (const [key, baseline] of this.#baselines) {
      if (this.#baselines.size <= KEPT_BASELINES) return;
      if (needed.includes(baseline) || this.#watchersOf(baseline).length > 0) continue;
      baseline.discard();
      this.#baselines.delete(key);
    }
  }

  #watchersOf(baseline: Baseline): Watcher[] {
    return [...this.#watchers].filter(({ baselines }) => baselines.has(baseline));
  }

  #observerOf(baseline: Baseline): Observer | undefined {
    const watchers = this.#watchersOf(baseline);
    const toAll =
      <Args extends unknown[]>(method: (watcher: Watcher) => (...args: Args) => void) =>
      (...args: Args) => {
        for (const watcher of watchers) method(watcher)(...args);
      };
    if (watchers.length === 0) return undefined;
    return { onFile: toAll((it) => it.onFile), onFolder: toAll((it) => it.onFolder), onGap: toAll((it) => it.onGap) };
  }

  scan(baselines: Iterable<Baseline>): void {
    for (const baseline of baselines) baseline.refresh(this.#observerOf(baseline));
  }

  watch(watcher: Watcher): () => void {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  /** Keeps a file out of all scans until the returned function is called. Its new state is then no command's work. */
  lend(file: string): () => void {
    const baselines = [...this.#baselines.values()].filter((baseline) => baseline.covers(file));
    for (const baseline of baselines) {
      if (!baseline.busy.has(file)) baseline.refreshFile(file, this.#observerOf(baseline));
      baseline.busy.add(file);
    }
    return () => {
      for (const baseline of this.#baselines.values()) if (baseline.busy.delete(file)) baseline.refreshFile(file);
    };
  }
}
