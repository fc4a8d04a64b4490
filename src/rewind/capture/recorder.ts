import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { Environment } from '../../base/environment';
import { atBestEffort } from '../../base/errors';
import { makePrivateDir, writePrivate } from '../../base/files';
import { rememberKeys } from '../../base/text/mask';
import { keysIn } from '../../model/secrets';
import { pendingFile } from '../../store/captures/pending';
import {
  appendCapture,
  CAPTURE_VERSION,
  type CaptureRecord,
  captureFile,
  gapRecord,
} from '../../store/captures/records';
import { appendBytes } from '../../store/home/append';
import type { SessionRef } from '../../store/home/layout';
import { capturesDir } from '../../store/home/layout';
import { lstatQuietly, topMissingFolder } from '../../store/journal/folders';
import { realPathOf } from '../../workspace/containment';
import { gitRootOf } from '../../workspace/place';
import { findClaims } from '../history/others';
import type { Limits } from '../limits';
import { directPath, inlined, observe } from '../observe';
import { type CallStart, Findings } from './findings';
import { headOf } from './heads';
import { namedPaths } from './named-paths';
import { Quota } from './quota';
import type { Baseline } from './scan/baseline';
import type { Scanner } from './scan/scanner';
import { takeStamp } from './scan/stamp';
import { observeSources } from './sources';
import { HEARTBEAT_MS, settleAbandoned } from './unfinished';

/** How long a command that does not wait may have been running when we hear of it. */
const LEAD_MS = 250;

export interface RecorderOptions {
  environment: Environment;
  ref: SessionRef;
  folders: string[];
  limits: Limits;
}

/** Called once the tool has run, or once it is known that it will not. */
export type Finish = (hasRun: boolean) => void;

interface PendingCall {
  findings: Findings;
  /** Writes the call's last record, if there is one. If that fails, the call is left to be settled later. */
  close(record: () => CaptureRecord | undefined): void;
}

/** Records what the tools of one turn change. It reads and writes as it goes, so it runs in a worker. */
export class Recorder {
  readonly #quota: Quota;
  /** The commands that are running, oldest first. */
  readonly #commands = new Map<Findings, Baseline[]>();
  /** The records of this turn's commands, by its prompt. */
  readonly #scans = new Map<string, CaptureRecord[]>();
  #unwatch?: () => void;

  constructor(
    private readonly scanner: Scanner,
    private readonly options: RecorderOptions,
  ) {
    rememberKeys(keysIn(options.environment.variables));
    this.#quota = new Quota(options.ref.home, options.limits.storeBytes);
    atBestEffort(() => settleAbandoned(options.ref.home));
  }

  /** Brings the copies of the folders up to date. `isQuick` makes do with those that there are. */
  async prepare(isQuick = false): Promise<{ baselines: Baseline[]; gaps: string[] }> {
    const assertSpace = (bytes: number) => this.#quota.assertSpace(bytes, bytes);
    const { baselines, fresh, gaps } = await this.scanner.open({ ...this.options, assertSpace, keepsWorn: isQuick });
    if (!isQuick) this.scanner.scan(baselines.filter((baseline) => !fresh.includes(baseline)));
    const late = isQuick ? fresh.map(({ root }) => `${root} was first scanned only after a command had begun.`) : [];
    return { baselines, gaps: [...gaps, ...late] };
  }

  beforeFiles(eventId: string, given: readonly string[]): Finish {
    const { environment, folders, limits } = this.options;
    // A tool may write through a link, or replace or delete the link itself.
    const paths = given
      .map((file) => path.resolve(folders[0] ?? environment.cwd, file))
      .flatMap((file) => [directPath(file), realPathOf(file) ?? directPath(file)]);
    const targets = [...new Set(paths)].map((file) => {
      const stats = lstatQuietly(file);
      const before = inlined(observe(file, limits.fileBytes));
      return { path: file, before, was: stats && takeStamp(stats), newFolder: topMissingFolder(file) };
    });
    const bytes = targets.reduce((sum, { before, was }) => sum + (before.kind === 'file' ? (was?.size ?? 0) : 0), 0);
    this.#quota.assertSpace(2 * bytes, bytes);
    const repositories = targets.flatMap((target) => gitRootOf(path.dirname(target.path)) ?? []);
    const { findings, close } = this.#open(eventId, { by: 'tool', heads: this.#headsOf(repositories), targets });
    const loans = targets.map((target) => this.scanner.lend(target.path));
    return () => {
      for (const giveBack of loans) giveBack();
      close(() => {
        findings.compareTargets();
        return findings.isEmpty ? undefined : findings.take();
      });
    };
  }

  /** With `hasBegun`, the command does not wait for us. The files' times then tell its changes from earlier ones. */
  async beforeCommand(eventId: string, command: string, hasBegun: boolean): Promise<Finish> {
    const { environment, folders } = this.options;
    const { baselines, gaps } = await this.prepare(hasBegun);
    this.#quota.assertSpace(
      0,
      baselines.reduce((sum, { bytes }) => sum + bytes, 0),
    );
    const named = namedPaths(command, folders[0] ?? environment.cwd, environment.variables);
    const ignored = baselines.flatMap(({ ignoredFolders }) => ignoredFolders);
    const sources = observeSources(named, ignored, (file) => baselines.some((baseline) => baseline.covers(file)));
    const repositories = baselines.flatMap(({ root, repositories }) => [...repositories, gitRootOf(root) ?? []].flat());
    this.#recordRunning(eventId);
    const { findings, close } = this.#open(eventId, {
      by: 'scan',
      heads: this.#headsOf(repositories, /\bgit\b/.test(command)),
      folders: [...new Set([...folders, ...baselines.map(({ root }) => root)])],
      scans: baselines.map((baseline) => baseline.save()),
      // A change that is found for this command may be the work of one that is still running.
      sources: [...new Set([...sources, ...[...this.#commands.keys()].flatMap(({ start }) => start.sources)])],
      gaps,
      ...(hasBegun && { leadMs: LEAD_MS, from: Date.now() - LEAD_MS }),
    });
    this.#commands.set(findings, baselines);
    this.#watch();
    return (hasRun) =>
      close(() => {
        try {
          if (hasRun) this.scanner.scan(baselines);
        } finally {
          this.#commands.delete(findings);
          this.#watch();
        }
        return hasRun || (this.#commands.size > 0 && !findings.isEmpty) ? findings.take() : undefined;
      });
  }

  /** Notes that a tool ran although its files could not be saved. */
  noteUnsaved(eventId: string, gap: string): void {
    this.#append(eventId, gapRecord(gap, 'scan'));
  }

  /** Notes what other sessions did meanwhile, which is lost to sight once they are deleted or undone. */
  end(): void {
    for (const [eventId, records] of this.#scans) {
      const claims = findClaims(this.options.ref, records);
      if (claims.length > 0) this.#append(eventId, { ...gapRecord('', 'scan'), gaps: [], claims });
    }
  }

  /** Each difference goes to one command: the newest that surely runs. */
  #watch(): void {
    const running = [...this.#commands.keys()];
    const owner = running.findLast(({ start }) => start.leadMs === undefined) ?? running[0];
    this.#unwatch?.();
    this.#unwatch =
      owner &&
      this.scanner.watch({
        baselines: new Set([...this.#commands.values()].flat()),
        onFile: owner.onFile.bind(owner),
        onFolder: owner.onFolder.bind(owner),
        onGap: owner.onGap.bind(owner),
      });
  }

  /** What running commands have changed so far has to be on record before a later change to the same file. */
  #recordRunning(eventId: string): void {
    for (const findings of this.#commands.keys())
      if (!findings.isEmpty && !findings.failure && findings.start.leadMs === undefined)
        this.#append(eventId, findings.take());
  }

  #headsOf(repositories: readonly string[], withTips = false): CallStart['heads'] {
    return Object.fromEntries(repositories.map((dir) => [dir, headOf(this.options.environment, dir, withTips)]));
  }

  /** Puts on the disk all that undo would need if this process never saw the call's end. */
  #open(eventId: string, known: Pick<CallStart, 'by' | 'heads'> & Partial<CallStart>): PendingCall {
    const { environment, ref, folders, limits } = this.options;
    const empty = { targets: [], scans: [], sources: [], gaps: [] };
    const start: CallStart = {
      version: CAPTURE_VERSION,
      from: Date.now(),
      cacheDir: environment.cacheDir,
      folders,
      ...empty,
      ...known,
    };
    const id = randomUUID();
    const file = pendingFile(ref.home, eventId, id, process.pid);
    // The turn's file is what keeps a pending call when the trash is emptied.
    this.#append(eventId);
    writePrivate(file, JSON.stringify(start));
    const writtenAt = fs.statSync(file).mtimeMs;
    const beat = () => atBestEffort(() => fs.utimesSync(file, writtenAt / 1000, writtenAt / 1000));
    const heartbeat = setInterval(beat, HEARTBEAT_MS);
    const findings = new Findings(start, { environment, limits, writtenAt, save: this.#quota.save });
    const close: PendingCall['close'] = (last) => {
      clearInterval(heartbeat);
      try {
        const record = last();
        if (findings.failure) throw findings.failure;
        if (record) {
          this.#recordRunning(eventId);
          this.#append(eventId, { ...record, id });
        }
        fs.rmSync(file, { force: true });
      } catch (error) {
        atBestEffort(() => fs.renameSync(file, pendingFile(ref.home, eventId, id, 0)));
        throw error;
      }
    };
    return { findings, close };
  }

  /** Never makes the session's own folder: an empty one would hide a flat session, or block a deleted one's return. */
  #append(eventId: string, record?: CaptureRecord): void {
    const { ref } = this.options;
    if (ref.flat || !fs.existsSync(ref.dir)) return;
    makePrivateDir(capturesDir(ref));
    if (record?.by === 'scan' && record.changes.length > 0)
      this.#scans.set(eventId, [...(this.#scans.get(eventId) ?? []), record]);
    if (record) appendCapture(captureFile(ref, eventId), record);
    else appendBytes(captureFile(ref, eventId), Buffer.alloc(0));
  }
}
