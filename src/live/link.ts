import { EventEmitter } from 'node:events';
import { UserError } from '../base/errors';
import { fieldsOf, optionalText, positive } from '../base/fields';
import { listSome } from '../base/text/format';
import { oneLine } from '../base/text/inert';
import { mask } from '../base/text/mask';
import type { SessionRef } from '../store/home/layout';
import type { ContextUse } from '../store/index/gauge';
import { firstOf } from '../store/index/models';
import { Channel } from './channel';
import { type LiveEvent, type Method, PARTS, type Part, type PartState, type Pending, type Requests } from './protocol';

const ABILITIES: Record<Method, string> = {
  send: 'send a prompt',
  withdraw: 'take back a queued prompt',
  stop: 'stop a turn',
  context: 'read its context figures',
  compact: 'compact',
  reply: 'answer a question',
  permit: 'answer a permission question',
};

export const describeMissing = (methods: readonly Method[]): string =>
  `This Copilot CLI has no method with which ctxdeck could ${new Intl.ListFormat('en', { type: 'disjunction' }).format(methods.map((method) => ABILITIES[method]))}. Use its own terminal for that.`;

/** The connection to the Copilot that has one session open. It may come and go, as over a `/restart`. */
export class Link extends EventEmitter<{ change: []; event: [LiveEvent] }> {
  readonly #channels: Partial<Record<Part, Channel>> = {};

  constructor(readonly ref: SessionRef) {
    super();
  }

  /** Opens the channels that are not open. It never rejects. */
  async connect(): Promise<void> {
    const listener = { onChange: () => this.emit('change'), onEvent: (event: LiveEvent) => this.emit('event', event) };
    for (const part of PARTS)
      if (this.#channels[part]?.isClosed ?? true) this.#channels[part] = Channel.open(this.ref, part, listener);
    await Promise.all(PARTS.map((part) => this.#channels[part]?.settled));
  }

  /** Undefined while it is not connected. */
  get state(): PartState | undefined {
    return this.#channels.session?.state;
  }

  get missing(): Method[] {
    return PARTS.flatMap((part) => this.#channels[part]?.state?.missing ?? []);
  }

  /** The questions that can be answered from here. */
  get pending(): Pending[] {
    return [
      ...((this.can('permit') && this.#channels.permissions?.state?.pending) || []),
      ...((this.can('reply') && this.state?.pending) || []),
    ];
  }

  #channelFor(method: Method): Channel | undefined {
    return this.#channels[method === 'permit' ? 'permissions' : 'session'];
  }

  can(method: Method): boolean {
    return this.#channelFor(method)?.state?.missing.includes(method) === false;
  }

  async request<Name extends Method>(
    method: Name,
    params: Parameters<Requests[Name]>[0],
  ): Promise<ReturnType<Requests[Name]>> {
    const channel = this.#channelFor(method);
    if (!channel?.state) throw new UserError('That Copilot is no longer connected.');
    try {
      return (await channel.request(method, params)) as ReturnType<Requests[Name]>;
    } catch (error) {
      throw this.missing.includes(method) ? new UserError(describeMissing([method])) : error;
    }
  }

  /** The commands that run in the background, in words. Empty if there are none. */
  get background(): string {
    return listSome(
      (this.state?.background ?? []).map(({ command }) => `\`${oneLine(mask(command), 60)}\``),
      3,
    );
  }

  /** Ends the turn or, if none is running, the commands in the background. It gives what to tell the user. */
  async stop(): Promise<string> {
    const { background } = this;
    if (!this.state?.isBusy) {
      if (!background) throw new UserError('No turn is running in this session.');
      await this.request('stop', { tasks: this.state?.background?.map(({ id }) => id) });
      return `Stopped ${background}.`;
    }
    await this.request('stop', {});
    return `Stopped the turn.${this.background && ` Still running in the background: ${this.background}. Stop again to end that.`}`;
  }

  /** The figures of Copilot's own `/context`. Undefined if it has none yet, or cannot give them. */
  async context(): Promise<ContextUse | undefined> {
    const info = fieldsOf(await this.request('context', {}).catch(() => undefined));
    const used = positive(info.totalTokens);
    if (!used) return undefined;
    return {
      used,
      system: positive(info.systemTokens) ?? 0,
      tools: positive(info.toolDefinitionsTokens) ?? 0,
      messages: positive(info.conversationTokens) ?? 0,
      estimated: false,
      model: optionalText(info.modelName),
      loggedLimit: firstOf({ copilot: positive(info.promptTokenLimit) }),
    };
  }

  close(): void {
    for (const part of PARTS) this.#channels[part]?.close();
  }
}

/** Runs `work` with a link to the session's Copilot. If there is none, the link has no state and can do nothing. */
export async function withLink<T>(ref: SessionRef, work: (link: Link) => Promise<T>): Promise<T> {
  const link = new Link(ref);
  try {
    await link.connect();
    return await work(link);
  } finally {
    link.close();
  }
}
