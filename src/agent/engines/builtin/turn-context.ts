import { Cancelled, type Thread } from '../../../base/threads';
import type { NewEvent } from '../../../events/encode';
import type { TurnListener } from '../../engine';
import type { AgentService } from './agent.worker';

/** What joins the parts of a running turn to its worker, its log and its user. */
export interface TurnContext {
  thread: Thread<AgentService>;
  signal: AbortSignal;
  listener: TurnListener;
  append(...drafts: NewEvent[]): Promise<void>;
}

/** For work that changes nothing, which a cancel need not wait for. */
export function unlessCancelled<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const cancel = () => reject(new Cancelled());
    if (signal.aborted) cancel();
    signal.addEventListener('abort', cancel);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', cancel));
  });
}
