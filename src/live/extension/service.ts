import { randomUUID } from 'node:crypto';
import net from 'node:net';
import type { Session, SessionEvent } from '@github/copilot-sdk/extension';
import { atBestEffort, messageOf } from '../../base/errors';
import { type Fields, fieldsOf, textOf } from '../../base/fields';
import type { LiveEvent, Method, Part, PartState, Pending } from '../protocol';
import { addressName, readLines, writeLine } from '../protocol';
import { listen } from './listen';

const METHOD_NOT_FOUND = -32601;
/** A client that is this far behind, as when it is suspended, is dropped. It connects again when it wakes. */
const MAX_UNREAD_BYTES = 32_000_000;

export interface Handler {
  /** The methods of Copilot without which it is of no use. */
  needs: string[];
  run(params: Fields): Promise<unknown>;
}

/** One extension's side of the connection. Copilot never waits for it: it only hears events, and makes calls. */
export class Service {
  state: PartState = { pending: [], missing: [] };
  readonly #clients = new Set<net.Socket>();

  constructor(private readonly session: Session) {}

  #find(name: string): unknown {
    return name.split('.').reduce<unknown>((within, key) => fieldsOf(within)[key], this.session.rpc);
  }

  /** Calls a method of Copilot, such as `history.compact`. */
  async call(name: string, params?: object): Promise<Fields> {
    const method = this.#find(name);
    if (typeof method !== 'function')
      throw Object.assign(new Error(`It has no method ${name}.`), { code: METHOD_NOT_FOUND });
    return fieldsOf(await method(params));
  }

  update(changes: Partial<PartState>): void {
    this.state = { ...this.state, ...changes };
    this.#broadcast({ state: this.state });
  }

  tell(event: LiveEvent): void {
    this.#broadcast({ event });
  }

  #broadcast(message: object): void {
    for (const client of this.#clients)
      if (client.writableLength > MAX_UNREAD_BYTES) client.destroy();
      else writeLine(client, message);
  }

  addPending(kind: Pending['kind'], data: Fields): void {
    const id = textOf(data.requestId);
    if (id && !data.resolvedByHook && !this.state.pending.some((open) => open.id === id))
      this.update({ pending: [...this.state.pending, { id, kind, data }] });
  }

  /** Keeps the open questions of these kinds in the state, and passes each event on. */
  follow(kinds: Pending['kind'][], onEvent?: (event: Required<SessionEvent>) => void): void {
    const hear = ({ type, data = {}, agentId = '' }: SessionEvent) => {
      const kind = kinds.find((name) => type === `${name}.requested`);
      if (kind) this.addPending(kind, data);
      const isOver = (open: Pending) =>
        type === 'session.idle' ||
        (type === 'abort' && !agentId) ||
        (type === `${open.kind}.completed` && data.requestId === open.id);
      const { pending } = this.state;
      if (pending.some(isOver)) this.update({ pending: pending.filter((open) => !isOver(open)) });
      onEvent?.({ type, data, agentId });
    };
    this.session.on((event) => atBestEffort(() => hear(event)));
  }

  /** Serves these requests, and no others. Nothing here keeps the process alive once Copilot has gone. */
  async serve(part: Part, handlers: Partial<Record<Method, Handler>>): Promise<void> {
    const table = new Map(Object.entries(handlers) as [Method, Handler][]);
    const missing = [...table].flatMap(([method, { needs }]) =>
      needs.every((name) => this.#find(name)) ? [] : method,
    );
    this.update({ missing });
    const token = randomUUID();
    const server = net.createServer((client) => {
      client.unref().on('error', () => {});
      client.on('close', () => this.#clients.delete(client));
      readLines(client, (message) => {
        if (this.#clients.has(client)) void this.#respond(client, table, message);
        else if (message.token !== token) client.destroy();
        else {
          this.#clients.add(client);
          writeLine(client, { state: this.state });
        }
      });
    });
    server.unref().on('error', () => {});
    await listen(server, addressName(this.session.sessionId, part), token);
  }

  async #respond(client: net.Socket, table: Map<Method, Handler>, { id, method, params }: Fields): Promise<void> {
    try {
      const handler = table.get(method as Method);
      if (!handler) throw new Error('This extension has no such request.');
      writeLine(client, { id, result: await handler.run(fieldsOf(params)) });
    } catch (error) {
      if ((error as Fields | undefined)?.code === METHOD_NOT_FOUND)
        this.update({ missing: [...new Set([...this.state.missing, method as Method])] });
      writeLine(client, { id, error: messageOf(error) });
    }
  }
}

/** Starts an extension. One that cannot run ends quietly, and ctxdeck goes on watching the log. */
export async function runExtension(
  options: { onPermissionRequest?(): Fields },
  start: (service: Service) => Promise<void>,
): Promise<void> {
  try {
    const { joinSession } = await import('@github/copilot-sdk/extension');
    await start(new Service(await joinSession(options)));
  } catch (error) {
    // Copilot keeps this in the extension's log.
    process.stderr.write(`ctxdeck is not connected: ${messageOf(error)}\n`, () => process.exit(0));
  }
}
