import type { Environment } from '../base/environment';
import type { SessionRef } from '../store/home/layout';
import type { HandoffPlan } from './fresh-session';
import { inWorker, manualJob, type SummaryOptions, withNotice } from './thread';

// Each of these makes a new session, off this thread. The source is only read, so it may be in use.

export const forkWhole = (ref: SessionRef, name?: string, isLight = false): Promise<SessionRef> =>
  inWorker((thread) => thread.call('fork', ref, { name, isLight }));

/** The session as it was just after that compaction. */
export const forkFromCheckpoint = (
  ref: SessionRef,
  number: number | string,
  name?: string,
  isLight = false,
): Promise<SessionRef> => inWorker((thread) => thread.call('forkAtCheckpoint', ref, String(number), { name, isLight }));

export async function planHandoff(
  environment: Environment,
  ref: SessionRef,
  options: SummaryOptions = {},
): Promise<HandoffPlan> {
  const { job, notice } = await manualJob(environment, ref, options);
  return withNotice(await inWorker((thread) => thread.call('draftHandoff', job), options), notice);
}

/** A fresh session with the summary, the plan and the prompts of these turns. */
export const handOff = (plan: HandoffPlan, turns: readonly number[]): Promise<SessionRef> =>
  inWorker((thread) => thread.call('makeHandoff', plan, [...turns]));
