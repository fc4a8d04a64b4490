import { unlessCancelled } from '../base/async';
import { Cancelled, explain } from '../base/errors';
import type { Role } from '../base/text/roles';
import type { Task } from '../operations/operator';

/** Long work that the user is waiting for. */
export interface Job {
  label: string;
  step?: string;
  /** From 0 to 1, where the work knows it. */
  share?: number;
  /** It has taken long enough to be worth showing. */
  isSlow: boolean;
  /** It has taken so long that keys no longer wait for it. */
  isLong: boolean;
  cancel(): void;
}

export interface JobOptions {
  /** After a cancel, wait until the work has seen the signal and ended. Otherwise it is abandoned. */
  awaitsEnd?: boolean;
  /** Keys typed ahead wait for its end, however long it takes. */
  holdsKeys?: boolean;
}

const MESSAGE_MS = 8000;
const SLOW_JOB_MS = 120;
const LONG_JOB_MS = 700;

/** What has just happened, or what is being waited for. */
export class StatusBar {
  message?: { text: string; role: Role };
  job?: Job;
  #timer?: NodeJS.Timeout;

  constructor(private readonly onChange: () => void) {}

  say(text: string, role: Role = 'ok'): void {
    this.message = { text, role };
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.message = undefined;
      this.onChange();
    }, MESSAGE_MS).unref();
    this.onChange();
  }

  readonly fail = (error: unknown): void => this.say(explain(error), error instanceof Cancelled ? 'muted' : 'error');

  /** Runs long work and shows its progress. Esc cancels it, and so does the next job. */
  async runJob<T>(label: string, work: (task: Task) => Promise<T>, options: JobOptions = {}): Promise<T> {
    this.job?.cancel();
    const controller = new AbortController();
    const job: Job = (this.job = { label, isSlow: false, isLong: false, cancel: () => controller.abort() });
    const update = (changes: Partial<Job>) => {
      Object.assign(job, changes);
      this.onChange();
    };
    const timers = [
      setTimeout(update, SLOW_JOB_MS, { isSlow: true }),
      options.holdsKeys ? undefined : setTimeout(update, LONG_JOB_MS, { isLong: true }),
    ];
    try {
      const result = work({ signal: controller.signal, report: (step, share) => update({ step, share }) });
      return await (options.awaitsEnd ? result : unlessCancelled(controller.signal, result));
    } finally {
      for (const timer of timers) clearTimeout(timer);
      if (this.job === job) this.job = undefined;
      this.onChange();
    }
  }
}
