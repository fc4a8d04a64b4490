import path from 'node:path';
import * as z from 'zod/mini';
import { parseJson } from '../../base/fields';
import { namesIn, readText } from '../../base/files';
import { appendBytes } from '../home/append';
import { CAPTURE_SUFFIX, capturesDir, type SessionRef } from '../home/layout';
import { statQuietly } from '../home/stamp';
import { hashOf } from './blobs';

/** Format 2 added fields, and blobs made of chunks. A record in format 1 reads as one without those fields. */
export const CAPTURE_VERSION = 2;

const optionalList = <T extends z.core.SomeType>(item: T) => z.optional(z.array(item));
const size = z.optional(z.number());
const flag = z.optional(z.boolean());

/** A file at one moment. `hash` names a blob. `why` completes the sentence "It was not captured, because…". */
const State = z.union([
  z.object({ kind: z.literal('absent') }),
  z.object({
    kind: z.literal('file'),
    hash: z.string().check(z.regex(/^[0-9a-f]{64}$/)),
    mode: z.number(),
    size,
    owner: z.optional(z.object({ uid: z.number(), gid: z.number() })),
  }),
  z.object({ kind: z.literal('link'), target: z.string().check(z.minLength(1)) }),
  z.object({ kind: z.literal('uncaptured'), why: z.string(), size }),
]);
const TolerantState = z.catch(State, { kind: 'uncaptured', why: 'its record is damaged' });

/** By the folder's path. */
const FolderModes = z.record(z.string(), z.number());

const Change = z.object({
  /** With no link among its folders. */
  path: z.string(),
  before: TolerantState,
  after: TolerantState,
  /** The topmost of its folders that did not exist before. */
  newFolder: z.optional(z.string()),
  /** Of the folders that were deleted with it. */
  folderModes: z.optional(FolderModes),
  /** When it was last written. */
  at: z.optional(z.number()),
  /** Another file took its name. It was not written in place. */
  isReplaced: flag,
  /** It is older than the command, or an archive, and nothing shows where its content came from. */
  isBroughtIn: flag,
  /** The files that the command named, and whose content it has gained. */
  copiedFrom: optionalList(z.string()),
  /** It was written after the last sign of life of a command whose end was not seen. */
  isLate: flag,
});

/** What a repository has checked out. A detached head has no branch, and a new repository no commit. */
const Head = z.object({
  branch: z.optional(z.string()),
  commit: z.optional(z.string()),
  stashes: z.array(z.string()),
  /** Each branch's commit. It is noted only around a command that mentions git. */
  tips: z.optional(z.record(z.string(), z.string())),
});

/** What one file tool changed, or what a scan found changed around a command. */
const Capture = z.object({
  version: z.literal([1, CAPTURE_VERSION]),
  /** That of the call, on the record that ends it. */
  id: z.optional(z.string()),
  by: z.enum(['tool', 'scan']),
  /** Epoch milliseconds. */
  from: z.number(),
  to: z.number(),
  /** The folders that the agent was allowed to work in, and those that were scanned. */
  folders: z.array(z.string()),
  changes: z.array(Change),
  /** What could not be covered, in sentences. */
  gaps: z.array(z.string()),
  /** The files and folders that the command named, and so may have taken content from. */
  sources: optionalList(z.string()),
  /** What the command removed or cut short where nothing is saved. */
  lost: optionalList(z.string()),
  /** For some of those, a hash of how the file began. */
  lostStarts: z.optional(z.record(z.string(), z.string())),
  /** The files and ignored folders that it made where nothing is saved. */
  made: optionalList(z.string()),
  /** Other sessions' parts in the changes of this turn's earlier records. `scan` is such a record's `from:to`. */
  claims: optionalList(z.object({ scan: z.string(), path: z.string(), session: z.string(), isSure: z.boolean() })),
  /** Large files and ignored folders that were only renamed. */
  moves: optionalList(z.object({ from: z.string(), to: z.string(), inode: z.number() })),
  madeFolders: z.optional(FolderModes),
  removedFolders: z.optional(FolderModes),
  /** The folders whose mode it changed, by path. */
  modeChanges: z.optional(z.record(z.string(), z.object({ before: z.number(), after: z.number() }))),
  /** By the repository's folder. */
  heads: z.optional(z.record(z.string(), z.object({ before: Head, after: Head }))),
});

export type CapturedState = z.infer<typeof State>;
export type CapturedChange = z.infer<typeof Change>;
export type Head = z.infer<typeof Head>;
export type CaptureRecord = z.infer<typeof Capture>;

/** Names a turn's files after its prompt's event. That id comes from a log, so it may be unfit for a name. */
export const turnKeyOf = (eventId: string): string => (/^[\w-]{1,80}$/.test(eventId) ? eventId : hashOf(eventId));

export const captureFile = (ref: SessionRef, eventId: string): string =>
  path.join(capturesDir(ref), turnKeyOf(eventId) + CAPTURE_SUFFIX);

/** The line feed comes first, so that a record never joins one that a kill cut short. */
export const appendCapture = (file: string, record: CaptureRecord): void =>
  appendBytes(file, Buffer.from(`\n${JSON.stringify(record)}`));

/** A record that only says what is not known. */
export const gapRecord = (gap: string, by: CaptureRecord['by'] = 'tool'): CaptureRecord => ({
  version: CAPTURE_VERSION,
  by,
  from: 0,
  to: 0,
  folders: [],
  changes: [],
  gaps: [gap],
});

export const recordsIn = (file: string): CaptureRecord[] =>
  (readText(file) ?? '')
    .split('\n')
    .filter((line) => line.trim())
    .map(
      (line) =>
        Capture.safeParse(parseJson(line)).data ??
        gapRecord('A record of changed files is damaged, or is from a newer ctxdeck.'),
    );

/** The records of the turns that have added one since then. */
export const capturesSince = (ref: SessionRef, time: number): CaptureRecord[] =>
  namesIn(capturesDir(ref))
    .map((name) => path.join(capturesDir(ref), name))
    .filter((file) => (statQuietly(file)?.mtimeMs ?? 0) >= time)
    .flatMap(recordsIn);

/** Those of these turns in which ctxdeck ran a tool. */
export function capturedTurns<T extends { eventId: string }>(ref: SessionRef, turns: readonly T[]): T[] {
  const names = new Set(namesIn(capturesDir(ref)));
  return names.size === 0 ? [] : turns.filter(({ eventId }) => names.has(turnKeyOf(eventId) + CAPTURE_SUFFIX));
}
