import { createHash } from 'node:crypto';
import type { Attachment } from '../../../events/entry';
import type { Model } from '../../../model/language-model';
import type { Provider } from '../../../model/provider';
import { isImage, type Message } from '../../../store/index/messages';
import { isClaude } from '../../../store/index/models';
import type { Tool } from '../../tools/tool';
import type { Image } from './images';
import { splitSystemPrompt } from './system-prompt';
import { isSealed, type ReplyPart, type Thoughts } from './thoughts';

type CallOptions = Parameters<Model['doStream']>[0];
type WireMessage = CallOptions['prompt'][number];
type WireTool = Extract<NonNullable<CallOptions['tools']>[number], { type: 'function' }>;
type ContentOf<Role> = Extract<WireMessage, { role: Role }>['content'];
type WireCall = Extract<ContentOf<'assistant'>[number], { type: 'tool-call' }>;
export type AssistantMessage = Extract<Message, { role: 'assistant' }>;

export interface Conversation {
  provider: Provider;
  system: string;
  tools: Record<string, Tool>;
  messages: readonly Message[];
  /** Those that may be sent. */
  thoughts: ReadonlyMap<Message, Thoughts | undefined>;
  imageOf(attachment: Attachment): Image | undefined;
  /** The provider wants `reasoning_content` on every reply. */
  demandsReasoning: boolean;
}

export interface WireRequest {
  prompt: WireMessage[];
  tools: WireTool[];
  /** The thoughts that it holds. */
  thoughts: Map<AssistantMessage, Thoughts>;
  /** The `prefix` of the thoughts in its reply. */
  prefix?: string;
}

const CACHED = { anthropic: { cacheControl: { type: 'ephemeral' } } };
/** From a mark, Anthropic looks this many blocks back for what it has cached. */
const LOOKBACK_BLOCKS = 20;

function userContent(text: string, attachments: Attachment[], imageOf: Conversation['imageOf']) {
  const notes: string[] = [];
  const images: ContentOf<'user'> = [];
  for (const attachment of attachments) {
    const image = isImage(attachment) && imageOf(attachment);
    if (image) images.push({ type: 'file', mediaType: image.mimeType, data: image.base64 });
    else if (isImage(attachment)) notes.push(`Attached, but not shown to you: ${attachment.path ?? attachment.name}`);
    // Copilot attaches a path, and leaves the reading to the model.
    else if (attachment.path) notes.push(`Attached: ${attachment.path}`);
  }
  return [{ type: 'text' as const, text: [text, ...notes].join('\n').trim() || '(empty)' }, ...images];
}

/** A reply's reasoning, text and calls, in the order that they came. */
function replyContent({ text, reasoning = '' }: AssistantMessage, calls: WireCall[], parts: ReplyPart[] = []) {
  const content: ContentOf<'assistant'> = [];
  const rest = { text, reasoning, calls: [...calls] };
  const sealedItems = new Set(parts.flatMap(({ encryptedContent, itemId }) => (encryptedContent ? itemId : [])));
  const lastText = parts.findLast(({ type }) => type === 'text');
  for (const part of parts) {
    const { type, signature, redactedData, phase, encryptedContent: reasoningEncryptedContent } = part;
    // The responses API refuses an item's id without the reasoning that led to it.
    const itemId = sealedItems.size > 0 ? part.itemId : undefined;
    if (type === 'call') {
      const providerOptions = { google: { thoughtSignature: signature }, openai: { itemId } };
      content.push(...rest.calls.splice(0, 1).map((call) => ({ ...call, providerOptions })));
      continue;
    }
    // Masking a key changes the length of the text.
    const taken = rest[type].slice(0, part === lastText ? undefined : part.length);
    rest[type] = rest[type].slice(taken.length);
    const providerOptions = {
      anthropic: { signature, redactedData },
      openai: { itemId, phase, reasoningEncryptedContent },
    };
    if (type === 'text' ? taken.trim() : isSealed(part) || sealedItems.has(itemId))
      content.push({ type, text: taken, providerOptions });
  }
  if (rest.text.trim()) content.push({ type: 'text', text: rest.text });
  return [...content, ...rest.calls];
}

/** Anthropic caches only up to a mark, and takes four. Copilot puts them on the tools, twice on the system prompt, and at the end. */
function withCacheMarks(system: string, tools: WireTool[], messages: WireMessage[]) {
  const marking = <T extends object>(items: T[], ...marked: number[]) =>
    items.map((item, index) => (marked.includes(index) ? { ...item, providerOptions: CACHED } : item));
  const previousEnd = messages.findLastIndex(({ role }) => role === 'assistant') - 1;
  // After many calls at once, the end of the previous request needs the mark more than the tools do.
  const isFar = messages.slice(previousEnd + 1).flatMap(({ content }): unknown => content).length >= LOOKBACK_BLOCKS;
  const head = splitSystemPrompt(system).map((content): WireMessage => ({ role: 'system', content }));
  return {
    tools: isFar ? tools : marking(tools, tools.length - 1),
    prompt: [...marking(head, 0, 1), ...marking(messages, messages.length - 1, isFar ? previousEnd : -1)],
  };
}

/**
 * The window in the form that every provider accepts, whichever one wrote it: no empty message, and plain, unique call
 * ids. A message's form depends only on those before it, so that each request begins with the whole of the last one.
 */
export function wireRequest(conversation: Conversation): WireRequest {
  const { provider, system, imageOf } = conversation;
  const tools = Object.entries(conversation.tools).map(
    ([name, { description, parameters }]): WireTool => ({
      type: 'function',
      name,
      description,
      inputSchema: parameters,
      strict: provider.wireApi === 'responses' ? false : undefined,
    }),
  );
  // Claude refuses a thinking block once anything before it has changed, as by a compaction or new instructions.
  const isBound = provider.type === 'anthropic' && isClaude(provider.model + provider.wireModel);
  const hash = isBound ? createHash('sha256').update(JSON.stringify([system, tools])) : undefined;
  const prefix = () => hash?.copy().digest('base64url');
  const sentThoughts: WireRequest['thoughts'] = new Map();
  const usedIds = new Set<string>();
  let needsReasoning = conversation.demandsReasoning;
  let unanswered: WireCall[] = [];

  function uniqueId(logged: string): string {
    const id = /^[\w-]{1,40}$/.test(logged) && !usedIds.has(logged) ? logged : `call_ctxdeck_${usedIds.size}`;
    usedIds.add(id);
    return id;
  }

  function replyOf(message: AssistantMessage): WireMessage | undefined {
    const given = conversation.thoughts.get(message);
    const thoughts = given && given.prefix === prefix() ? given : undefined;
    unanswered = message.calls.map(({ callId, name, args }) => ({
      type: 'tool-call',
      toolCallId: uniqueId(callId),
      toolName: name.replace(/[^\w-]/g, '_').slice(0, 64),
      input: typeof args === 'string' ? { input: args } : args,
    }));
    const content = replyContent(message, unanswered, thoughts?.parts);
    if (content.every(({ type }) => type === 'reasoning')) return undefined;
    if (thoughts) sentThoughts.set(message, thoughts);
    needsReasoning ||= Boolean(thoughts?.isReasoningContent);
    // Kimi refuses an empty one.
    const reasoning_content = needsReasoning ? (thoughts?.isReasoningContent && message.reasoning) || ' ' : undefined;
    return { role: 'assistant', content, providerOptions: { openaiCompatible: { reasoning_content } } };
  }

  function formOf(message: Message): WireMessage | undefined {
    if (message.role === 'assistant') return replyOf(message);
    if (message.role === 'user')
      return { role: 'user', content: userContent(message.text, message.attachments, imageOf) };
    const call = unanswered.shift();
    if (!call) return undefined;
    const { toolCallId, toolName } = call;
    const output = { type: message.ok ? 'text' : 'error-text', value: message.text || '(empty)' } as const;
    return { role: 'tool', content: [{ type: 'tool-result', toolCallId, toolName, output }] };
  }

  const messages = conversation.messages.flatMap((message) => {
    const form = formOf(message);
    if (form) hash?.update(JSON.stringify(form));
    return form ?? [];
  });
  const request =
    provider.type === 'anthropic'
      ? withCacheMarks(system, tools, messages)
      : { tools, prompt: [{ role: 'system' as const, content: system }, ...messages] };
  return { ...request, thoughts: sentThoughts, prefix: prefix() };
}
