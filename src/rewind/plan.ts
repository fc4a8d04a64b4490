import type { Place } from '../events/entry';
import type { InterruptedChange } from '../store/journal/interrupted';

export type Scope = 'both' | 'conversation' | 'files';

/** What a rewind would do to one file. */
export interface PlannedFile {
  path: string;
  /** Relative to the session's folder, if it lies inside. */
  name: string;
  /** `restore` rewrites it, `recreate` brings back one that is gone, `move` renames it, and `leave` does nothing. */
  action: 'restore' | 'recreate' | 'delete' | 'move' | 'leave';
  /** Why it is left or optional, why it goes only part of the way back, or where it moves. */
  why?: string;
  /** The change may be another's, so it goes back only if it is ticked. */
  isOptional: boolean;
  /** A scan found the change, so it may be someone else's. */
  fromScan: boolean;
  /** It lies outside the session's folders, and needs a yes of its own. */
  isOutside: boolean;
  /** The session's `plan.md`, which goes back with the conversation. */
  withConversation: boolean;
  /** From the file as it is to the file as it would be. A line that starts with `\` is a remark. */
  diff: string[];
  added: number;
  removed: number;
  /** Stands for both states, so that nothing is written that the preview did not show. */
  stamp: string;
}

/** Where the log would be cut, with enough to tell that it is still that log. */
export interface Cut {
  /** The first turn that goes. */
  turn: number;
  at: number;
  guard: string;
  /** The prompts' events of the turns that go. */
  eventIds: string[];
  /** The working folder at the cut. */
  cwd: string;
  /** Set if the session has moved since the cut: where it goes back to. */
  earlierPlace?: Place;
  /** Every folder that the session worked in. */
  folders: string[];
}

/** Plain data: a preview, and what `applyRewind` takes. */
export interface RewindPlan {
  /** The rewind goes to just before this turn. */
  turn: number;
  /** How many turns go. */
  turns: number;
  checkpoints: { number: number; title: string }[];
  /** The prompt of `turn`, as it was typed. */
  prompt: string;
  files: PlannedFile[];
  /** How many folders are made, are removed, or get their modes back. */
  folders: number;
  /** What is not known about the files, and what stays in git, in sentences. */
  gaps: string[];
  /** What else goes back with the conversation, in sentences. */
  remarks: string[];
  /** Set on a plan for one file. Such a plan never cuts the conversation. */
  only?: string;
  /** The plan was made from a half-changed session. Call `recoverSession`, and plan again. */
  interrupted?: InterruptedChange;
  cut: Cut;
}

export interface RewindChoice {
  /** The default is both. */
  scope?: Scope;
  /** The files that are ticked. The default is all but the optional ones. */
  paths?: readonly string[];
  /** The files outside the session's folders that got their own yes. */
  confirmedOutside?: readonly string[];
}

export interface Rewound {
  turn: number;
  /** How many turns went: none if only files went back. */
  turns: number;
  checkpoints: number;
  /** To put back in the editor, if the conversation was cut. */
  prompt?: string;
  restored: string[];
  /** How many of those came back among the session's files, since their own places are taken. */
  setAside: number;
  /** How many folders went back. */
  folders: number;
  left: { path: string; name: string; why: string }[];
}

export const scopeOf = (plan: RewindPlan, { scope = 'both' }: RewindChoice): Scope => (plan.only ? 'files' : scope);

/** The files that a scope is about, whether or not they can go back. */
export const filesIn = (plan: RewindPlan, scope: Scope): PlannedFile[] =>
  plan.files.filter((file) => plan.only || scope !== (file.withConversation ? 'files' : 'conversation'));

/** The files that this choice would write. */
export function chosenFiles(plan: RewindPlan, choice: RewindChoice): PlannedFile[] {
  const [ticked, confirmed] = [choice.paths && new Set(choice.paths), new Set(choice.confirmedOutside)];
  return filesIn(plan, scopeOf(plan, choice)).filter(
    ({ action, path, isOutside, isOptional }) =>
      action !== 'leave' && (isOutside ? confirmed.has(path) : (ticked?.has(path) ?? !isOptional)),
  );
}
