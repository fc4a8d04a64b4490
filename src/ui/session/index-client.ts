import type { Thread } from '../../base/threads';
import type { SessionRef } from '../../store/home/layout';
import type { PlanProgress } from '../../store/home/notes';
import type { FileTotals, TurnActivity } from '../../store/index/chronicle';
import type { ContextUse, HeavyItem } from '../../store/index/gauge';
import type { WindowParts } from '../../store/index/window-parts';
import type { IndexView, SessionService } from './session.worker';

const PROGRESS_STEPS = 20;
const NEARLY_ALL = 0.9;
/** A long session's chronicle takes a moment, and a live one would ask for it with each event. */
const CHRONICLE_PAUSE_FACTOR = 10;

export interface IndexHost {
  onChange(): void;
  onFailure(error: unknown): void;
}

/** The screen's side of a session's index. It keeps what the panes show up to date, until it is closed. */
export class IndexClient {
  /** Undefined until the whole log has been indexed. */
  view?: IndexView;
  progress = 0;
  use?: ContextUse;
  files?: FileTotals[];
  parts?: WindowParts;
  /** These three are kept up only while they are wanted. */
  plan?: PlanProgress;
  heaviest?: HeavyItem[];
  activity?: TurnActivity[];
  /** What a crash left half done. */
  interrupted?: string;
  readonly #wanted = { heaviest: false, activity: false, plan: false };
  #isStale = false;
  #isRunning = false;
  #isClosed = false;
  #chronicleAfter = 0;
  #chronicleTimer?: NodeJS.Timeout;

  constructor(
    private readonly ref: SessionRef,
    private readonly thread: () => Thread<SessionService>,
    private readonly host: IndexHost,
  ) {}

  update(): void {
    this.#isStale = true;
    if (this.#isRunning) return;
    this.#isRunning = true;
    this.#run()
      .catch(this.host.onFailure)
      .finally(() => {
        this.#isRunning = false;
      });
  }

  want(part: 'heaviest' | 'activity' | 'plan', isWanted: boolean): void {
    if (isWanted === this.#wanted[part]) return;
    this.#wanted[part] = isWanted;
    this[part] = undefined;
    this.#chronicleAfter = 0;
    if (isWanted) this.update();
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#chronicleTimer);
  }

  async #run(): Promise<void> {
    const { ref } = this;
    const { call } = this.thread();
    const steps = [
      () => this.#readView(),
      async () => (this.use ??= this.view?.use ?? (await call('estimate', ref))),
      () => this.#readChronicle(),
      async () => (this.use = this.view?.use ?? (await call('measure', ref))),
      async () => (this.interrupted = await call('interrupted', ref)),
      async () => (this.heaviest = this.#wanted.heaviest ? await call('heaviest', ref) : undefined),
      async () => (this.parts = await call('parts', ref)),
      async () => (this.plan = this.#wanted.plan ? await call('progress', ref) : undefined),
      () => call('save', ref),
    ];
    while (this.#isStale) {
      this.#isStale = false;
      for (const step of steps) {
        if (this.#isClosed) return;
        await step();
        this.host.onChange();
      }
    }
  }

  async #readView(): Promise<void> {
    while (!this.#isClosed) {
      const next = await this.thread().call('next', this.ref);
      if (typeof next !== 'number') {
        this.view = next;
        return;
      }
      // The log has been replaced, and the old offsets mean nothing.
      if (next < NEARLY_ALL) this.view = undefined;
      if (Math.floor(next * PROGRESS_STEPS) !== Math.floor(this.progress * PROGRESS_STEPS)) this.host.onChange();
      this.progress = next;
    }
  }

  async #readChronicle(): Promise<void> {
    const startedAt = Date.now();
    clearTimeout(this.#chronicleTimer);
    if (startedAt < this.#chronicleAfter) {
      this.#chronicleTimer = setTimeout(() => this.update(), this.#chronicleAfter - startedAt + 1).unref();
      return;
    }
    this.files = await this.thread().call('changedFiles', this.ref);
    if (this.#wanted.activity) this.activity = await this.thread().call('activity', this.ref);
    this.#chronicleAfter = Date.now() + CHRONICLE_PAUSE_FACTOR * Math.min(100, Date.now() - startedAt);
  }
}
