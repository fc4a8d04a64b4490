import { hashOf } from '../../store/captures/blobs';
import type { SnapshotFile, SnapshotState } from '../../store/home/snapshots';
import { ABSENT, type FileState } from '../../store/journal/file-state';
import { LIMITS } from '../limits';
import { observe } from '../observe';
import { gitHashOf } from './git-copy';
import {
  ALREADY,
  CHANGED,
  CHANGED_SINCE,
  DEFAULT_MODE,
  type Effect,
  type FileStep,
  NO_COPY,
  type RevertResult,
  walkBack,
} from './step';

const GIT_HASH = 'git-sha1:';
const PERMISSIONS = 0o777;

function hasHash(bytes: Buffer, hash: string): boolean {
  if (!hash.startsWith(GIT_HASH)) return hashOf(bytes) === hash.replace(/^sha256:/, '');
  return GIT_HASH + gitHashOf(bytes) === hash;
}

const matches = (state: FileState, image: SnapshotState) =>
  image.kind === 'content' ? state.kind === 'file' && hasHash(state.bytes, image.hash) : image.kind === state.kind;

export function stateOf(image: SnapshotState): FileState | undefined {
  if (image.kind !== 'content') return image.kind === 'absent' ? ABSENT : undefined;
  const copy = image.backup ? observe(image.backup, LIMITS.fileBytes) : undefined;
  if (copy?.kind !== 'file' || !hasHash(copy.bytes, image.hash)) return undefined;
  return { ...copy, mode: (image.mode ?? DEFAULT_MODE) & PERMISSIONS };
}

const contentOf = (state: FileState) => state.kind === 'file' && state.bytes.toString('latin1');
/** Copilot's edit also puts U+FFFD in place of each byte that is not UTF-8, as this does. */
const hasSameLines = (a: FileState, b: FileState) => {
  const [first, second] = [a, b].map((state) =>
    (state.kind === 'file' ? state.bytes.toString() : '').replaceAll('\r', '').trimEnd(),
  );
  return a.kind === b.kind && first === second;
};

export interface SnapshotContext {
  /** The same turn's logged edits of this file. */
  logged: FileStep[];
  hasCommands: boolean;
  /** For 1.0.40, which compares the whole folder at each prompt and has no image of a file that is as committed. */
  committed?(): FileState | undefined;
}

/** Takes back all that one turn did to a file, from Copilot's snapshot. */
export function snapshotBack(
  { before, after }: SnapshotFile,
  context: SnapshotContext,
  current: FileState,
): RevertResult {
  const { logged, hasCommands, committed } = context;
  if (matches(current, before)) return ALREADY;
  const saved = before.kind === 'unknown' ? committed?.() : stateOf(before);
  if (saved && saved.kind === current.kind && contentOf(saved) === contentOf(current)) return ALREADY;
  const isAsLeft =
    after.kind === 'unknown'
      ? contentOf(committed?.() ?? ABSENT) === contentOf(current) && current.kind === 'file'
      : matches(current, after);
  if (!isAsLeft) return CHANGED_SINCE;
  const reversed = logged.length > 0 ? walkBack(logged, current) : undefined;
  const explained = reversed?.why ? undefined : reversed?.state;
  if (!saved) return explained ? { kind: 'undone', state: explained } : NO_COPY;
  const isExplained = explained !== undefined && hasSameLines(explained, saved);
  // With no command to blame, what the edits do not explain is what someone else saved between them.
  if (explained && !isExplained && !hasCommands) return { kind: 'undone', state: explained, why: CHANGED };
  const isModeTheAgents =
    after.kind === 'content' &&
    current.kind === 'file' &&
    after.mode !== undefined &&
    (after.mode & PERMISSIONS) === current.mode;
  const state =
    saved.kind === 'file' && current.kind === 'file' && !isModeTheAgents ? { ...saved, mode: current.mode } : saved;
  return { kind: 'undone', state, fromScan: !isExplained && (committed !== undefined || logged.length > 1) };
}

/** With `isWritten`, the new content came from the model, and so is no copy of anything. */
export function snapshotEffect({ before, after }: SnapshotFile, isWritten: boolean): Effect {
  const keyOf = (image: SnapshotState) => (image.kind === 'content' ? image.hash : undefined);
  return {
    beforeKey: keyOf(before),
    afterKey: isWritten ? undefined : keyOf(after),
    isCreation: before.kind === 'absent',
    isRemoval: after.kind === 'absent',
  };
}

/** Copilot 1.0.40 compares one prompt with the next, and so also sees what the user did in between. */
export function isOfTurn(
  { before, after }: SnapshotFile,
  turn: { from: number; to: number; hasCommands: boolean },
  isLogged: boolean,
): boolean {
  const time = after.kind === 'content' ? after.modifiedAt : undefined;
  if (time && turn.to && time > turn.to) return false;
  // A new file that is older than the turn was moved there, or has only stopped being ignored.
  return isLogged || (turn.hasCommands && !(time && before.kind === 'absent' && time < turn.from));
}
