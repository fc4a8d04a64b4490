import fs from 'node:fs';
import path from 'node:path';
import { lstatQuietly } from '../../store/journal/folders';
import { type IgnoreRules, isLeftOut, withRulesOf } from '../../workspace/ignore-rules';
import { type Stamp, stampOf, stillHolds } from './stamp';

interface Folder {
  stamp: Stamp;
  /** Of its `.gitignore`, which can change while the folder's own time stands still. */
  rulesStamp?: Stamp;
  rules: IgnoreRules;
  /** All that was in it, ignored or not, and whether each is a folder. Undefined if it could not be read. */
  names?: Map<string, boolean>;
  files: string[];
  /** Names that are not UTF-8, by which Node cannot open anything. */
  unnamable: string[];
  folders: Map<string, Folder | undefined>;
}

export interface Listing {
  files: string[];
  /** The files that provably did not exist at the last listing, each with the topmost folder that is new too. */
  created: Map<string, string | undefined>;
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

/**
 * The files below a folder that are not ignored. Listing again reads only the folders that changed.
 * It remembers ignored names too: a file that merely stopped being ignored must not pass for a new one.
 */
export class Tree {
  /** Each folder's mode when it was last seen, also after it has gone. */
  readonly modes = new Map<string, number>();
  #top?: Folder;
  #room = 0;

  constructor(
    private readonly root: string,
    private readonly above: IgnoreRules,
    private readonly skipped: readonly string[],
    private readonly maxEntries: number,
  ) {}

  list(): Listing {
    const listing: Listing = { files: [], created: new Map(), unreadable: [], unnamable: [], isTruncated: false };
    this.#room = this.maxEntries;
    this.#top = this.#visit(this.root, this.#top, this.#top ? undefined : this.above, undefined, listing);
    return { ...listing, isTruncated: this.#room < 0 };
  }

  /** `inherited` is given when the rules above have changed, or the folder is seen for the first time. */
  #visit(
    dir: string,
    known: Folder | undefined,
    inherited: IgnoreRules | undefined,
    newFolder: string | undefined,
    listing: Listing,
  ): Folder | undefined {
    const stats = this.#room-- > 0 ? lstatQuietly(dir) : undefined;
    if (!stats?.isDirectory()) return undefined;
    this.modes.set(dir, stats.mode);
    const isSame = known && !inherited && stillHolds(known.stamp, stats);
    const rulesStats = isSame && !known.rulesStamp ? undefined : lstatQuietly(path.join(dir, '.gitignore'));
    const hasNewRules = !known || inherited !== undefined || !stillHolds(known.rulesStamp, rulesStats);
    let folder = known as Folder;
    if (!isSame || hasNewRules) {
      const stamps = { stamp: stampOf(stats), rulesStamp: rulesStats && stampOf(rulesStats) };
      const rules = hasNewRules ? withRulesOf(dir, inherited ?? folder.rules.inherited) : folder.rules;
      folder = { ...stamps, rules, files: [], unnamable: [], folders: new Map() };
      this.#read(dir, folder, known, newFolder, listing);
    }
    if (!folder.names) listing.unreadable.push(dir);
    listing.unnamable.push(...folder.unnamable);
    this.#room -= folder.files.length;
    for (const file of folder.files) listing.files.push(file);
    for (const [inner, seen] of folder.folders) {
      const isNew = !seen && isNewIn(known, folder, inner, true);
      const rules = hasNewRules || !seen ? folder.rules : undefined;
      folder.folders.set(inner, this.#visit(inner, seen, rules, newFolder ?? (isNew ? inner : undefined), listing));
    }
    return folder;
  }

  #read(dir: string, folder: Folder, known: Folder | undefined, newFolder: string | undefined, listing: Listing): void {
    const entries = readEntries(dir);
    folder.names = entries && new Map(entries.map((entry) => [entry.name, entry.isDirectory()]));
    for (const entry of entries ?? []) {
      const file = dir + path.sep + entry.name;
      if (isLeftOut(folder.rules, file, entry.isDirectory()) || this.skipped.includes(file)) continue;
      if (entry.name.includes('\ufffd') && !lstatQuietly(file)) folder.unnamable.push(file);
      else if (entry.isDirectory()) folder.folders.set(file, known?.folders.get(file));
      else if (entry.isFile() || entry.isSymbolicLink()) {
        folder.files.push(file);
        if (newFolder || isNewIn(known, folder, file, false)) listing.created.set(file, newFolder);
      }
    }
  }
}

const folded = (name: string) => name.normalize().toLowerCase();

function isNewIn(before: Folder | undefined, now: Folder, file: string, isFolder: boolean): boolean {
  const name = path.basename(file);
  if (!before?.names || before.names.get(name) === isFolder) return false;
  // Where the disk ignores letter case, `a` renamed to `A` is still the same file, and deleting `A` would lose it.
  const otherCase = path.join(
    path.dirname(file),
    name === name.toLowerCase() ? name.toUpperCase() : name.toLowerCase(),
  );
  if (!lstatQuietly(otherCase)) return true;
  return ![...before.names.keys()].some((old) => !now.names?.has(old) && folded(old) === folded(name));
}
