import { setTimeout as sleep } from 'node:timers/promises';
import { unlessCancelled } from '../../../base/async';
import { UserError } from '../../../base/errors';
import type { ModelFailure } from '../../../model/failure';
import type { CallRunner } from './calls';
import type { ContextGuard } from './context-guard';
import * as events from './events';
import type { Reply } from './stream';
import type { TurnContext } from './turn-context';

const RETRY_WAITS_MS = [500, 2000, 5000];
const LONGEST_WAIT_MS = 60_000;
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

/** One reply, which is in the log when this resolves. A passing failure is retried, and a context that is too long is compacted once. */
async function nextReply(turn: TurnContext, guard: ContextGuard): Promise<Reply> {
  const { thread, signal, listener } = turn;
  const waits = [...RETRY_WAITS_MS];
  let hasShrunk = false;
  for (;;) {
    const figures = await guard.make();
    const result = await unlessCancelled(signal, thread.call('request'));
    if ('reply' in result) {
      await turn.append(...events.replyEvents(result.reply, guard.policy.provider.model, figures));
      listener.onStreamEnd();
      return result.reply;
    }
    listener.onStreamEnd(true);
    const { kind, message, isRetryable, retryAfterMs } = result.failure;
    if (kind === 'contextTooLong' && !hasShrunk) {
      hasShrunk = true;
      await guard.shrink(message);
      continue;
    }
    const usual = isRetryable ? waits.shift() : undefined;
    const wait = retryAfterMs ?? usual ?? 0;
    if (usual === undefined || wait > LONGEST_WAIT_MS) throw new ModelFailed(result.failure);
    listener.onStatus(`${message.replace(/\.$/, '')}. Trying again in ${Math.ceil(wait / 1000)} s.`);
    await sleep(wait, undefined, { signal });
    listener.onStatus(undefined);
  }
}

/** Asks the model and runs its calls, until it has none. */
export async function runSteps(turn: TurnContext, guard: ContextGuard, calls: CallRunner): Promise<void> {
  let fruitless = 0;
  for (let step = 0; step < MAX_STEPS; step++) {
    await turn.append(events.stepStart(step));
    const reply = await nextReply(turn, guard);
    if (reply.cutShort) {
      await turn.append(events.warning(CUT_SHORT[reply.cutShort]));
      turn.listener.onNotice(CUT_SHORT[reply.cutShort]);
    }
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
