import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { UserError } from '../../../base/errors';
import { providerOf } from '../../../model/provider';
import { redact } from '../../../model/secrets';
import { assertSoleWriter } from '../../../store/home/hold';
import type { Engine, EngineCommand, EngineOptions, TurnEnd, TurnListener, TurnRequest } from '../../engine';
import { AcpSession } from './acp-session';
import { promptBlocks } from './prompt-blocks';
import { CopilotTurn } from './turn';

/** Copilot may answer a prompt a moment before its events are on the disk. */
const FLUSH_MS = 2000;
const RECHECK_MS = 25;

const STOP_NOTICES: Record<string, string> = {
  max_tokens: 'The reply was cut off at the model’s output limit.',
  max_turn_requests: 'Copilot stopped at its limit of requests for one turn.',
  refusal: 'The model refused to go on.',
};

class CopilotEngine implements Engine {
  #session?: AcpSession;
  #closing?: Promise<void>;
  #commands?: readonly EngineCommand[];
  readonly #allowed = new Set<string>();

  constructor(private readonly options: EngineOptions) {}

  async runTurn(request: TurnRequest, listener: TurnListener): Promise<TurnEnd> {
    // What was allowed for the session is remembered here, and not by Copilot.
    if (request.prompt.text.trimEnd() === '/reset-allowed-tools') this.#allowed.clear();
    const turn = new CopilotTurn(this.options, request, listener, this.#allowed);
    let session: AcpSession | undefined;
    let isLogged = false;
    const signal = AbortSignal.any([request.signal, turn.overdue.signal]);
    try {
      session = await this.#open(request, listener);
      await turn.prepare();
      listener.onStatus(undefined);
      assertSoleWriter(this.options.ref);
      session.turn = turn;
      const stop = await session.copilot.prompt(promptBlocks(request.prompt), signal);
      await this.#catchUp(session, turn, request);
      if (signal.aborted) return 'cancelled';
      if (turn.failure !== undefined) throw this.#failure(turn.failure);
      // A log that cannot be written holds no record of that.
      if (!turn.hasOutcome && turn.said.includes('Error: Failed to persist')) throw this.#failure(turn.said);
      if (turn.reason !== undefined) {
        listener.onFollowUp(turn.reason);
        return 'done';
      }
      if (turn.hasEndedAtRefusal) {
        listener.onNotice('Copilot ends a turn when a tool is refused.');
        return 'cancelled';
      }
      if (!turn.isDelivered) this.#answeredOutsideLog(turn, request, listener);
      if (STOP_NOTICES[stop]) listener.onNotice(STOP_NOTICES[stop]);
      isLogged = turn.isDelivered;
      return 'done';
    } catch (error) {
      if (signal.aborted) return 'cancelled';
      throw error;
    } finally {
      session?.readLog();
      if (session) session.turn = undefined;
      listener.onStatus(undefined);
      await turn.end(!isLogged);
      if (session && !session.copilot.isAlive) await this.release();
    }
  }

  get models(): readonly string[] {
    return this.#session?.models ?? [];
  }

  get commands(): readonly EngineCommand[] | undefined {
    return (this.#commands = this.#session?.commands ?? this.#commands);
  }

  async settle(): Promise<void> {
    while (this.#session?.isCompacting && this.#session.copilot.isAlive) await sleep(RECHECK_MS);
  }

  async release(): Promise<void> {
    const session = this.#session;
    this.#session = undefined;
    if (session) this.#closing = session.close();
    await this.#closing;
  }

  /** Copilot takes its folders when it starts, so a change of them starts it again. */
  async #open(
    { cwd, addedFolders, model, isPlanMode, isAutopilot, signal }: TurnRequest,
    listener: TurnListener,
  ): Promise<AcpSession> {
    const { environment, ref } = this.options;
    const launch = { environment, home: ref.home, sessionId: ref.id, cwd, addedFolders: [...addedFolders], model };
    let session = this.#session;
    session?.readLog();
    if (!session?.copilot.isAlive || session.isStale || !isDeepStrictEqual(session.copilot.launch, launch)) {
      listener.onStatus('Starting Copilot');
      await this.release();
      session = this.#session = new AcpSession(ref, launch);
      await session.load(signal).catch(async (error) => {
        await this.release();
        throw error;
      });
    }
    session.listener = listener;
    await session.setMode(isPlanMode ? 'plan' : isAutopilot ? 'autopilot' : 'agent');
    return session;
  }

  /** Over ACP a failure is only text that starts with "Error:". The log tells it from a reply. */
  async #catchUp(session: AcpSession, turn: CopilotTurn, { prompt, signal }: TurnRequest): Promise<void> {
    const isAwaited = () =>
      turn.isDelivered ? turn.said.includes('Error: ') && !turn.hasOutcome && !signal.aborted : !isCommand(prompt.text);
    for (const deadline = Date.now() + FLUSH_MS; ; await sleep(RECHECK_MS)) {
      session.readLog();
      if (!isAwaited() || Date.now() > deadline) return;
    }
  }

  /** Copilot answers its own slash commands without logging them. */
  #answeredOutsideLog({ said }: CopilotTurn, { prompt }: TurnRequest, listener: TurnListener): void {
    if (!isCommand(prompt.text) || /^(?:Error: |Failed to run)/.test(said))
      throw this.#failure(said || 'it did not log the prompt.');
    listener.onDelivered();
    if (said) listener.onNotice(said);
  }

  #failure(said: string): UserError {
    return new UserError(`Copilot failed: ${redact(said, providerOf(this.options.environment))}`);
  }
}

const isCommand = (text: string) => /^\/[\w-]+(?:\s|$)/.test(text);

/** The engine that drives the user's own `copilot --acp`. Copilot writes the log. Nothing starts until the first turn. */
export const createCopilotEngine = (options: EngineOptions): Engine => new CopilotEngine(options);
