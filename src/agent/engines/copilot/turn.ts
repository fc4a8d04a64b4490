import { setTimeout as sleep } from 'node:timers/promises';
import type {
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionUpdate,
  ToolCallUpdate,
} from '@agentclientprotocol/sdk';
import { explain, UserError } from '../../../base/errors';
import { type Entry, isConversation } from '../../../events/entry';
import { beginCapture, type Capture, NotSaved } from '../../../rewind/capture/capture';
import type { EngineOptions, TurnListener, TurnRequest } from '../../engine';
import { OUTPUT_TAIL } from '../../engine';
import { CallCapture } from './call-capture';
import { questionOf } from './permission';
import type { Handlers } from './process';

const LOGGED_WITHIN_MS = 10_000;
const RECHECK_MS = 10;
const ENDS_WITHIN_MS = 3000;

/** Follows one prompt through Copilot's updates and its log, and tells the listener. */
export class CopilotTurn implements Handlers {
  isDelivered = false;
  /** The log has reached a failure, or a reply that calls no tool. */
  hasOutcome = false;
  /** The error that the log ends with. */
  failure?: string;
  /** The text that has streamed since the last tool call. */
  said = '';
  /** A tool was refused, and the model has said nothing since. */
  hasEndedAtRefusal = false;
  /** Why the user refused. ACP has no place for that, so it follows as a prompt. */
  reason?: string;
  /** Aborts if Copilot has not ended the turn soon after a refusal for want of space. On a full disk it never does. */
  readonly overdue = new AbortController();
  #eventId?: string;
  #hasEnded = false;
  readonly #capture: Capture;
  readonly #calls: CallCapture;

  /** `allowed` has the scopes that the user allowed for the session, and grows. */
  constructor(
    { environment, ref }: EngineOptions,
    private readonly request: TurnRequest,
    private readonly listener: TurnListener,
    private readonly allowed: Set<string>,
  ) {
    const folders = [request.cwd, ...request.addedFolders];
    this.#capture = beginCapture(environment, ref, { eventId: () => this.#loggedPrompt(), folders });
    this.#calls = new CallCapture({ capture: this.#capture, listener, granted: allowed }, request.cwd);
  }

  /** Copilot writes its log a moment late, so a quick model's first call can come before the prompt is there. */
  async #loggedPrompt(): Promise<string> {
    for (const deadline = Date.now() + LOGGED_WITHIN_MS; !this.#eventId; await sleep(RECHECK_MS))
      if (Date.now() > deadline || this.#hasEnded) throw new UserError('Copilot has not logged the prompt.');
    return this.#eventId;
  }

  prepare(): Promise<void> {
    return this.#capture.prepare();
  }

  onEntry(entry: Entry): void {
    if (entry.kind === 'error') this.failure = entry.text;
    if (entry.kind === 'reply') this.failure = undefined;
    if (isConversation(entry))
      this.hasOutcome = entry.kind === 'error' || (entry.kind === 'reply' && entry.calls.length === 0);
    if (entry.kind !== 'prompt' || this.isDelivered) return;
    this.isDelivered = true;
    this.#eventId = entry.id;
    this.listener.onDelivered();
  }

  onUpdate(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        if (update.content.type === 'text') this.#onText(update.content.text);
        break;
      case 'agent_thought_chunk':
        if (update.content.type === 'text') this.listener.onReasoning(update.content.text);
        break;
      case 'tool_call':
        this.said = '';
        this.listener.onStreamEnd();
        this.#calls.started(update);
        break;
      case 'tool_call_update':
        if (update.status === 'completed' || update.status === 'failed') this.#calls.finished(update);
        else if (update.content) this.#onOutput(update);
    }
  }

  #onOutput({ toolCallId, content }: ToolCallUpdate): void {
    const texts = (content ?? []).map((part) =>
      part.type === 'content' && part.content.type === 'text' ? part.content.text : '',
    );
    this.listener.onOutput(toolCallId, texts.join('').slice(-OUTPUT_TAIL));
  }

  /** Copilot's own remarks come as if the model had said them. */
  #onText(text: string): void {
    if ((this.#calls.hasOpenCall || this.hasEndedAtRefusal) && text.startsWith('Info: ')) return;
    this.hasEndedAtRefusal = false;
    this.said += text;
    this.listener.onText(text);
  }

  /** Copilot is only ever told "once": after "always" it would no longer wait while a file's state is saved. */
  async onPermission({ toolCall, options }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    const { cwd, addedFolders, signal } = this.request;
    const { question, scope } = questionOf(toolCall, cwd, addedFolders);
    this.#calls.asking(toolCall.toolCallId);
    let answer = this.allowed.has(scope) ? 'once' : await this.listener.ask(question);
    if (answer === 'session') this.allowed.add(scope);
    if (typeof answer === 'object') [this.reason, answer] = [answer.text, 'no'];
    if (answer !== 'no')
      await this.#calls.allowing(toolCall).catch((error) => {
        answer = 'no';
        // The question about running it with no undo has said why.
        if (error instanceof NotSaved) setTimeout(() => this.overdue.abort(), ENDS_WITHIN_MS).unref();
        else this.listener.onNotice(`${question.title}: refused. ${explain(error)}`);
      });
    this.hasEndedAtRefusal ||= answer === 'no';
    const option = options.find(({ kind }) => kind === (answer === 'no' ? 'reject_once' : 'allow_once'));
    if (!option || signal.aborted) return { outcome: { outcome: 'cancelled' } };
    return { outcome: { outcome: 'selected', optionId: option.optionId } };
  }

  async end(isDropped: boolean): Promise<void> {
    this.#hasEnded = true;
    this.listener.onStreamEnd(isDropped);
    await this.#calls.end().catch((error) => this.listener.onNotice(explain(error)));
  }
}
