import type { FileState } from '../../store/journal/file-state';
import type { FolderModes } from '../../store/journal/folders';

/** What taking one change back would give. `why` is a clause for the user. */
export type Back =
  | { kind: 'undone'; state: FileState; fromScan?: boolean; why?: string }
  | { kind: 'already' }
  | { kind: 'blocked'; why: string };

/** One change to one file, from whichever source knows it best. */
export interface Step {
  turn: number;
  path: string;
  fromScan?: boolean;
  /** It can check only some lines of the file, so it must not be tried once a later step has failed. */
  isPartial?: boolean;
  newFolder?: string;
  folderModes?: FolderModes;
  back(current: FileState): Back;
}

export const ALREADY: Back = { kind: 'already' };
export const blocked = (why: string): Back => ({ kind: 'blocked', why });
export const undone = (state: FileState): Back => ({ kind: 'undone', state });

export const CHANGED = 'it was changed after the agent left it';
export const CHANGED_SINCE = blocked(CHANGED);
export const NO_COPY = blocked('Copilot kept no copy of it');
export const DEFAULT_MODE = 0o644;

export interface Walked {
  state: FileState;
  fromScan: boolean;
  newFolder?: string;
  folderModes?: FolderModes;
  /** Why it did not get all the way back. */
  why?: string;
}

/** Takes one file's steps back, newest first. It stops where someone else's change lies in between, and so keeps that. */
export function walkBack(steps: readonly Step[], current: FileState): Walked {
  const walked: Walked = { state: current, fromScan: false };
  for (const step of steps.toReversed()) {
    if (walked.why && step.isPartial) continue;
    const back = step.back(walked.state);
    if (back.kind === 'blocked') walked.why ??= back.why;
    else if (back.kind === 'already') walked.why = undefined;
    else {
      const fromScan = walked.fromScan || Boolean(back.fromScan ?? step.fromScan);
      Object.assign(walked, { state: back.state, fromScan, newFolder: step.newFolder, why: back.why });
      walked.folderModes = step.folderModes ?? walked.folderModes;
    }
  }
  return walked;
}
