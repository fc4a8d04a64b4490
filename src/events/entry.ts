import type { Fields } from '../base/fields';
import type { DamageKind, Span } from './record';
import type { Saving } from './trimmed';
import type { CallUsage, UsageTotals } from './usage';

/** Names ctxdeck in `session.start`, and begins the `apiCallId` of the model calls that it made itself. */
export const PRODUCER = 'ctxdeck';

export interface ToolCall {
  callId: string;
  name: string;
  /** `apply_patch` takes a string, and every other tool an object. */
  args: Fields | string;
}

export interface Attachment {
  type: string;
  name: string;
  path?: string;
  assetId?: string;
  /** The line that Copilot adds to the prompt for it. */
  listing?: string;
  /** What it adds to a request, if the event holds it or gives its size. */
  bytes?: number;
}

/** What the model gets of a message that was trimmed. The entry's other fields are as they were before. */
export interface Trimmed {
  text: string;
  attachments: Attachment[];
  savings: Saving[];
}

/** Copilot's own count of the context. A part that it did not record is absent. */
export interface Figure {
  total?: number;
  system?: number;
  tools?: number;
  messages?: number;
}

export interface Place {
  cwd?: string;
  gitRoot?: string;
  repository?: string;
  branch?: string;
}

export type EntryBody =
  | { kind: 'start'; place: Place; model?: string; producer?: string; version?: string; isLongContext?: boolean }
  | { kind: 'moved'; place: Place }
  /** `isRouted` is the choice that `auto` made. Here and in `start`, an event that names no tier has no `isLongContext`. */
  | { kind: 'model'; model: string; isLongContext?: boolean; isRouted?: true }
  | { kind: 'system'; text: string; toolTokens?: number; limit?: number }
  /** `text` is what was said and `sent` is what the model got. `human` is false for the system, skills and autopilot. */
  | {
      kind: 'prompt';
      text: string;
      /** As it was logged, and as a compaction repeats it. */
      content: string;
      sent: string;
      attachments: Attachment[];
      human: boolean;
      /** Copilot may repeat it after a compaction. That goes for autopilot's and other agents' prompts too. */
      replayable?: boolean;
      trimmed?: Trimmed;
    }
  | { kind: 'reply'; text: string; reasoning: string; calls: ToolCall[]; model?: string; outputTokens?: number }
  | { kind: 'callStart'; call: ToolCall; byUser: boolean }
  /** `text` is what the model got when the call ended, and `detail` is for display. */
  | {
      kind: 'callEnd';
      callId: string;
      ok: boolean;
      text: string;
      detail: string;
      exitCode?: number;
      /** The user, a rule or a hook did not let it run. */
      isRefused?: true;
      byUser: boolean;
      model?: string;
      images: Attachment[];
      trimmed?: Trimmed;
      fileEdits: { path: string; kind: string }[];
      tokens?: number;
      /** The context as it was before the reply that made this call. */
      contextTokens?: number;
      limit?: number;
    }
  | { kind: 'stepStart' }
  | { kind: 'stepEnd' }
  | { kind: 'permissionAsked'; requestId: string; callId: string; question: string }
  | { kind: 'permissionAnswered'; requestId: string; callId: string }
  /** The provider's counts for one model call. It is logged before the reply that it paid for. */
  | {
      kind: 'usage';
      usage: CallUsage;
      inputTokens?: number;
      toolTokens?: number;
      limit?: number;
      isMainCall: boolean;
      isOurs: boolean;
    }
  | { kind: 'compactionStart'; figure: Figure; limit?: number }
  | {
      kind: 'compactionEnd';
      ok: boolean;
      summary: string;
      error: string;
      usage?: CallUsage;
      checkpoint?: number;
      before?: number;
      after?: number;
      figure: Figure;
      limit?: number;
    }
  | { kind: 'cleared' }
  | { kind: 'agentStart'; callId: string; name: string }
  | { kind: 'abort' }
  | { kind: 'error'; text: string; status?: number }
  | { kind: 'notice'; text: string; topic: string; limit?: number }
  | { kind: 'spent'; totals: UsageTotals }
  | { kind: 'shutdown'; figure: Figure; model?: string; totals: UsageTotals }
  /** `text` is what is left of a message that was cut short. */
  | { kind: 'damage'; damage: DamageKind; text: string }
  | { kind: 'other'; type: string };

/** An event with its fields checked, the same for every Copilot version. */
export type Entry = Span &
  EntryBody & {
    id: string;
    /** Epoch milliseconds, or 0 if unknown. */
    time: number;
    /** Set on a sub-agent's events, which are outside the main context. */
    agent?: string;
    mended: boolean;
  };

export type EntryOf<K extends Entry['kind']> = Extract<Entry, { kind: K }>;

/** A prompt that a person typed starts a turn. */
export const startsTurn = (entry: Entry): entry is EntryOf<'prompt'> & { human: true } =>
  entry.kind === 'prompt' && entry.human && !entry.agent;

const CONVERSATION: ReadonlySet<Entry['kind']> = new Set(['prompt', 'reply', 'callStart', 'callEnd', 'abort', 'error']);

export const isConversation = (entry: Entry): boolean => CONVERSATION.has(entry.kind);
