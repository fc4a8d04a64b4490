import path from 'node:path';
import type { Environment } from '../runtime/environment';
import { UserError } from '../runtime/errors';
import { countDiff } from '../session/edits';
import { displayPath, resolveLogged } from '../session/paths';
import { hashOf } from '../store/blobs';
import type { FileState } from '../store/journal/file-state';
import type { SessionRef } from '../store/layout';
import { withLog } from '../store/log';
import { diffBytes } from '../text/diff';
import { realPathOf } from '../workspace/containment';
import { checkpointsAfter } from './conversation';
import { findCut, readCutTurns } from './cut';
import { History } from './history/history';
import { placeOf } from './observe';
import { type Outcome, outcomesOf } from './outcomes';
import type { PlannedFile, RewindPlan } from './plan';

const MAX_DIFFED_BYTES = 2_000_000;
const MAX_DIFF_LINES = 5000;
/** For all files together. */
const DIFF_TIME_MS = 3000;

const contentOf = (state: FileState) => (state.kind === 'file' ? state.bytes : Buffer.alloc(0));
const fingerprint = (state: FileState) => (state.kind === 'file' ? [hashOf(state.bytes), state.mode] : state);

export const stampOf = ({ change }: Outcome): string =>
  change ? hashOf(JSON.stringify([change.from, change.to].map(fingerprint))) : '';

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

function plannedFile(outcome: Outcome, cwd: string, deadline: number): PlannedFile {
  const { path: file, change, why, fromScan, isOutside, isPlan } = outcome;
  const diff = change ? diffOf(change.from, change.to, deadline) : [];
  const written = change?.from.kind === 'absent' ? 'recreate' : 'restore';
  const more = diff.length - MAX_DIFF_LINES;
  return {
    path: file,
    name: isPlan ? "the session's plan.md" : displayPath(cwd, file),
    action: change ? (change.to.kind === 'absent' ? 'delete' : written) : 'leave',
    why,
    fromScan,
    isOutside,
    withConversation: isPlan,
    diff: more > 0 ? [...diff.slice(0, MAX_DIFF_LINES), `\\ ${more} more lines`] : diff,
    ...countDiff(diff),
    stamp: stampOf(outcome),
  };
}

/** The places that a path from the user or the chronicle may stand for. */
const spellingsOf = (cwd: string, given: string): string[] => {
  const file = resolveLogged(cwd, given);
  return path.isAbsolute(file) ? [placeOf(file), realPathOf(file) ?? file] : [file];
};

/** Reads the log and the files, and writes nothing. */
export function preview(environment: Environment, ref: SessionRef, wanted: number | 'last', only?: string): RewindPlan {
  return withLog(ref.log, (log) => {
    const cut = findCut(ref, log, wanted);
    const turns = readCutTurns(log, cut);
    const history = new History(environment, ref, cut, turns);
    const cwd = history.folders[0] ?? cut.cwd;
    const spellings = only === undefined ? undefined : spellingsOf(cwd, only);
    if (spellings && !spellings.some((file) => history.steps.has(file)))
      throw new UserError(`No change to ${only} is known from turn ${cut.turn} on.`);
    const deadline = Date.now() + DIFF_TIME_MS;
    return {
      turn: cut.turn,
      turns: spellings ? 0 : turns.length,
      checkpoints: spellings
        ? []
        : checkpointsAfter(ref, cut.at, turns).going.map(({ number, title }) => ({ number, title })),
      prompt: turns[0]?.prompt ?? '',
      files: outcomesOf(ref, history, spellings).map((outcome) => plannedFile(outcome, cwd, deadline)),
      gaps:
        cut.earlierPlace && !spellings
          ? [...history.gaps, `With the conversation, the working folder goes back to ${cut.cwd}.`]
          : history.gaps,
      only: spellings?.[0],
      cut: { ...cut, eventIds: turns.map(({ eventId }) => eventId) },
    };
  });
}
