import { UserError } from '../../base/errors';
import { plural } from '../../base/text/format';
import { mask } from '../../base/text/mask';
import { decodeRecords } from '../../events/decode';
import { encodeEvent } from '../../events/encode';
import { endOf, type LogEvent, type Span } from '../../events/record';
import { type Clearing, canTrim, trimmedEvent } from '../../events/trimmed';
import type { CacheFolders } from '../../store/cache';
import { assertUtf8 } from '../../store/home/append';
import { type SessionRef, shortId } from '../../store/home/layout';
import { entriesContaining, type Log } from '../../store/home/log';
import type { ContextFold, ContextItem } from '../../store/index/context';
import { itemLabel } from '../../store/index/gauge';
import { isImage, type Message } from '../../store/index/messages';
import { oldResults } from '../../store/index/old-results';
import { type SessionIndex, withIndex } from '../../store/index/session-index';
import type { Edit } from '../../store/journal/commit';
import { commit } from '../../store/journal/commit';
import { guardAt } from '../../store/journal/log-tail';
import { type Cut, clearedMessage, clearingOf, isTrimmable, sentOf } from './clearings';
import { findWedges } from './wedges';

/** What to clear: the old results, one item that the user chose, or whatever keeps the session from going on. */
export type TrimTarget = { kind: 'old' } | { kind: 'item'; eventId: string; length?: number } | { kind: 'wedges' };

export interface TrimPlan {
  /** The whole context, in tokens. */
  before: number;
  after: number;
  /** Oldest first. `tool` is absent for a prompt, and `tokens` is what clearing it saves. */
  cleared: { turn: number; tool?: string; label: string; tokens: number }[];
  /** The log that the plan is for. */
  basis: { size: number; guard: string };
}

interface Rewrite {
  item: ContextItem;
  clearing: Clearing;
  label: string;
  tokens: number;
}

const eventAt = (log: Log, span: Span) => decodeRecords(log, span.offset, endOf(span)).next().value?.event as LogEvent;

/** A prompt loses its attachments first, and only then the middle of its text. */
function chosenCut({ items }: ContextFold, log: Log, { eventId, length }: TrimTarget & { kind: 'item' }): Cut {
  const entries = eventId ? [...entriesContaining(log, eventId)].filter(({ id }) => id === eventId) : [];
  const held = items.filter(({ offset }) => entries.some((entry) => entry.offset === offset));
  const item = held.find((it) => it.length === length) ?? held[0];
  if (!item) throw new UserError('That item is no longer in the window.');
  const entry = log.entryAt(item);
  if (!isTrimmable(entry))
    throw new UserError('Only a result or a prompt can be cleared. A compaction frees the rest.');
  if (entry.kind === 'callEnd') return { item, text: 'all', attachments: [] };
  const attachments = sentOf(entry).attachments.flatMap((it, at) => (it.bytes || isImage(it) ? at : []));
  return { item, text: attachments.length > 0 ? undefined : 'ends', attachments };
}

function cutsFor(target: TrimTarget, context: ContextFold, log: Log): Cut[] {
  if (target.kind === 'item') return [chosenCut(context, log, target)];
  if (target.kind === 'wedges') return findWedges(context, log, context.limit?.tokens).cuts;
  return oldResults(context.items).map((item) => ({ item, text: 'all', attachments: [] }));
}

async function rewritesFor(target: TrimTarget, index: SessionIndex, log: Log): Promise<Rewrite[]> {
  const { context, timeline } = index;
  const messages = new Map<number, Message>();
  const rewrites = cutsFor(target, context, log).flatMap((cut) => {
    const { item } = cut;
    const entry = log.entryAt(item);
    // A damaged line is doctor's to rewrite.
    if (!isTrimmable(entry) || entry.mended || !canTrim(eventAt(log, item))) return [];
    const label = mask(itemLabel(item, log.entryAt, timeline.placeAt(item.offset)?.cwd ?? timeline.cwd));
    const clearing = clearingOf(entry, cut, label);
    if (!clearing) return [];
    messages.set(item.offset, clearedMessage(entry, clearing) as Message);
    return { item, clearing, label };
  });
  const savings = await index.savings(log, messages);
  return rewrites
    .map((it) => ({ ...it, tokens: savings.get(it.item.offset) ?? 0 }))
    .filter(({ tokens }) => tokens > 0 || target.kind === 'wedges')
    .sort((a, b) => a.item.offset - b.item.offset);
}

async function planOf(ref: SessionRef, rewrites: Rewrite[], index: SessionIndex, log: Log): Promise<TrimPlan> {
  const { used } = await index.measure(log);
  return {
    before: used,
    after: Math.max(0, used - rewrites.reduce((sum, { tokens }) => sum + tokens, 0)),
    cleared: rewrites.map(({ item: { turn, tool, kind }, label, tokens }) => ({
      turn,
      tool: kind === 'result' ? (tool ?? 'your commands') : undefined,
      label,
      tokens,
    })),
    basis: { size: log.size, guard: guardAt(ref.log, log.size) },
  };
}

/** Only reads. */
export const planTrim = (folders: CacheFolders, ref: SessionRef, target: TrimTarget): Promise<TrimPlan> =>
  withIndex(folders, ref, async (index, log) => {
    assertUtf8(ref, log);
    return planOf(ref, await rewritesFor(target, index, log), index, log);
  });

/** The log from the first rewritten line on. Every other byte stays as it is. */
function trimmedTail(log: Log, rewrites: readonly Rewrite[], until: number): Buffer {
  return Buffer.concat(
    rewrites.flatMap(({ item, clearing, tokens }, at) => {
      const line = encodeEvent(trimmedEvent(eventAt(log, item), clearing, { until, tokens })).trimEnd();
      const next = rewrites[at + 1]?.item.offset ?? log.size;
      return [Buffer.from(line), log.read(endOf(item), next - endOf(item))];
    }),
  );
}

export const assertAsPlanned = (ref: SessionRef, { size, guard }: TrimPlan['basis'], sizeNow = size): void => {
  if (sizeNow !== size || guardAt(ref.log, size) !== guard)
    throw new UserError(`Session ${shortId(ref.id)} has changed since the preview, so nothing was written. Try again.`);
};

/** Plans afresh and writes, as one change that can be restored. Call it inside `changeSession`. */
export async function trimNow(
  folders: CacheFolders,
  ref: SessionRef,
  target: TrimTarget,
  basis?: TrimPlan['basis'],
): Promise<TrimPlan> {
  const { plan, edit } = await withIndex(folders, ref, async (index, log): Promise<{ plan: TrimPlan; edit?: Edit }> => {
    assertUtf8(ref, log);
    if (basis) assertAsPlanned(ref, basis, log.size);
    const rewrites = await rewritesFor(target, index, log);
    const plan = await planOf(ref, rewrites, index, log);
    const at = rewrites[0]?.item.offset;
    if (at === undefined) return { plan };
    // By the log's own clock, which need not agree with this machine's.
    const until = index.context.anchors.reduce((latest, { time }) => Math.max(latest, time), index.facts.lastEventAt);
    const bytes = trimmedTail(log, rewrites, until);
    return {
      plan,
      edit: { kind: 'tail', path: ref.log, size: log.size, at, bytes, onNewTurns: 'keep', inPlace: true },
    };
  });
  // Only now, since Windows does not replace a file that is open.
  if (edit)
    commit(ref, 'trim', `trimmed of ${plural(plan.cleared.length, target.kind === 'old' ? 'result' : 'item')}`, [edit]);
  return plan;
}
