import { explain } from '../../../base/errors';
import type { Fields } from '../../../base/fields';
import { mask } from '../../../base/text/mask';
import type { Link } from '../../../live/link';
import type { LiveEvent } from '../../../live/protocol';
import type { Answer, Engine, PreparedPrompt, Question, TurnEnd, TurnListener, TurnRequest } from '../../engine';
import { answerLive, liveQuestion } from './questions';
import { LiveTurn } from './turn';

/** What a connected Copilot is doing, whoever sent the prompt. */
export interface LiveState {
  isBusy: boolean;
  isCompacting: boolean;
  /** The commands that run in the background, in words. */
  background: string;
  /** Copilot's own queue. */
  queue: string[];
  question?: Question;
}

export interface LiveHost {
  /** `runTurn` waits for the turn's end. Otherwise the turn is Copilot's once it has the prompt, and outlasts ctxdeck. */
  followsTurns: boolean;
  cwd(): string;
  onChange(): void;
  onOutput(callId: string, tail: string): void;
  onFailure(text: string): void;
  /** Copilot has dropped these from its queue, as it does when it is stopped or ends. */
  onUnsent(prompts: string[]): void;
}

/** A prompt that was sent just as a turn ended is logged within this time. */
const DELIVERY_MS = 1000;

const attachmentsOf = ({ attachments, images }: PreparedPrompt): Fields[] => [
  ...attachments.map((attachment) => ({ ...attachment })),
  ...images
    .filter((image) => !attachments.some(({ path }) => path === image.path))
    .map(({ mimeType, base64 }) => ({ type: 'blob', mimeType, data: base64 })),
];

/** The engine that is a Copilot in a terminal of its own. That Copilot holds the lock and writes the log. */
export class LiveEngine implements Engine {
  #question?: Question;
  /** The prompts that Copilot has taken from here and not yet logged, by its ids for them. */
  readonly #handedOver = new Map<string, string>();
  /** So that a question does not come back before Copilot has said that it is over. */
  readonly #answered = new Set<string | undefined>();
  #turn?: LiveTurn;

  constructor(
    readonly link: Link,
    private readonly host: LiveHost,
  ) {
    link.on('change', () => {
      if (!link.state) this.#giveBack([...this.#handedOver.keys()]);
      host.onChange();
    });
    link.on('event', (event) => this.#onEvent(event));
  }

  /** Undefined while no prompt could be sent. A question stays the same object for as long as it is open. */
  get state(): LiveState | undefined {
    const { state } = this.link;
    const pending = this.link.pending.filter(({ id }) => !this.#answered.has(id));
    if (!state || !this.link.can('send')) return undefined;
    const open = pending.find(({ id }) => id === this.#question?.id) ?? pending[0];
    if (open?.id !== this.#question?.id) this.#question = open && liveQuestion(open, this.host.cwd());
    const { isBusy = false, isCompacting = false, queue = [] } = state;
    return {
      isBusy,
      isCompacting,
      background: this.link.background,
      queue: queue.map(({ text }) => text),
      question: this.#question,
    };
  }

  /** The turn that is running is the one that `runTurn` is following. */
  get isInOwnTurn(): boolean {
    return this.#turn?.isRunning ?? false;
  }

  #onEvent(event: LiveEvent): void {
    if (event.kind === 'prompt') this.#handedOver.delete(event.messageId);
    if (event.kind === 'output') this.host.onOutput(event.callId, mask(event.tail));
    if (event.kind !== 'idle') return;
    const waiting = [...this.#handedOver.keys()];
    const isDropped = (id: string) => !this.link.state?.queue?.some(({ messageId }) => messageId === id);
    setTimeout(() => this.#giveBack(waiting.filter(isDropped)), DELIVERY_MS).unref();
  }

  #giveBack(messageIds: string[]): void {
    const prompts = messageIds.flatMap((id) => this.#handedOver.get(id) ?? []);
    for (const id of messageIds) this.#handedOver.delete(id);
    if (prompts.length === 0) return;
    if (this.host.followsTurns) this.#turn?.drop();
    else this.host.onUnsent(prompts);
  }

  async runTurn({ prompt, isSteering = false, signal }: TurnRequest, listener: TurnListener): Promise<TurnEnd> {
    const turn = (this.#turn = new LiveTurn(this.link, listener));
    try {
      const params = { prompt: prompt.sent, attachments: attachmentsOf(prompt), isSteering };
      const messageId = await this.link.request('send', params);
      turn.sentAs(messageId);
      if (!turn.isDelivered) this.#handedOver.set(messageId, prompt.text);
      return this.host.followsTurns ? await turn.follow(signal) : 'done';
    } finally {
      turn.close();
      this.#turn = undefined;
    }
  }

  answer(question: Question, answer: Answer): void {
    this.#answered.add(question.id);
    answerLive(this.link, question, answer).catch((error) => {
      this.#answered.delete(question.id);
      this.host.onFailure(explain(error));
      this.host.onChange();
    });
    this.host.onChange();
  }

  /** False if the prompt has left Copilot's queue. */
  async unqueue(prompt: string): Promise<boolean> {
    const messageId = this.link.state?.queue?.findLast(({ text }) => text === prompt)?.messageId;
    if (!messageId || !(await this.link.request('withdraw', { messageId }))) return false;
    this.#handedOver.delete(messageId);
    return true;
  }

  /** The session is that Copilot's, so there is nothing to give up. */
  async release(): Promise<void> {}
}
