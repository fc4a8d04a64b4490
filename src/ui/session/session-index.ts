import type { Thread } from '../../base/threads';
import type { SessionRef } from '../../store/home/layout';
import { Chronicle } from '../../store/index/chronicle';
import { type Change, type DigestLists, emptyDigest, stringPool } from '../../store/index/digest';
import type { ContextUse, HeavyItem } from '../../store/index/gauge';
import type { Counts, SessionService } from './session.worker';

/** Someone who only passes over a session in the picker should not pay for loading the tokenizer. */
const COUNT_AFTER_MS = 250;
const PROGRESS_STEPS = 20;

/** The screen's copy of a session's digest. It asks a worker for it in small parts, and stops asking when it is closed. */
export class SessionIndex {
  digest = emptyDigest();
  chronicle = new Chronicle();
  shellChanges: Change[] = [];
  progress = 0;
  /** True once the whole log has been indexed, also while a few new events are being added. */
  isReady = false;
  use?: ContextUse;
  heaviest?: HeavyItem[];
  /** What a crash left half done. */
  interrupted?: string;
  /** Counts changes to the digest and the chronicle. */
  version = 0;
  readonly #shared = stringPool();
  #wantsHeaviest = false;
  #generation = 0;
  #isStale = false;
  #isRunning = false;
  #isClosed = false;

  constructor(
    private readonly ref: SessionRef,
    private readonly thread: () => Thread<SessionService>,
    private readonly host: { onChange(): void; onFailure(error: unknown): void },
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

  wantHeaviest(isWanted: boolean): void {
    if (isWanted === this.#wantsHeaviest) return;
    this.#wantsHeaviest = isWanted;
    if (isWanted) this.update();
  }

  close(): void {
    this.#isClosed = true;
  }

  async #run(): Promise<void> {
    const steps = [
      () => this.#readDigest(),
      () => this.#readShellChanges(),
      async () => {
        this.interrupted = await this.thread().call('interrupted', this.ref);
      },
      async () => {
        if (this.use) return;
        this.use = await this.thread().call('estimate', this.ref);
        this.host.onChange();
        if (this.use.estimated) await new Promise((resolve) => setTimeout(resolve, COUNT_AFTER_MS));
      },
      async () => {
        this.use = await this.thread().call('measure', this.ref);
        if (this.#wantsHeaviest) this.heaviest = await this.thread().call('heaviest', this.ref);
      },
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

  async #readDigest(): Promise<void> {
    do {
      const { facts: _facts, ...held } = this.digest;
      const counts = Object.fromEntries(Object.entries(held).map(([name, list]) => [name, list.length])) as Counts;
      const { generation, lists, facts, progress } = await this.thread().call(
        'next',
        this.ref,
        this.#generation,
        counts,
      );
      if (generation !== this.#generation) this.#reset(generation);
      for (const name of Object.keys(lists) as (keyof DigestLists)[])
        (this.digest[name] as unknown[]).push(...lists[name]);
      for (const change of lists.changes) {
        change.path = this.#shared(change.path);
        if ('cwd' in change.source) change.source.cwd = this.#shared(change.source.cwd);
        this.chronicle.add(change);
      }
      this.digest.facts = facts;
      const isNews =
        progress === 1 || Math.floor(progress * PROGRESS_STEPS) !== Math.floor(this.progress * PROGRESS_STEPS);
      this.progress = progress;
      this.isReady ||= progress === 1;
      if (lists.changes.length + lists.commands.length + lists.turns.length > 0) this.version++;
      if (isNews) this.host.onChange();
    } while (this.progress < 1 && !this.#isClosed);
  }

  async #readShellChanges(): Promise<void> {
    const changes = await this.thread().call('shellChanges', this.ref);
    if (JSON.stringify(changes) === JSON.stringify(this.shellChanges)) return;
    this.shellChanges = changes;
    this.chronicle = new Chronicle([...this.digest.changes, ...changes]);
    this.version++;
  }

  #reset(generation: number): void {
    this.#generation = generation;
    this.digest = emptyDigest();
    this.chronicle = new Chronicle();
    this.shellChanges = [];
    this.heaviest = undefined;
    this.isReady = false;
    this.version++;
  }
}
