import { setTimeout as sleep } from 'node:timers/promises';
import { unlessCancelled } from '../../../base/async';
import { UserError } from '../../../base/errors';
import type { ModelFailure } from '../../../model/failure';
import type { CallRunner } from './calls';
import type { ContextGuard } from './context-guard';
import * as events from './events';
import type { RequestOutcome } from './requester';
import { Retries } from './retries';
import type { Reply } from './stream';
import type { TurnContext } from './turn-context';

/** How long a cancel waits for the worker. */
const STOPPING_MS = 1000;
const MAX_STEPS = 500;
const MAX_FRUITLESS_STEPS = 10;

const CUT_SHORT = {
  length: 'The reply was cut off at the model’s output limit.',
  'content-filter': 'The provider’s content filter stopped the reply.',
};

export class ModelFailed extends UserError {
  constructor(readonly failure: ModelFailure) {
    super(failure.message);
  }
}

const lengthOf = (reply?: Reply) => (reply ? reply.text.trim().length + reply.reasoning.trim().length : 0);

async function warn(turn: TurnContext, text: string): Promise<void> {
  await turn.append(events.warning(text));
  turn.listener.onNotice(text);
}

/** One call of the model. Its usage is logged however it ends. */
async function callModel(turn: TurnContext, guard: ContextGuard): Promise<RequestOutcome> {
  const { thread, signal } = turn;
  const figures = await guard.make();
  const request = thread.call('request');
  const outcome = await unlessCancelled(signal, request).catch((error) => {
    if (!signal.aborted) throw error;
    // The worker stops the stream, and then says what was used so far.
    return unlessCancelled(AbortSignal.timeout(STOPPING_MS), request);
  });
  const { model } = guard.policy.provider;
  const { reply, usage, failure } = outcome;
  if (failure || signal.aborted) {
    if (usage) await turn.append(events.usageRecord(usage, model, figures));
    signal.throwIfAborted();
  } else await turn.append(...events.replyEvents({ ...reply, ...usage }, model, figures));
  return outcome;
}

/**
 * One reply, which is in the log when this resolves. A passing failure is retried, and a context that is too long is
 * compacted once. If no whole reply comes, the longest part of one is logged.
 */
async function nextReply(turn: TurnContext, guard: ContextGuard, isFirst: boolean): Promise<Reply> {
  const { signal, listener } = turn;
  const retries = new Retries(isFirst);
  let hasShrunk = false;
  let said: Reply | undefined;
  const keepSaid = async () => said && turn.append(events.assistantMessage(said, guard.policy.provider.model));
  for (;;) {
    const { reply, failure, hasSpoken = false, warnings } = await callModel(turn, guard);
    const wait = failure && retries.waitAfter(failure, hasSpoken);
    const canShrink = failure?.kind === 'contextTooLong' && !hasShrunk;
    if (failure && lengthOf(reply) > 0 && lengthOf(reply) >= lengthOf(said)) said = reply;
    const isLast = failure && wait === undefined && !canShrink;
    if (isLast) await keepSaid();
    listener.onStreamEnd(failure && !(isLast && said === reply));
    for (const text of warnings) await warn(turn, text);
    if (!failure) return reply;
    if (isLast) throw new ModelFailed(retries.explained(failure));
    if (wait === undefined) {
      hasShrunk = true;
      await guard.shrink(failure.message);
      continue;
    }
    // A narrow pane cuts off the end.
    listener.onStatus(`Trying again in ${Math.ceil(wait / 1000)} s. ${failure.message}`);
    await sleep(wait, undefined, { signal })
      .catch((error) => keepSaid().then(() => Promise.reject(error)))
      .finally(() => listener.onStatus(undefined));
  }
}

/** Asks the model and runs its calls, until it has none. */
export async function runSteps(turn: TurnContext, guard: ContextGuard, calls: CallRunner): Promise<void> {
  let fruitless = 0;
  for (let step = 0; step < MAX_STEPS; step++) {
    await turn.append(events.stepStart(step));
    const reply = await nextReply(turn, guard, step === 0);
    if (reply.cutShort) await warn(turn, CUT_SHORT[reply.cutShort]);
    fruitless++;
    for (const call of reply.calls) if (await calls.run(call)) fruitless = 0;
    await turn.append(events.stepEnd(step));
    if (reply.calls.length === 0) {
      // After a tool's result, some models have nothing to add.
      if (step === 0 && !reply.text.trim()) throw new UserError('The model’s reply was empty.');
      return;
    }
    turn.signal.throwIfAborted();
    if (fruitless === MAX_FRUITLESS_STEPS)
      throw new UserError(`The turn was stopped, because the model’s tool calls failed ${fruitless} times in a row.`);
  }
  throw new UserError(`The turn was stopped after ${MAX_STEPS} model calls. Send another prompt to go on.`);
}
