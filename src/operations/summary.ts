import type { Environment } from '../base/environment';
import type { SummaryOptions } from '../compaction/thread';
import { needsConsent, recordConsent } from '../model/consent';
import { addressOf, providerOf } from '../model/provider';
import type { SessionRef } from '../store/home/layout';
import type { Operator } from './operator';

export interface SummaryWishes {
  focus?: string;
  /** False keeps the history from the provider, and so leaves out the narrative. */
  useModel?: boolean;
  /** Open the summary in the editor before its review. */
  editsFirst?: boolean;
}

/** Writes a summary. A history goes to a provider that did not run it only after a yes. */
export async function summarise<T>(
  operator: Operator,
  ref: SessionRef,
  { focus, useModel: isWanted = true }: SummaryWishes,
  write: (environment: Environment, ref: SessionRef, options: SummaryOptions) => Promise<T>,
): Promise<T> {
  const { environment } = operator;
  const useModel = isWanted && !operator.isDryRun;
  const provider = useModel ? providerOf(environment) : undefined;
  if (provider && !provider.fault && needsConsent(ref, provider)) {
    const agrees = await operator.confirm({
      title: 'Send the history?',
      text: `Send this session's history to ${addressOf(provider)} (${provider.model}) for a narrative? It did not run this session.`,
      yes: 'send it',
      no: 'summarise without a model',
    });
    if (agrees) recordConsent(ref, provider);
  }
  return operator.wait('Summarising', ({ signal, report }) =>
    write(environment, ref, { focus, useModel, signal, onProgress: ({ label, share }) => report(label, share) }),
  );
}

export const editSummary = (operator: Operator, summary: string): Promise<string> =>
  operator.edit(`${summary}\n`, 'summary.md');
