import type { SessionConfigOption, SessionUpdate } from '@agentclientprotocol/sdk';
import { UserError } from '../../../base/errors';
import { fieldsOf, listOf, textOf } from '../../../base/fields';
import { writeMissingCheckpoints } from '../../../compaction/missing-checkpoints';
import type { Entry } from '../../../events/entry';
import { holdSession } from '../../../store/home/hold';
import type { SessionRef } from '../../../store/home/layout';
import { withLog } from '../../../store/home/log';
import { LogCursor } from '../../../store/index/cursor';
import { changeSession } from '../../../store/journal/change';
import type { EngineCommand, TurnListener } from '../../engine';
import { CopilotProcess, type LaunchOptions } from './process';
import type { CopilotTurn } from './turn';

const POLL_MS = 100;

const allowsAll = (options: SessionConfigOption[] | null | undefined) =>
  options?.some(({ id, currentValue }) => id === 'allow_all' && currentValue === 'on');

/** A session that Copilot has loaded, locked by ctxdeck from before the load until after the close. */
export class AcpSession {
  readonly copilot: CopilotProcess;
  turn?: CopilotTurn;
  /** The latest turn's. A compaction may outlast its turn. */
  listener?: TurnListener;
  isCompacting = false;
  /** Someone else changed the log, and a running Copilot never rereads it. */
  isStale = false;
  models: string[] = [];
  commands?: EngineCommand[];
  #hasCompacted = false;
  #modes: string[] = [];
  #mode?: string;
  /** ACP tells neither a prompt's event, nor a failure, nor a compaction, so the log is followed too. */
  #cursor?: LogCursor;
  #timer?: NodeJS.Timeout;
  readonly #unlock: () => void;

  constructor(
    private readonly ref: SessionRef,
    launch: LaunchOptions,
  ) {
    this.#unlock = holdSession(ref);
    try {
      this.copilot = new CopilotProcess(launch, {
        onUpdate: (update) => this.#onUpdate(update),
        onPermission: async (request) => this.turn?.onPermission(request) ?? { outcome: { outcome: 'cancelled' } },
      });
    } catch (error) {
      this.#unlock();
      throw error;
    }
  }

  async load(signal: AbortSignal): Promise<void> {
    const { modes, configOptions } = await changeSession(this.ref, () => this.copilot.load(signal));
    this.#modes = modes?.availableModes.map(({ id }) => id) ?? [];
    this.#mode = modes?.currentModeId;
    const model = configOptions?.find(({ id }) => id === 'model');
    this.models = listOf(fieldsOf(model).options).flatMap((option) => textOf(fieldsOf(option).value) || []);
    if (allowsAll(configOptions)) await this.#keepAsking();
    const cursor = (this.#cursor = new LogCursor());
    withLog(this.ref.log, (log) => cursor.moveTo(log, log.size));
    this.#timer = setInterval(() => this.readLog(), POLL_MS).unref();
  }

  async setMode(mode: 'agent' | 'plan' | 'autopilot'): Promise<void> {
    const modeId = this.#modes.find((id) => id.endsWith(mode));
    if (!modeId && mode !== 'agent')
      throw new UserError(`This Copilot CLI has no ${mode} mode. Update it, or leave /${mode}.`);
    if (modeId && modeId !== this.#mode) await this.copilot.inSession('session/set_mode', { modeId });
    this.#mode = modeId;
    if (mode === 'autopilot') await this.#keepAsking();
  }

  /** Under its own allow-all, Copilot would no longer wait while a file's state is saved. ctxdeck answers instead. */
  async #keepAsking(): Promise<void> {
    await this.copilot.inSession('session/set_config_option', { configId: 'allow_all', value: 'off' });
  }

  /** Passes on what has been logged since the last call. */
  readLog(): void {
    let entries: Entry[] | undefined;
    try {
      const cursor = this.#cursor;
      entries = cursor
        ? withLog(this.ref.log, (log) => (cursor.isValidFor(log) ? [...cursor.advance(log)] : undefined))
        : [];
      entries = entries?.filter((entry) => !entry.agent);
    } catch {
      // A log that cannot be read counts as changed, and the next load says why.
    }
    this.isStale ||= !entries || (!this.turn && entries.some(({ kind }) => kind === 'prompt'));
    for (const entry of entries ?? []) {
      this.turn?.onEntry(entry);
      if (entry.kind === 'compactionStart' || entry.kind === 'compactionEnd')
        this.#setCompacting(entry.kind === 'compactionStart');
    }
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    try {
      await this.copilot.end();
      this.readLog();
      if (this.isCompacting) this.#setCompacting(false);
      // This waits until Copilot has ended, since it rewrites workspace.yaml with its own count. The log has the summaries in any case.
      if (this.#hasCompacted) await writeMissingCheckpoints(this.ref).catch(() => {});
    } finally {
      this.#unlock();
    }
  }

  #setCompacting(isCompacting: boolean): void {
    this.isCompacting = isCompacting;
    this.#hasCompacted = true;
    this.listener?.onCompaction(isCompacting ? { isBlocking: false, step: 'Copilot is compacting' } : undefined);
  }

  #onUpdate(update: SessionUpdate): void {
    if (update.sessionUpdate === 'current_mode_update') this.#mode = update.currentModeId;
    if (update.sessionUpdate === 'available_commands_update')
      this.commands = listOf(update.availableCommands)
        .map(fieldsOf)
        .map(({ name, description }) => ({ name: textOf(name), description: textOf(description) }));
    // If this fails, Copilot has ended, and the turn says so.
    if (update.sessionUpdate === 'config_option_update' && allowsAll(update.configOptions))
      this.#keepAsking().catch(() => {});
    this.turn?.onUpdate(update);
  }
}
