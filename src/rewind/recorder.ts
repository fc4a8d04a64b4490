import fs from 'node:fs';
import path from 'node:path';
import type { Environment } from '../runtime/environment';
import { hashOf, listBlobs, reuseBlob, totalBytes, writeBlob } from '../store/blobs';
import {
  appendCapture,
  type CapturedChange,
  type CapturedState,
  type CaptureRecord,
  capturesDir,
  isSameCaptured,
} from '../store/captures';
import { makePrivateDir } from '../store/files';
import { lstatQuietly, topMissingFolder } from '../store/journal/folders';
import type { SessionRef } from '../store/layout';
import { formatBytes } from '../text/format';
import { realPathOf } from '../workspace/containment';
import type { Limits } from './limits';
import { type Observed, observe, placeOf } from './observe';
import { type Scanner, scanRoots } from './scan/scanner';
import { isSameStatus } from './scan/stamp';

export interface RecorderOptions {
  environment: Environment;
  ref: SessionRef;
  folders: string[];
  limits: Limits;
}

/** Called once the tool has run. */
export type Finish = () => void;

/** Records what the tools of one turn change. It reads and writes as it goes, so it runs in a worker. */
export class Recorder {
  #eventId?: string;
  readonly #unwritten: CaptureRecord[] = [];
  /** For each command that is running, what writes its changes so far. */
  readonly #running = new Set<() => void>();
  #storeBytes?: number;

  constructor(
    private readonly scanner: Scanner,
    private readonly options: RecorderOptions,
  ) {}

  nameTurn(eventId: string): void {
    this.#eventId = eventId;
    this.#flush();
  }

  async prepare(): Promise<void> {
    const { environment, folders, limits } = this.options;
    const { roots } = scanRoots(environment, folders);
    await this.scanner.open(environment, roots, limits);
    this.scanner.scan(roots);
  }

  beforeFile(given: string): Finish {
    const from = Date.now();
    const file = path.resolve(this.options.folders[0] ?? this.options.environment.cwd, given);
    // A tool may write through a link, or replace or delete the link itself.
    const read = (target: string) => this.#store(observe(target, this.options.limits.fileBytes));
    const targets = [...new Set([placeOf(file), realPathOf(file) ?? placeOf(file)])].map((target) => ({
      path: target,
      status: lstatQuietly(target),
      before: read(target),
      newFolder: topMissingFolder(target),
    }));
    const loans = targets.map((target) => this.scanner.lend(target.path));
    return () => {
      for (const giveBack of loans) giveBack();
      const changes = targets
        .filter(
          ({ path: target, before, status }) =>
            before.kind !== 'uncaptured' || !isSameStatus(status, lstatQuietly(target)),
        )
        .map(({ status: _, ...target }) => ({ ...target, after: read(target.path) }))
        .filter(({ before, after }) => !isSameCaptured(before, after));
      if (changes.length > 0) this.#record({ by: 'tool', from, changes, gaps: [] });
    };
  }

  async beforeShell(hasBegun: boolean): Promise<Finish> {
    const { environment, folders, limits } = this.options;
    const { roots, gaps: refused } = scanRoots(environment, folders);
    await this.scanner.open(environment, roots, limits);
    if (!hasBegun) this.scanner.scan(roots);
    const gaps = new Set(refused);
    let from = hasBegun ? this.scanner.lastScanOf(roots) : Date.now();
    let changes: CapturedChange[] = [];
    let failure: unknown;
    const flush = () => {
      this.#record({ by: 'scan', from, changes, gaps: [...gaps] });
      [from, changes] = [Date.now(), []];
    };
    const unwatch = this.scanner.watch({
      roots,
      onGap: (gap) => gaps.add(gap),
      onDifference: ({ before, after, ...place }) => {
        try {
          if (changes.length < limits.changesPerScan)
            changes.push({ ...place, before: this.#store(before), after: this.#store(after) });
          else gaps.add(`A command changed over ${limits.changesPerScan} files, and the rest were not captured.`);
        } catch (error) {
          failure ??= error;
          gaps.add('Some changes of a command could not be saved.');
        }
      },
    });
    // What a command has changed so far has to be on record before a file tool's later change to the same file.
    const flushEarly = () => changes.length > 0 && flush();
    this.#running.add(flushEarly);
    return () => {
      try {
        this.scanner.scan(roots);
      } finally {
        unwatch();
        this.#running.delete(flushEarly);
        flush();
      }
      if (failure) throw failure;
    };
  }

  #store(state: Observed): CapturedState {
    if (state.kind !== 'file') return state;
    const { ref, limits } = this.options;
    const hash = hashOf(state.bytes);
    this.#makeDir();
    if (!reuseBlob(ref.home, hash)) {
      this.#storeBytes ??= totalBytes(listBlobs(ref.home));
      if (this.#storeBytes + state.bytes.length > limits.storeBytes) {
        const why = `the saved copies have reached ${formatBytes(limits.storeBytes)} (delete old sessions, then empty the trash)`;
        return { kind: 'uncaptured', why };
      }
      writeBlob(ref.home, hash, state.bytes);
      this.#storeBytes += state.bytes.length;
    }
    return { kind: 'file', hash, mode: state.mode };
  }

  /** Never makes the session's own folder: an empty one would hide a flat session, or block a deleted one's return. */
  #makeDir(): boolean {
    const { ref } = this.options;
    if (ref.flat || !fs.existsSync(ref.dir)) return false;
    makePrivateDir(capturesDir(ref));
    return true;
  }

  #record(record: Omit<CaptureRecord, 'to' | 'folders'>): void {
    if (record.by === 'tool') for (const flushEarly of this.#running) flushEarly();
    this.#unwritten.push({ ...record, to: Date.now(), folders: this.options.folders });
    this.#flush();
  }

  #flush(): void {
    while (this.#eventId && this.#unwritten[0] && this.#makeDir()) {
      appendCapture(this.options.ref, this.#eventId, this.#unwritten[0]);
      this.#unwritten.shift();
    }
  }
}
