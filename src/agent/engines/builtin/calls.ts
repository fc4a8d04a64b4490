import { randomUUID } from 'node:crypto';
import { explain, UserError } from '../../../base/errors';
import { mask } from '../../../base/text/mask';
import { commandOf } from '../../../events/calls';
import type { ToolCall } from '../../../events/entry';
import { type After, type Capture, NotSaved } from '../../../rewind/capture/capture';
import type { Answer } from '../../engine';
import { agrees } from '../../engine';
import type { Permission, ToolResult } from '../../tools/tool';
import { saveOrAsk } from '../../unsaved';
import * as events from './events';
import type { TurnContext } from './turn-context';

const REFUSED: ToolResult = {
  ok: false,
  isRefused: true,
  text: 'Permission was refused, so this was not done. Do not try it another way.',
};
const CANCELLED: ToolResult = { ok: false, text: 'The user cancelled the turn before this ran.' };

/** Runs the tool calls of one turn. Each gets exactly one result in the log, also after a cancel. */
export class CallRunner {
  constructor(
    private readonly turn: TurnContext,
    private readonly capture: Capture,
    /** The scopes that the user has allowed for the session. */
    private readonly granted: Set<string>,
  ) {}

  /** Resolves to whether it succeeded. */
  async run(call: ToolCall): Promise<boolean> {
    await this.turn.append(events.callStart(call));
    const result = await this.#resultOf(call);
    await this.turn.append(events.callEnd(call, result));
    return result.ok;
  }

  async #resultOf(call: ToolCall): Promise<ToolResult> {
    const { thread, signal } = this.turn;
    if (signal.aborted) return CANCELLED;
    const { permission, question, file, isCommand } = await thread.call('planCall', call);
    const said = question && (await this.turn.listener.ask(question));
    if (typeof said === 'object') return { ok: true, text: `User responded: ${mask(said.text)}` };
    const answer = permission ? await this.#ask(call, permission) : 'once';
    if (signal.aborted) return CANCELLED;
    if (typeof answer === 'object')
      return { ...REFUSED, text: `The user refused this, and said: ${mask(answer.text)}` };
    if (answer === 'no') return REFUSED;
    const command = commandOf(call);
    const save = () => (file ? this.capture.beforeFiles([file]) : this.capture.beforeCommand(command ?? ''));
    const context = { capture: this.capture, listener: this.turn.listener, granted: this.granted };
    let after: After | undefined;
    try {
      if (file || isCommand) after = await saveOrAsk(save, { command, file }, context);
      return signal.aborted ? CANCELLED : await thread.call('runCall', call.callId);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { ok: false, text: error instanceof NotSaved ? `${REFUSED.text} ${explain(error)}` : explain(error) };
    } finally {
      await after?.();
    }
  }

  async #ask(call: ToolCall, { question, scope, request }: Permission): Promise<Answer> {
    if (this.granted.has(scope)) return 'once';
    const requestId = randomUUID();
    await this.turn.append(events.permissionAsked(requestId, call, request));
    const answer = await this.turn.listener.ask(question);
    if (answer === 'session') this.granted.add(scope);
    await this.turn.append(events.permissionAnswered(requestId, call, agrees(answer)));
    return answer;
  }
}
