import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { unlessCancelled } from '../../../base/async';
import { explain, isExpected, UserError } from '../../../base/errors';
import { loadSettings } from '../../../base/settings/settings';
import { startThread, type Thread } from '../../../base/threads';
import type { NewEvent } from '../../../events/encode';
import { type Provider, providerOf } from '../../../model/provider';
import { redact } from '../../../model/secrets';
import { beginCapture } from '../../../rewind/capture/capture';
import { appendEvents } from '../../../store/home/append';
import { holdSession } from '../../../store/home/hold';
import { changeSession } from '../../../store/journal/change';
import type { Engine, EngineOptions, TurnEnd, TurnListener, TurnRequest } from '../../engine';
import { endAtExit, killTree } from '../../process-tree';
import type { AgentNotice, AgentService } from './agent.worker';
import { CallRunner } from './calls';
import { ContextGuard } from './context-guard';
import * as events from './events';
import { ModelFailed, runSteps } from './turn';
import type { TurnContext } from './turn-context';

const MENDED = 'A half-written last line was removed from the log. `ctxdeck restore` brings it back.';

/** ctxdeck's own agent. This thread only asks and appends: the rest of a turn runs in agent.worker.ts. */
export class BuiltinEngine implements Engine {
  readonly #granted = new Set<string>();
  #open?: { thread: Thread<AgentService>; guard?: ContextGuard; unlock(): void; isAnnounced: boolean };
  #listener?: TurnListener;
  /** The text of the reply that is coming in. */
  #streamed = '';
  #command?: { pid: number; forget(): void };

  constructor(private readonly options: EngineOptions) {}

  async runTurn(request: TurnRequest, listener: TurnListener): Promise<TurnEnd> {
    const provider = providerOf(this.options.environment, request.model);
    if (!provider || provider.fault) throw new UserError(provider?.fault ?? 'No provider is set up.');
    this.#listener = listener;
    const { thread } = this.#opened();
    const { signal } = request;
    const append = (...drafts: NewEvent[]) => changeSession(this.options.ref, (ref) => void appendEvents(ref, drafts));
    const onStreamEnd = (isDropped?: boolean) => {
      this.#streamed = '';
      listener.onStreamEnd(isDropped);
    };
    const turn: TurnContext = { thread, signal, listener: { ...listener, onStreamEnd }, append };
    this.#streamed = '';
    const cancel = () => void thread.call('cancel').catch(() => {});
    signal.addEventListener('abort', cancel);
    try {
      const guard = await this.#begin(turn, request, provider);
      await this.#answer(turn, guard, request, await this.#deliver(turn, guard, request));
      return 'done';
    } catch (error) {
      if (signal.aborted) return 'cancelled';
      // The worker may have died, and the next turn should have a new one.
      if (!isExpected(error)) await this.release();
      throw error;
    } finally {
      signal.removeEventListener('abort', cancel);
      this.#open?.guard?.endTurn();
    }
  }

  #opened() {
    if (!this.#open) {
      const unlock = holdSession(this.options.ref);
      const thread = startThread<AgentService, AgentNotice>('agent', (notice) => this.#hear(notice));
      this.#open = { thread, unlock, isAnnounced: false };
    }
    return this.#open;
  }

  #hear(notice: AgentNotice): void {
    if (notice.kind === 'streamed') {
      if (notice.reasoning) this.#listener?.onReasoning(notice.reasoning);
      if (notice.text) this.#listener?.onText(notice.text);
      this.#streamed += notice.text;
      return;
    }
    if (notice.kind === 'status') {
      this.#listener?.onStatus(notice.status);
      return;
    }
    if (notice.kind === 'output') {
      this.#listener?.onOutput(notice.callId, notice.tail);
      return;
    }
    this.#command?.forget();
    this.#command = notice.pid === undefined ? undefined : { pid: notice.pid, forget: endAtExit(notice.pid) };
  }

  async #begin(
    turn: TurnContext,
    { prompt, cwd, addedFolders, isPlanMode }: TurnRequest,
    provider: Provider,
  ): Promise<ContextGuard> {
    const { environment, ref } = this.options;
    const { thread, listener } = turn;
    const open = this.#opened();
    await open.guard?.beginTurn(turn);
    const settings = await loadSettings(environment);
    const place = { environment, ref, cwd, addedFolders, isPlanMode };
    const limit = await unlessCancelled(turn.signal, thread.call('begin', place, provider, settings.limits));
    if (!open.isAnnounced) {
      const { drafts, wasMended } = await changeSession(ref, () => thread.call('open', prompt.text));
      if (wasMended) listener.onNotice(MENDED);
      if (drafts.length > 0) await turn.append(...drafts);
      open.isAnnounced = true;
    }
    const policy = { provider, settings, limit };
    if (open.guard && isDeepStrictEqual(open.guard.policy, policy)) return open.guard;
    await open.guard?.close();
    return (open.guard = new ContextGuard(this.options, policy, turn));
  }

  /** Makes room for the prompt and then logs it, so that what it refers to is not compacted before the model sees it. */
  async #deliver(turn: TurnContext, guard: ContextGuard, { prompt, isPlanMode }: TurnRequest): Promise<string> {
    await guard.make({ sent: prompt.sent, images: prompt.images.length });
    const eventId = randomUUID();
    const kept = await changeSession(this.options.ref, () => turn.thread.call('keep', prompt));
    turn.signal.throwIfAborted();
    await turn.append(events.userMessage(eventId, kept, isPlanMode));
    turn.listener.onDelivered();
    return eventId;
  }

  async #answer(
    turn: TurnContext,
    guard: ContextGuard,
    { cwd, addedFolders }: TurnRequest,
    eventId: string,
  ): Promise<void> {
    const capture = beginCapture(this.options.environment, this.options.ref, {
      eventId,
      folders: [cwd, ...addedFolders],
    });
    try {
      await runSteps(turn, guard, new CallRunner(turn, capture, this.#granted));
    } catch (error) {
      const cause = error instanceof ModelFailed ? error.failure : undefined;
      const { provider } = guard.policy;
      const said = this.#streamed.trim() ? [events.partialReply(redact(this.#streamed, provider), provider.model)] : [];
      const ending = turn.signal.aborted
        ? [...said, events.abort()]
        : [events.failure(cause?.kind ?? 'agent', redact(explain(error), provider), cause?.status)];
      // If the log cannot be written either, the first error is still the one to report.
      await turn.append(...ending).catch(() => {});
      throw error;
    } finally {
      await capture.end().catch((error) => turn.listener.onNotice(explain(error)));
    }
  }

  async release(): Promise<void> {
    const open = this.#open;
    if (!open) return;
    this.#open = undefined;
    if (this.#command) killTree(this.#command.pid);
    this.#hear({ kind: 'process', pid: undefined });
    open.thread.stop();
    await Promise.resolve(open.guard?.close()).finally(open.unlock);
  }
}
