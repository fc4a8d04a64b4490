import { estimateTokens } from '../../base/text/tokens';
import { serve, yieldToScreen } from '../../base/threads';
import type { Span } from '../../events/record';
import { diffReader, readShellChanges } from '../../rewind/changes';
import { readCheckpoints } from '../../store/home/checkpoints';
import type { SessionRef } from '../../store/home/layout';
import { withLog } from '../../store/home/log';
import { listSessionFiles, readPlan, readTodos } from '../../store/home/notes';
import { type PageRequest, readPage } from '../../store/home/pages';
import { LogCursor } from '../../store/index/cursor';
import { type Change, type DigestFacts, DigestFold, type DigestLists } from '../../store/index/digest';
import { ContextMeter, type ContextUse, type HeavyItem } from '../../store/index/gauge';
import { exactMeter, recordedMeter } from '../../store/index/measure';
import { interruptedChange } from '../../store/journal/change';
import { findInLog } from '../panes/conversation/find';

export type Counts = Record<keyof DigestLists, number>;

export interface DigestPart {
  /** Changes when the log was cut or replaced. The lists then start again from nothing. */
  generation: number;
  lists: DigestLists;
  facts: DigestFacts;
  /** From 0 to 1, which is reached only when nothing is left. */
  progress: number;
}

const SLICE_MS = 30;
const ITEMS_PER_PART = 600;
const KEPT_SESSIONS = 3;
const HEAVIEST_COUNT = 60;

interface Followed {
  generation: number;
  cursor: LogCursor;
  fold: DigestFold;
  meter?: Promise<ContextMeter>;
}

const followed = new Map<string, Followed>();
let generations = 0;
let searches = 0;

function follow(ref: SessionRef, afresh = false): Followed {
  const session = (!afresh && followed.get(ref.log)) || {
    generation: ++generations,
    cursor: new LogCursor(),
    fold: new DigestFold(),
  };
  followed.delete(ref.log);
  followed.set(ref.log, session);
  if (followed.size > KEPT_SESSIONS) followed.delete(followed.keys().next().value as string);
  return session;
}

const meterOf = (ref: SessionRef, session: Followed) => (session.meter ??= exactMeter(ref, session.fold));

const service = {
  /** Indexes for one slice of time, and returns what the caller does not have yet. */
  next: (ref: SessionRef, generation: number, counts: Counts): DigestPart =>
    withLog(ref.log, (log) => {
      const session = follow(ref, !follow(ref).cursor.isValidFor(log));
      const deadline = Date.now() + SLICE_MS;
      let isDone = true;
      for (const entry of session.cursor.advance(log)) {
        session.fold.push(entry);
        isDone = Date.now() < deadline;
        if (!isDone) break;
      }
      const { facts, ...all } = session.fold.digest;
      const lists = Object.entries(all).map(([name, list]) => {
        const from = generation === session.generation ? counts[name as keyof Counts] : 0;
        isDone &&= from + ITEMS_PER_PART >= list.length;
        return [name, list.slice(from, from + ITEMS_PER_PART)];
      });
      const progress = isDone ? 1 : Math.min(0.99, session.cursor.offset / log.size);
      return { generation: session.generation, lists: Object.fromEntries(lists), facts, progress };
    }),

  /** The gauge from sizes alone, for the moment that the tokenizer takes to load. */
  estimate: (ref: SessionRef): ContextUse =>
    withLog(ref.log, (log) => new ContextMeter(follow(ref).fold.context, estimateTokens).measure(log.entryAt)),

  async measure(ref: SessionRef): Promise<ContextUse> {
    const meter = recordedMeter(follow(ref).fold) ?? (await meterOf(ref, follow(ref)));
    return withLog(ref.log, (log) => meter.measure(log.entryAt));
  },

  async heaviest(ref: SessionRef): Promise<HeavyItem[]> {
    const session = follow(ref);
    const meter = await meterOf(ref, session);
    return withLog(ref.log, (log) => meter.heaviest(log.entryAt, HEAVIEST_COUNT, session.fold.digest.facts.cwd ?? ''));
  },

  shellChanges: (ref: SessionRef): Change[] =>
    withLog(ref.log, (log) => readShellChanges(ref, log, follow(ref).fold.digest)),
  diffs: (ref: SessionRef, changes: Change[]): string[][] =>
    withLog(ref.log, (log) => changes.map(diffReader(ref, log))),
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
yieldToScreen();
serve(service);
