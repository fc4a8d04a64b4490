import fs from 'node:fs';
import path from 'node:path';
import { lstatQuietly } from '../../../store/journal/folders';
import { type IgnoreRules, isLeftOut, isNeverListed, withRulesOf } from '../../../workspace/ignore-rules';
import { type Stamp, stillHolds, takeStamp } from './stamp';

interface Folder {
  stamp: Stamp;
  /** Of its `.gitignore`, which can change while the folder's own time stands still. */
  rulesStamp?: Stamp;
  rules: IgnoreRules;
  isReadable: boolean;
  isRepository: boolean;
  files: string[];
  ignoredFiles: string[];
  ignoredFolders: string[];
  /** Names that are not UTF-8, by which Node cannot open anything. */
  unnamable: string[];
  folders: Map<string, Folder | undefined>;
}

export interface FolderStatus {
  mode: number;
  ino: number;
  /** Set on a folder that is not scanned. It is all that tells of a change inside. */
  unscannedMtimeMs?: number;
}

export interface TreeListing {
  /** All files outside ignored folders. */
  files: string[];
  /** Those of them that a rule ignores. */
  ignored: Set<string>;
  folders: Map<string, FolderStatus>;
  repositories: string[];
  unreadable: string[];
  unnamable: string[];
  isTruncated: boolean;
}

function readEntries(dir: string): fs.Dirent[] | undefined {
  try {
    return fs.readdirSync(dir, { withFileTypes: true });
  } catch {
    return undefined;
  }
}

const unscanned = ({ mode, ino, mtimeMs }: fs.Stats): FolderStatus => ({ mode, ino, unscannedMtimeMs: mtimeMs });

/** What lies below a folder, apart from the inside of ignored folders. Listing again reads only the folders that changed. */
export class Tree {
  #top?: Folder;
  #entriesLeft = 0;

  constructor(
    private readonly root: string,
    private readonly above: IgnoreRules,
    private readonly skipped: readonly string[],
    private readonly maxEntries: number,
  ) {}

  list(): TreeListing {
    const found = { files: [], ignored: new Set<string>(), folders: new Map(), repositories: [] };
    const listing: TreeListing = { ...found, unreadable: [], unnamable: [], isTruncated: false };
    this.#entriesLeft = this.maxEntries;
    this.#top = this.#visit(this.root, this.#top, this.#top ? undefined : this.above, listing);
    return { ...listing, isTruncated: this.#entriesLeft < 0 };
  }

  /** `inherited` is given when the rules above have changed, or the folder is seen for the first time. */
  #visit(dir: string, known: Folder | undefined, inherited: IgnoreRules | undefined, listing: TreeListing) {
    const stats = this.#entriesLeft-- > 0 ? lstatQuietly(dir) : undefined;
    if (!stats?.isDirectory()) return undefined;
    const isSame = known && !inherited && stillHolds(known.stamp, stats);
    const rulesStats = isSame && !known.rulesStamp ? undefined : lstatQuietly(path.join(dir, '.gitignore'));
    const hasNewRules = !known || inherited !== undefined || !stillHolds(known.rulesStamp, rulesStats);
    let folder = known as Folder;
    if (!isSame || hasNewRules) {
      const stamps = { stamp: takeStamp(stats), rulesStamp: rulesStats && takeStamp(rulesStats) };
      const rules = hasNewRules ? withRulesOf(dir, inherited ?? folder.rules.inherited) : folder.rules;
      folder = { ...stamps, ...this.#read(dir, rules, known) };
    }
    listing.folders.set(dir, folder.isReadable ? { mode: stats.mode, ino: stats.ino } : unscanned(stats));
    if (!folder.isReadable) listing.unreadable.push(dir);
    if (folder.isRepository) listing.repositories.push(dir);
    listing.unnamable.push(...folder.unnamable);
    this.#entriesLeft -= folder.files.length;
    for (const file of folder.files) listing.files.push(file);
    for (const file of folder.ignoredFiles) listing.ignored.add(file);
    for (const inner of folder.ignoredFolders) {
      const innerStats = lstatQuietly(inner);
      if (innerStats) listing.folders.set(inner, unscanned(innerStats));
    }
    for (const [inner, seen] of folder.folders)
      folder.folders.set(inner, this.#visit(inner, seen, hasNewRules || !seen ? folder.rules : undefined, listing));
    return folder;
  }

  #read(dir: string, rules: IgnoreRules, known: Folder | undefined): Omit<Folder, 'stamp'> {
    const entries = readEntries(dir);
    const folder: Omit<Folder, 'stamp'> = {
      rules,
      isReadable: entries !== undefined,
      isRepository: entries?.some(({ name }) => name === '.git') ?? false,
      files: [],
      ignoredFiles: [],
      ignoredFolders: [],
      unnamable: [],
      folders: new Map(),
    };
    for (const entry of entries ?? []) {
      const file = dir + path.sep + entry.name;
      if (this.skipped.includes(file)) continue;
      const isIgnored = isLeftOut(rules, file, entry.isDirectory());
      if (entry.name.includes('\ufffd') && !lstatQuietly(file)) folder.unnamable.push(file);
      else if (entry.isDirectory() && isIgnored) folder.ignoredFolders.push(file);
      else if (entry.isDirectory()) folder.folders.set(file, known?.folders.get(file));
      else if ((entry.isFile() || entry.isSymbolicLink()) && !isNeverListed(entry.name)) {
        folder.files.push(file);
        if (isIgnored) folder.ignoredFiles.push(file);
      }
    }
    return folder;
  }
}
