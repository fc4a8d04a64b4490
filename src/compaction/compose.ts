import { checkpointTitle } from '../store/home/checkpoints';
import type { Log } from '../store/home/log';
import { todoListOf } from '../store/home/notes';
import { limitOf, onModel } from '../store/index/models';
import { recordSummaryUsage } from '../store/unlogged-spend';
import { ASSUMED_LIMIT, type Budget, budgetFor } from './budget';
import type { Progress, SummaryJob } from './job';
import { earlierLength } from './ledger/earlier';
import { type LedgerOptions, writeLedger } from './ledger/ledger';
import type { Narrative } from './narrative';
import type { Survey } from './survey';

/** How a worker hears from its starter, and answers. */
export interface Channel {
  report(progress: Progress): void;
  /** Aborts when the model is no longer worth waiting for. */
  hurry: AbortSignal;
}

export const joinSections = (...sections: string[]): string => sections.filter(Boolean).join('\n\n');

/** The title comes first, because a quoted prompt may hold the same tag. */
export const titled = (title: string, ...sections: string[]): string =>
  joinSections(`<checkpoint_title>${checkpointTitle(title)}</checkpoint_title>`, ...sections);

/** In o200k_base tokens. `floor` is in the model's own. */
export function budgetOf(
  { index, material: { seen, changed }, use, limit, scale }: Survey,
  job: SummaryJob,
  floor: number,
): Budget {
  // An earlier summary is dense already, and a changed file stands for more than its result in the log.
  return budgetFor({
    limit: (limit ?? ASSUMED_LIMIT) / scale.factor,
    used: use.used / scale.factor,
    floor: floor / scale.factor,
    startAt: job.startAt,
    history: index.facts.characters / 3 + earlierLength(seen.summaries) + 60 * changed.length + 800,
  });
}

export const ledgerOf = (
  { material, index, notes, scale }: Survey,
  options: Omit<LedgerOptions, 'branch' | 'todos'>,
): string =>
  writeLedger(
    material,
    { ...options, branch: index.timeline.places.at(-1)?.branch, todos: todoListOf(notes) },
    scale.count,
  );

/** The model's part, if the job has a provider. */
export async function narrativeOf(
  { index, use, limit, scale }: Survey,
  { ref, provider, focus, timeoutMs, limits, window }: SummaryJob,
  log: Log,
  budget: number,
  { report, hurry }: Channel,
): Promise<Narrative | undefined> {
  if (!provider) return undefined;
  const { writeNarrative } = await import('./narrative');
  return writeNarrative(
    {
      provider,
      messages: index.context.messages(log.entryAt),
      focus,
      window:
        window?.limit ?? limitOf(onModel(use, provider.model), { limits, provider })?.tokens ?? limit ?? ASSUMED_LIMIT,
      budget,
      timeoutMs,
      signal: hurry,
      onUsage: (usage) => recordSummaryUsage(ref, usage),
      onPart: (part, parts) =>
        report({
          stage: 'model',
          share: (part - 1) / parts,
          label: parts > 1 ? `asking the model, part ${part} of ${parts}` : 'asking the model',
        }),
    },
    scale.count,
  );
}

export const fallbackNotice = (failure: string): string =>
  `${failure.replace(/[^.!?。]$/, '$&.')} The summary is the ledger alone.`;
