import { oneLine } from '../../base/text/inert';
import { commandOf } from '../../events/calls';
import { type ChangeKind, countDiff, editsOf } from '../../events/edits';
import { type Entry, type EntryOf, isConversation, type Place, startsTurn, type ToolCall } from '../../events/entry';
import type { DamageKind, Span } from '../../events/record';
import { ContextFold } from './context';

export interface Turn extends Span {
  number: number;
  eventId: string;
  time: number;
  /** The time of its last message or call. */
  endedAt: number;
  /** The start of the prompt, on one line. */
  excerpt: string;
  tokensBefore: number;
}

/** Where a change's diff can be read. */
export type DiffSource =
  | { call?: Span; result: Span; cwd: string }
  /** Paths of saved copies. `null` is a file that did not exist, and undefined one of which there is no copy. */
  | { before: string | null | undefined; after: string | null | undefined }
  /** The same with hashes of blobs, from the capture of the turn with this prompt. */
  | { eventId: string; before: string | null | undefined; after: string | null | undefined };

export interface Change {
  turn: number;
  path: string;
  kind: ChangeKind;
  added: number;
  removed: number;
  by: 'tool' | 'agent' | 'shell';
  source: DiffSource;
  /** Why it may be someone else's, as a clause. */
  doubt?: string;
}

export interface ShellCommand extends Span {
  turn: number;
  excerpt: string;
  ok: boolean;
  exitCode?: number;
}

export interface Compaction extends Span {
  turn: number;
  checkpoint?: number;
}

export interface Flaw extends Span {
  /** `mended` was read whole, from a line that was not valid. */
  kind: DamageKind | 'mended';
}

/** These lists only grow, so a worker can hand them over in parts. */
export interface DigestLists {
  turns: Turn[];
  changes: Change[];
  commands: ShellCommand[];
  compactions: Compaction[];
  flaws: Flaw[];
  /** The rough size of the context after each model call. */
  levels: number[];
}

export interface DigestFacts extends Place {
  /** The program that began the session. */
  producer?: string;
  version?: string;
  startedAt: number;
  lastUsedAt: number;
  modelCalls: number;
  toolCalls: number;
  inputTokens: number;
  outputTokens: number;
}

export interface Digest extends DigestLists {
  facts: DigestFacts;
}

export const emptyDigest = (): Digest => ({
  turns: [],
  changes: [],
  commands: [],
  compactions: [],
  flaws: [],
  levels: [],
  facts: { startedAt: 0, lastUsedAt: 0, modelCalls: 0, toolCalls: 0, inputTokens: 0, outputTokens: 0 },
});

/** A slice keeps its whole parent string alive. A copy does not. */
const excerptOf = (text: string) => Buffer.from(oneLine(text, 160)).toString();

/** Gives equal texts one copy. A long session changes the same few files thousands of times. */
export function stringPool(): (text: string) => string {
  const pool = new Map<string, string>();
  return (text) => pool.get(text) ?? (pool.set(text, text).get(text) as string);
}

/** The index of a whole log: small records with offsets, and no bodies. */
export class DigestFold {
  readonly digest = emptyDigest();
  readonly context = new ContextFold();
  readonly #calls = new Map<string, { call: ToolCall; span: Span }>();
  readonly #shared = stringPool();
  #hasUsageRecords = false;

  push(entry: Entry): void {
    const { digest } = this;
    const { facts, turns } = digest;
    const { offset, length } = entry;
    facts.startedAt ||= entry.time;
    if (entry.time && isConversation(entry)) facts.lastUsedAt = entry.time;
    if (entry.mended) digest.flaws.push({ offset, length, kind: 'mended' });
    if (startsTurn(entry)) {
      const tokensBefore = this.context.roughTokens;
      turns.push({
        offset,
        length,
        number: turns.length + 1,
        eventId: entry.id,
        time: entry.time,
        endedAt: entry.time,
        excerpt: excerptOf(entry.text),
        tokensBefore,
      });
    }
    const turn = turns.at(-1);
    if (turn && isConversation(entry)) turn.endedAt = Math.max(turn.endedAt, entry.time);
    this.context.push(entry);
    switch (entry.kind) {
      case 'start':
        facts.producer ??= entry.producer;
        facts.version ??= entry.version;
        if (entry.place.cwd && !entry.agent) Object.assign(facts, entry.place);
        break;
      case 'moved':
        if (entry.place.cwd && !entry.agent) Object.assign(facts, entry.place);
        break;
      case 'reply':
        facts.modelCalls++;
        if (!this.#hasUsageRecords) facts.outputTokens += entry.outputTokens ?? 0;
        for (const call of entry.calls) this.#calls.set(call.callId, { call, span: { offset, length } });
        if (!entry.agent) digest.levels.push(this.context.roughTokens);
        break;
      case 'callStart':
        this.#calls.set(entry.call.callId, { call: entry.call, span: { offset, length } });
        break;
      case 'callEnd':
        this.#finishCall(entry);
        break;
      case 'usage':
        this.#hasUsageRecords = true;
        facts.inputTokens += entry.inputTokens ?? 0;
        facts.outputTokens += entry.outputTokens ?? 0;
        break;
      case 'compactionEnd':
        if (entry.ok && !entry.agent)
          digest.compactions.push({ offset, length, turn: turns.length, checkpoint: entry.checkpoint });
        break;
      case 'damage':
        digest.flaws.push({ offset, length, kind: entry.damage });
        break;
    }
  }

  #finishCall(entry: EntryOf<'callEnd'>): void {
    const { facts, turns, changes, commands } = this.digest;
    const { call, span } = this.#calls.get(entry.callId) ?? {};
    this.#calls.delete(entry.callId);
    facts.toolCalls++;
    // No spread in what is kept: such an object takes three times the memory.
    const { offset, length, ok, exitCode } = entry;
    const turn = turns.length;
    const cwd = facts.cwd ?? '';
    for (const { path: logged, kind, diff } of editsOf(call, entry, cwd)) {
      const path = this.#shared(logged);
      const { added, removed } = countDiff(diff);
      const source = { call: span, result: { offset, length }, cwd };
      changes.push({ turn, path, kind, added, removed, by: entry.agent ? 'agent' : 'tool', source });
    }
    const command = call && commandOf(call);
    if (command) commands.push({ offset, length, turn, excerpt: excerptOf(command), ok, exitCode });
  }
}

/** The call with this id in an entry that starts it or asks for it. */
export function callIn(entry: Entry | undefined, callId: string): ToolCall | undefined {
  if (entry?.kind === 'callStart') return entry.call;
  return entry?.kind === 'reply' ? entry.calls.find((call) => call.callId === callId) : undefined;
}

/** How many of these spans, which are in file order, start at or before `offset`. For turns, that is the turn's number. */
export function countUpTo(spans: readonly Span[], offset: number): number {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((spans[middle] as Span).offset <= offset) low = middle + 1;
    else high = middle;
  }
  return low;
}
