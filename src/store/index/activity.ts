import { subjectOf } from '../../events/calls';
import type { Entry } from '../../events/entry';

export type Activity = 'working' | 'waiting' | 'idle';
export type Status = Activity | 'closed';

/** What the agent is doing, given that some process has the session open. The tail of a log is enough. */
export class ActivityFold {
  #working = false;
  #replyHadCalls = false;
  readonly #questions = new Map<string, string>();

  get activity(): Activity {
    if (this.#questions.size > 0) return 'waiting';
    return this.#working ? 'working' : 'idle';
  }

  get question(): string | undefined {
    return this.#questions.values().next().value;
  }

  push(entry: Entry): void {
    // A sub-agent's permission question stops the user just the same.
    if (entry.kind === 'permissionAsked') this.#questions.set(entry.requestId, entry.subject);
    else if (entry.kind === 'permissionAnswered') this.#questions.delete(entry.requestId);
    else if (!entry.agent) this.#pushMain(entry);
  }

  #pushMain(entry: Entry): void {
    switch (entry.kind) {
      case 'prompt':
      case 'stepStart':
        if (entry.kind === 'stepStart' || entry.human) this.#working = true;
        break;
      case 'reply':
        this.#replyHadCalls = entry.calls.some((call) => call.name !== 'task_complete');
        this.#working = this.#replyHadCalls;
        break;
      case 'callStart':
        if (entry.call.name === 'ask_user') this.#questions.set(entry.call.callId, subjectOf(entry.call, ''));
        if (!entry.byUser) this.#working = true;
        this.#replyHadCalls ||= !entry.byUser && entry.call.name !== 'task_complete';
        break;
      case 'callEnd':
        this.#questions.delete(entry.callId);
        break;
      case 'stepEnd':
        this.#working = this.#replyHadCalls;
        break;
      case 'start':
      case 'abort':
      case 'error':
      case 'shutdown':
        this.#working = false;
        this.#replyHadCalls = false;
        this.#questions.clear();
        break;
    }
  }
}
