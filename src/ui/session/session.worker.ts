import { serialQueue } from '../../base/async';
import { serve, yieldToScreen } from '../../base/threads';
import type { Entry } from '../../events/entry';
import { pathKey } from '../../events/paths';
import type { Span } from '../../events/record';
import { loadDiffReader, readChanges } from '../../rewind/changes';
import type { CacheFolders } from '../../store/cache';
import { readCheckpoints } from '../../store/home/checkpoints';
import type { SessionRef } from '../../store/home/layout';
import { type Log, withLog } from '../../store/home/log';
import { listSessionFiles, readPlan, readTodos } from '../../store/home/notes';
import type { PageRequest } from '../../store/home/pages';
import { readPage } from '../../store/home/pages';
import { activityByTurn, changedFiles, fileTotals } from '../../store/index/chronicle';
import type { Change, Facts } from '../../store/index/fold';
import { wordsOf } from '../../store/index/fold';
import type { ContextUse } from '../../store/index/gauge';
import { peaksOf } from '../../store/index/gauge';
import { SessionIndex } from '../../store/index/session-index';
import { interruptedChange } from '../../store/journal/interrupted';
import { findInLog } from '../panes/conversation/find';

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
  const session = followed.get(ref.log) ?? { index: new SessionIndex(folders, ref), savedAt: 0 };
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
    endsUnfinished: index.unfinished !== undefined,
    use: index.use,
  };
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

  save: (ref: SessionRef) =>
    inTurn(() => {
      const session = follow(ref);
      if (Date.now() - session.savedAt < SAVE_EVERY_MS) return;
      session.savedAt = Date.now();
      session.index.save();
    }),

  changedFiles: (ref: SessionRef) => withFollowed(ref, async (index, log) => fileTotals(await readChanges(index, log))),
  changesTo: (ref: SessionRef, file: string) =>
    withFollowed(ref, async (index, log) => {
      const changes = [...(await readChanges(index, log))].filter(({ path }) => pathKey(path) === pathKey(file));
      return changedFiles(changes)[0]?.changes ?? [];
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
  diffs: (ref: SessionRef, changes: Change[]) =>
    withFollowed(ref, async (index, log) => changes.map(await loadDiffReader(index, log))),

  page: (ref: SessionRef, request: PageRequest) => withLog(ref.log, (log) => readPage(log, request)),
  entry: (ref: SessionRef, span: Span) => withLog(ref.log, (log) => log.entryAt(span)),
  interrupted: (ref: SessionRef) => interruptedChange(ref)?.text,
  checkpoints: readCheckpoints,
  plan: async (ref: SessionRef) => ({ plan: readPlan(ref), todos: await readTodos(ref) }),
  files: listSessionFiles,

  /** A new search ends the one before. */
  find(ref: SessionRef, query: string, from: number, direction: 1 | -1): Promise<number | undefined> {
    const search = ++searches;
    return withLog(ref.log, (log) => findInLog(log, query, from, direction, () => search === searches));
  },
};

export type SessionService = typeof service;

yieldToScreen(4);
serve(service);
