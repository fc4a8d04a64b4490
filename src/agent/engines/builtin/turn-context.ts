import type { Thread } from '../../../base/threads';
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
