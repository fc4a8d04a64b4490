import type { FileState } from '../../store/journal/file-state';
import type { FolderModes } from '../../store/journal/folders';

/** What taking one change back would give. `why` is a clause for the user. */
export type RevertResult =
  | { kind: 'undone'; state: FileState; fromScan?: boolean; why?: string }
  | { kind: 'already' }
  | { kind: 'blocked'; why: string };

/** What a change did to content, for telling whether taking it back would remove the last copy of something. */
export interface Effect {
  /** Equal contents have equal keys. Undefined where there was no file, or its content is not known. */
  beforeKey?: string;
  afterKey?: string;
  isCreation: boolean;
  /** It deleted the file, or most of it. */
  isRemoval: boolean;
  isBroughtIn?: boolean;
  copiedFrom?: readonly string[];
}

/** One change to one file, from whichever source knows it best. */
export interface FileStep {
  turn: number;
  /** Its place among the turn's steps from the same source. */
  order?: number;
  path: string;
  fromScan?: boolean;
  /** A command made it, so its content may have come from anywhere. */
  isFromCommand?: boolean;
  /** It can check only some lines of the file, so it must not be tried once a later step has failed. */
  isPartial?: boolean;
  /** It was not written in place, so the file's other hard links did not change with it. */
  isReplaced?: boolean;
  newFolder?: string;
  folderModes?: FolderModes;
  effect?: Effect;
  /** Why it may be someone else's work. It is then taken back only on request. */
  doubt?: string;
  /** Why the file must not end up as it was just before this step. */
  foreign?: string;
  /** With `foreign`: whether that earlier state is in no commit. */
  isUncommitted?(): boolean;
  /** One of its states was not captured, so it cannot be taken back. */
  isUnsaved?: boolean;
  /** The file just before it, where there is a copy. */
  saved?(): FileState | undefined;
  back(current: FileState): RevertResult;
}

/** The steps that one tool call made together, or one turn where its calls cannot be told apart. */
export interface StepGroup {
  steps: FileStep[];
  /** The files and folders that it may have taken content from. */
  sources: readonly string[];
  /** Those of the sources that its command is known to have named for reading. */
  read?: readonly string[];
  /** What it removed where nothing is saved. */
  lost: readonly string[];
  lostStarts?: Record<string, string>;
  /** What it made where nothing is saved. */
  made?: readonly string[];
  /** Why all that it wrote has to stay. */
  hold?: string;
}

export const ALREADY: RevertResult = { kind: 'already' };
export const blocked = (why: string): RevertResult => ({ kind: 'blocked', why });
export const undone = (state: FileState): RevertResult => ({ kind: 'undone', state });

export const CHANGED = 'it was changed after the agent left it';
export const CHANGED_SINCE = blocked(CHANGED);
export const NO_COPY = blocked('Copilot kept no copy of it');
export const DEFAULT_MODE = 0o644;

export interface Walked {
  state: FileState;
  fromScan: boolean;
  /** The steps whose change is no longer in `state`. */
  takenBack: readonly FileStep[];
  newFolder?: string;
  folderModes?: FolderModes;
  /** Why it did not get all the way back. */
  why?: string;
}

/**
 * Takes one file's steps back, newest first. It stops where someone else's change lies in between, and so keeps that.
 * It also stops at a step for which `holdOf` gives a reason.
 */
export function walkBack(
  steps: readonly FileStep[],
  current: FileState,
  holdOf: (step: FileStep) => string | undefined = () => undefined,
): Walked {
  let walked: Omit<Walked, 'takenBack'> & { from: number } = { state: current, fromScan: false, from: steps.length };
  let allowed = walked;
  let foreign: string | undefined;
  for (let at = steps.length - 1; at >= 0; at--) {
    const step = steps[at] as FileStep;
    if (walked.why && step.isPartial) continue;
    const back = step.back(walked.state);
    const hold = back.kind === 'undone' ? holdOf(step) : undefined;
    if (hold || back.kind === 'blocked')
      walked = { ...walked, why: hold ?? walked.why ?? (back as { why: string }).why };
    else if (back.kind === 'already') walked = { ...walked, from: at, why: undefined };
    else {
      const fromScan = walked.fromScan || Boolean(back.fromScan ?? step.fromScan);
      const folders = { newFolder: step.newFolder, folderModes: step.folderModes ?? walked.folderModes };
      walked = { state: back.state, fromScan, from: at, ...folders, why: back.why };
      foreign = step.foreign;
    }
    if (!foreign) allowed = walked;
    if (hold) break;
  }
  const { from, ...result } = allowed;
  return { ...result, takenBack: steps.slice(from), why: foreign ?? result.why };
}
