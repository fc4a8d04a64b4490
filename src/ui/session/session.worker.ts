import { serialQueue } from '../../base/async';
import { serve, yieldToScreen } from '../../base/threads';
import { droppedPrompts } from '../../compaction/dropped-prompts';
import type { Entry } from '../../events/entry';
import { pathKey } from '../../events/paths';
import { readChanges } from '../../rewind/changes';
import { chooseName } from '../../sessions/names';
import type { CacheFolders } from '../../store/cache';
import { readCheckpoints } from '../../store/home/checkpoints';
import type { SessionRef } from '../../store/home/layout';
import { type Log, withLog } from '../../store/home/log';
import { listSessionFiles, planProgress, readPlan, readTodos } from '../../store/home/notes';
import type { PageRequest } from '../../store/home/pages';
import { readPage } from '../../store/home/pages';
import { activityByTurn, fileTotals } from '../../store/index/chronicle';
import type { Change, Facts } from '../../store/index/fold';
import { wordsOf } from '../../store/index/fold';
import type { ContextUse } from '../../store/index/gauge';
import { peaksOf } from '../../store/index/gauge';
import { SessionIndex } from '../../store/index/session-index';
import { interruptedChange } from '../../store/journal/interrupted';
import { findInLog } from '../panes/conversation/find';
import type { DiffScope } from '../panes/diff/review';
import { printable } from '../text/row';

const SLICE_MS = 30;
const KEPT_SESSIONS = 2;
const HEAVIEST_COUNT = 60;
/** A live session's index is saved this often. Whoever opens it meanwhile folds the rest. */
const SAVE_EVERY_MS = 30_000;
const SAMPLED_LEVELS = 400;

/** What the panes need of an index on each frame. The rest stays on this thread until it is asked for. */
export interface IndexView {
  facts: Facts;
  cwd: string;
  turnOffsets: Float64Array;
  /** The size of the context's messages over the session. */
  levels: number[];
  /** Where each compaction came among those, from 0 to 1. */
  compactions: number[];
  /** The tokens that each of the last few turns added. */
  growths: number[];
  endsUnfinished: boolean;
  use?: ContextUse;
}

interface Followed {
  index: SessionIndex;
  savedAt: number;
}

let folders: CacheFolders;
const followed = new Map<string, Followed>();
/** A count that waits for the tokenizer must find the index as it left it. */
const inTurn = serialQueue();
let searches = 0;

function follow(ref: SessionRef): Followed {
  const session = followed.get(ref.log) ?? { index: new SessionIndex(folders, ref, true), savedAt: 0 };
  followed.delete(ref.log);
  followed.set(ref.log, session);
  if (followed.size > KEPT_SESSIONS) followed.delete(followed.keys().next().value as string);
  return session;
}

/** With the index brought up to the log. */
const withFollowed = <T>(ref: SessionRef, use: (index: SessionIndex, log: Log) => T | Promise<T>) =>
  inTurn(() =>
    withLog(ref.log, (log) => {
      const { index } = follow(ref);
      index.update(log);
      return use(index, log);
    }),
  );

function viewOf(index: SessionIndex): IndexView {
  const levels = index.list('levels');
  return {
    facts: index.facts,
    cwd: index.timeline.cwd,
    turnOffsets: Float64Array.from(index.list('starts')),
    levels: peaksOf(levels, Math.min(levels.length, SAMPLED_LEVELS)),
    compactions: index.list('compactions').map(({ level }) => level / (levels.length + 1)),
    growths: index.context.growths,
    endsUnfinished: index.unfinished !== undefined,
    use: index.use,
  };
}

/** In turn order. */
async function changesIn(index: SessionIndex, log: Log, { path, turn }: DiffScope): Promise<Change[]> {
  const isWanted = (change: Change) =>
    (turn ?? change.turn) === change.turn && pathKey(path ?? change.path) === pathKey(change.path);
  const changes: Change[] = [];
  for (const change of await readChanges(index, log)) if (isWanted(change)) changes.push(change);
  return changes.sort((a, b) => a.turn - b.turn);
}

const service = {
  start(given: CacheFolders): void {
    folders = given;
  },

  /** Indexes for one slice of time. It gives the share that is done, or the view once that is all. */
  next: (ref: SessionRef): Promise<number | IndexView> =>
    inTurn(() =>
      withLog(ref.log, (log) => {
        const { index } = follow(ref);
        return index.update(log, { deadline: Date.now() + SLICE_MS }) ? viewOf(index) : index.cursor.offset / log.size;
      }),
    ),

  estimate: (ref: SessionRef) => withFollowed(ref, (index, log) => index.estimate(log)),
  measure: (ref: SessionRef) => withFollowed(ref, (index, log) => index.measure(log)),
  heaviest: (ref: SessionRef) => withFollowed(ref, (index, log) => index.heaviest(log, HEAVIEST_COUNT)),

  parts: (ref: SessionRef) => inTurn(() => follow(ref).index.parts),
  save: (ref: SessionRef) =>
    inTurn(() => {
      const session = follow(ref);
      if (Date.now() - session.savedAt < SAVE_EVERY_MS) return;
      session.savedAt = Date.now();
      session.index.save();
    }),

  changedFiles: (ref: SessionRef) => withFollowed(ref, async (index, log) => fileTotals(await readChanges(index, log))),
  changesTo: (ref: SessionRef, path: string) => withFollowed(ref, (index, log) => changesIn(index, log, { path })),
  review: (ref: SessionRef, scope: DiffScope) =>
    withFollowed(ref, async (index, log) =>
      (await import('../panes/diff/review')).reviewOf(index, log, await changesIn(index, log, scope), !scope.path),
    ),
  unifiedDiff: (ref: SessionRef, scope: DiffScope) =>
    withFollowed(ref, async (index, log) => {
      const { netDiffs, unifiedDiff } = await import('../../rewind/net/net-diff');
      return Array.from(netDiffs(index, log, await changesIn(index, log, scope)), (diff) =>
        unifiedDiff(diff, index.timeline.root),
      ).join('');
    }),
  /** The offset of the last call in this scope that changed such a line, or else of the turn. */
  makerOf: (ref: SessionRef, scope: DiffScope, line: string) =>
    withFollowed(ref, async (index, log) => {
      const { loggedEditsOf } = await import('../../rewind/change-content');
      const changes = await changesIn(index, log, scope);
      const isLine = (logged: string) => /^[+-]/.test(logged) && printable(logged.slice(1)).trim() === line;
      const { source } =
        changes.findLast((change) => loggedEditsOf(index, log, change).some(({ diff }) => diff.some(isLine))) ??
        changes[0] ??
        {};
      return source && 'result' in source ? source.result.offset : (index.list('starts')[(scope.turn ?? 0) - 1] ?? 0);
    }),
  activity: (ref: SessionRef) =>
    withFollowed(ref, async (index, log) => activityByTurn(index, await readChanges(index, log))),
  turns: (ref: SessionRef) => withFollowed(ref, (index) => index.read('turns')),
  /** The prompt of the turn that is this many from the end, from 1. */
  promptBefore: (ref: SessionRef, steps: number) =>
    withFollowed(ref, (index, log) => {
      const turn = index.list('turns').at(-steps);
      return turn && wordsOf(log.entryAt(turn) as Entry);
    }),
  chooseName: (ref: SessionRef, given: string) => inTurn(() => chooseName(folders, ref, given)),
  page: (ref: SessionRef, request: PageRequest) => withLog(ref.log, (log) => readPage(log, request)),
  entry: (ref: SessionRef, offset: number) => withLog(ref.log, (log) => log.entries(offset).next().value ?? undefined),
  interrupted: (ref: SessionRef) => interruptedChange(ref)?.text,
  checkpoints: readCheckpoints,
  droppedPrompts,
  plan: async (ref: SessionRef) => ({ plan: readPlan(ref), todos: await readTodos(ref) }),
  progress: planProgress,
  files: listSessionFiles,

  /** A new search ends the one before. */
  find(ref: SessionRef, terms: string[], from: number, direction: 1 | -1): Promise<number | undefined> {
    const search = ++searches;
    return withLog(ref.log, (log) => findInLog(log, terms, from, direction, () => search === searches));
  },
};

export type SessionService = typeof service;

yieldToScreen(4);
serve(service);
