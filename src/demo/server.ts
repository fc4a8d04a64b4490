import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fieldsOf, listOf, textOf } from '../base/fields';
import { estimateTokens } from '../base/text/tokens';
import { improvise, NARRATIVE, SCENES, type ScriptLine, WAITING } from './script';
import { billFor } from './story';

const PAUSE_MS = 1100;
const WORD_MS = 75;
const SUMMARY_MS = 2500;
const PIECE = /\s*(?:\p{Script=Han}{1,2}|[^\s\p{Script=Han}]+)/gu;

const contentOf = (content: unknown) =>
  textOf(content) ||
  listOf(content)
    .map((part) => textOf(fieldsOf(part).text))
    .join('');

/** Plays the replies of a prompt in order. It keeps its place itself, since a compaction can take the prompt away. */
class Actor {
  #lines: ScriptLine[] = [];

  next(messages: unknown[]): ScriptLine {
    const last = fieldsOf(messages.at(-1));
    const prompt = contentOf(last.content);
    // This session runs beside the other, so it must not take that one's lines.
    if (last.role === 'user' && prompt.startsWith(WAITING.prompt)) return WAITING.asks;
    if (last.role === 'tool' && contentOf(fieldsOf(messages.at(-2)).content) === WAITING.asks.text)
      return WAITING.thanks;
    if (last.role === 'user' && !prompt.includes('<summary>'))
      this.#lines = [
        ...(Object.entries(SCENES).find(([start]) => prompt.startsWith(start))?.[1] ??
          improvise(prompt.split('\n')[0] ?? '')),
      ];
    return this.#lines.shift() ?? { text: 'That is all that my script has for this.' };
  }
}

/** A chat-completions server on loopback that answers from the script. `pace` scales its pauses. */
export async function startScriptedModel(pace: number): Promise<{ url: string; close(): void }> {
  const actor = new Actor();
  const pause = (ms: number) => sleep(ms * pace, undefined, { ref: false });

  async function answer(request: http.IncomingMessage, response: http.ServerResponse) {
    const body = fieldsOf(await json(request));
    const isSummary = listOf(body.tools).length === 0 || body.tool_choice === 'none';
    const { text, calls = [] }: ScriptLine = isSummary ? { text: NARRATIVE } : actor.next(listOf(body.messages));
    const toolCalls = calls.map(({ name, args }, index) => ({
      index,
      id: `call_${randomUUID().slice(0, 8)}`,
      type: 'function',
      function: { name, arguments: JSON.stringify(args) },
    }));
    const ending = { index: 0, finish_reason: calls.length > 0 ? 'tool_calls' : 'stop' };
    const { inputTokens, outputTokens, cacheReadTokens, copilotUsage } = billFor(
      estimateTokens(JSON.stringify(body)),
      estimateTokens(text),
    );
    const bill = {
      usage: {
        prompt_tokens: inputTokens,
        completion_tokens: outputTokens,
        prompt_tokens_details: { cached_tokens: cacheReadTokens },
      },
      copilot_usage: { total_nano_aiu: copilotUsage.totalNanoAiu },
    };
    await pause(isSummary ? SUMMARY_MS : PAUSE_MS);
    if (!body.stream) {
      const whole = {
        choices: [{ ...ending, message: { role: 'assistant', content: text, tool_calls: toolCalls } }],
        ...bill,
      };
      return void response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(whole));
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const send = (chunk: object) => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    for (const content of isSummary ? [text] : (text.match(PIECE) ?? [])) {
      if (response.destroyed) return;
      send({ choices: [{ index: 0, delta: { content } }] });
      await pause(WORD_MS);
    }
    send({ choices: [{ ...ending, delta: { tool_calls: toolCalls } }], ...bill });
    response.end('data: [DONE]\n\n');
  }

  const server = http.createServer((request, response) => answer(request, response).catch(() => response.destroy()));
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    close: () => server.close().closeAllConnections(),
  };
}
