import { editsOf, type FileEdit } from '../../events/edits';
import type { Entry, ToolCall } from '../../events/entry';

export interface CallEdit extends FileEdit {
  call?: ToolCall;
  /** The result's event, and its time. */
  eventId: string;
  time: number;
}

/** The edits in a stretch of a log, each with the call that made it. */
export class EditFold {
  readonly #calls = new Map<string, ToolCall>();
  #asked: ToolCall[] = [];

  constructor(private cwd: string) {}

  push(entry: Entry): CallEdit[] {
    if ((entry.kind === 'start' || entry.kind === 'moved') && !entry.agent) this.cwd = entry.place.cwd ?? this.cwd;
    for (const call of entry.kind === 'reply' ? entry.calls : entry.kind === 'callStart' ? [entry.call] : []) {
      if (!this.#calls.has(call.callId)) this.#asked.push(call);
      this.#calls.set(call.callId, call);
    }
    if (entry.kind !== 'callEnd') return [];
    const call = this.#calls.get(entry.callId);
    this.#calls.delete(entry.callId);
    return editsOf(call, entry, this.cwd).map((edit) => ({ ...edit, call, eventId: entry.id, time: entry.time }));
  }

  /** The calls that were asked for since this was last called, whether or not they finished. */
  takeCalls(): ToolCall[] {
    return this.#asked.splice(0);
  }
}
