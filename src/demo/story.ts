import { randomUUID } from 'node:crypto';
import path from 'node:path';
import * as events from '../agent/engines/builtin/events';
import type { ToolResult } from '../agent/tools/tool';
import type { Fields } from '../base/fields';
import { estimateTokens } from '../base/text/tokens';
import type { NewEvent } from '../events/encode';
import { PROJECT } from './project';

export const MODEL = 'scripted-demo-model';
export const LIMIT = 14_000;
const SYSTEM_TOKENS = 500;
const TOOL_TOKENS = 800;

/** A made-up price, with a cache that holds all but the newest part of the input. */
export function billFor(inputTokens: number, outputTokens: number) {
  const cacheReadTokens = Math.max(0, inputTokens - 1200);
  const totalNanoAiu = 1e6 * (inputTokens - 0.9 * cacheReadTokens + 5 * outputTokens);
  return {
    inputTokens,
    outputTokens,
    cacheReadTokens,
    copilotUsage: { totalNanoAiu: Math.round(totalNanoAiu), tokenDetails: [] },
  };
}

/** Writes the events of a made-up session, with counts that fit its text. */
export class Story {
  readonly drafts: NewEvent[] = [];
  planText?: string;
  checkpoint?: { title: string; summary: string };
  #tokens = SYSTEM_TOKENS + TOOL_TOKENS;

  constructor(private readonly cwd: string) {}

  #add(...drafts: NewEvent[]): this {
    this.drafts.push(...drafts);
    return this;
  }

  #reply(text: string, calls: Parameters<typeof events.callStart>[0][] = []): this {
    const outputTokens = estimateTokens(text + JSON.stringify(calls));
    const reply = { text, reasoning: '', calls, ...billFor(this.#tokens, outputTokens) };
    this.#tokens += outputTokens;
    return this.#add(...events.replyEvents(reply, MODEL, { limit: LIMIT, toolTokens: TOOL_TOKENS }));
  }

  #call(name: string, args: Fields, result: ToolResult, inside = (_callId: string): NewEvent[] => []): this {
    const call = { callId: `call_${randomUUID().slice(0, 8)}`, name, args };
    this.#reply('', [call]);
    this.#tokens += estimateTokens(result.text);
    return this.#add(events.callStart(call), ...inside(call.callId), events.callEnd(call, result));
  }

  ask(content: string): this {
    this.#tokens += estimateTokens(content);
    return this.#add({ type: 'user.message', data: { content } });
  }

  say(text: string): this {
    return this.#reply(text);
  }

  view(...files: string[]): this {
    for (const file of files)
      this.#call('view', { path: path.join(this.cwd, file) }, { ok: true, text: PROJECT[file] ?? '' });
    return this;
  }

  edit(file: string, before: string, after: string): this {
    const args = { path: path.join(this.cwd, file), old_str: before, new_str: after };
    return this.#call('edit', args, { ok: true, text: `File ${args.path} updated with changes.` });
  }

  create(file: string, text: string): this {
    const args = { path: path.join(this.cwd, file), file_text: text };
    return this.#call('create', args, { ok: true, text: `Created file ${args.path}.` });
  }

  run(description: string, command: string, output: string, exitCode = 0): this {
    return this.#call(
      'bash',
      { command, description },
      { ok: true, text: `${output}\n<exited with exit code ${exitCode}>`, exitCode },
    );
  }

  delegate(description: string, findings: string): this {
    const agent = { agentName: 'explore', agentDisplayName: 'Explore agent' };
    return this.#call(
      'task',
      { agent_type: 'explore', description, prompt: description },
      { ok: true, text: findings },
      (toolCallId) => [
        { type: 'subagent.started', data: { toolCallId, ...agent, agentDescription: description } },
        {
          type: 'assistant.message',
          data: { messageId: randomUUID(), content: findings, parentToolCallId: toolCallId },
        },
        { type: 'subagent.completed', data: { toolCallId, ...agent } },
      ],
    );
  }

  compact(title: string, summary: string): this {
    const preCompactionTokens = this.#tokens;
    this.#tokens = SYSTEM_TOKENS + TOOL_TOKENS + estimateTokens(summary);
    this.checkpoint = { title, summary };
    const summaryContent = `${summary}\n<checkpoint_title>${title}</checkpoint_title>`;
    const data = {
      success: true,
      summaryContent,
      checkpointNumber: 1,
      preCompactionTokens,
      postCompactionTokens: this.#tokens,
    };
    return this.#add({ type: 'session.compaction_start', data: {} }, { type: 'session.compaction_complete', data });
  }

  plan(text: string): this {
    this.planText = text;
    return this;
  }

  fail(message: string): this {
    return this.#add(events.failure('rateLimit', message, 429));
  }

  cancel(): this {
    return this.#add(events.abort());
  }
}
