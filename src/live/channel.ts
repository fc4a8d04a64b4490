import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { atBestEffort, UserError } from '../base/errors';
import { type Fields, isFields, textOf } from '../base/fields';
import { addressFolder } from '../store/home/hold';
import type { SessionRef } from '../store/home/layout';
import type { Address, LiveEvent, Method, Part, PartState } from './protocol';
import { addressName, PROTOCOL, readLines, writeLine } from './protocol';

const GREETS_WITHIN_MS = 3000;
const ANSWERS_WITHIN_MS = 15_000;

export const addressOf = ({ home, id }: SessionRef, part: Part): Address | undefined =>
  atBestEffort(() => JSON.parse(fs.readFileSync(path.join(addressFolder(home), addressName(id, part)), 'utf8')));

/** Nothing is sent to a socket that another user has put where a dead extension's was. */
const isOwnSocket = (socket: string) =>
  process.platform === 'win32'
    ? socket.startsWith('\\\\.\\pipe\\ctxdeck-')
    : path.isAbsolute(socket) && atBestEffort(() => fs.lstatSync(socket).uid) === process.getuid?.();

export interface ChannelListener {
  /** Its state has changed, or it has closed. */
  onChange(): void;
  onEvent(event: LiveEvent): void;
}

/** The socket to one extension. */
export class Channel {
  /** Undefined before its greeting, and once it has closed. */
  state?: PartState;
  /** Resolves when it has greeted, or has closed. */
  readonly settled: Promise<void>;
  readonly #socket: net.Socket;
  readonly #waiting = new Map<unknown, (response: Fields) => void>();
  #lastId = 0;

  /** Undefined if no extension that speaks this protocol has left its address. */
  static open(ref: SessionRef, part: Part, listener: ChannelListener): Channel | undefined {
    const address = addressOf(ref, part);
    return address?.version === PROTOCOL && isOwnSocket(textOf(address.socket))
      ? new Channel(address, listener)
      : undefined;
  }

  private constructor({ socket: where, token }: Address, listener: ChannelListener) {
    const socket = (this.#socket = net.connect({ path: where }).on('error', () => {}));
    const timer = setTimeout(() => socket.destroy(), GREETS_WITHIN_MS);
    this.settled = new Promise<void>((resolve) => {
      readLines(socket, (message) => {
        if (isFields(message.state)) {
          this.state = message.state as unknown as PartState;
          resolve();
          listener.onChange();
        } else if (isFields(message.event)) listener.onEvent(message.event as LiveEvent);
        else this.#waiting.get(message.id)?.(message);
      });
      socket.once('close', () => {
        const wasOpen = this.state;
        this.state = undefined;
        for (const settle of this.#waiting.values()) settle({ error: 'The connection ended before it answered.' });
        resolve();
        if (wasOpen) listener.onChange();
      });
    }).finally(() => clearTimeout(timer));
    writeLine(socket, { token });
  }

  get isClosed(): boolean {
    return this.#socket.destroyed;
  }

  request(method: Method, params: object): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const id = ++this.#lastId;
      const late = { error: 'It does not answer. If it is suspended, it may still do this when it wakes.' };
      // A summary takes as long as the model does.
      const timer = method === 'compact' ? undefined : setTimeout(() => settle(late), ANSWERS_WITHIN_MS);
      const settle = ({ result, error }: Fields) => {
        clearTimeout(timer);
        this.#waiting.delete(id);
        if (error === undefined) resolve(result);
        else reject(new UserError(`Copilot: ${textOf(error)}`));
      };
      this.#waiting.set(id, settle);
      writeLine(this.#socket, { id, method, params });
    });
  }

  close(): void {
    this.#socket.destroy();
  }
}
