import type fs from 'node:fs';
import path from 'node:path';
import type { Environment } from '../../../base/environment';
import { UserError } from '../../../base/errors';
import { formatBytes, listSome } from '../../../base/text/format';
import { knownKeys } from '../../../base/text/mask';
import type { Span } from '../../../events/record';
import { ABSENT, isSameState } from '../../../store/journal/file-state';
import { type FolderModes, folderModesOf, lstatQuietly, topMissingFolder } from '../../../store/journal/folders';
import { contains, realPathOf } from '../../../workspace/containment';
import { isNeverListed } from '../../../workspace/ignore-rules';
import { holdsPrivateKey, isSecret } from '../../../workspace/secrets';
import type { Limits } from '../../limits';
import { directPath, type Inlined, inlined, type Observed, observe, revived, uncaptured } from '../../observe';
import { Pack, type PackVersion } from './pack';
import { rulesAbove } from './rules';
import { shareStats } from './shared-stats';
import { type FileStatus, isOlderThan, isSameContent, type Stamp, stillHolds, takeStamp } from './stamp';
import { type FolderStatus, Tree, type TreeListing } from './tree';

/** A secret file's copy is inline, so that it never enters the pack, which outlives the turn. */
type Copy = Inlined | Observed<{ span: Span }>;

interface SeenFile extends Stamp {
  copy: Copy;
  /** The last scan that listed it. */
  scan: number;
}

/** All that it takes to compare a folder with a baseline in another process. */
export interface SavedBaseline extends PackVersion {
  root: string;
  secrets: Record<string, SeenFile>;
}

export interface Difference {
  path: string;
  before: Observed;
  after: Observed;
  was?: FileStatus;
  stats?: fs.Stats;
  newFolder?: string;
  folderModes?: FolderModes;
}

export interface Observer {
  onFile(difference: Difference): void;
  onFolder(dir: string, before: FolderStatus | undefined, after: FolderStatus | undefined): void;
  onGap(gap: string): void;
}

export interface BaselineOptions {
  environment: Pick<Environment, 'home' | 'cacheDir' | 'variables'>;
  /** The files that git lists, relative to the root. */
  inRepository: string[];
  limits: Limits;
}

export class TooLarge extends UserError {}

const UNSEEN = uncaptured('it was ignored until then');
const WORN_BYTES = 4_000_000;

const isSecretFile = (file: string, bytes: Buffer) =>
  isSecret(file) ||
  knownKeys().some((key) => bytes.includes(key)) ||
  (bytes.includes('PRIVATE KEY') && holdsPrivateKey(bytes.toString('latin1')));

/** None of its folders has become a link, and none of its names has changed its case. */
const isDirect = (file: string) => directPath(file) === file;

/** A copy of a folder's files as they were at the last scan. Only those that then change become blobs. */
export class Baseline {
  /** Files that a file tool is at work on. Their changes are that tool's, and no scan's. */
  readonly busy = new Set<string>();
  repositories: string[] = [];
  readonly #files = new Map<string, SeenFile>();
  readonly #secrets = new Set<string>();
  #folders = new Map<string, FolderStatus>();
  #ignored: ReadonlySet<string> = new Set();
  readonly #tree: Tree;
  readonly #pack: Pack<SeenFile | FolderStatus>;
  readonly #skipped: string[];
  /** Files that are copied although a rule ignores them: git tracks them, or the rule is newer than their copy. */
  #exempt?: Set<string>;
  #unnamable: string[] = [];
  #scan = 0;
  #scannedAt = 0;
  #staleBytes = 0;
  /** Why a file could not be copied. Comparing goes on without the copy, but no further command may rely on it. */
  #failure?: unknown;

  /** With `saved`, it takes up the baseline of another process, and copies nothing. */
  constructor(
    readonly root: string,
    private readonly options: BaselineOptions,
    saved?: SavedBaseline,
  ) {
    const { environment, limits } = options;
    this.#skipped = [environment.home, environment.cacheDir].map((folder) => realPathOf(folder) ?? folder);
    // Someone who works in an ignored folder does not mean all of it to be left out.
    const rules = rulesAbove(environment, root) ?? { dir: root };
    this.#tree = new Tree(root, rules, this.#skipped, limits.scannedEntries);
    this.#pack = new Pack(environment.home, saved?.name, !saved);
    if (!saved) return;
    this.#failure = new UserError('The baseline is read-only.');
    this.#scan = 1;
    for (const [file, item] of [...this.#pack.itemsAt(saved), ...Object.entries(saved.secrets)]) {
      if ('copy' in item) this.#files.set(file, { ...item, scan: 1 });
      else this.#folders.set(file.slice(0, -1), item);
    }
  }

  /** A new one would serve better: this one is incomplete, or is mostly copies of files that have changed since. */
  get isWorn(): boolean {
    return Boolean(this.#failure) || !this.#pack.exists || this.#staleBytes > Math.max(WORN_BYTES, this.bytes);
  }

  get bytes(): number {
    return this.#pack.size - this.#staleBytes;
  }

  /** Makes the first copy. It throws `TooLarge` before it has copied anything. */
  fill(assertSpace: (bytes: number) => void): void {
    const { scannedEntries, baselineBytes } = this.options.limits;
    const listing = this.#tree.list();
    if (listing.isTruncated)
      throw new TooLarge(`${this.root} has over ${scannedEntries.toLocaleString('en')} files and folders.`);
    this.#ignored = listing.ignored;
    const bytes = listing.files.reduce((sum, file) => {
      const size = lstatQuietly(file)?.size ?? 0;
      return size > this.#limitOf(file) ? sum : sum + size;
    }, 0);
    if (bytes > baselineBytes) throw new TooLarge(`${this.root} holds over ${formatBytes(baselineBytes)} of files.`);
    assertSpace(bytes);
    this.refresh();
  }

  /** Puts the copy on the disk. It throws if that is not whole. */
  save(): SavedBaseline {
    if (this.#failure) throw this.#failure;
    const secrets = [...this.#secrets].map((file) => [file, this.#files.get(file)]);
    return { root: this.root, ...this.#pack.flush(), secrets: Object.fromEntries(secrets) };
  }

  /** The folders that ignore rules name, and of which there is no copy. */
  get ignoredFolders(): string[] {
    return [...this.#folders.keys()].filter((dir) => !this.#isScanned(dir) && !isNeverListed(path.basename(dir)));
  }

  /** Whether a scan sees what happens to this path. */
  covers(file: string): boolean {
    return this.#files.has(file) || (contains(this.root, file) && this.#isScanned(this.#nearestKnown(file)));
  }

  #nearestKnown(file: string): string {
    return this.#folders.has(file) || file === this.root ? file : this.#nearestKnown(path.dirname(file));
  }

  #isScanned(dir: string): boolean {
    return this.#folders.has(dir) && this.#folders.get(dir)?.unscannedMtimeMs === undefined;
  }

  #limitOf(file: string): number {
    const { ignoredFileBytes, scannedFileBytes } = this.options.limits;
    return this.#ignored.has(file) && !this.#exempt?.has(file) ? ignoredFileBytes : scannedFileBytes;
  }

  /** Brings the copy up to date, and tells each difference. */
  refresh(observer?: Observer): void {
    const startedAt = Date.now();
    const listing = this.#tree.list();
    this.#exempt ??= this.#trackedThoughIgnored(listing);
    for (const file of listing.ignored) if (!this.#ignored.has(file) && this.#files.has(file)) this.#exempt.add(file);
    this.#ignored = listing.ignored;
    const listed = this.#compare(listing.files.concat([...this.#exempt].filter(isDirect)), observer);
    if (listed < this.#files.size) this.#checkUnlisted(observer);
    this.#compareFolders(listing, observer);
    this.repositories = listing.repositories;
    this.#scannedAt = startedAt;
    if (listing.isTruncated) {
      this.#failure ??= new TooLarge(`${this.root} has grown too large to scan.`);
      observer?.onGap(`${this.root} grew too large to scan. Some of its new files are not listed, and stay.`);
    }
    for (const dir of listing.unreadable) observer?.onGap(`${dir} was not scanned, because it cannot be read.`);
    // One that a command has just deleted is no longer listed.
    const unnamable = [...new Set([...this.#unnamable, ...listing.unnamable])];
    if (unnamable.length > 0) observer?.onGap(`Names that are not UTF-8 were not scanned: ${listSome(unnamable)}.`);
    this.#unnamable = listing.unnamable;
  }

  /** Git does not ignore a file that it already tracks. */
  #trackedThoughIgnored({ files, ignored }: TreeListing): Set<string> {
    const listed = new Set(files);
    return new Set(
      this.options.inRepository
        .splice(0)
        .map((name) => this.root + path.sep + name.replaceAll('/', path.sep))
        .filter((file) => ignored.has(file) || !listed.has(file))
        .filter((file) => !file.slice(this.root.length).split(path.sep).some(isNeverListed))
        .filter((file) => !this.#skipped.some((folder) => contains(folder, file))),
    );
  }

  /** Returns how many of these files have a copy now. */
  #compare(files: readonly string[], observer?: Observer): number {
    const scan = ++this.#scan;
    let listed = 0;
    const sharedStatus = shareStats(files);
    for (const [at, file] of files.entries()) {
      let seen = this.#files.get(file);
      if (seen?.scan === scan) continue;
      if ((!seen || !stillHolds(seen, sharedStatus(at))) && !this.busy.has(file)) {
        this.refreshFile(file, observer);
        seen = this.#files.get(file);
      }
      if (!seen) continue;
      seen.scan = scan;
      listed++;
    }
    return listed;
  }

  /** These are gone, or lie in a folder that is ignored from now on. */
  #checkUnlisted(observer?: Observer): void {
    for (const [file, { scan }] of this.#files) {
      if (scan === this.#scan || this.busy.has(file)) continue;
      if (isDirect(file)) this.refreshFile(file, observer);
      else this.#update(file, undefined, observer);
      if (this.#files.has(file)) this.#exempt?.add(file);
    }
  }

  #compareFolders({ folders, isTruncated }: TreeListing, observer?: Observer): void {
    for (const [dir, before] of this.#folders) {
      if (folders.has(dir)) continue;
      this.#pack.set(dir + path.sep, null);
      if (!isDirect(dir) || !lstatQuietly(dir)?.isDirectory()) observer?.onFolder(dir, before, undefined);
    }
    for (const [dir, after] of folders) {
      const before = this.#folders.get(dir);
      if (before?.ino === after.ino && before.mode === after.mode && before.unscannedMtimeMs === after.unscannedMtimeMs)
        continue;
      this.#pack.set(dir + path.sep, after);
      if (!isTruncated && (before || this.covers(dir))) observer?.onFolder(dir, before, after);
    }
    this.#folders = folders;
  }

  /** The same for one file. */
  refreshFile(file: string, observer?: Observer): void {
    const stats = lstatQuietly(file);
    if (!stillHolds(this.#files.get(file), stats))
      this.#update(file, stats?.isDirectory() ? undefined : stats, observer);
  }

  #update(file: string, stats: fs.Stats | undefined, observer?: Observer): void {
    const seen = this.#files.get(file);
    const stamp = stats && takeStamp(stats);
    const after = stats ? observe(file, this.#limitOf(file), stats) : ABSENT;
    const before = seen ? this.#load(seen.copy) : observer && stats && this.#unlisted(file, stats);
    const isSame =
      before?.kind === 'uncaptured' || after.kind === 'uncaptured'
        ? seen !== undefined && isSameContent(seen, stats)
        : isSameState(before, after);
    if (seen && stamp && isSame && before?.kind === after.kind) {
      this.#remember(file, { ...seen, ...stamp });
      return;
    }
    this.#forget(file);
    if (stamp && after.kind !== 'absent') this.#remember(file, { ...stamp, copy: this.#copy(file, after), scan: 0 });
    if (!before || isSame) return;
    const [known, gone] = [this.#nearestKnown(path.dirname(file)), topMissingFolder(file)];
    const [inner = '', ...deeper] = path.relative(known, file).split(path.sep);
    observer?.onFile({
      path: file,
      before,
      after,
      was: seen,
      stats,
      newFolder: before.kind === 'absent' && deeper.length > 0 ? path.join(known, inner) : undefined,
      folderModes: gone ? folderModesOf(file, gone, (dir) => this.#folders.get(dir)?.mode) : undefined,
    });
  }

  /** What a file was at the last scan, which has no copy of it. Undefined if it has not changed since. */
  #unlisted(file: string, stats: fs.Stats): Observed | undefined {
    if (!this.#isScanned(this.#nearestKnown(path.dirname(file))))
      return isOlderThan(stats.ctimeMs, this.#scannedAt) ? undefined : UNSEEN;
    return ABSENT;
  }

  #remember(file: string, seen: SeenFile): void {
    this.#files.set(file, seen);
    if ('base64' in seen.copy) this.#secrets.add(file);
    else this.#pack.set(file, seen);
  }

  #forget(file: string): void {
    const copy = this.#files.get(file)?.copy;
    if (!copy) return;
    if ('span' in copy) this.#staleBytes += copy.span.length;
    this.#files.delete(file);
    this.#secrets.delete(file);
    this.#pack.set(file, null);
  }

  #copy(file: string, state: Observed): Copy {
    if (state.kind !== 'file' || isSecretFile(file, state.bytes)) return inlined(state);
    const { bytes, ...rest } = state;
    try {
      if (!this.#failure) return { ...rest, span: this.#pack.add(bytes) };
    } catch (error) {
      this.#failure = error;
    }
    return { kind: 'uncaptured', why: 'there was no space for a copy' };
  }

  #load(copy: Copy): Observed {
    if (!('span' in copy)) return revived(copy);
    const { span, ...rest } = copy;
    return { ...rest, bytes: this.#pack.read(span) };
  }

  close(): void {
    this.#pack.close();
  }

  discard(): void {
    this.#pack.discard();
  }
}
