import path from 'node:path';
import { UserError } from '../base/errors';
import { readText } from '../base/files';
import { formatTokens } from '../base/text/format';
import { mask } from '../base/text/mask';
import { estimateTokens } from '../base/text/tokens';
import type { NewEvent } from '../events/encode';
import { titleOf } from '../events/summary-text';
import { summarize } from '../store/catalog/summarize';
import { checkpointBody, checkpointFileName, checkpointIndexText, checkpointTitle } from '../store/home/checkpoints';
import { createSession } from '../store/home/create';
import { CONSENTS, type SessionRef, shortId } from '../store/home/layout';
import type { Log } from '../store/home/log';
import type { Overhead } from '../store/index/context';
import { weigh } from '../store/index/messages';
import { replayMessage } from '../store/index/replay';
import { ASSUMED_LIMIT } from './budget';
import { budgetOf, type Channel, fallbackNotice, joinSections, ledgerOf, narrativeOf, titled } from './compose';
import type { SummaryJob } from './job';
import { survey } from './survey';
import { notesSections, promptsSection, promptsToCarry, rulesToCarry } from './verbatim';

export interface HandoffPrompt {
  turn: number;
  text: string;
  /** An estimate. */
  tokens: number;
  /** Whether it starts out ticked. */
  suggested: boolean;
}

/** A handoff that has not been made. Plain data: `summary` and `name` may be changed. */
export interface HandoffPlan {
  source: SessionRef;
  name: string;
  summary: string;
  prompts: HandoffPrompt[];
  plan: string;
  notice?: string;
  /** Tokens in the old context, and in the new one before any prompt is ticked. */
  before: number;
  after: number;
  limit?: number;
  model?: string;
  overhead: Overhead;
}

const SUGGESTED_SHARE = 0.05;
const SUGGESTED_PROMPT_SHARE = 0.02;

/** Ticks the first prompt and then the newest, but no long paste, up to a twentieth of the window. */
function suggest(prompts: HandoffPrompt[], limit: number): void {
  let room = SUGGESTED_SHARE * limit;
  for (const prompt of [...prompts.slice(0, 1), ...prompts.slice(1).reverse()]) {
    prompt.suggested = prompt.tokens <= Math.min(room, SUGGESTED_PROMPT_SHARE * limit);
    if (prompt.suggested) room -= prompt.tokens;
  }
}

export async function draftHandoff(job: SummaryJob, log: Log, channel: Channel): Promise<HandoffPlan> {
  const { ref, focus } = job;
  const found = await survey(job, log, channel.report);
  const { index, material, use, scale, limit, notes, notices } = found;
  if (index.context.items.length === 0) throw new UserError('There is no conversation to hand off.');
  const overhead = use.used - use.messages;
  const budget = budgetOf(found, job, overhead);
  const narrative = await narrativeOf(found, job, log, budget.narrative, channel);
  if (narrative && 'failure' in narrative) notices.push(fallbackNotice(narrative.failure));
  const told = narrative && 'text' in narrative ? narrative : undefined;
  const summary = titled(
    told?.title || `Handoff from ${shortId(ref.id)}`,
    ledgerOf(found, {
      budget: budget.room,
      changed: budget.changed,
      focus,
      narrative: told?.text,
      handoffFrom: ref.id,
    }),
    notesSections(notes, rulesToCarry(material.seen, found.cut), budget.notes, scale.count),
  );
  const prompts = material.seen.prompts
    .filter((prompt) => prompt.human && prompt.text.trim())
    .map(({ turn, text }) => ({
      turn,
      text,
      tokens: estimateTokens(text),
      suggested: false,
    }));
  suggest(prompts, limit ?? ASSUMED_LIMIT);
  return {
    source: ref,
    name: `${summarize(ref).name.slice(0, 80)} (handoff)`,
    summary,
    prompts,
    plan: notes.plan,
    notice: notices.join(' ') || undefined,
    before: use.used,
    after: overhead + weigh({ role: 'user', text: replayMessage([], String, summary), attachments: [] }, scale),
    limit,
    model: use.model,
    overhead: { system: use.system, tools: use.tools },
  };
}

interface Seed {
  overhead?: Overhead;
  name: string;
  title: string;
  summary: string;
  prompts?: string[];
  plan?: string;
  model?: string;
}

/** A session in the source's folder whose context is these prompts and this summary, as after a compaction. */
export function seedSession(
  source: SessionRef,
  { name, title, summary, prompts = [], plan, model, overhead }: Seed,
): SessionRef {
  const { cwd, gitRoot, repository, branch } = summarize(source);
  const place = { cwd, gitRoot, repository, branch };
  const row = { number: 1, title: checkpointTitle(title), file: checkpointFileName(1, title) };
  const events: NewEvent[] = [
    ...prompts.map((content) => ({ type: 'user.message', data: { content } })),
    // Two parts without the third give the gauge its overhead, and no figure that it would show as recorded.
    {
      type: 'session.compaction_start',
      data: { systemTokens: overhead?.system, toolDefinitionsTokens: overhead?.tools },
    },
    { type: 'session.compaction_complete', data: { success: true, summaryContent: summary, checkpointNumber: 1 } },
  ];
  const consents = readText(path.join(source.dir, CONSENTS));
  const files = {
    [`checkpoints/${row.file}`]: checkpointBody(summary),
    'checkpoints/index.md': checkpointIndexText([row]),
    ...(plan ? { 'plan.md': plan } : {}),
    ...(consents ? { [CONSENTS]: consents } : {}),
  };
  return createSession(source.home, { place, name, model, events, files, checkpoints: 1 });
}

export function makeHandoff(plan: HandoffPlan, turns: number[]): SessionRef {
  if (!plan.summary.trim()) throw new UserError('The summary is empty, so no session was made.');
  const wanted = new Set(turns);
  const ticked = plan.prompts.filter(({ turn }) => wanted.delete(turn));
  if (wanted.size > 0) throw new UserError(`This session has no prompt at turn ${[...wanted][0]}.`);
  const carried = promptsToCarry(
    ticked.map((prompt) => ({ ...prompt, content: prompt.text, human: true, replayable: true })),
  );
  const room = Math.floor((plan.limit ?? ASSUMED_LIMIT) / 2);
  const tokens = ticked.reduce((sum, prompt) => sum + prompt.tokens, 0);
  if (tokens > room)
    throw new UserError(
      `These prompts take ~${formatTokens(tokens)} tokens, and a handoff carries up to ${formatTokens(room)}. Choose fewer.`,
    );
  // The user may have edited it.
  const summary = mask(plan.summary);
  return seedSession(plan.source, {
    ...plan,
    title: titleOf(summary) || 'Handoff',
    summary: joinSections(summary, promptsSection(carried, Number.POSITIVE_INFINITY, estimateTokens)),
    prompts: ticked.map(({ text }) => text),
  });
}
