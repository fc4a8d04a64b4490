import type { CountTokens } from '../../base/text/tokens';
import { argumentsText } from '../../events/calls';
import type { Attachment, Entry, ToolCall } from '../../events/entry';
import type { Span } from '../../events/record';
import { isClaude } from './models';

export type ReadEntry = (span: Span) => Entry | undefined;

/** One message as the model gets it. */
export type Message =
  | { role: 'user'; text: string; attachments: Attachment[] }
  | { role: 'assistant'; text: string; calls: ToolCall[]; reasoning?: string; outputTokens?: number }
  | { role: 'tool'; callId: string; text: string; ok: boolean; attachments: Attachment[] };

export function modelMessageOf(entry: Entry): Message | undefined {
  switch (entry.kind) {
    case 'prompt': {
      const { text, attachments } = entry.trimmed ?? { text: entry.sent, attachments: entry.attachments };
      return { role: 'user', text, attachments };
    }
    case 'reply':
      return {
        role: 'assistant',
        text: entry.text,
        calls: entry.calls,
        reasoning: entry.reasoning,
        outputTokens: entry.outputTokens,
      };
    case 'callEnd': {
      const { text, attachments } = entry.trimmed ?? { text: entry.text, attachments: entry.images };
      if (entry.byUser)
        return { role: 'user', text: `The user ran a shell command. Its output:\n${text}`, attachments: [] };
      return { role: 'tool', callId: entry.callId, text, ok: entry.ok, attachments };
    }
    default:
      return undefined;
  }
}

export const MESSAGE_TOKENS = 4;
export const IMAGE_TOKENS = 1105;
const CLAUDE_IMAGE_TOKENS = 750;
const RESULT_TOKENS = 5;
/** What the calls of one reply cost beside their text. */
const [ONE_CALL_TOKENS, SEVERAL_CALLS_TOKENS] = [4, 24];

export const isImage = ({ type, assetId, path }: Attachment): boolean =>
  Boolean(assetId) || type === 'blob' || type === 'image' || /\.(?:png|jpe?g|gif|webp)$/i.test(path ?? '');

export const imagesIn = (message: Message): number =>
  message.role === 'assistant' ? 0 : message.attachments.filter(isImage).length;

export interface Scale {
  count: CountTokens;
  /** The model as which Copilot counts. With none, it is a plain count of what a provider is sent. */
  model: string | undefined;
  factor: number;
}

/** A call as Copilot spells it out for counting. */
function callText(call: ToolCall, model: string | undefined): string {
  const [id, name, args] = [call.callId, call.name, argumentsText(call)];
  if (!isClaude(model)) return `${id}[${name}(${args})]`;
  return JSON.stringify({ id, type: 'function', function: { name, arguments: args } });
}

/**
 * What a message adds to Copilot's figure. On Claude a reply costs its output tokens. Elsewhere its reasoning counts
 * twice, since only a digest of it is logged.
 */
export function weigh(message: Message, { count, model, factor }: Scale): number {
  const scaled = (...parts: number[]) => parts.reduce((sum, tokens) => sum + Math.ceil(factor * tokens), 0);
  const images = imagesIn(message) * (isClaude(model) ? CLAUDE_IMAGE_TOKENS : IMAGE_TOKENS);
  switch (message.role) {
    case 'user': {
      const listings = message.attachments.map((attachment) => attachment.listing ?? '').join('');
      const selected = message.attachments.reduce((sum, it) => sum + (isImage(it) ? 0 : (it.bytes ?? 0) / 4), 0);
      return scaled(MESSAGE_TOKENS, count(message.text), count(listings), selected) + images;
    }
    case 'tool':
      return scaled(RESULT_TOKENS, count(message.text), count(message.callId)) + images;
    case 'assistant': {
      const { text, calls, reasoning = '', outputTokens } = message;
      if (isClaude(model) && outputTokens) return outputTokens;
      const frame = MESSAGE_TOKENS + ([0, ONE_CALL_TOKENS][calls.length] ?? SEVERAL_CALLS_TOKENS);
      const asked = scaled(...calls.map((call) => count(callText(call, model))));
      return scaled(frame, count(text), model ? 2 * count(reasoning) : 0) + asked;
    }
  }
}
