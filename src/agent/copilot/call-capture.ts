import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { fieldsOf } from '../../events/fields';
import type { After, Capture } from '../../rewind/capture';
import { filesOf, isEdit } from './permission';

const HARMLESS: readonly unknown[] = ['read', 'search', 'fetch', 'think', 'switch_mode'];

interface OpenCall {
  mayChangeFiles: boolean;
  /** Its arguments name the one file that it writes. A patch may touch more than its question names. */
  isOneFile: boolean;
  afters: After[];
}

/**
 * Saves file states around Copilot's tool calls. Copilot waits only where it asks permission, so that is when a state
 * is saved. What a call that did not ask has changed is found afterwards, by a scan.
 */
export class CallCapture {
  readonly #open = new Map<string, OpenCall>();
  #queue: Promise<unknown> = Promise.resolve();
  #failure: unknown;

  constructor(
    private readonly capture: Capture,
    private readonly cwd: string,
  ) {}

  get hasOpenCall(): boolean {
    return this.#open.size > 0;
  }

  started(call: ToolCallUpdate): void {
    const isOneFile = isEdit(call) && typeof fieldsOf(call.rawInput).path === 'string';
    this.#open.set(call.toolCallId, { mayChangeFiles: !HARMLESS.includes(call.kind), isOneFile, afters: [] });
  }

  /** The call is about to be allowed. If this rejects, it must not run. */
  allowing(asked: ToolCallUpdate): Promise<void> {
    if (!this.#open.has(asked.toolCallId)) this.started(asked);
    const call = this.#open.get(asked.toolCallId) as OpenCall;
    if (!call.mayChangeFiles) return Promise.resolve();
    return this.#inOrder(async () => {
      const files = isEdit(asked) ? filesOf(asked, this.cwd) : [];
      for (const file of files) call.afters.push(await this.capture.beforeFile(file));
      if (!call.isOneFile) call.afters.push(await this.capture.beforeShell());
    });
  }

  /** A refused call changes nothing, so whatever changed meanwhile is not its work. */
  refused(callId: string): void {
    const call = this.#open.get(callId);
    if (call) call.mayChangeFiles = false;
  }

  finished(callId: string): void {
    const call = this.#open.get(callId);
    this.#open.delete(callId);
    if (!call) return;
    this.#inOrder(async () => {
      if (call.mayChangeFiles && call.afters.length === 0)
        call.afters.push(await this.capture.beforeShell({ hasBegun: true }));
      for (const after of call.afters) await after();
    }).catch((error) => {
      this.#failure ??= error;
    });
  }

  /** It rejects if something could not be recorded. */
  async end(): Promise<void> {
    for (const callId of [...this.#open.keys()]) this.finished(callId);
    await this.#queue;
    await this.capture.end();
    if (this.#failure) throw this.#failure;
  }

  #inOrder(work: () => Promise<void>): Promise<void> {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }
}
