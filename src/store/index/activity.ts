import { oneLine } from '../../base/text/inert';
import { mask, maskAll } from '../../base/text/mask';
import { labelOf } from '../../events/calls';
import type { Entry } from '../../events/entry';
import { asksUser, spokenIn } from '../../events/speech';

export type Activity = 'working' | 'waiting' | 'idle';
export type Status = Activity | 'closed';

/** A question that waits, or a call that runs. */
export interface PendingStep {
  id: string;
  /** One line. */
  text: string;
  since: number;
}

const stepOf = (id: string, text: string, { time }: Entry): PendingStep => ({
  id,
  text: oneLine(mask(text), 200),
  since: time,
});
const without = (steps: PendingStep[], id: string) =>
  steps.length > 0 ? steps.filter((step) => step.id !== id) : steps;

/** What the agent is doing, given that some process has the session open. It is plain data. */
export class ActivityFold {
  isWorking = false;
  replyHadCalls = false;
  questions: PendingStep[] = [];
  calls: PendingStep[] = [];
  /** When the model was last asked. */
  askedAt = 0;
  /** The last call that started. Its label is worked out only if someone asks, since most calls end at once. */
  #newest?: Entry & { kind: 'callStart' };

  get activity(): Activity {
    if (this.questions.length > 0) return 'waiting';
    return this.isWorking ? 'working' : 'idle';
  }

  /** What it waits for, or is working on. */
  get step(): PendingStep | undefined {
    this.#label();
    const thinking = this.isWorking ? { id: '', text: 'Thinking', since: this.askedAt } : undefined;
    return this.questions[0] ?? (thinking && (this.calls.at(-1) ?? thinking));
  }

  toJSON(): object {
    this.#label();
    return { ...this };
  }

  push(entry: Entry): void {
    // A sub-agent's permission question stops the user just the same.
    if (entry.kind === 'permissionAsked') this.#ask(stepOf(entry.requestId, entry.question, entry));
    else if (entry.kind === 'permissionAnswered') {
      this.questions = without(this.questions, entry.requestId);
      this.#label();
      for (const call of this.calls) if (call.id === entry.callId) call.since = entry.time;
    } else if (!entry.agent) this.#pushMain(entry);
  }

  #label(): void {
    const entry = this.#newest;
    if (entry) this.calls.push(stepOf(entry.call.callId, labelOf(maskAll(entry.call), ''), entry));
    this.#newest = undefined;
  }

  #ask(question: PendingStep): void {
    this.questions = [...without(this.questions, question.id), question];
  }

  #pushMain(entry: Entry): void {
    switch (entry.kind) {
      case 'prompt':
      case 'stepStart':
        if (entry.kind === 'prompt' && !entry.human) break;
        [this.isWorking, this.askedAt, this.calls, this.#newest] = [true, entry.time, [], undefined];
        break;
      case 'reply':
        this.replyHadCalls = entry.calls.some((call) => call.name !== 'task_complete');
        this.isWorking = this.replyHadCalls;
        break;
      case 'callStart':
        if (asksUser(entry.call))
          this.#ask(stepOf(entry.call.callId, spokenIn(entry.call).split('\n\n- ')[0] ?? '', entry));
        if (entry.byUser) break;
        this.#label();
        [this.isWorking, this.#newest] = [true, entry];
        this.replyHadCalls ||= entry.call.name !== 'task_complete';
        break;
      case 'callEnd':
        if (this.#newest?.call.callId === entry.callId) this.#newest = undefined;
        this.questions = without(this.questions, entry.callId);
        this.calls = without(this.calls, entry.callId);
        this.askedAt = entry.time;
        break;
      case 'stepEnd':
        this.isWorking = this.replyHadCalls;
        break;
      case 'start':
      case 'abort':
      case 'error':
      case 'shutdown':
        [this.isWorking, this.replyHadCalls, this.questions, this.calls, this.#newest] = [
          false,
          false,
          [],
          [],
          undefined,
        ];
        break;
    }
  }
}
