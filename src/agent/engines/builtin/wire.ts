import type { Attachment } from '../../../events/entry';
import type { Model } from '../../../model/language-model';
import { isImage, type Message } from '../../../store/index/messages';
import type { Image } from './images';
import type { TurnThoughts } from './thoughts';

export type WirePrompt = Parameters<Model['doStream']>[0]['prompt'];
type UserContent = Extract<WirePrompt[number], { role: 'user' }>['content'];

/** Anthropic caches only up to a mark. Other providers do not see it. */
const CACHED = { anthropic: { cacheControl: { type: 'ephemeral' } } };

function userContent(text: string, attachments: Attachment[], imageOf: (attachment: Attachment) => Image | undefined) {
  const notes: string[] = [];
  const images: UserContent = [];
  for (const attachment of attachments) {
    const image = isImage(attachment) && imageOf(attachment);
    if (image) images.push({ type: 'file', mediaType: image.mimeType, data: image.base64 });
    // Copilot attaches a path, and leaves the reading to the model.
    else if (attachment.path) notes.push(`Attached: ${attachment.path}`);
  }
  return [{ type: 'text' as const, text: [text, ...notes].join('\n').trim() || '(empty)' }, ...images];
}

/** The window in the form that every provider accepts, whichever one wrote it: no empty message, and plain, unique call ids. */
export function wirePrompt(
  system: string,
  messages: readonly Message[],
  imageOf: (attachment: Attachment) => Image | undefined,
  turnThoughts: TurnThoughts,
  needsReasoning: boolean,
): WirePrompt {
  const usedIds = new Set<string>();
  const uniqueId = (logged: string) => {
    const id = /^[\w-]{1,40}$/.test(logged) && !usedIds.has(logged) ? logged : `call_ctxdeck_${usedIds.size}`;
    usedIds.add(id);
    return id;
  };
  let unanswered: { toolCallId: string; toolName: string }[] = [];
  const sent = messages.flatMap((message): WirePrompt => {
    if (message.role === 'user')
      return [{ role: 'user', content: userContent(message.text, message.attachments, imageOf) }];
    if (message.role === 'tool') {
      const call = unanswered.shift();
      const output = { type: message.ok ? 'text' : 'error-text', value: message.text || '(empty)' } as const;
      return call ? [{ role: 'tool', content: [{ type: 'tool-result', ...call, output }] }] : [];
    }
    const thoughts = turnThoughts.get(message.calls[0]?.callId);
    const calls = message.calls.map(({ callId, name, args }, index) => ({
      type: 'tool-call' as const,
      toolCallId: uniqueId(callId),
      toolName: name.replace(/[^\w-]/g, '_').slice(0, 64),
      input: typeof args === 'string' ? { input: args } : args,
      providerOptions: { google: { thoughtSignature: thoughts?.signatures[index] } },
    }));
    unanswered = calls.map(({ toolCallId, toolName }) => ({ toolCallId, toolName }));
    const content = [...(message.text.trim() ? [{ type: 'text' as const, text: message.text }] : []), ...calls];
    const thinking = Array.from(thoughts?.blocks.values() ?? [], ({ text, ...anthropic }) => ({
      type: 'reasoning' as const,
      text,
      providerOptions: { anthropic },
    }));
    // Kimi refuses an empty one.
    const reasoning_content = needsReasoning ? thoughts?.content || ' ' : undefined;
    const providerOptions = { openaiCompatible: { reasoning_content } };
    return content.length > 0 ? [{ role: 'assistant', content: [...thinking, ...content], providerOptions }] : [];
  });
  return [
    { role: 'system', content: system, providerOptions: CACHED },
    ...sent.map((message, index) => (index === sent.length - 1 ? { ...message, providerOptions: CACHED } : message)),
  ];
}
