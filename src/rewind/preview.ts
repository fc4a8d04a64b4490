import path from 'node:path';
import type { Environment } from '../base/environment';
import { UserError } from '../base/errors';
import { spelledOnDisk } from '../base/files';
import { diffBytes } from '../base/text/diff';
import { listSome, plural } from '../base/text/format';
import { countDiff } from '../events/edits';
import { displayPath, resolveLogged } from '../events/paths';
import { hashOf } from '../store/captures/blobs';
import type { SessionRef } from '../store/home/layout';
import { withLog } from '../store/home/log';
import type { FileState } from '../store/journal/file-state';
import { realPathOf } from '../workspace/containment';
import { checkpointsAfter } from './conversation';
import type { CutTurn } from './cut';
import { findCut, readCutTurns } from './cut';
import { type FolderEdit, folderRewinds } from './folders';
import { History } from './history/history';
import { withFolders } from './history/last-copy';
import { directPath } from './observe';
import { isActed, type Outcome, Outcomes, type Selection } from './outcomes';
import type { PlannedFile, RewindPlan } from './plan';
import { sparedAmong, sparesDir } from './spares';
import { todosAt } from './todos';

const MAX_DIFFED_BYTES = 2_000_000;
const MAX_DIFF_LINES = 5000;
/** For all files together. */
const DIFF_TIME_MS = 3000;

const contentOf = (state: FileState) => (state.kind === 'file' ? state.bytes : Buffer.alloc(0));
const fingerprint = (state: FileState) => (state.kind === 'file' ? [hashOf(state.bytes), state.mode] : state);

export const fingerprintOf = ({ change, moveTo = '' }: Outcome): string =>
  change ? hashOf(JSON.stringify([change.from, change.to].map(fingerprint))) : moveTo;

function diffOf(from: FileState, to: FileState, deadline: number): string[] {
  const remarks = [
    from.kind === 'link' && `\\ Now a link to ${from.target}`,
    to.kind === 'link' && `\\ Becomes a link to ${to.target}`,
    from.kind === 'file' &&
      to.kind === 'file' &&
      from.mode !== to.mode &&
      `\\ Mode ${from.mode.toString(8)} becomes ${to.mode.toString(8)}`,
  ].filter((remark) => remark !== false);
  const [before, after] = [contentOf(from), contentOf(to)];
  if (before.equals(after)) return remarks;
  if (Math.max(before.length, after.length) > MAX_DIFFED_BYTES) return [...remarks, '\\ Too large to compare'];
  return remarks.concat(Date.now() > deadline ? '\\ Too many changes to compare them all' : diffBytes(before, after));
}

function plannedFile(outcome: Outcome & { isOptional?: boolean }, cwd: string, deadline: number): PlannedFile {
  const { path: file, change, moveTo, why, fromScan, isOutside, isPlan, isOptional = false } = outcome;
  const diff = change ? diffOf(change.from, change.to, deadline) : [];
  const written = change?.from.kind === 'absent' ? 'recreate' : 'restore';
  const more = diff.length - MAX_DIFF_LINES;
  return {
    path: file,
    name: isPlan ? "the session's plan.md" : displayPath(cwd, file),
    action: change ? (change.to.kind === 'absent' ? 'delete' : written) : moveTo ? 'move' : 'leave',
    why: moveTo ? `back to ${displayPath(cwd, moveTo)}` : why,
    isOptional,
    fromScan,
    isOutside,
    withConversation: isPlan,
    diff: more > 0 ? [...diff.slice(0, MAX_DIFF_LINES), `\\ ${more} more lines`] : diff,
    ...countDiff(diff),
    stamp: fingerprintOf(outcome),
  };
}

/** The places that a path from the user or the chronicle may stand for. */
const spellingsOf = (cwd: string, given: string): string[] => {
  const file = resolveLogged(cwd, given);
  if (!path.isAbsolute(file)) return [file];
  // A file that is gone can no longer tell how its name was spelled.
  return [spelledOnDisk(file), file.normalize(), file.normalize('NFD')].flatMap((it) => [
    directPath(it),
    realPathOf(it) ?? it,
  ]);
};

export interface PreviewOptions {
  /** Plan for this one file, and leave the conversation alone. A relative path starts from the session's folder. */
  only?: string;
  /** The files that the user wants left. Others may have to stay with them. */
  kept?: readonly string[];
}

/** What happens by default. A file that is left only for a doubt is shown as it would be if it were ticked. */
function withOptional(outcomes: Outcomes, history: History, isChosen: Selection['isChosen']) {
  const usual = outcomes.for({ isChosen, isForced: () => false });
  if (!history.groups.some(({ steps }) => steps.some(({ doubt }) => doubt))) return { usual, all: usual };
  const left = new Set(usual.filter((outcome) => !isActed(outcome)).map(({ path }) => path));
  const ticked = outcomes.for({ isChosen, isForced: (file) => left.has(file) });
  const possible = new Map(ticked.filter(isActed).map((outcome) => [outcome.path, outcome]));
  const all = usual.map((outcome) => {
    const optional = left.has(outcome.path) && possible.get(outcome.path);
    const doubt = history.steps.get(outcome.path)?.findLast((step) => step.doubt)?.doubt;
    return optional ? { ...optional, why: doubt ?? outcome.why, isOptional: true } : outcome;
  });
  return { usual, all };
}

/** The folders that the list of files does not already account for. */
function remarksOnFolders(edits: readonly FolderEdit[], files: readonly Outcome[], cwd: string): string[] {
  const implied = withFolders(files.filter(isActed).flatMap(({ path, moveTo }) => [path, moveTo ?? path]));
  const remarkOn = (what: string, isOne: (edit: FolderEdit) => boolean) => {
    const names = edits.filter(isOne).map((edit) => displayPath(cwd, edit.path));
    return names.length > 0 ? [`${what}: ${listSome(names)}.`] : [];
  };
  const isEmpty = (edit: FolderEdit, isMade: boolean) =>
    edit.kind === 'folder' && edit.isMade === isMade && !implied.has(edit.path);
  return [
    ...remarkOn('Empty folders that come back', (edit) => isEmpty(edit, true)),
    ...remarkOn('Empty folders that go', (edit) => isEmpty(edit, false)),
    ...remarkOn('Folders that get their modes back', ({ kind }) => kind === 'mode'),
  ];
}

function remarkOnSpares(
  ref: SessionRef,
  files: readonly Outcome[],
  turns: readonly CutTurn[],
  outcomes: Outcomes,
): string[] {
  const { length } = sparedAmong(files, turns, outcomes.hasLosses);
  return length > 0
    ? [`Content may have been moved here unseen, so a copy of ${plural(length, 'file')} is kept in ${sparesDir(ref)}.`]
    : [];
}

/** Reads the log and the files, and writes nothing. */
export function preview(
  environment: Environment,
  ref: SessionRef,
  wanted: number | 'last',
  { only, kept }: PreviewOptions,
): Promise<RewindPlan> {
  return withLog(ref.log, async (log) => {
    const cut = findCut(ref, log, wanted);
    const turns = readCutTurns(log, cut);
    const history = new History(environment, ref, cut, turns);
    const outcomes = new Outcomes(ref, history);
    const cwd = history.folders[0] ?? cut.cwd;
    const deadline = Date.now() + DIFF_TIME_MS;
    const plan = { turn: cut.turn, prompt: turns[0]?.prompt ?? '' };
    const cutOfTurns = { ...cut, eventIds: turns.map(({ eventId }) => eventId) };
    if (only !== undefined) {
      const spellings = spellingsOf(cwd, only);
      const renamed = history.renames.filter(({ names }) => names.some((name) => spellings.includes(name)));
      const isNamed = (file: string) => spellings.includes(file) || renamed.some(({ path }) => path === file);
      if (renamed.length === 0 && !spellings.some((file) => history.steps.has(file)))
        throw new UserError(`No change to ${only} is known from turn ${cut.turn} on.`);
      const named = outcomes
        .for({ isChosen: isNamed, isForced: isNamed })
        .filter(({ path, asideOf }) => isNamed(asideOf ?? path));
      const files = named.map((outcome) => plannedFile(outcome, cwd, deadline));
      return {
        ...plan,
        turns: 0,
        checkpoints: [],
        files,
        gaps: [...history.gaps, ...remarkOnSpares(ref, named, turns, outcomes)],
        folders: 0,
        remarks: [],
        only: spellings[0],
        cut: cutOfTurns,
      };
    }
    const unticked = new Set(kept);
    const { usual, all } = withOptional(outcomes, history, (file) => !unticked.has(file));
    const done = usual.map((outcome) =>
      unticked.has(outcome.path) ? { ...outcome, change: undefined, moveTo: undefined } : outcome,
    );
    const folders = folderRewinds(history, outcomes, done);
    return {
      ...plan,
      turns: turns.length,
      checkpoints: checkpointsAfter(ref, cut.at, turns).going.map(({ number, title }) => ({ number, title })),
      files: all.map((outcome) => plannedFile(outcome, cwd, deadline)),
      folders: folders.length,
      gaps: [
        ...history.gaps,
        ...remarkOnSpares(ref, done, turns, outcomes),
        ...remarksOnFolders(folders, done, cwd),
        ...(cut.earlierPlace ? [`With the conversation, the working folder goes back to ${cut.cwd}.`] : []),
      ],
      remarks: turns.some(({ hasQueries }) => hasQueries) ? (await todosAt(ref, log, cut.at)).remarks : [],
      cut: cutOfTurns,
    };
  });
}
