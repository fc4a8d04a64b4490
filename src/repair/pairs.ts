import { fieldsOf, listOf } from '../base/fields';
import { type FindingSink, LEFT_ALONE } from './findings';
import { dataOf, eventOf, type Line, lineBeside, rewriteData, uuidOf } from './line';

const NO_RESULT = 'The call was interrupted, or its result was lost.';

/** A reply with calls, and all that follows it up to the next message. */
interface PairEvent {
  reply: Line;
  /** Missing results go after this. */
  last: Line;
  isAborted: boolean;
  isOver: boolean;
}

interface Call {
  /** Differs from the logged id if that was missing or taken. */
  id: string;
  loggedId: string;
  step: PairEvent;
  isStarted?: boolean;
  isAnswered?: boolean;
}

/** Sees to it that each call of the main agent has an id of its own, and one result before the next message. */
class Pairing {
  readonly #calls: Call[] = [];
  /** By logged id: those of the latest reply that used it. */
  readonly #latest = new Map<string, Call[]>();
  readonly #strays = new Map<string, Line>();
  readonly #moved = new Set<Line>();
  readonly #added = new Map<Line, Line[]>();
  #step?: PairEvent;

  constructor(private readonly notes: FindingSink) {}

  push(line: Line): void {
    if (line.type === 'user.message' || line.type === 'assistant.message') {
      if (this.#step) this.#step.isOver = true;
      this.#step = line.callIds.length > 0 && !line.isUnread ? this.#open(line) : undefined;
    } else if (line.type === 'abort' && this.#step) this.#step.isAborted = true;
    else if (line.type === 'tool.execution_start') this.#claim(line, 'isStarted');
    else if (line.type === 'tool.execution_complete') this.#answer(line);
  }

  finish(lines: Line[]): Line[] {
    for (const call of this.#calls)
      if (!call.isAnswered && call.step.isOver && !call.step.isAborted) this.#supplyResult(call);
    for (const line of this.#strays.values())
      if (!line.isUnread && dataOf(line).isUserRequested !== true)
        this.notes.remarks.push({
          at: line,
          kind: 'stray-result',
          cause: 'This result answers no open call.',
          remedy: LEFT_ALONE,
        });
    return lines.flatMap((line) => (this.#moved.has(line) ? [] : [line, ...(this.#added.get(line) ?? [])]));
  }

  #open(reply: Line): PairEvent {
    const step = { reply, last: reply, isAborted: false, isOver: false };
    const calls = reply.callIds.map((loggedId, at): Call => {
      const earlier = this.#latest.get(loggedId);
      const id = loggedId && !earlier ? loggedId : `call_${uuidOf(`${reply.id}/${reply.offset}/${at}`)}`;
      const call = { id, loggedId, step };
      if (earlier?.[0]?.step === step) earlier.push(call);
      else this.#latest.set(loggedId, [call]);
      this.#calls.push(call);
      return call;
    });
    if (calls.some(({ id, loggedId }) => id !== loggedId)) {
      const toolRequests = listOf(dataOf(reply).toolRequests).map((request, at) => ({
        ...fieldsOf(request),
        toolCallId: calls[at]?.id,
      }));
      rewriteData(reply, { toolRequests });
      const cause = 'A tool call has no id, or that of an earlier call.';
      this.notes.faults.push({ at: reply, kind: 'call-id', cause, remedy: 'Give it and its result a new one.' });
    }
    return step;
  }

  /** Finds the call that a tool's event is about. If either has lost its id, the first one open in this step is meant. */
  #claim(line: Line, mark: 'isStarted' | 'isAnswered'): Call | undefined {
    const [loggedId = ''] = line.callIds;
    const unnamed = () => {
      const open = this.#step ? this.#calls.slice(-this.#step.reply.callIds.length) : [];
      return open.find((call) => !call[mark] && !(loggedId && call.loggedId));
    };
    const call =
      loggedId && this.#latest.has(loggedId) ? this.#latest.get(loggedId)?.find((known) => !known[mark]) : unnamed();
    if (!call) return undefined;
    call[mark] = true;
    if (call.id !== loggedId && !line.isUnread) {
      rewriteData(line, { toolCallId: call.id });
      if (call.id === call.loggedId)
        this.notes.faults.push({
          at: line,
          kind: 'call-id',
          cause: 'It does not name its call.',
          remedy: 'Name the call that is open.',
        });
    }
    if (!call.step.isOver) call.step.last = line;
    return call;
  }

  #answer(line: Line): void {
    const call = this.#claim(line, 'isAnswered');
    if (!call) this.#strays.set(line.callIds[0] as string, line);
    else if (call.step.isOver && !call.step.isAborted)
      this.#move(line, call, 'A later message comes between this result and its call.');
  }

  #move(result: Line, call: Call, cause: string): void {
    this.#moved.add(result);
    this.#add(result, call);
    this.notes.faults.push({ at: result, kind: 'misplaced-result', cause, remedy: 'Move it to its call.' });
  }

  #add(result: Line, { step }: Call): void {
    const added = this.#added.get(step.last) ?? [];
    added.push(result);
    this.#added.set(step.last, added);
  }

  #supplyResult(call: Call): void {
    const early = this.#strays.get(call.id);
    if (early) {
      this.#strays.delete(call.id);
      this.#move(early, call, 'This result comes before its call.');
      return;
    }
    const { reply } = call.step;
    const data = { toolCallId: call.id, success: false, error: { message: NO_RESULT } };
    const envelope = { id: uuidOf(`${reply.id}/${call.id}`), timestamp: eventOf(reply).timestamp, parentId: reply.id };
    this.#add(lineBeside(reply, { type: 'tool.execution_complete', data, ...envelope }), call);
    const cause = `The tool call ${call.id} has no result, and the conversation goes on.`;
    this.notes.faults.push({
      at: reply,
      kind: 'missing-result',
      cause,
      remedy: 'Add a result which says that it failed.',
    });
  }
}

export function withCallsPaired(lines: Line[], notes: FindingSink): Line[] {
  const pairing = new Pairing(notes);
  for (const line of lines) if (!line.agent) pairing.push(line);
  return pairing.finish(lines);
}
