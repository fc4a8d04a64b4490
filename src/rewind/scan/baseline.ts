import type fs from 'node:fs';
import path from 'node:path';
import type { Span } from '../../events/record';
import type { Environment } from '../../runtime/environment';
import { ABSENT, isSameState } from '../../store/journal/file-state';
import { type FolderModes, folderModesOf, lstatQuietly, topMissingFolder } from '../../store/journal/folders';
import { formatBytes } from '../../text/format';
import { listSome } from '../../text/list';
import { contains, realPathOf } from '../../workspace/containment';
import { isNeverListed } from '../../workspace/ignore-rules';
import type { Limits } from '../limits';
import { type Observed, observe, placeOf, uncaptured } from '../observe';
import { Pack } from './pack';
import { rulesAbove } from './rules';
import { shareStats } from './shared-stats';
import { isOlderThan, isSameStatus, type Stamp, stampOf, stillHolds } from './stamp';
import { type Listing, Tree } from './tree';

type Copy = Exclude<Observed, { kind: 'file' }> | { kind: 'file'; span: Span; mode: number };

interface Seen extends Stamp {
  copy: Copy;
  /** The last scan that listed it. */
  scan: number;
}

export interface Difference {
  path: string;
  before: Observed;
  after: Observed;
  newFolder?: string;
  folderModes?: FolderModes;
}

type OnDifference = (difference: Difference) => void;

export interface BaselineOptions {
  environment: Environment;
  /** The files that git lists, relative to the root. */
  inRepository: string[];
  limits: Limits;
}

const UNSEEN = uncaptured('it was ignored until then');

/** A copy of a folder's files as they were at the last scan. Only those that then change become blobs. */
export class Baseline {
  /** Files that a file tool is at work on. Their changes are that tool's, and no scan's. */
  readonly busy = new Set<string>();
  /** It has something to compare the next scan with. */
  isFilled = false;
  scannedAt = 0;
  readonly #seen = new Map<string, Seen>();
  readonly #tree: Tree;
  readonly #pack: Pack;
  readonly #skipped: string[];
  #tracked?: string[];
  #unnamable: string[] = [];
  #scan = 0;
  #staleBytes = 0;

  constructor(
    readonly root: string,
    private readonly options: BaselineOptions,
  ) {
    const { environment, limits } = options;
    this.#skipped = [environment.home, environment.cacheDir].map((folder) => realPathOf(folder) ?? folder);
    this.#tree = new Tree(root, rulesAbove(environment, root), this.#skipped, limits.scannedEntries);
    this.#pack = new Pack(environment.cacheDir);
  }

  /** Too much of the pack is copies of files that have changed since. */
  get isWorn(): boolean {
    return this.#staleBytes > this.options.limits.baselineBytes / 4;
  }

  /** Brings the copy up to date, tells each difference, and returns what it could not cover. */
  refresh(onDifference?: OnDifference): string[] {
    const startedAt = Date.now();
    const listing = this.#tree.list();
    this.isFilled = false;
    if (listing.isTruncated) {
      for (const file of this.#seen.keys()) this.#forget(file);
      const limit = this.options.limits.scannedEntries.toLocaleString('en');
      return [`${this.root} was not scanned, because it has over ${limit} files and folders that are not ignored.`];
    }
    this.#tracked ??= this.#trackedThoughIgnored(listing.files);
    const listed = this.#compare(listing.files.concat(this.#tracked.filter(isDirect)), listing, onDifference);
    if (listed < this.#seen.size) this.#dropUnlisted(onDifference);
    this.isFilled = true;
    this.scannedAt = startedAt;
    // One that a command has just deleted is no longer listed.
    const unnamable = [...new Set([...this.#unnamable, ...listing.unnamable])];
    this.#unnamable = listing.unnamable;
    return [
      ...listing.unreadable.map((dir) => `${dir} was not scanned, because it cannot be read.`),
      ...(unnamable.length > 0 ? [`Names that are not UTF-8 were not scanned: ${listSome(unnamable)}.`] : []),
    ];
  }

  /** Git does not ignore a file that it already tracks. */
  #trackedThoughIgnored(files: readonly string[]): string[] {
    const listed = new Set(files);
    return this.options.inRepository
      .splice(0)
      .map((name) => this.root + path.sep + name.replaceAll('/', path.sep))
      .filter((file) => !listed.has(file) && !file.slice(this.root.length).split(path.sep).some(isNeverListed))
      .filter((file) => !this.#skipped.some((folder) => contains(folder, file)));
  }

  /** Returns how many of these files have a copy now. */
  #compare(files: readonly string[], { created }: Listing, onDifference?: OnDifference): number {
    const scan = ++this.#scan;
    const sharedStatus = shareStats(files);
    let listed = 0;
    for (let at = 0; at < files.length; at++) {
      const file = files[at] as string;
      let seen = this.#seen.get(file);
      if (seen?.scan === scan) continue;
      if (!seen || !stillHolds(seen, sharedStatus(at))) {
        const stats = lstatQuietly(file);
        if (!stillHolds(seen, stats) && !this.busy.has(file)) {
          const unseen = stats && isOlderThan(stats, this.scannedAt) ? undefined : UNSEEN;
          this.#update(file, stats, created.has(file) ? ABSENT : unseen, onDifference, created.get(file));
          seen = this.#seen.get(file);
        }
      }
      if (!seen) continue;
      seen.scan = scan;
      listed++;
    }
    return listed;
  }

  /** The same for one file. */
  refreshFile(file: string, onDifference?: OnDifference): void {
    const stats = lstatQuietly(file);
    if (!stillHolds(this.#seen.get(file), stats)) this.#update(file, stats, undefined, onDifference);
  }

  /** These are gone, or ignored from now on. */
  #dropUnlisted(onDifference?: OnDifference): void {
    for (const [file, { scan }] of this.#seen) {
      if (scan === this.#scan || this.busy.has(file)) continue;
      if (!isDirect(file) || !lstatQuietly(file) || lstatQuietly(file)?.isDirectory())
        this.#update(file, undefined, undefined, onDifference);
      else if (scan > 0) this.refreshFile(file, onDifference);
      this.#forget(file);
    }
  }

  /** `unknown` is what a file without a copy was before. Without it, such a file is only copied. */
  #update(file: string, stats?: fs.Stats, unknown?: Observed, onDifference?: OnDifference, newFolder?: string): void {
    const seen = this.#seen.get(file);
    const stamp = stats && stampOf(stats);
    const isGone = !stats || stats.isDirectory();
    const after = isGone ? ABSENT : observe(file, this.options.limits.scannedFileBytes, stats);
    const before = seen ? this.#load(seen.copy) : unknown;
    const isSame =
      before?.kind === 'uncaptured' || after.kind === 'uncaptured'
        ? seen !== undefined && isSameStatus(seen, stats)
        : isSameState(before, after);
    if (seen && isSame) Object.assign(seen, stamp);
    else {
      const copy = stamp && after.kind !== 'absent' ? this.#save(after) : undefined;
      this.#forget(file);
      if (stamp && copy) this.#seen.set(file, { ...stamp, copy, scan: seen?.scan ?? 0 });
      if (before && !isSame)
        onDifference?.({ path: file, before, after, newFolder, folderModes: this.#goneFoldersOf(file) });
    }
  }

  #goneFoldersOf(file: string): FolderModes | undefined {
    const top = topMissingFolder(file);
    return top ? folderModesOf(file, top, (dir) => this.#tree.modes.get(dir)) : undefined;
  }

  #forget(file: string): void {
    const copy = this.#seen.get(file)?.copy;
    if (copy?.kind === 'file') this.#staleBytes += copy.span.length;
    this.#seen.delete(file);
  }

  #save(state: Observed): Copy {
    if (state.kind !== 'file') return state;
    const { baselineBytes } = this.options.limits;
    if (this.#pack.size + state.bytes.length > baselineBytes)
      return {
        kind: 'uncaptured',
        why: `the folder holds more than the ${formatBytes(baselineBytes)} that a scan copies`,
      };
    return { kind: 'file', span: this.#pack.add(state.bytes), mode: state.mode };
  }

  #load(copy: Copy): Observed {
    return copy.kind === 'file' ? { kind: 'file', bytes: this.#pack.read(copy.span), mode: copy.mode } : copy;
  }

  close(): void {
    this.#pack.close();
  }
}

/** None of its folders has become a link. */
const isDirect = (file: string) => placeOf(file) === file;
