import { UserError } from '../../../base/errors';
import { mask } from '../../../base/text/mask';
import type { Link } from '../../../live/link';
import type { LiveEvent } from '../../../live/protocol';
import type { TurnEnd, TurnListener } from '../../engine';

/** Picks the turn of one prompt out of all that a connected Copilot does. Make it before the prompt is sent. */
export class LiveTurn {
  isDelivered = false;
  #messageId?: string;
  /** What came before Copilot said which id the prompt has. */
  readonly #early: LiveEvent[] = [];
  #failure?: string;
  #outcome?: TurnEnd | UserError;
  #wake = () => {};

  constructor(
    private readonly link: Link,
    private readonly listener: TurnListener,
  ) {
    link.on('event', this.#onEvent).on('change', this.#onChange);
  }

  get isRunning(): boolean {
    return this.isDelivered && !this.#outcome;
  }

  sentAs(messageId: string): void {
    this.#messageId = messageId;
    for (const event of this.#early.splice(0)) this.#onEvent(event);
  }

  /** A cancel stops this turn, or takes its prompt out of the queue. It leaves anyone else's turn running. */
  async follow(signal: AbortSignal): Promise<TurnEnd> {
    if (!this.isDelivered && this.link.state?.isBusy) this.listener.onStatus('Waiting for the turn that is running.');
    const wake = () => this.#wake();
    signal.addEventListener('abort', wake);
    while (!this.#outcome && !signal.aborted) await new Promise<void>((resolve) => (this.#wake = resolve));
    signal.removeEventListener('abort', wake);
    if (this.#outcome instanceof UserError) throw this.#outcome;
    if (this.#outcome) return this.#outcome;
    if (!this.isDelivered) await this.link.request('withdraw', { messageId: this.#messageId as string });
    if (this.isRunning) await this.link.request('stop', {});
    return 'cancelled';
  }

  drop(): void {
    this.#end(new UserError('Copilot was stopped, or has ended, and the prompt in its queue was not sent.'));
  }

  close(): void {
    this.link.off('event', this.#onEvent).off('change', this.#onChange);
  }

  #end(outcome: TurnEnd | UserError): void {
    this.#outcome ??=
      outcome === 'done' && this.#failure ? new UserError(`Copilot failed: ${mask(this.#failure)}`) : outcome;
    this.#wake();
  }

  readonly #onChange = (): void => {
    if (!this.link.state) this.#end(new UserError('Copilot ended, or left this session, before the turn did.'));
  };

  readonly #onEvent = (event: LiveEvent): void => {
    if (this.#messageId === undefined) this.#early.push(event);
    else if (event.kind === 'prompt' && event.messageId === this.#messageId) {
      this.isDelivered = true;
      this.listener.onStatus(undefined);
      this.listener.onDelivered();
    } else if (this.isRunning) this.#onOwnEvent(event);
  };

  #onOwnEvent(event: LiveEvent): void {
    if (event.kind === 'error') this.#failure = event.text;
    else if (event.kind === 'idle') this.#end(event.wasStopped ? 'cancelled' : 'done');
    // Copilot goes from one queued prompt to the next with no pause.
    else if (event.kind === 'prompt' && !event.isSteering) this.#end('done');
    else if (event.kind === 'reply') {
      this.#failure = undefined;
      this.listener.onText(mask(event.text));
      this.listener.onStreamEnd();
    }
  }
}
