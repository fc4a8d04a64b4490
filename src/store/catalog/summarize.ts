import { messageOf } from '../../base/errors';
import { oneLine } from '../../base/text/inert';
import { mask } from '../../base/text/mask';
import { boundaryAfter, boundaryBefore } from '../../events/decode';
import type { Entry, Place } from '../../events/entry';
import { isConversation, startsTurn } from '../../events/entry';
import type { SessionRef } from '../home/layout';
import { shortId, workspaceFile } from '../home/layout';
import { holdersOf } from '../home/locks';
import { entriesContaining, type Log, withLog } from '../home/log';
import { stampOf, statQuietly } from '../home/stamp';
import { parseWorkspace, readWorkspaceBytes } from '../home/workspace';
import { LogCursor } from '../index/cursor';
import type { IndexFold } from '../index/fold';
import type { SessionIndex } from '../index/session-index';
import { foldOf } from '../index/sparse-fold';
import type { SessionSummary } from './summary';

/** A longer line is left to the index, which reads it once and off the thread that paints. */
const LONGEST_LINE_BYTES = 5_000_000;
const TAIL_SIZES = [12_000, 96_000, 768_000, 6_000_000];
const HEAD_BYTES = 256_000;
/** The kinds of entry at the start of a log that still apply at its end. */
const LASTING: readonly Entry['kind'][] = ['start', 'model', 'system'];

/** What a summary is made from: a whole index, or the same fold over only the two ends of a log. */
interface Folded extends Pick<IndexFold, 'timeline' | 'context' | 'activity' | 'facts'> {
  /** Where the part of the log begins that was read without a gap. */
  from: number;
  endsUnfinished: boolean;
  figure: Pick<SessionSummary, 'tokens' | 'isEstimated' | 'isIndexed' | 'loggedLimit'>;
}

function readHead(log: Log): Entry[] {
  const entries: Entry[] = [];
  for (const entry of log.entries()) {
    entries.push(entry);
    if (startsTurn(entry)) return entries;
    if (entry.offset > HEAD_BYTES) break;
  }
  for (const entry of entriesContaining(log, '"user.message"')) if (startsTurn(entry)) return [...entries, entry];
  return entries;
}

const isUnfinished = (entry: Entry) => entry.kind === 'damage' && entry.damage === 'unfinished';

/** The fold of a log's end. Kept for a live session, it reads only what has been added. */
export interface Tail {
  fold: IndexFold;
  from: number;
  cursor: LogCursor;
}

const hasBasis = ({ context }: IndexFold) => Boolean(context.anchor) || context.items[0]?.kind === 'summary';

/** Reads back from the end until it has seen the conversation, the model and a figure for the context. */
function readTail(log: Log): Tail {
  let head: Entry[] | undefined;
  for (let attempt = 0; ; attempt++) {
    const wanted = Math.max(0, log.size - (TAIL_SIZES[attempt] as number));
    const start = boundaryBefore(log, wanted, Math.max(0, wanted - LONGEST_LINE_BYTES));
    const from = start < 0 ? boundaryAfter(log, wanted) : start;
    const before = from > 0 ? (head ??= readHead(log)) : [];
    const tail = [...log.entries(from)];
    const fold = foldOf([...before.filter(({ kind, offset }) => LASTING.includes(kind) && offset < from), ...tail]);
    const isEnough = hasBasis(fold) && tail.some((entry) => isConversation(entry) && !entry.agent);
    if (!isEnough && from > 0 && attempt < TAIL_SIZES.length - 1) continue;
    if (from > 0) {
      const { firstKind, startedAt, firstPrompt, flaws } = foldOf(before).facts;
      Object.assign(fold.facts, { firstKind, startedAt, firstPrompt, flaws: flaws + fold.facts.flaws });
    }
    const cursor = new LogCursor();
    cursor.moveTo(log, tail.find(isUnfinished)?.offset ?? log.size);
    return { fold, from, cursor };
  }
}

/** `kept` holds the tails of live sessions between calls. */
function foldEnds(log: Log, id: string, kept?: Map<string, Tail>): Folded {
  let tail = kept?.get(id);
  const growth = log.size - Number(tail?.cursor.size);
  if (
    !tail ||
    growth <= 0 ||
    growth > LONGEST_LINE_BYTES ||
    !tail.cursor.isValidFor(log) ||
    tail.cursor.isInLineThatGrew(log)
  )
    tail = readTail(log);
  kept?.set(id, tail);
  const { fold, from, cursor } = tail;
  const { context } = fold;
  const added = cursor.advance(log);
  let next = added.next();
  for (; !next.done; next = added.next()) fold.push(next.value);
  const tokens = hasBasis(fold) || from === 0 ? context.roughTokens : undefined;
  const isEstimated = context.anchor?.source !== 'recorded' || context.anchor.total !== tokens;
  return {
    ...fold,
    from,
    endsUnfinished: next.value !== undefined,
    figure: { tokens, isEstimated, isIndexed: log.size === 0, loggedLimit: context.limit },
  };
}

function troubleIn(log: Log, { facts, endsUnfinished }: Folded, isLive: boolean): string | undefined {
  if (log.isTranscoded) return 'the log is not UTF-8';
  if (facts.flaws > 0 || (endsUnfinished && !isLive)) return 'the log has damaged lines';
  return (facts.firstKind ?? 'start') === 'start' ? undefined : 'the log does not begin with its start record';
}

function summaryOf(ref: SessionRef, stamp: string, log: Log, folded: Folded, holders = holdersOf(ref)): SessionSummary {
  const { timeline, context, activity, facts, figure } = folded;
  const yaml = ref.flat ? undefined : readWorkspaceBytes(workspaceFile(ref));
  const parsed = yaml && parseWorkspace(yaml);
  const workspace = parsed ?? {};
  const { cwd, git_root: gitRoot, repository, branch } = workspace;
  const saved = { cwd, gitRoot, repository, branch };
  // 1.0.40 leaves workspace.yaml behind after /cd, so the log has the last word on the folder, if that has been read.
  const logged = timeline.places.at(-1);
  const isSamePlace = !logged || logged.cwd === cwd;
  const isLogRight = !isSamePlace && (!cwd || logged.offset >= folded.from);
  const place = (key: keyof Place) =>
    isLogRight ? logged[key] : (saved[key] ?? (isSamePlace ? logged?.[key] : undefined));
  const fileTime = Math.floor((log.stats ?? statQuietly(ref.dir))?.mtimeMs ?? 0);
  const step = holders.length > 0 ? activity.step : undefined;
  const firstPrompt = facts.firstPrompt ?? '';
  const hasPrompt = facts.hasPrompt || facts.firstPrompt !== undefined;
  return {
    id: ref.id,
    flat: ref.flat,
    stamp,
    name: oneLine(mask(workspace.name ?? workspace.summary ?? ''), 200) || firstPrompt || shortId(ref.id),
    isNamed: workspace.user_named === 'true',
    firstPrompt,
    hasPrompt,
    cwd: place('cwd') ?? '',
    gitRoot: place('gitRoot'),
    repository: place('repository'),
    branch: place('branch'),
    createdAt: Date.parse(workspace.created_at ?? '') || facts.startedAt || fileTime,
    updatedAt: facts.lastUsedAt || facts.lastEventAt || Date.parse(workspace.updated_at ?? '') || fileTime,
    bytes: log.stats?.size ?? 0,
    activity: activity.activity,
    step: step && { text: step.text, since: step.since },
    turns: folded.from === 0 ? timeline.turn : undefined,
    ...figure,
    tokens: hasPrompt ? figure.tokens : undefined,
    model: context.model,
    isLongContext: context.isLongContext || undefined,
    trouble: troubleIn(log, folded, holders.length > 0) ?? (yaml && !parsed ? 'workspace.yaml is damaged' : undefined),
    holders,
  };
}

/** From an index that is up to date and measured. */
export function summarizeIndex(index: SessionIndex, log: Log, stamp: string): SessionSummary {
  const { timeline, context, activity, facts, use, unfinished } = index;
  const figure = {
    tokens: use?.used,
    isEstimated: use?.estimated ?? true,
    isIndexed: true,
    loggedLimit: use?.loggedLimit,
  };
  return summaryOf(index.ref, stamp, log, {
    timeline,
    context,
    activity,
    facts,
    figure,
    from: 0,
    endsUnfinished: Boolean(unfinished),
  });
}

/** From the two ends of the log. It never throws: a session that cannot be read still gets a row, which says why. */
export function summarize(
  ref: SessionRef,
  stamp = stampOf(ref),
  known?: { tails: Map<string, Tail>; open: { pid: number }[] },
): SessionSummary {
  try {
    return withLog(ref.log, (log) =>
      summaryOf(ref, stamp, log, foldEnds(log, ref.id, known?.tails), holdersOf(ref, known?.open)),
    );
  } catch (error) {
    const time = Math.floor(statQuietly(ref.flat ? ref.log : ref.dir)?.mtimeMs ?? 0);
    return {
      id: ref.id,
      flat: ref.flat,
      stamp: '',
      name: shortId(ref.id),
      isNamed: false,
      firstPrompt: '',
      hasPrompt: true,
      cwd: '',
      createdAt: time,
      updatedAt: time,
      bytes: 0,
      activity: 'idle',
      holders: [],
      isEstimated: true,
      isIndexed: true,
      trouble: messageOf(error),
    };
  }
}
