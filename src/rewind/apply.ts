import type { Environment } from '../runtime/environment';
import { UserError } from '../runtime/errors';
import { commit, type Edit } from '../store/journal/commit';
import { guardAt } from '../store/journal/log-tail';
import type { SessionRef } from '../store/layout';
import { withLog } from '../store/log';
import { conversationEdits } from './conversation';
import { readCutTurns } from './cut';
import { describeNothingDone, labelOf } from './describe';
import { History } from './history/history';
import { isDeletion, type Outcome, outcomesOf, withoutObstructed } from './outcomes';
import {
  chosenFiles,
  filesIn,
  type PlannedFile,
  type RewindChoice,
  type RewindPlan,
  type Rewound,
  scopeOf,
} from './plan';
import { stampOf } from './preview';

const CHANGED = 'it has changed since the preview';

function editOf({ path, change }: Outcome): Edit[] {
  if (!change) return [];
  const { from: before, to: after, newFolder, folderModes } = change;
  return [{ kind: 'file', path, before, after, ...(after.kind === 'absent' ? { prune: newFolder } : { folderModes }) }];
}

/** The chosen files, worked out once more. One that is no longer as the preview showed it is left. */
function recheck(chosen: readonly PlannedFile[], now: readonly Outcome[]): Outcome[] {
  const byPath = new Map(now.map((outcome) => [outcome.path, outcome]));
  return withoutObstructed(
    chosen.flatMap(({ path, stamp, isOutside }) => {
      const outcome = byPath.get(path);
      if (!outcome) return [];
      const isAsShown = stampOf(outcome) === stamp && outcome.isOutside === isOutside;
      return isAsShown ? outcome : { ...outcome, change: undefined, why: CHANGED };
    }),
  );
}

/** Call it inside `changeSession`. */
export function apply(environment: Environment, ref: SessionRef, plan: RewindPlan, choice: RewindChoice): Rewound {
  const { cut } = plan;
  const scope = scopeOf(plan, choice);
  const { edits, rewound } = withLog(ref.log, (log) => {
    const turns = guardAt(ref.log, cut.at) === cut.guard ? readCutTurns(log, cut) : [];
    if (plan.interrupted || turns.length === 0 || String(turns.map(({ eventId }) => eventId)) !== String(cut.eventIds))
      throw new UserError('The session has changed since the preview, so nothing was done. Try again.');
    const chosen = chosenFiles(plan, choice);
    const outcomes = recheck(
      chosen,
      chosen.length > 0 ? outcomesOf(ref, new History(environment, ref, cut, turns)) : [],
    );
    const done = new Map(outcomes.map((outcome) => [outcome.path, outcome]));
    const left = filesIn(plan, scope).flatMap(({ path, name, action, why, isOutside }) => {
      const outcome = done.get(path);
      if (outcome) return outcome.change ? [] : { path, name, why: outcome.why ?? CHANGED };
      if (action === 'leave') return { path, name, why: why ?? CHANGED };
      return isOutside ? { path, name, why: "it lies outside the session's folders, and got no yes of its own" } : [];
    });
    const restored = outcomes.filter(({ change }) => change).map(({ path }) => path);
    const gone =
      scope === 'files'
        ? { turns: 0, checkpoints: 0 }
        : { turns: plan.turns, checkpoints: plan.checkpoints.length, prompt: plan.prompt };
    const rewound: Rewound = { turn: cut.turn, ...gone, restored, left };
    const edits = [
      // Deletions first: they make room where a file has taken a folder's place, or the other way round.
      ...outcomes.filter(isDeletion).flatMap(editOf),
      ...outcomes.filter((outcome) => !isDeletion(outcome)).flatMap(editOf),
      ...(scope === 'files' ? [] : conversationEdits(ref, log, cut, turns, `The session was ${labelOf(rewound)}.`)),
    ];
    return { edits, rewound };
  });
  if (edits.length === 0) throw new UserError(describeNothingDone(rewound));
  commit(ref, 'rewind', labelOf(rewound), edits);
  return rewound;
}
