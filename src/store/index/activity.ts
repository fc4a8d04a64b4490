import { oneLine } from '../../base/text/inert';
import { mask, maskAll } from '../../base/text/mask';
import { subjectOf } from '../../events/calls';
import type { Entry } from '../../events/entry';

export type Activity = 'working' | 'waiting' | 'idle';
export type Status = Activity | 'closed';

/** What the agent is doing, given that some process has the session open. It is plain data. */
export class ActivityFold {
  isWorking = false;
  replyHadCalls = false;
  questions: { id: string; text: string }[] = [];

  get activity(): Activity {
    if (this.questions.length > 0) return 'waiting';
    return this.isWorking ? 'working' : 'idle';
  }

  get question(): string | undefined {
    return this.questions[0]?.text;
  }

  push(entry: Entry): void {
    // A sub-agent's permission question stops the user just the same.
    if (entry.kind === 'permissionAsked') this.#ask(entry.requestId, entry.subject);
    else if (entry.kind === 'permissionAnswered') this.#answer(entry.requestId);
    else if (!entry.agent) this.#pushMain(entry);
  }

  #ask(id: string, text: string): void {
    this.#answer(id);
    this.questions.push({ id, text: oneLine(mask(text), 120) });
  }

  #answer(id: string): void {
    if (this.questions.length > 0) this.questions = this.questions.filter((question) => question.id !== id);
  }

  #pushMain(entry: Entry): void {
    switch (entry.kind) {
      case 'prompt':
      case 'stepStart':
        if (entry.kind === 'stepStart' || entry.human) this.isWorking = true;
        break;
      case 'reply':
        this.replyHadCalls = entry.calls.some((call) => call.name !== 'task_complete');
        this.isWorking = this.replyHadCalls;
        break;
      case 'callStart':
        if (entry.call.name === 'ask_user') this.#ask(entry.call.callId, subjectOf(maskAll(entry.call), ''));
        if (!entry.byUser) this.isWorking = true;
        this.replyHadCalls ||= !entry.byUser && entry.call.name !== 'task_complete';
        break;
      case 'callEnd':
        this.#answer(entry.callId);
        break;
      case 'stepEnd':
        this.isWorking = this.replyHadCalls;
        break;
      case 'start':
      case 'abort':
      case 'error':
      case 'shutdown':
        this.isWorking = false;
        this.replyHadCalls = false;
        this.questions = [];
        break;
    }
  }
}
