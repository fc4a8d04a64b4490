import type { Environment } from '../base/environment';
import { UserError } from '../base/errors';
import type { SessionRef } from '../store/home/layout';
import { withLog } from '../store/home/log';
import { databaseFile, foldWriteAheadLog } from '../store/home/notes';
import { commit, type Edit } from '../store/journal/commit';
import { needsWriteInPlace } from '../store/journal/file-state';
import { guardAt } from '../store/journal/log-tail';
import { fileEdit } from '../store/journal/session-edits';
import { settleAbandoned } from './capture/unfinished';
import { conversationEdits } from './conversation';
import { readCutTurns } from './cut';
import { describeNothingDone, labelOf } from './describe';
import type { FolderEdit } from './folders';
import { folderRewinds } from './folders';
import { History } from './history/history';
import { isActed, isDeletion, type Outcome, Outcomes } from './outcomes';
import {
  chosenFiles,
  filesIn,
  type PlannedFile,
  type RewindChoice,
  type RewindPlan,
  type Rewound,
  scopeOf,
} from './plan';
import { fingerprintOf } from './preview';
import { sparedAmong, spareEdits } from './spares';
import { todosAt } from './todos';

const CHANGED = 'it has changed since the preview';

function editOf({ path, change, moveTo }: Outcome): Edit[] {
  if (!change) return moveTo ? [{ kind: 'move', from: path, to: moveTo }] : [];
  const { from: before, to: after, newFolder, folderModes, isReplaced } = change;
  if (after.kind === 'absent') return [{ kind: 'file', path, before, after, prune: newFolder }];
  const isEdit = before.kind === 'file' && after.kind === 'file' && !isReplaced;
  const inPlace = (isEdit && needsWriteInPlace(path)) || undefined;
  return [{ kind: 'file', path, before, after, folderModes, inPlace }];
}

/** All files, worked out once more. One that was not chosen, or is no longer as the preview showed it, is left. */
function recheck(outcomes: Outcomes, chosen: readonly PlannedFile[], isForced: (file: PlannedFile) => boolean) {
  const shown = new Map(chosen.map((file) => [file.path, file]));
  const forced = new Set(chosen.filter(isForced).map(({ path }) => path));
  const reasons = new Map<string, string>();
  for (;;) {
    const all = outcomes.for({ isChosen: (file) => shown.has(file), isForced: (file) => forced.has(file) });
    const differing = all.filter((outcome) => {
      const file = shown.get(outcome.path);
      return (
        file && isActed(outcome) && (fingerprintOf(outcome) !== file.stamp || outcome.isOutside !== file.isOutside)
      );
    });
    if (differing.length === 0)
      return all.map((outcome): Outcome => {
        const why = reasons.get(outcome.path) ?? outcome.why;
        return shown.has(outcome.path) ? outcome : { ...outcome, change: undefined, moveTo: undefined, why };
      });
    for (const { path, why } of differing) {
      shown.delete(path);
      reasons.set(path, why ?? CHANGED);
    }
  }
}

/** In an order in which each makes room for the next, as where a file has taken a folder's place. */
function fileEdits(outcomes: readonly Outcome[], folders: readonly FolderEdit[]): Edit[] {
  return [
    ...outcomes.filter(isDeletion).flatMap(editOf),
    ...folders.filter((edit) => edit.kind === 'folder' && edit.isMade),
    ...outcomes.filter(({ moveTo }) => moveTo).flatMap(editOf),
    ...folders.filter((edit) => edit.kind === 'folder' && !edit.isMade),
    ...outcomes.filter((outcome) => outcome.change && !isDeletion(outcome)).flatMap(editOf),
    ...folders.filter(({ kind }) => kind === 'mode'),
  ];
}

/** Call it inside `changeSession`. */
export async function apply(
  environment: Environment,
  ref: SessionRef,
  plan: RewindPlan,
  choice: RewindChoice,
): Promise<Rewound> {
  const { cut } = plan;
  const scope = scopeOf(plan, choice);
  // Once files have gone back, their times no longer tell what an unfinished command did.
  settleAbandoned(ref.home);
  const { edits, rewound } = await withLog(ref.log, async (log) => {
    const turns = guardAt(ref.log, cut.at) === cut.guard ? readCutTurns(log, cut) : [];
    if (plan.interrupted || turns.length === 0 || String(turns.map(({ eventId }) => eventId)) !== String(cut.eventIds))
      throw new UserError('The session has changed since the preview, so nothing was done. Try again.');
    const chosen = chosenFiles(plan, choice);
    const history = new History(environment, ref, cut, turns);
    const outcomes = new Outcomes(ref, history);
    const all = recheck(outcomes, chosen, (file) => file.isOptional || plan.only !== undefined);
    const byPath = new Map(all.map((outcome) => [outcome.path, outcome]));
    const asked = new Set(chosen);
    const left = filesIn(plan, scope).flatMap((file) => {
      const { path, name, action, why, isOutside, isOptional } = file;
      const outcome = byPath.get(path);
      if (asked.has(file)) return !outcome || isActed(outcome) ? [] : { path, name, why: outcome.why ?? CHANGED };
      if (action === 'leave' || isOptional) return { path, name, why: why ?? CHANGED };
      return isOutside ? { path, name, why: "it lies outside the session's folders, and got no yes of its own" } : [];
    });
    const restored = all.filter(isActed).map(({ path, moveTo }) => moveTo ?? path);
    const setAside = all.filter((outcome) => outcome.asideOf && isActed(outcome)).length;
    const gone =
      scope === 'files'
        ? { turns: 0, checkpoints: 0 }
        : { turns: plan.turns, checkpoints: plan.checkpoints.length, prompt: plan.prompt };
    const folders = scope === 'conversation' || plan.only ? [] : folderRewinds(history, outcomes, all);
    const rewound: Rewound = { turn: cut.turn, ...gone, restored, setAside, folders: folders.length, left };
    const edits = spareEdits(ref, history.folders[0] ?? cut.cwd, sparedAmong(all, turns, outcomes.hasLosses)).concat(
      fileEdits(all, folders),
    );
    if (scope === 'files') return { edits, rewound };
    const todos = turns.some(({ hasQueries }) => hasQueries) ? (await todosAt(ref, log, cut.at)).bytes : undefined;
    if (todos) {
      await foldWriteAheadLog(ref);
      edits.push(fileEdit(databaseFile(ref), todos));
    }
    return {
      edits: edits.concat(conversationEdits(ref, log, cut, turns, `The session was ${labelOf(rewound)}.`)),
      rewound,
    };
  });
  if (edits.length === 0) throw new UserError(describeNothingDone(rewound));
  commit(ref, 'rewind', labelOf(rewound), edits);
  return rewound;
}
