import { formatTokens } from '../base/text/format';
import { titleOfWork } from '../sessions/title';
import { assertUtf8 } from '../store/home/append';
import { checkpointTitle } from '../store/home/checkpoints';
import type { Log } from '../store/home/log';
import type { ContextItem } from '../store/index/context';
import { BUFFER_SHARE } from '../store/index/gauge';
import { weigh } from '../store/index/messages';
import { guardAt } from '../store/journal/log-tail';
import { budgetOf, type Channel, fallbackNotice, joinSections, ledgerOf, narrativeOf, titled } from './compose';
import type { CompactionPreview, SummaryJob } from './job';
import { keptSteps } from './kept';
import { type Survey, survey } from './survey';
import { notesSections, promptsSection, promptsToCarry, rulesToCarry, sizesOf } from './verbatim';

/** A refusal is data, because an error loses its class between threads. */
export type Drafted = { preview: CompactionPreview } | { refusal: string };

/** A summary that only replaces another has to save this much to be worth a checkpoint. */
const LEAST_GAIN_ON_SUMMARY = 0.1;
const SHRUNK_SHARE = 0.9;
/** Long pastes are clipped where, kept whole, they would leave more than this share of the messages. */
const PASTES_GIVE_WAY = 0.75;

const stepTokens = (items: readonly ContextItem[]) =>
  items.reduce((sum, { kind, estimate }) => sum + (kind === 'summary' ? 0 : estimate), 0);

/** Why a compaction from `before` to `after` tokens is not worth writing, if it is not. */
function refusalOf(
  found: Survey,
  overhead: number,
  floor: number,
  after: number,
  hasNewMessages: boolean,
): string | undefined {
  const { limit, use, index } = found;
  const { items } = index.context;
  const full = (1 - BUFFER_SHARE) * (limit ?? Number.POSITIVE_INFINITY);
  const share = (tokens: number) => `~${formatTokens(tokens)} of the ${formatTokens(limit ?? 0)} tokens`;
  if (items.length === 0) return 'There is no conversation to compact.';
  if (after >= full)
    return floor - overhead > overhead
      ? `Compacting cannot make room: the prompts that are always repeated take ${share(floor - overhead)}.`
      : `Compacting cannot make room: the system prompt and the tools take ${share(overhead)}.`;
  const gain = overhead + use.messages - after;
  const least = hasNewMessages ? 0 : LEAST_GAIN_ON_SUMMARY * use.messages + stepTokens(items);
  if (gain > least) return undefined;
  return !hasNewMessages
    ? 'Nothing has been added since the last compaction, so another would not shrink the context.'
    : `Compacting would not shrink the context: the messages take ~${formatTokens(use.messages)} tokens, and the prompts with a summary would take ~${formatTokens(after - overhead)}.`;
}

/** Plans a compaction. It writes nothing. */
export async function draftCompaction(job: SummaryJob, log: Log, channel: Channel): Promise<Drafted> {
  const { ref, focus } = job;
  assertUtf8(ref, log);
  const found = await survey(job, log, channel.report);
  const { index, material, use, scale, cut, notices } = found;
  const { context } = index;
  const { count, factor } = scale;
  const overhead = job.window?.overhead ?? use.used - use.messages;
  const replayUpTo = (offset: number) => {
    const promptCount = context.replayable.findLastIndex((prompt) => prompt.offset < offset) + 1;
    return weigh(context.replay('', log.entryAt, promptCount), scale);
  };
  const budget = budgetOf(found, job, overhead + replayUpTo(cut));
  const kept = keptSteps(context, log.unmasked(), cut, factor * budget.kept, scale);
  const floor = overhead + replayUpTo(kept.offset) + kept.tokens;
  const notes = notesSections(found.notes, rulesToCarry(material.seen, kept.offset), budget.notes, count);
  const { prompts } = material.seen;
  const carried = promptsToCarry(prompts, prompts.findLastIndex(({ at }) => at < kept.offset) + 1);
  const sizes = sizesOf(carried);
  // The steps that the last compaction kept are not new, unless an automatic one ran beside a lot of work.
  const lastSummaryAt = context.items.find(({ kind }) => kind === 'summary')?.offset ?? -1;
  const hasNewMessages =
    context.items.some(({ offset }) => offset > lastSummaryAt) || stepTokens(context.items) > budget.room;

  /** The room for the prompts beside a summary of `rest` tokens. */
  const promptRoom = (rest: number) => {
    const leaving = (share: number) => (share * use.messages - (floor - overhead)) / factor - rest;
    const usual = Math.min(budget.prompts, budget.total - rest - kept.tokens / factor);
    if (!hasNewMessages || Math.min(usual, sizes.whole) <= leaving(PASTES_GIVE_WAY)) return usual;
    // The prompts are the bulk of the window, and must not be why nothing can be compacted.
    const forPastes = Math.min(usual, Math.max(sizes.typed, leaving(0.5)));
    const dropsOldest = sizes.typed > usual && leaving(SHRUNK_SHARE) > usual / 4;
    return dropsOldest ? Math.min(usual, leaving(SHRUNK_SHARE)) : forPastes;
  };

  const compose = (title: string, narrative?: string) => {
    // All else comes out of the ledger's room as far as it can, so that the whole stays near that size.
    const others = count(narrative ?? '') + count(notes) + sizes.whole + kept.tokens / factor;
    const room = Math.max(budget.leastLedger, budget.room - others);
    const ledger = ledgerOf(found, { budget: room, changed: budget.changed, focus, narrative, kept });
    const verbatim = joinSections(promptsSection(carried, promptRoom(count(ledger) + count(notes)), count), notes);
    const summary = titled(title, ledger, verbatim);
    const after = floor + Math.ceil(factor * count(summary));
    return { title, summary, verbatim, after, refusal: refusalOf(found, overhead, floor, after, hasNewMessages) };
  };

  const firstNewTurn = Math.min(index.timeline.turn, (material.seen.summaries.at(-1)?.turn ?? 0) + 1);
  const plain = compose(focus || titleOfWork(index, log.entryAt, firstNewTurn) || 'Earlier turns');
  if (plain.refusal) return { refusal: plain.refusal };
  const narrative = await narrativeOf(found, job, log, budget.narrative, channel);
  const told = narrative && 'text' in narrative ? compose(narrative.title || plain.title, narrative.text) : undefined;
  if (narrative && 'failure' in narrative) notices.push(fallbackNotice(narrative.failure));
  if (told?.refusal) notices.push(fallbackNotice("With the model's narrative the context would not shrink enough."));
  const chosen = told && !told.refusal ? told : plain;
  const { summary, verbatim, after } = chosen;
  const lastReply = context.items.findLast((item) => item.kind === 'reply');
  return {
    preview: {
      title: checkpointTitle(chosen.title),
      summary,
      before: overhead + use.messages,
      after,
      isBeforeEstimated: use.estimated || job.window !== undefined,
      limit: found.limit,
      source: chosen === told ? 'model' : 'ledger',
      notice: notices.join(' ') || undefined,
      focus,
      usage: narrative?.usage,
      basis: {
        cut,
        guard: guardAt(ref.log, cut),
        keptEvents: kept.events,
        hasOpenCall: index.timeline.open.some(
          ({ reply }) => reply && reply.offset === lastReply?.offset && reply.offset >= context.floor,
        ),
        lastCheckpoint: index.read('compactions').reduce((last, it) => Math.max(last, it.checkpoint ?? last + 1), 0),
        floor,
        factor,
        unedited: summary,
        verbatim,
      },
    },
  };
}
