import type { Environment } from '../../base/environment';
import { UserError } from '../../base/errors';
import type { SummaryOptions } from '../../compaction/thread';
import { needsConsent, recordConsent } from '../../model/consent';
import { addressOf, providerOf } from '../../model/provider';
import type { SessionRef } from '../../store/home/layout';
import { ask, noAnswer, print, warn } from '../output';
import type { CommonFlags, Invocation } from '../subcommands';

export interface SummaryFlags {
  edit?: boolean;
  model: boolean;
}

/** Asks, in lower case. No answer at all is an error. */
export async function answerTo(question: string): Promise<string> {
  const answer = await ask(question);
  if (answer === undefined) throw noAnswer();
  return answer.toLowerCase();
}

export const isYes = (answer: string): boolean => /^y(?:es)?$/.test(answer);
export const isEdit = (answer: string): boolean => /^e(?:dit)?$/.test(answer);
export const declined = (): UserError => new UserError('Nothing was changed.');

/** With `--json`, standard output is for the result alone. */
export async function show(flags: CommonFlags, text: string): Promise<void> {
  if (!flags.json) await print(text);
  else if (!flags.yes) warn(text);
}

export const edit = async (environment: Environment, summary: string): Promise<string> =>
  (await import('../../base/editor')).editInEditor(environment, `${summary}\n`, 'summary.md');

/** Asks before the history first goes to the provider. A dry run sends nothing. */
export async function summaryOptions(
  { environment, args, flags }: Invocation<SummaryFlags>,
  ref: SessionRef,
): Promise<SummaryOptions> {
  const useModel = flags.model && !flags.dryRun;
  const provider = useModel ? providerOf(environment) : undefined;
  if (provider && !provider.fault && needsConsent(ref, provider)) {
    const question = `Send this session's history to ${addressOf(provider)} (${provider.model}) for a narrative? [y/N]`;
    if (flags.yes || isYes(await answerTo(question))) recordConsent(ref, provider);
  }
  return {
    focus: args.slice(1).join(' '),
    useModel,
    onProgress: ({ stage, label }) => stage === 'model' && process.stderr.isTTY && warn(`${label}…`),
  };
}
