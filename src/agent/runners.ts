import type { Environment } from '../base/environment';
import type { Links } from '../live/links';
import type { SessionRef } from '../store/home/layout';
import { startSession } from './launch';
import { Runner, type RunnerOptions } from './runner';

/** The runners of one dashboard. They work at the same time, and a folder added in one is open to all. */
export class Runners {
  readonly #byId = new Map<string, Runner>();
  readonly #addedFolders = new Set<string>();

  constructor(
    private readonly environment: Environment,
    private readonly options: RunnerOptions = {},
    private readonly links?: Links,
  ) {}

  get all(): Runner[] {
    return [...this.#byId.values()];
  }

  /** The runner of a session, if it has one already. */
  find(id: string): Runner | undefined {
    return this.#byId.get(id);
  }

  /** Making a runner writes nothing and takes no lock. */
  open(ref: SessionRef): Runner {
    const runner =
      this.find(ref.id) ??
      new Runner(this.environment, ref, { ...this.options, link: this.links?.of(ref.id) }, this.#addedFolders);
    this.#byId.set(ref.id, runner);
    return runner;
  }

  start(options?: { cwd?: string; name?: string }): Runner {
    return this.open(startSession(this.environment, options));
  }

  /** `/clear`: a new session with the folders and the model of the old one, which stays as it is. */
  async clear(old: Runner): Promise<Runner> {
    const { cwd, addedFolders, model, isRunning } = old.state;
    const runner = this.start({ cwd });
    await runner.choose({ addedFolders, model });
    if (!isRunning) await old.release();
    return runner;
  }

  /** Cancels every turn and unlocks every session. */
  async close(): Promise<void> {
    await Promise.all(this.all.map((runner) => runner.close()));
  }
}
