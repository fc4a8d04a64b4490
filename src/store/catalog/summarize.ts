import { messageOf } from '../../base/errors';
import { oneLine } from '../../base/text/inert';
import { mask, maskAll } from '../../base/text/mask';
import { boundaryBefore, recordsContaining } from '../../events/decode';
import { type Entry, isConversation, type Place, startsTurn } from '../../events/entry';
import { interpret } from '../../events/interpret';
import { type SessionRef, workspaceFile } from '../home/layout';
import { holdersOf } from '../home/locks';
import { type Log, withLog } from '../home/log';
import { stampOf, statQuietly } from '../home/stamp';
import { parseWorkspace, readWorkspaceBytes } from '../home/workspace';
import { ActivityFold } from '../index/activity';
import { ContextFold } from '../index/context';
import type { SessionSummary } from './summary';

const TAIL_SIZES = [12_000, 96_000, 768_000, 6_000_000];
const HEAD_BYTES = 256_000;

function readHead(log: Log): Entry[] {
  const entries: Entry[] = [];
  for (const entry of log.entries()) {
    entries.push(entry);
    if (startsTurn(entry)) return entries;
    if (entry.offset > HEAD_BYTES) break;
  }
  for (const record of recordsContaining(log, '"user.message"')) {
    const entry = interpret(record);
    if (startsTurn(entry)) return [...entries, entry];
  }
  return entries;
}

/** Reads back from the end until it has seen the conversation, the model and a figure for the context. */
function readTail(log: Log, head: Entry[]) {
  for (let attempt = 0; ; attempt++) {
    const from = boundaryBefore(log, Math.max(0, log.size - (TAIL_SIZES[attempt] as number)));
    const entries = [...log.entries(from)];
    const context = new ContextFold();
    for (const entry of head) if (from > 0 && ['start', 'model', 'system'].includes(entry.kind)) context.push(entry);
    for (const entry of entries) context.push(entry);
    const hasBasis = Boolean(context.anchor) || context.items[0]?.kind === 'summary';
    const isEnough = hasBasis && entries.some((entry) => isConversation(entry) && !entry.agent);
    if (isEnough || from === 0 || attempt === TAIL_SIZES.length - 1) {
      return { entries, context, tokens: hasBasis || from === 0 ? context.roughTokens : undefined };
    }
  }
}

const lastPlace = (entries: Entry[]): Place | undefined =>
  entries
    .flatMap((entry) =>
      (entry.kind === 'start' || entry.kind === 'moved') && entry.place.cwd && !entry.agent ? entry.place : [],
    )
    .at(-1);

function troubleIn(log: Log, head: Entry[], tail: Entry[], isLive: boolean): string | undefined {
  if (log.isTranscoded) return 'the log is not UTF-8';
  const isFlawed = (entry: Entry) =>
    entry.mended || (entry.kind === 'damage' && !(isLive && entry.damage === 'unfinished'));
  if (head.some(isFlawed) || tail.some(isFlawed)) return 'the log has damaged lines';
  return head[0] && head[0].kind !== 'start' ? 'the log does not begin with its start record' : undefined;
}

function summarizeLog(ref: SessionRef, stamp: string, log: Log): SessionSummary {
  const yaml = ref.flat ? undefined : readWorkspaceBytes(workspaceFile(ref));
  const parsed = yaml && parseWorkspace(yaml);
  const workspace = parsed ?? {};
  const head = readHead(log);
  const tail = readTail(log, head);
  const activity = new ActivityFold();
  // The row's question comes from one of these two. Masking every entry would slow a long listing.
  for (const entry of tail.entries)
    activity.push(entry.kind === 'callStart' || entry.kind === 'permissionAsked' ? maskAll(entry) : entry);
  const prompt = head.find(startsTurn);
  const firstPrompt = oneLine(mask(prompt?.text ?? ''), 200);
  const saved = {
    cwd: workspace.cwd,
    gitRoot: workspace.git_root,
    repository: workspace.repository,
    branch: workspace.branch,
  };
  // 1.0.40 leaves workspace.yaml behind after /cd, so the log has the last word on the folder.
  const logged =
    lastPlace(tail.entries) ??
    (saved.cwd ? undefined : lastPlace(head)) ??
    lastPlace(head.filter((entry) => entry.kind === 'start' && entry.place.cwd === saved.cwd));
  const isSamePlace = !logged || logged.cwd === saved.cwd;
  const place = (key: keyof Place) => (isSamePlace ? (saved[key] ?? logged?.[key]) : logged[key]);
  const fileTime = Math.floor((log.stats ?? statQuietly(ref.dir))?.mtimeMs ?? 0);
  const createdAt = Date.parse(workspace.created_at ?? '') || head[0]?.time || fileTime;
  const lastUsed =
    tail.entries.findLast((entry) => entry.time && isConversation(entry)) ??
    tail.entries.findLast((entry) => entry.time);
  const holders = holdersOf(ref);
  const hasPrompt =
    Boolean(prompt) ||
    tail.entries.some(
      (entry) =>
        isConversation(entry) ||
        entry.kind === 'compactionEnd' ||
        (entry.kind === 'damage' && entry.damage !== 'unfinished'),
    );
  return {
    id: ref.id,
    flat: ref.flat,
    stamp,
    name: oneLine(mask(workspace.name ?? workspace.summary ?? ''), 200) || firstPrompt || ref.id.slice(0, 8),
    isNamed: workspace.user_named === 'true',
    firstPrompt,
    hasPrompt,
    cwd: place('cwd') ?? '',
    gitRoot: place('gitRoot'),
    repository: place('repository'),
    branch: place('branch'),
    createdAt,
    updatedAt: lastUsed?.time || Date.parse(workspace.updated_at ?? '') || fileTime,
    bytes: log.stats?.size ?? 0,
    activity: activity.activity,
    question: activity.question && oneLine(activity.question, 120),
    tokens: hasPrompt ? tail.tokens : undefined,
    isEstimated: tail.context.anchor?.source !== 'recorded' || tail.context.anchor.total !== tail.tokens,
    model: tail.context.model,
    loggedLimit: tail.context.limit,
    trouble:
      troubleIn(log, head, tail.entries, holders.length > 0) ??
      (yaml && !parsed ? 'workspace.yaml is damaged' : undefined),
    holders,
  };
}

/** Never throws: a session that cannot be read still gets a row, which says why. */
export function summarize(ref: SessionRef, stamp = stampOf(ref)): SessionSummary {
  try {
    return withLog(ref.log, (log) => summarizeLog(ref, stamp, log));
  } catch (error) {
    const time = Math.floor(statQuietly(ref.flat ? ref.log : ref.dir)?.mtimeMs ?? 0);
    const known = {
      id: ref.id,
      flat: ref.flat,
      name: ref.id.slice(0, 8),
      createdAt: time,
      updatedAt: time,
      trouble: messageOf(error),
    };
    return {
      ...known,
      stamp: '',
      isNamed: false,
      isEstimated: true,
      firstPrompt: '',
      hasPrompt: true,
      cwd: '',
      bytes: 0,
      activity: 'idle',
      holders: [],
    };
  }
}
