import os from 'node:os';
import path from 'node:path';
import type { Environment } from '../../runtime/environment';
import { contains, realPathOf } from '../../workspace/containment';
import { listFiles } from '../../workspace/list';
import type { Limits } from '../limits';
import { Baseline, type Difference } from './baseline';

const KEPT_BASELINES = 6;

/** Hears of all that changes in some folders while a command runs. */
export interface Watcher {
  roots: string[];
  onDifference(difference: Difference): void;
  onGap(gap: string): void;
}

/** The folders to scan, without links and with none inside another, and why others are left out. */
export function scanRoots(environment: Environment, folders: readonly string[]): { roots: string[]; gaps: string[] } {
  const { HOME, USERPROFILE } = environment.variables;
  const homes = [HOME, USERPROFILE, os.homedir()].flatMap((home) => (home && realPathOf(home)) || []);
  const isTooWide = (folder: string) =>
    path.dirname(folder) === folder || homes.some((home) => contains(folder, home) || isSiblingHome(folder, home));
  const real = [...new Set(folders.flatMap((folder) => (path.isAbsolute(folder) && realPathOf(folder)) || []))];
  const store = realPathOf(environment.home) ?? environment.home;
  const fit = real.filter((folder) => !isTooWide(folder) && !contains(store, folder));
  return {
    roots: fit.filter((folder) => !fit.some((other) => other !== folder && contains(other, folder))),
    gaps: real.filter(isTooWide).map((folder) => `${folder} was not scanned: a home folder or a whole disk never is.`),
  };
}

const isSiblingHome = (folder: string, home: string) =>
  path.dirname(folder) === path.dirname(home) && /^(?:home|users)$/i.test(path.basename(path.dirname(home)));

/** The baselines of one process. Each scan's findings go to the commands that are running at that moment. */
export class Scanner {
  readonly #baselines = new Map<string, Baseline>();
  readonly #watchers = new Set<Watcher>();

  /** Makes sure that these folders have a baseline object. The first scan fills it. */
  async open(environment: Environment, roots: readonly string[], limits: Limits): Promise<void> {
    for (const root of roots) {
      const known = this.#baselines.get(root);
      if (known && (!known.isWorn || this.#watchersOf(root).length > 0)) continue;
      const { files, isRepository } = await listFiles(root, { limit: limits.scannedEntries });
      this.#makeRoom(roots);
      known?.close();
      this.#baselines.set(root, new Baseline(root, { environment, inRepository: isRepository ? files : [], limits }));
    }
  }

  #makeRoom(needed: readonly string[]): void {
    for (const [root, baseline] of this.#baselines) {
      if (this.#baselines.size < KEPT_BASELINES) return;
      if (needed.includes(root) || this.#watchersOf(root).length > 0) continue;
      baseline.close();
      this.#baselines.delete(root);
    }
  }

  #watchersOf(root: string): Watcher[] {
    return [...this.#watchers].filter(({ roots }) => roots.includes(root));
  }

  /** A baseline's first scan finds no differences: it has nothing to compare with. */
  #listener({ root, isFilled }: Baseline): ((difference: Difference) => void) | undefined {
    const watchers = isFilled ? this.#watchersOf(root) : [];
    if (watchers.length === 0) return undefined;
    return (difference) => {
      for (const watcher of watchers) watcher.onDifference(difference);
    };
  }

  scan(roots: readonly string[]): void {
    for (const baseline of roots.flatMap((root) => this.#baselines.get(root) ?? [])) {
      const gaps = baseline.isFilled ? [] : [`${baseline.root} was first scanned only after a command had begun.`];
      const missed = baseline.refresh(this.#listener(baseline));
      for (const watcher of this.#watchersOf(baseline.root))
        for (const gap of missed.length > 0 ? missed : gaps) watcher.onGap(gap);
    }
  }

  /** When the scan began that these folders' next one is compared with. */
  lastScanOf(roots: readonly string[]): number {
    return Math.min(Date.now(), ...roots.map((root) => this.#baselines.get(root)?.scannedAt || Date.now()));
  }

  watch(watcher: Watcher): () => void {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  /** Keeps a file out of all scans until the returned function is called, and then takes its new state as given. */
  lend(file: string): () => void {
    const baselines = [...this.#baselines.values()].filter(({ root }) => contains(root, file));
    for (const baseline of baselines) {
      if (!baseline.busy.has(file)) baseline.refreshFile(file, this.#listener(baseline));
      baseline.busy.add(file);
    }
    return () => {
      for (const baseline of this.#baselines.values()) if (baseline.busy.delete(file)) baseline.refreshFile(file);
    };
  }
}
