import { fieldsOf, textOf } from '../base/fields';
import { commandOf, fileOperationOf, hasFailed, patchOf, subjectOf } from '../events/calls';
import { type Entry, type EntryOf, startsTurn, type ToolCall } from '../events/entry';
import { pathKey, resolveLogged } from '../events/paths';
import { DigestFold } from '../store/index/digest';

export interface TurnText {
  turn: number;
  text: string;
}

/** A call of the main agent. */
export interface RecentCall {
  turn: number;
  call: ToolCall;
  cwd: string;
  result?: EntryOf<'callEnd'>;
}

export interface CallOutcome {
  turn: number;
  call: ToolCall;
  cwd: string;
  result: { offset: number; length: number };
  exitCode?: number;
}

export interface EarlierSummary extends TurnText {
  eventId: string;
}

const RECENT_STEPS = 6;
const KEPT_REMARKS = 200;

/** Calls with a key in common try the same thing, so the success of one resolves the failure of another. */
function attemptKeys(call: ToolCall, cwd: string): string[] {
  const command = commandOf(call);
  if (command) return [`run ${command.trim().replace(/\s+/g, ' ')}`];
  const operation = fileOperationOf(call);
  const patched = patchOf(call)?.match(/(?<=^\*\*\* \w+ File: ).*\S/gm) ?? [];
  const files = operation ? [textOf(fieldsOf(call.args).path)] : patched;
  const verb = operation === 'view' ? 'read' : 'change';
  if (files.length > 0) return files.map((file) => `${verb} ${pathKey(resolveLogged(cwd, file))}`);
  return [`${call.name} ${subjectOf(call, cwd)}`];
}

/** A task in the background only says that it has begun. Its report is read later. */
const isReport = ({ name, args }: ToolCall) =>
  name === 'read_agent' || (name === 'task' && fieldsOf(args).mode !== 'background');

/** Moves the key to the end, so that the map stays in the order of last use. */
function setLast<V>(map: Map<string, V>, key: string, value: V): void {
  map.delete(key);
  map.set(key, value);
}

/** What the model has seen since the session began, or since its context was last cleared. */
export class Observations {
  readonly prompts: (TurnText & {
    human: boolean;
    replayable: boolean;
    isFlawed: boolean;
    attached: string[];
    calls: number;
  })[] = [];
  /** The last message of each turn. */
  readonly closings: TurnText[] = [];
  /** The newest of the messages before those. */
  remarks: TurnText[] = [];
  readonly failures = new Map<string, CallOutcome>();
  readonly commands = new Map<string, CallOutcome>();
  /** The user's answers to the model's questions. */
  readonly answers: CallOutcome[] = [];
  /** What sub-agents handed back. */
  readonly reports = new Map<string, CallOutcome>();
  readonly reads = new Map<string, { path: string; turn: number }>();
  readonly summaries: EarlierSummary[] = [];
  steps: RecentCall[] = [];
  /** How the conversation ends. */
  ending: { kind: 'prompt' | 'calls' | 'reply' | 'abort' | 'error'; text?: string } = { kind: 'reply' };
  /** The length of all its prompts, replies and results. */
  characters = 0;

  /** `since` counts the turns and the file changes that came before. */
  constructor(readonly since = { turns: 0, changes: 0 }) {}
}

/** The material of a ledger. It comes from the original events, whatever has been compacted since. */
export class HistoryFold {
  readonly index = new DigestFold();
  seen = new Observations();
  readonly #open = new Map<string, RecentCall>();

  get turn(): number {
    return this.index.digest.turns.length;
  }

  get cwd(): string {
    return this.index.digest.facts.cwd ?? '';
  }

  push(entry: Entry): void {
    this.index.push(entry);
    const { seen, turn } = this;
    if (entry.agent) return;
    switch (entry.kind) {
      case 'prompt':
        this.#addPrompt(entry);
        break;
      case 'reply':
        seen.characters += entry.text.length;
        seen.ending = { kind: entry.calls.length > 0 ? 'calls' : 'reply' };
        this.#addMessage(entry.text);
        for (const call of entry.calls) this.#addCall(call);
        break;
      case 'callStart':
        if (!this.#open.has(entry.call.callId)) this.#addCall(entry.call);
        break;
      case 'callEnd':
        this.#addResult(entry);
        break;
      case 'abort':
        seen.ending = { kind: 'abort' };
        break;
      case 'error':
        seen.ending = { kind: 'error', text: entry.text };
        break;
      case 'compactionEnd':
        if (entry.ok && entry.summary) seen.summaries.push({ turn, text: entry.summary, eventId: entry.id });
        break;
      case 'cleared':
        this.seen = new Observations({ turns: turn, changes: this.index.digest.changes.length });
        break;
    }
  }

  #addPrompt(entry: EntryOf<'prompt'>): void {
    const { seen, turn } = this;
    const { text, human, replayable = false } = entry;
    seen.characters += entry.sent.length;
    const attached = entry.attachments.map((attachment) => attachment.path ?? attachment.name);
    const isFlawed = entry.mended || text.includes('\ufffd');
    if (human || replayable) seen.prompts.push({ turn, text, human, replayable, isFlawed, attached, calls: 0 });
    if (startsTurn(entry)) seen.ending = { kind: 'prompt' };
  }

  #addMessage(text: string): void {
    const { seen, turn } = this;
    if (!/\S/.test(text)) return;
    if (seen.closings.at(-1)?.turn === turn) seen.remarks.push(seen.closings.pop() as TurnText);
    if (seen.remarks.length > KEPT_REMARKS) seen.remarks.shift();
    seen.closings.push({ turn, text });
  }

  #addCall(call: ToolCall): void {
    const { seen, turn, cwd } = this;
    // Autopilot gives its closing message to a tool.
    if (call.name === 'task_complete') this.#addMessage(textOf(fieldsOf(call.args).summary));
    const step = { turn, call, cwd };
    const prompt = seen.prompts.findLast(({ human }) => human);
    if (prompt) prompt.calls++;
    this.#open.set(call.callId, step);
    if (call.name === 'task_complete' || call.name === 'report_intent') return;
    seen.steps.push(step);
    if (seen.steps.length > RECENT_STEPS) seen.steps.shift();
  }

  #addResult(result: EntryOf<'callEnd'>): void {
    const { seen } = this;
    const step = this.#open.get(result.callId);
    this.#open.delete(result.callId);
    seen.characters += result.text.length;
    if (!step) return;
    step.result = result;
    const { call, cwd, turn } = step;
    const keys = attemptKeys(call, cwd);
    const outcome = (): CallOutcome => ({
      turn,
      call,
      cwd,
      result: { offset: result.offset, length: result.length },
      exitCode: result.exitCode,
    });
    if (hasFailed(result)) {
      seen.commands.delete(keys[0] as string);
      setLast(seen.failures, keys[0] as string, outcome());
      return;
    }
    for (const key of keys) seen.failures.delete(key);
    if (call.name === 'task_complete') seen.ending = { kind: 'reply' };
    else if (call.name === 'ask_user') seen.answers.push(outcome());
    else if (isReport(call)) setLast(seen.reports, `${turn} ${keys[0]}`, outcome());
    else if (commandOf(call)) setLast(seen.commands, keys[0] as string, outcome());
    else if (fileOperationOf(call) === 'view') {
      const path = resolveLogged(cwd, textOf(fieldsOf(call.args).path));
      setLast(seen.reads, pathKey(path), { path, turn });
    }
  }
}
