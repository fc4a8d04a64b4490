import { randomUUID } from 'node:crypto';
import type { Fields } from '../../../base/fields';
import type { NewEvent } from '../../../events/encode';
import { PRODUCER, type ToolCall } from '../../../events/entry';
import { baseName } from '../../../events/paths';
import type { Usage } from '../../../model/usage';
import type { ToolResult } from '../../tools/tool';
import type { AgentService } from './agent.worker';
import type { Reply } from './stream';
import { reasoningBlocksOf } from './thoughts';

const draft = (type: string, data: Fields): NewEvent => ({ type, data });

/** Copilot expects an object, also where the model sent something else. */
const loggedArguments = ({ args }: ToolCall) => (typeof args === 'string' ? { unreadable: args } : args);

type Figures = { limit?: number; toolTokens: number };

/** It carries the figures that the gauge needs before any reply has recorded them. */
export const systemMessage = (content: string, variables: Figures): NewEvent =>
  draft('system.message', { role: 'system', content, metadata: { promptVersion: PRODUCER, variables } });

export const modelChange = (newModel: string, previousModel?: string): NewEvent =>
  draft('session.model_change', { newModel, previousModel });

export function userMessage(id: string, prompt: ReturnType<AgentService['keep']>, isPlanMode: boolean): NewEvent {
  const images = prompt.images.map(({ original, ...image }) => ({
    type: 'file',
    displayName: `@${baseName(original)}`,
    ...image,
  }));
  return {
    id,
    ...draft('user.message', {
      content: prompt.text,
      transformedContent: prompt.sent === prompt.text ? undefined : prompt.sent,
      attachments: [...prompt.attachments, ...images],
      agentMode: isPlanMode ? 'plan' : undefined,
    }),
  };
}

export const stepStart = (step: number): NewEvent => draft('assistant.turn_start', { turnId: String(step) });
export const stepEnd = (step: number): NewEvent => draft('assistant.turn_end', { turnId: String(step) });

export const usageRecord = (usage: Usage, model: string, figures: Figures): NewEvent =>
  draft('session.usage_record', {
    usage: {
      model,
      ...usage,
      apiCallId: `${PRODUCER}-${randomUUID()}`,
      maxPromptTokens: figures.limit,
      toolTokenCount: figures.toolTokens,
    },
  });

export function assistantMessage({ text, reasoning, calls, thoughts }: Reply, model: string): NewEvent {
  const toolRequests = calls.map((call) => ({
    toolCallId: call.callId,
    name: call.name,
    arguments: loggedArguments(call),
    type: 'function',
  }));
  return draft('assistant.message', {
    messageId: randomUUID(),
    model,
    content: text,
    toolRequests,
    reasoningText: reasoning || undefined,
    reasoningBlocks: thoughts && reasoningBlocksOf(thoughts),
  });
}

export function replyEvents(reply: Reply & Usage, model: string, figures: Figures): NewEvent[] {
  const { text, reasoning, calls, thoughts, cutShort, ...usage } = reply;
  return [usageRecord(usage, model, figures), assistantMessage(reply, model)];
}

export const callStart = (call: ToolCall): NewEvent =>
  draft('tool.execution_start', { toolCallId: call.callId, toolName: call.name, arguments: loggedArguments(call) });

export const callEnd = (
  { callId }: ToolCall,
  { ok, text, detail, exitCode, edited, isRefused }: ToolResult,
): NewEvent =>
  draft('tool.execution_complete', {
    toolCallId: callId,
    success: ok,
    ...(ok
      ? { result: { content: text, detailedContent: detail } }
      : { error: { message: text, code: isRefused ? 'rejected' : 'failure' } }),
    shellExecution: exitCode === undefined ? undefined : { exitCode },
    fileEdits: edited && [edited],
  });

export const permissionAsked = (requestId: string, { callId }: ToolCall, request: Fields): NewEvent =>
  draft('permission.requested', { requestId, permissionRequest: { ...request, toolCallId: callId } });

export const permissionAnswered = (requestId: string, { callId }: ToolCall, isAllowed: boolean): NewEvent =>
  draft('permission.completed', {
    requestId,
    toolCallId: callId,
    result: { kind: isAllowed ? 'approved' : 'denied-interactively-by-user' },
  });

/** What had streamed of a reply when it was cancelled. */
export const partialReply = (content: string, model: string): NewEvent =>
  draft('assistant.message', { messageId: randomUUID(), model, content, toolRequests: [] });

export const abort = (): NewEvent => draft('abort', { reason: 'user_initiated' });

export const failure = (errorType: string, message: string, statusCode?: number): NewEvent =>
  draft('session.error', { errorType, message, statusCode });

export const warning = (message: string): NewEvent => draft('session.warning', { warningType: 'model', message });
