import fs from 'node:fs';
import path from 'node:path';
import { ifExists } from '../../base/errors';
import { makePrivateDir, namesIn, readVersioned, writeVersioned } from '../../base/files';
import { dataDir } from '../home/layout';
import { fileStamp, statQuietly } from '../home/stamp';
import type { WorkspaceChanges } from '../home/workspace';
import type { FileState } from './file-state';
import { type FolderModes, flushFolder } from './folders';

/** Format 2 added the steps `folder` and `mode`, `inPlace` and owners. */
const JOURNAL_VERSION = 2;
const ENTRY_FILE = 'entry.json';

/** `copy` names a file in the entry's folder. */
export type SavedState = FileState<{ copy: string }>;

/**
 * A step's states can be told apart on disk. A path is relative to the home if it lies inside.
 * `made` is the topmost folder that the step had to make.
 */
export type Step =
  | { kind: 'move'; from: string; to: string; made?: string }
  /** `keys` takes a `workspace.yaml` back after Copilot has rewritten it. */
  | {
      kind: 'file';
      path: string;
      before: SavedState;
      after: SavedState;
      made?: string;
      /** Of the folders that went with the file. */
      folderModes?: FolderModes;
      inPlace?: boolean;
      keys?: { before: WorkspaceChanges; after: WorkspaceChanges };
    }
  /** A folder that is made, or removed if it is empty. */
  | { kind: 'folder'; path: string; mode: number; isMade: boolean }
  /** A folder's mode. */
  | { kind: 'mode'; path: string; before: number; after: number }
  /** The log from offset `at`. `guard` is a hash of the bytes just before that. */
  | {
      kind: 'tail';
      path: string;
      at: number;
      guard: string;
      before: string;
      after: string;
      onNewTurns: 'keep' | 'fork';
    };

export type StepOf<K extends Step['kind']> = Extract<Step, { kind: K }>;

export type Action = 'delete' | 'rename' | 'compact' | 'trim' | 'rewind' | 'repair';

export interface JournalRecord {
  sessionId: string;
  sessionName: string;
  action: Action;
  /** What was done, for the user. */
  label: string;
  time: number;
  /** `applying` and `restoring` are left by a crash. The next change to the session takes either back. */
  state: 'applying' | 'applied' | 'restoring' | 'restored';
  steps: Step[];
  /** The session that a restore has begun to put the old conversation in. */
  fork?: string;
}

export interface JournalEntry extends JournalRecord {
  dir: string;
}

const journalDir = (home: string): string => path.join(dataDir(home), 'journal');

/** The folders of a session's entries, oldest first. One without a record was cut off before it changed anything. */
export const entryDirsOf = (home: string, sessionId: string): string[] =>
  namesIn(path.join(journalDir(home), sessionId)).map((name) => path.join(journalDir(home), sessionId, name));

export const journalledIds = (home: string): string[] => namesIn(journalDir(home));

function readEntry(dir: string): JournalEntry | undefined {
  const record = readVersioned<JournalRecord>(path.join(dir, ENTRY_FILE), JOURNAL_VERSION);
  return record && { ...record, dir };
}

/** Oldest first. */
export const entriesOf = (home: string, sessionId: string): JournalEntry[] =>
  entryDirsOf(home, sessionId).flatMap((dir) => readEntry(dir) ?? []);

export const isInterrupted = ({ state }: JournalRecord): boolean => state === 'applying' || state === 'restoring';

const settledStamps = new Map<string, string>();

/** Newest first. Every event that a turn appends asks this, so a record that is known to be settled is not read again. */
export const interruptedEntriesOf = (home: string, sessionId: string): JournalEntry[] =>
  entryDirsOf(home, sessionId)
    .reverse()
    .flatMap((dir) => {
      const stats = statQuietly(path.join(dir, ENTRY_FILE));
      const stamp = `${stats?.ino}:${fileStamp(stats)}`;
      const entry = settledStamps.get(dir) === stamp ? undefined : readEntry(dir);
      if (entry && isInterrupted(entry)) return entry;
      settledStamps.set(dir, stamp);
      return [];
    });

export function makeEntryDir(home: string, sessionId: string): string {
  const last = Number.parseInt(path.basename(entryDirsOf(home, sessionId).at(-1) ?? ''), 10) || 0;
  const dir = path.join(journalDir(home), sessionId, String(last + 1).padStart(6, '0'));
  makePrivateDir(dir);
  return dir;
}

export function saveEntry(entry: JournalEntry, state: JournalRecord['state']): void {
  const { dir, ...record } = entry;
  writeVersioned(path.join(dir, ENTRY_FILE), JOURNAL_VERSION, { ...record, state });
  entry.state = state;
  flushFolder(dir);
}

/** Removes the record first, so that a kill never leaves one whose copies are gone. */
export function removeEntry(dir: string): void {
  fs.rmSync(path.join(dir, ENTRY_FILE), { force: true });
  fs.rmSync(dir, { recursive: true, force: true });
  if (namesIn(path.dirname(dir)).length === 0) ifExists(() => fs.rmdirSync(path.dirname(dir)));
}
