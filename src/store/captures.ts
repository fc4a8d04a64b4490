import path from 'node:path';
import { fieldsOf, listOf, parseJson, positive, textOf } from '../events/fields';
import { appendBytes } from './append';
import { hashOf } from './blobs';
import { namesIn, readText } from './files';
import type { FolderModes } from './journal/folders';
import { CAPTURES, type SessionRef } from './layout';
import { statQuietly } from './stamp';

const CAPTURE_VERSION = 1;
export const CAPTURE_SUFFIX = '.capture.jsonl';

/** A file at one moment. `hash` names a blob. */
export type CapturedState =
  | { kind: 'absent' }
  | { kind: 'file'; hash: string; mode: number }
  | { kind: 'link'; target: string }
  | { kind: 'uncaptured'; why: string };

export interface CapturedChange {
  /** With no link among its folders. */
  path: string;
  before: CapturedState;
  after: CapturedState;
  /** The topmost of its folders that did not exist before. */
  newFolder?: string;
  /** Of the folders that were deleted with it. */
  folderModes?: FolderModes;
}

/** What one file tool changed, or what a scan found changed around a command. */
export interface CaptureRecord {
  by: 'tool' | 'scan';
  /** Epoch milliseconds. */
  from: number;
  to: number;
  /** The folders that the agent was allowed to work in. */
  folders: string[];
  changes: CapturedChange[];
  /** What the scan could not cover, in sentences. */
  gaps: string[];
}

export const capturesDir = (ref: SessionRef): string => path.join(ref.dir, CAPTURES);

/** One file for each turn, named after its prompt's event. That id comes from a log, so it may be unfit for a name. */
export const captureFile = (ref: SessionRef, eventId: string): string =>
  path.join(capturesDir(ref), (/^[\w-]{1,80}$/.test(eventId) ? eventId : hashOf(eventId)) + CAPTURE_SUFFIX);

/** The line feed comes first, so that a record never joins one that a kill cut short. */
export const appendCapture = (ref: SessionRef, eventId: string, record: CaptureRecord): void =>
  appendBytes(captureFile(ref, eventId), Buffer.from(`\n${JSON.stringify({ version: CAPTURE_VERSION, ...record })}`));

function stateOf(value: unknown): CapturedState {
  const { kind, hash, mode, target, why } = fieldsOf(value);
  if (kind === 'absent') return { kind };
  if (kind === 'link' && textOf(target)) return { kind, target: textOf(target) };
  if (kind === 'file' && /^[0-9a-f]{64}$/.test(textOf(hash)) && typeof mode === 'number')
    return { kind, hash: textOf(hash), mode };
  return { kind: 'uncaptured', why: textOf(why) || 'its record is damaged' };
}

const modesOf = (value: unknown): FolderModes =>
  Object.fromEntries(Object.entries(fieldsOf(value)).map(([dir, mode]) => [dir, positive(mode) ?? 0]));

function recordOf(line: string): CaptureRecord {
  const { version, by, from, to, folders, changes, gaps } = fieldsOf(parseJson(line));
  if (version !== CAPTURE_VERSION) {
    const gap = 'A record of changed files is damaged, or is from a newer ctxdeck.';
    return { by: 'tool', from: 0, to: 0, folders: [], changes: [], gaps: [gap] };
  }
  return {
    by: by === 'tool' ? by : 'scan',
    from: positive(from) ?? 0,
    to: positive(to) ?? 0,
    folders: listOf(folders).map(textOf),
    changes: listOf(changes)
      .map(fieldsOf)
      .map((change) => ({
        path: textOf(change.path),
        before: stateOf(change.before),
        after: stateOf(change.after),
        newFolder: textOf(change.newFolder) || undefined,
        folderModes: change.folderModes ? modesOf(change.folderModes) : undefined,
      })),
    gaps: listOf(gaps).map(textOf),
  };
}

const recordsIn = (file: string) =>
  (readText(file) ?? '')
    .split('\n')
    .filter((line) => line.trim())
    .map(recordOf);

/** What ctxdeck recorded while it ran this turn, oldest first. */
export const readCaptures = (ref: SessionRef, eventId: string): CaptureRecord[] => recordsIn(captureFile(ref, eventId));

/** The records of the turns that have added one since then. */
export const capturesSince = (ref: SessionRef, time: number): CaptureRecord[] =>
  namesIn(capturesDir(ref))
    .map((name) => path.join(capturesDir(ref), name))
    .filter((file) => (statQuietly(file)?.mtimeMs ?? 0) >= time)
    .flatMap(recordsIn);

/** Those of these turns that have a record. */
export function capturedTurns<T extends { eventId: string }>(ref: SessionRef, turns: readonly T[]): T[] {
  const names = new Set(namesIn(capturesDir(ref)));
  return names.size === 0 ? [] : turns.filter(({ eventId }) => names.has(path.basename(captureFile(ref, eventId))));
}

/** Two states that were not captured may well differ. */
export const isSameCaptured = (a: CapturedState, b: CapturedState): boolean =>
  a.kind !== 'uncaptured' && JSON.stringify(a) === JSON.stringify(b);
