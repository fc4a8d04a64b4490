import { formatTokens } from '../base/text/format';
import { estimateTokens } from '../base/text/tokens';
import { assertUtf8 } from '../store/home/append';
import { checkpointTitle } from '../store/home/checkpoints';
import type { Log } from '../store/home/log';
import { BUFFER_SHARE } from '../store/index/gauge';
import { weigh } from '../store/index/messages';
import { guardAt } from '../store/journal/log-tail';
import { budgetOf, type Channel, fallbackNotice, joinSections, ledgerOf, narrativeOf, titled } from './compose';
import type { CompactionPreview, SummaryJob } from './job';
import { titleFor } from './ledger/ledger';
import { type Survey, survey } from './survey';
import { notesSections, promptsSection, promptsToCarry } from './verbatim';

/** A refusal is data, because an error loses its class between threads. */
export type Drafted = { preview: CompactionPreview } | { refusal: string };

/** A summary that only replaces another has to save this much to be worth a checkpoint. */
const LEAST_GAIN_ON_SUMMARY = 0.1;
const SHRUNK_SHARE = 0.9;

/** Why a compaction from `before` to `after` tokens is not worth writing, if it is not. */
function refusalOf(found: Survey, overhead: number, floor: number, after: number): string | undefined {
  const { limit, use, index } = found;
  const { items } = index.context;
  const full = (1 - BUFFER_SHARE) * (limit ?? Number.POSITIVE_INFINITY);
  const share = (tokens: number) => `~${formatTokens(tokens)} of the ${formatTokens(limit ?? 0)} tokens`;
  if (items.length === 0) return 'There is no conversation to compact.';
  if (after >= full)
    return floor - overhead > overhead
      ? `Compacting cannot make room: the prompts that are always repeated take ${share(floor - overhead)}.`
      : `Compacting cannot make room: the system prompt and the tools take ${share(overhead)}.`;
  const isOnlySummary = items.every((item) => item.kind === 'summary');
  const gain = overhead + use.messages - after;
  if (gain > (isOnlySummary ? LEAST_GAIN_ON_SUMMARY * use.messages : 0)) return undefined;
  return isOnlySummary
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
  const floor = overhead + weigh(context.replay('', log.entryAt), scale);
  const budget = budgetOf(found, job, floor);
  const notes = notesSections(found.notes, budget.notes, count);
  const carried = promptsToCarry(material.seen.prompts);
  const carriedTokens = carried.reduce((sum, { text }) => sum + estimateTokens(text), 0);
  const hasNewMessages = context.items.some((item) => item.kind !== 'summary');

  const compose = (title: string, narrative?: string) => {
    // The narrative comes out of the ledger's room as far as it can, so that asking a model costs little more.
    const ledgerBudget = Math.max(0.75 * budget.ledger, budget.ledger - count(narrative ?? ''));
    const ledger = ledgerOf(found, { budget: ledgerBudget, focus, narrative });
    const rest = count(ledger) + count(notes);
    const usualRoom = Math.min(budget.prompts, budget.total - rest);
    const roomThatShrinks = (SHRUNK_SHARE * use.messages - (floor - overhead)) / factor - rest;
    // Prompts that overflow their share lose their oldest anyway, and must not be why nothing can be compacted.
    const givesWay = hasNewMessages && carriedTokens > usualRoom && roomThatShrinks > usualRoom / 4;
    const promptRoom = givesWay ? Math.min(usualRoom, roomThatShrinks) : usualRoom;
    const verbatim = joinSections(promptsSection(carried, promptRoom, count), notes);
    const summary = titled(title, ledger, verbatim);
    const after = floor + Math.ceil(factor * count(summary));
    return { title, summary, verbatim, after, refusal: refusalOf(found, overhead, floor, after) };
  };

  const plain = compose(focus || titleFor(material.seen));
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
      basis: {
        cut,
        guard: guardAt(ref.log, cut),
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
