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
  | { role: 'tool'; callId: string; text: string; ok: boolean; images: number };

export function modelMessageOf(entry: Entry): Message | undefined {
  switch (entry.kind) {
    case 'prompt':
      return { role: 'user', text: entry.sent, attachments: entry.attachments };
    case 'reply':
      return {
        role: 'assistant',
        text: entry.text,
        calls: entry.calls,
        reasoning: entry.reasoning,
        outputTokens: entry.outputTokens,
      };
    case 'callEnd':
      if (entry.byUser)
        return { role: 'user', text: `The user ran a shell command. Its output:\n${entry.text}`, attachments: [] };
      return { role: 'tool', callId: entry.callId, text: entry.text, ok: entry.ok, images: entry.images };
    default:
      return undefined;
  }
}

export const MESSAGE_TOKENS = 4;
export const IMAGE_TOKENS = 1100;
const CALL_TOKENS = 15;

export const isImage = ({ assetId, path }: Attachment): boolean =>
  Boolean(assetId) || /\.(?:png|jpe?g|gif|webp)$/i.test(path ?? '');

export const imagesIn = (message: Message): number =>
  message.role === 'user' ? message.attachments.filter(isImage).length : message.role === 'tool' ? message.images : 0;

export interface Scale {
  count: CountTokens;
  model: string | undefined;
  factor: number;
}

/** What a message adds to Copilot's figure. On Claude a reply costs its output tokens, since its thinking is sent again. */
export function weigh(message: Message, { count, model, factor }: Scale): number {
  const scaled = (tokens: number) => Math.round(factor * (tokens + MESSAGE_TOKENS));
  switch (message.role) {
    case 'user': {
      const listings = message.attachments.map((attachment) => attachment.listing ?? '').join('');
      return scaled(count(message.text) + count(listings)) + IMAGE_TOKENS * imagesIn(message);
    }
    case 'tool':
      return scaled(count(message.text) + count(message.callId)) + IMAGE_TOKENS * message.images;
    case 'assistant': {
      if (isClaude(model) && message.outputTokens) return scaled(0) + message.outputTokens;
      const calls = message.calls.reduce(
        (sum, call) => sum + count(call.name) + count(argumentsText(call)) + CALL_TOKENS,
        0,
      );
      return scaled(count(message.text) + calls);
    }
  }
}
