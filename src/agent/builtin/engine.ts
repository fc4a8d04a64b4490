import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Draft } from '../../events/encode';
import { type Provider, providerOf } from '../../model/provider';
import { redact } from '../../model/secrets';
import { beginCapture } from '../../rewind/capture';
import { explain, isExpected, UserError } from '../../runtime/errors';
import { startThread, type Thread } from '../../runtime/threads';
import { limitOf } from '../../session/models';
import { loadSettings } from '../../settings/settings';
import { appendEvents } from '../../store/append';
import { changeSession } from '../../store/change';
import { holdSession } from '../../store/hold';
import type { Engine, EngineOptions, TurnEnd, TurnListener, TurnRequest } from '../engine';
import { endAtExit, killTree } from '../process-tree';
import type { AgentNotice, AgentService } from './agent.worker';
import { CallRunner } from './calls';
import * as events from './events';
import { type TurnLink, unlessCancelled } from './link';
import { Room } from './room';
import { ModelFailed, runSteps } from './turn';

const MENDED = 'A half-written last line was removed from the log. `ctxdeck restore` brings it back.';

/** ctxdeck's own agent. This thread only asks and appends: the rest of a turn runs in agent.worker.ts. */
export class BuiltinEngine implements Engine {
  readonly #granted = new Set<string>();
  #open?: { thread: Thread<AgentService>; room?: Room; unlock(): void; isAnnounced: boolean };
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
    const append = (...drafts: Draft[]) => changeSession(this.options.ref, (ref) => void appendEvents(ref, drafts));
    const onStreamEnd = (isDropped?: boolean) => {
      this.#streamed = '';
      listener.onStreamEnd(isDropped);
    };
    const link: TurnLink = { thread, signal, listener: { ...listener, onStreamEnd }, append };
    this.#streamed = '';
    const cancel = () => void thread.call('cancel').catch(() => {});
    signal.addEventListener('abort', cancel);
    try {
      const room = await this.#begin(link, request, provider);
      await this.#answer(link, room, request, await this.#deliver(link, room, request));
      return 'done';
    } catch (error) {
      if (signal.aborted) return 'cancelled';
      // The worker may have died, and the next turn should have a new one.
      if (!isExpected(error)) await this.release();
      throw error;
    } finally {
      signal.removeEventListener('abort', cancel);
      this.#open?.room?.endTurn();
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
    this.#command?.forget();
    this.#command = notice.pid === undefined ? undefined : { pid: notice.pid, forget: endAtExit(notice.pid) };
  }

  async #begin(
    link: TurnLink,
    { prompt, cwd, addedFolders, isPlanMode }: TurnRequest,
    provider: Provider,
  ): Promise<Room> {
    const { environment, ref } = this.options;
    const { thread, listener } = link;
    const open = this.#opened();
    await open.room?.beginTurn(link);
    const settings = await loadSettings(environment);
    const configured = limitOf(provider.model, provider.maxPromptTokens, settings.limits)?.tokens;
    const place = { environment, ref, cwd, addedFolders, isPlanMode };
    const limit = await unlessCancelled(link.signal, thread.call('begin', place, provider, configured));
    if (!open.isAnnounced) {
      const { drafts, wasMended } = await changeSession(ref, () => thread.call('open', prompt.text));
      if (wasMended) listener.onNotice(MENDED);
      if (drafts.length > 0) await link.append(...drafts);
      open.isAnnounced = true;
    }
    const policy = { provider, settings, limit };
    if (open.room && isDeepStrictEqual(open.room.policy, policy)) return open.room;
    await open.room?.close();
    return (open.room = new Room(this.options, policy, link));
  }

  /** Makes room for the prompt and then logs it, so that what it refers to is not compacted before the model sees it. */
  async #deliver(link: TurnLink, room: Room, { prompt, isPlanMode }: TurnRequest): Promise<string> {
    await room.make({ sent: prompt.sent, images: prompt.images.length });
    const eventId = randomUUID();
    const kept = await changeSession(this.options.ref, () => link.thread.call('keep', prompt));
    link.signal.throwIfAborted();
    await link.append(events.userMessage(eventId, kept, isPlanMode));
    link.listener.onDelivered();
    return eventId;
  }

  async #answer(link: TurnLink, room: Room, { cwd, addedFolders }: TurnRequest, eventId: string): Promise<void> {
    const capture = beginCapture(this.options.environment, this.options.ref, {
      eventId,
      folders: [cwd, ...addedFolders],
    });
    try {
      await runSteps(link, room, new CallRunner(link, capture, this.#granted));
    } catch (error) {
      const cause = error instanceof ModelFailed ? error.failure : undefined;
      const { provider } = room.policy;
      const said = this.#streamed.trim() ? [events.partialReply(redact(this.#streamed, provider), provider.model)] : [];
      const ending = link.signal.aborted
        ? [...said, events.abort()]
        : [events.failure(cause?.kind ?? 'agent', redact(explain(error), provider), cause?.status)];
      // The log may be what failed, and then the first cause is the one to tell.
      await link.append(...ending).catch(() => {});
      throw error;
    } finally {
      await capture.end().catch((error) => link.listener.onNotice(explain(error)));
    }
  }

  async release(): Promise<void> {
    const open = this.#open;
    if (!open) return;
    this.#open = undefined;
    if (this.#command) killTree(this.#command.pid);
    this.#hear({ kind: 'process', pid: undefined });
    open.thread.stop();
    await Promise.resolve(open.room?.close()).finally(open.unlock);
  }
}
