import type fs from 'node:fs';
import { explain } from '../../base/errors';
import { watchPath } from '../../base/files';
import { plural } from '../../base/text/format';
import type { Thread } from '../../base/threads';
import type { SessionSummary } from '../../store/catalog/summary';
import type { SessionRef } from '../../store/home/layout';
import { shortId } from '../../store/home/layout';
import { fileStamp, statQuietly } from '../../store/home/stamp';
import { countUpTo } from '../../store/index/timeline';
import { Conversation } from '../panes/conversation/conversation';
import { Transcript } from '../panes/conversation/transcript';
import type { SessionCosts } from '../panes/usage/figures';
import type { Viewport } from '../text/block-view';
import type { Block } from '../text/blocks';
import { IndexClient } from './index-client';
import type { SessionService } from './session.worker';

/** For file systems that report no changes. */
const POLL_MS = 1000;

/** The session that the panes show, kept up with its log. */
export class OpenSession {
  summary?: SessionSummary;
  costs?: SessionCosts;
  readonly conversation: Conversation;
  readonly index: IndexClient;
  /** Why the log cannot be read. */
  failure?: string;
  #stamp = '';
  #watcher?: fs.FSWatcher;
  #timer?: NodeJS.Timeout;
  #isDue = false;

  constructor(
    readonly ref: SessionRef,
    readonly thread: () => Thread<SessionService>,
    private readonly onChange: () => void,
  ) {
    const host = { onChange, onFailure: (error: unknown) => this.fail(error) };
    this.conversation = new Conversation(
      new Transcript(ref.log, { ...host, readLargePage: (request) => thread().call('page', ref, request) }),
    );
    this.index = new IndexClient(ref, thread, host);
    this.#stamp = fileStamp(statQuietly(ref.log));
    this.#guarded(() => this.conversation.transcript.moveTo());
  }

  get name(): string {
    return this.summary?.name ?? shortId(this.ref.id);
  }

  get cwd(): string {
    return this.index.view?.cwd || this.summary?.cwd || '';
  }

  /** Why it may need repair. */
  get trouble(): string | undefined {
    const length = this.index.view?.facts.flaws ?? 0;
    return length > 0 ? `the log is damaged in ${plural(length, 'place')}` : this.summary?.trouble;
  }

  /** What the pane has to say about the session's state. */
  get warning(): string | undefined {
    if (this.index.interrupted) return this.index.interrupted;
    return this.trouble && `${this.trouble}: /doctor`;
  }

  /** The turn that an offset is in, once that is known. */
  turnAt(offset: number): number | undefined {
    return this.index.view && countUpTo(this.index.view.turnOffsets, offset);
  }

  showTurn(offset: number): void {
    this.conversation.search = undefined;
    this.conversation.jumpTo(offset);
  }

  /** Brings the conversation in line with its view. False if it needs another frame to finish. */
  settle(view: Viewport, overlay: Block[], isBrief: boolean): boolean {
    if (this.failure) return true;
    Object.assign(this.conversation, { cwd: this.cwd, isLive: Boolean(this.summary?.holders.length), overlay });
    this.#guarded(() => this.conversation.setBrief(isBrief));
    return this.#guarded(() => this.conversation.settle(view)) ?? true;
  }

  /** Watches the log, and begins to index it after `delayMs`. */
  follow(delayMs: number): void {
    const onEvent = () => {
      if (!this.#isDue) setImmediate(() => this.check(true));
      this.#isDue = true;
    };
    this.#watcher = watchPath(this.ref.flat ? this.ref.log : this.ref.dir, onEvent);
    this.#timer = setInterval(() => this.check(), POLL_MS).unref();
    if (delayMs === 0) this.index.update();
    setTimeout(() => this.#timer && this.check(true), delayMs);
  }

  check(isForced = false): void {
    this.#isDue = false;
    const stamp = fileStamp(statQuietly(this.ref.log));
    if (stamp === this.#stamp && !isForced) return;
    this.#stamp = stamp;
    this.failure = undefined;
    this.#guarded(() => this.conversation.transcript.check() || this.conversation.follow());
    this.index.update();
    this.onChange();
  }

  readAhead(): void {
    if (!this.failure) this.#guarded(() => this.conversation.readAhead());
  }

  fail(error: unknown): void {
    this.failure = explain(error);
    this.onChange();
  }

  close(): void {
    this.#watcher?.close();
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.index.close();
  }

  #guarded<T>(read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      this.fail(error);
      return undefined;
    }
  }
}

/** A pane's own state for each session, which is made when it is first asked for. */
export function perSession<T>(make: (session: OpenSession) => T): (session: OpenSession) => T {
  const made = new WeakMap<OpenSession, T>();
  return (session) => made.get(session) ?? (made.set(session, make(session)).get(session) as T);
}
