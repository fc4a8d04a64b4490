import { explain } from '../base/errors';
import type { Thread } from '../base/threads';
import { appendEvents } from '../store/home/append';
import type { SessionRef } from '../store/home/layout';
import { entriesContaining, withLog } from '../store/home/log';
import { changeSession } from '../store/journal/change';
import { type Compacted, commitCompaction, startEvent, type Trigger } from './accept';
import type { CompactionService } from './compaction.worker';
import type { Drafted } from './draft';
import { claimJob, type Progress, type SummaryJob } from './job';
import { inWorker } from './thread';

export type Ending =
  | { kind: 'compacted'; compacted: Compacted; notice?: string }
  | { kind: 'failed'; reason: string }
  /** Its cut was rewound, or another compaction came after it. */
  | { kind: 'dropped' };

/** An automatic compaction: a start event in the log, and a worker that summarises all before it. */
export class BackgroundJob {
  isReady = false;
  /** Never rejects. */
  readonly ready: Promise<void>;
  readonly #stop = new AbortController();
  readonly #release: () => void;
  readonly #start: { id?: string; offset: number };
  readonly #ref: SessionRef;
  #drafted: Drafted = { refusal: 'It was abandoned before its summary was written.' };
  #thread?: Thread<CompactionService>;

  constructor(
    job: SummaryJob,
    window: { limit: number; overhead: number },
    private readonly trigger: Trigger,
    onProgress: (progress: Progress) => void,
  ) {
    const start = startEvent(trigger);
    this.#ref = job.ref;
    this.#release = claimJob(job.ref);
    try {
      this.#start = { id: start.id, offset: appendEvents(job.ref, [start]) };
    } catch (error) {
      this.#release();
      throw error;
    }
    const draft = (thread: Thread<CompactionService>) => {
      this.#thread = thread;
      return thread.call('draft', { ...job, window: { ...window, cut: this.#start.offset } });
    };
    this.ready = inWorker(draft, { signal: this.#stop.signal, onProgress })
      .catch((error) => (this.#stop.signal.aborted ? this.#drafted : { refusal: explain(error) }))
      .then((drafted) => {
        this.#drafted = drafted;
        this.isReady = true;
      });
  }

  /** Stops waiting for the model, so that the ledger is ready soon. */
  hurry(): void {
    this.#thread?.call('hurry').catch(() => {});
  }

  /** Writes the completion: the summary if it is ready, and otherwise a failure. */
  async end(): Promise<Ending> {
    const drafted = this.#drafted;
    this.#stop.abort();
    try {
      return await changeSession(this.#ref, (ref): Ending => {
        if (!this.#isLatestStart(ref)) return { kind: 'dropped' };
        if ('refusal' in drafted) return this.#fail(ref, drafted.refusal);
        const { notice } = drafted.preview;
        const warning = { type: 'session.warning', data: { warningType: 'compaction', message: notice } };
        try {
          const compacted = commitCompaction(ref, drafted.preview, this.trigger, notice ? [warning] : []);
          return { kind: 'compacted', compacted, notice };
        } catch (error) {
          return this.#fail(ref, explain(error));
        }
      });
    } finally {
      this.#release();
    }
  }

  #fail(ref: SessionRef, reason: string): Ending {
    appendEvents(ref, [
      { type: 'session.compaction_complete', data: { success: false, error: reason, trigger: this.trigger } },
    ]);
    return { kind: 'failed', reason };
  }

  #isLatestStart(ref: SessionRef): boolean {
    const { id, offset } = this.#start;
    return withLog(ref.log, (log) => {
      const later = [...entriesContaining(log, '"session.co', Math.min(offset, log.size))];
      const cuts = later.filter(({ kind, agent }) => !agent && /^(?:compaction|cleared)/.test(kind));
      return cuts.length === 1 && cuts[0]?.id === id;
    });
  }
}
