import type fs from 'node:fs';
import path from 'node:path';
import type { Surroundings } from '../../base/programs';
import { listSome } from '../../base/text/format';
import { displayPath } from '../../events/paths';
import { hashOf } from '../../store/captures/blobs';
import {
  CAPTURE_VERSION,
  type CapturedChange,
  type CapturedState,
  type CaptureRecord,
  type Head,
} from '../../store/captures/records';
import { isSameState } from '../../store/journal/file-state';
import { lstatQuietly, topMissingFolder } from '../../store/journal/folders';
import type { Limits } from '../limits';
import { type Inlined, type Observed, observe, revived } from '../observe';
import { headOf } from './heads';
import type { Difference, Observer, SavedBaseline } from './scan/baseline';
import { type FileStatus, isSameContent } from './scan/stamp';
import type { FolderStatus } from './scan/tree';
import { copiedFrom, isBroughtIn, type Source, secondOf, startKeyOf, uncoveredChanges } from './sources';

/** All that is known just before a tool call runs. It is the content of the call's pending file. */
export interface CallStart extends Pick<CaptureRecord, 'version' | 'by' | 'from' | 'folders' | 'gaps'> {
  /** Scans leave it out. */
  cacheDir: string;
  /** The files of a file tool. */
  targets: { path: string; before: Inlined; was?: FileStatus; newFolder?: string }[];
  /** The folders of a command. */
  scans: SavedBaseline[];
  sources: Source[];
  heads: Record<string, Head>;
  /** Set if the command did not wait for a scan: how long before its pending file it may have begun. */
  leadMs?: number;
}

export interface FindingsOptions {
  environment: Surroundings;
  limits: Limits;
  /** When the pending file was written. Files are compared with this and not with the process's clock, which may differ. */
  writtenAt: number;
  /** For a call whose end was not seen: its last sign of life, by the same clock. */
  until?: number;
  /** Keeps a content. Without `isNeeded`, it serves only to show a diff. */
  save(hash: string, bytes: Buffer, isNeeded: boolean): void;
}

interface Found {
  change: CapturedChange;
  was?: FileStatus;
  stats?: fs.Stats;
}

/** For something that is gone, its folder's time is the closest that there is. */
const changeTimeOf = (file: string): number =>
  lstatQuietly(file)?.ctimeMs ?? lstatQuietly(path.dirname(topMissingFolder(file) ?? file))?.ctimeMs ?? 0;

/** Turns the differences that one tool call has made into records. */
export class Findings implements Observer {
  /** Why an earlier content could not be kept. */
  failure?: unknown;
  #found: Found[] = [];
  #folders: { dir: string; before?: FolderStatus; after?: FolderStatus }[] = [];
  readonly #gaps: Set<string>;
  readonly #since: number;

  constructor(
    readonly start: CallStart,
    private readonly options: FindingsOptions,
  ) {
    this.#gaps = new Set(start.gaps);
    this.#since = options.writtenAt - (start.leadMs ?? 0);
  }

  get isEmpty(): boolean {
    return this.#found.length + this.#folders.length === 0;
  }

  /** With no scan just before the command, only a file's time tells that it is the user's work. */
  #isEarlier(...paths: (string | undefined)[]): boolean {
    return this.start.leadMs !== undefined && paths.every((file) => !file || changeTimeOf(file) < this.#since);
  }

  onFile({ before, after: scanned, was, stats, ...place }: Difference): void {
    const { limits, until = Number.POSITIVE_INFINITY } = this.options;
    const isLate = stats !== undefined && stats.ctimeMs > until;
    if (this.#isEarlier(place.path, place.newFolder) || (isLate && before.kind === 'absent')) return;
    // Its hash is all that undo needs of a file that the command has made large.
    const isLarge = scanned.kind === 'uncaptured' && before.kind !== 'uncaptured';
    const after = isLarge ? observe(place.path, limits.fileBytes) : scanned;
    const isEdit = before.kind === 'file' && after.kind === 'file';
    const copied = isEdit ? copiedFrom(this.start.sources, before.bytes, after.bytes) : [];
    const change: CapturedChange = {
      ...place,
      before: this.#captured(before, true),
      after: this.#captured(after, isLarge ? undefined : false),
      at: stats && stats.ctimeMs >= this.#since ? Math.round(this.start.from + stats.ctimeMs - this.#since) : undefined,
      isReplaced: (was && stats && was.ino !== stats.ino) || undefined,
      copiedFrom: copied.length > 0 ? copied : undefined,
      isLate: isLate || undefined,
    };
    this.#found.push({ change, was, stats });
  }

  onFolder(dir: string, before: FolderStatus | undefined, after: FolderStatus | undefined): void {
    const isLate = after && (lstatQuietly(dir)?.birthtimeMs ?? 0) > (this.options.until ?? Number.POSITIVE_INFINITY);
    if (!isLate && !this.#isEarlier(dir)) this.#folders.push({ dir, before, after });
  }

  onGap(gap: string): void {
    this.#gaps.add(gap);
  }

  /** Looks at the files of a file tool. */
  compareTargets(): void {
    for (const { before: saved, ...target } of this.start.targets) {
      const [before, stats] = [revived(saved), lstatQuietly(target.path)];
      const after = observe(target.path, this.options.limits.fileBytes);
      const isSame =
        before.kind === 'uncaptured' || after.kind === 'uncaptured'
          ? isSameContent(target.was, stats)
          : isSameState(before, after);
      if (!isSame) this.onFile({ ...target, before, after, stats });
    }
  }

  /** With `isNeeded` undefined, the content is not kept. */
  #captured(state: Observed, isNeeded: boolean | undefined): CapturedState {
    if (state.kind !== 'file') return state;
    const { bytes, ...rest } = state;
    const hash = hashOf(bytes);
    try {
      if (isNeeded !== undefined && !this.failure) this.options.save(hash, bytes, isNeeded);
    } catch (error) {
      if (isNeeded) this.failure = error;
    }
    return { ...rest, hash, size: bytes.length };
  }

  /** A record of what has been found since the last one. */
  take(): CaptureRecord {
    const { by, from, folders, sources, heads } = this.start;
    const { environment, until } = this.options;
    const [found, folderChanges] = [this.#found, this.#folders];
    [this.#found, this.#folders] = [[], []];
    if (by === 'scan') this.#markBroughtIn(found);
    const moves = movesAmong(found, folderChanges);
    const modesOf = (side: 'before' | 'after', other: typeof side) =>
      Object.fromEntries(
        folderChanges.flatMap(({ dir, [side]: status, [other]: opposite }) =>
          status && !opposite && !isUnscanned(status) ? [[dir, status.mode & 0o7777]] : [],
        ),
      );
    const ignored = folderChanges.filter(
      ({ dir, before, after }) =>
        (isUnscanned(before) || isUnscanned(after)) && !moves.some(({ from, to }) => dir === from || dir === to),
    );
    const uncovered = uncoveredChanges(sources, this.#since);
    const lost = [...new Set([...uncovered.lost, ...ignored.flatMap(({ dir, after }) => (after ? [] : dir))])];
    const written = [...uncovered.written, ...ignored.flatMap(({ dir, after }) => (after ? dir : []))];
    const isMoved = (file: string) => moves.some(({ from, to }) => file === from || file === to);
    const isNew = (dir: string) => (lstatQuietly(dir)?.birthtimeMs ?? 0) >= this.#since;
    const gapOn = (files: string[], verb: string) => {
      const names = [...new Set(files)]
        .filter((file) => !isMoved(file))
        .map((file) => displayPath(folders[0] ?? '', file));
      return names.length > 0
        ? `A command ${verb} what is ignored or outside, and so not saved: ${listSome(names)}.`
        : [];
    };
    const pairs = Object.entries(heads).map(([dir, before]) => [
      dir,
      { before, after: headOf(environment, dir, before.tips !== undefined) },
    ]);
    return {
      version: CAPTURE_VERSION,
      by,
      from,
      to: until === undefined ? Date.now() : Math.round(from + until - this.#since),
      folders,
      changes: found.map(({ change }) => change),
      gaps: [
        ...this.#gaps,
        gapOn(lost, 'removed'),
        gapOn(
          written.filter((file) => path.basename(file) !== '.git'),
          'changed',
        ),
      ].flat(),
      sources: found.length > 0 ? sources.flatMap((it) => (it.status && !it.isOnlyWatched ? it.path : [])) : undefined,
      lost: lost.filter((file) => !isMoved(file)),
      lostStarts: Object.fromEntries(
        sources.flatMap(({ path, sample }) => (sample && lost.includes(path) ? [[path, startKeyOf(sample)]] : [])),
      ),
      made: [...uncovered.made, ...ignored.flatMap(({ dir, before }) => (before || !isNew(dir) ? [] : dir))],
      moves,
      madeFolders: modesOf('after', 'before'),
      removedFolders: modesOf('before', 'after'),
      modeChanges: Object.fromEntries(
        folderChanges.flatMap(({ dir, before, after }) =>
          before && before.ino === after?.ino && before.mode !== after.mode
            ? [[dir, { before: before.mode & 0o7777, after: after.mode & 0o7777 }]]
            : [],
        ),
      ),
      heads: Object.fromEntries(pairs),
    };
  }

  #markBroughtIn(found: readonly Found[]): void {
    const displaced = found.flatMap(({ was, stats }) => (was && was.ino !== stats?.ino ? was : []));
    const origins = {
      since: this.#since,
      sources: this.start.sources.filter(({ isOnlyWatched }) => !isOnlyWatched),
      inodes: new Set(displaced.map(({ ino }) => ino)),
      seconds: new Set(displaced.map(secondOf)),
    };
    for (const { change, was, stats } of found)
      if (stats?.isFile() && stats.ino !== was?.ino && isBroughtIn(change.path, stats, origins))
        change.isBroughtIn = true;
  }
}

const isUnscanned = (status: FolderStatus | undefined) => status?.unscannedMtimeMs !== undefined;

/** What has no copy can still go back if it was only renamed, which leaves its inode and its time as they were. */
function movesAmong(
  found: readonly Found[],
  folders: readonly { dir: string; before?: FolderStatus; after?: FolderStatus }[],
): NonNullable<CaptureRecord['moves']> {
  const departures = new Map<string, string>();
  const arrivals = new Map<string, { to: string; inode: number }>();
  for (const { change, was, stats } of found) {
    if (was && !stats && change.before.kind === 'uncaptured') departures.set(`${was.ino} ${was.mtimeMs}`, change.path);
    if (stats && change.before.kind === 'absent')
      arrivals.set(`${stats.ino} ${stats.mtimeMs}`, { to: change.path, inode: stats.ino });
  }
  for (const { dir, before, after } of folders) {
    if (before && !after && isUnscanned(before)) departures.set(`${before.ino} ${before.unscannedMtimeMs}`, dir);
    if (after && !before) arrivals.set(`${after.ino} ${after.unscannedMtimeMs}`, { to: dir, inode: after.ino });
  }
  return [...departures].flatMap(([identity, from]) => {
    const arrival = arrivals.get(identity);
    return arrival ? { from, ...arrival } : [];
  });
}
