import http from 'node:http';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { listSessions } from '../../src/store/home/layout';
import { eventsOf } from '../support/events';
import { type ModelRequest, scriptedReply } from '../support/providers';
import { ROOT, sandbox } from '../support/sandbox';

export const WIRES = {
  completions: { COPILOT_PROVIDER_TYPE: 'openai', COPILOT_MODEL: 'gpt-4.1' },
  responses: { COPILOT_PROVIDER_TYPE: 'openai', COPILOT_PROVIDER_WIRE_API: 'responses', COPILOT_MODEL: 'gpt-5.5' },
  anthropic: { COPILOT_PROVIDER_TYPE: 'anthropic', COPILOT_MODEL: 'claude-opus-5.5' },
};

/** A user who runs `ctxdeck -p` against a model, each prompt in a new process and all in one session. */
export function userOf(model: { url: string }, variables = {}) {
  const box = sandbox();
  box.useModel(model, variables);
  const session = () => listSessions(box.home)[0];
  const start = (prompt: string, ...flags: string[]) =>
    box.run([...(session() ? [`--resume=${session().id}`] : []), '--allow-all', '--yes', ...flags, '-p', prompt]);
  return {
    box,
    session,
    start,
    async ask(prompt: string, ...flags: string[]) {
      const { stdout, stderr } = await start(prompt, '--json', ...flags);
      return { ...JSON.parse(stdout), stderr };
    },
    logged: (type: string) => eventsOf(session()).flatMap((event) => (event.type === type ? [event.data] : [])),
    /** From now on, minutes of waiting pass in a moment. */
    hurry() {
      const preload = `--require ${JSON.stringify(path.join(ROOT, 'test/support/fast-waits.cjs'))}`;
      box.variables.NODE_OPTIONS = `${box.variables.NODE_OPTIONS ?? ''} ${preload}`;
    },
  };
}

export const sse = (...events: object[]) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');

/** A model whose streams the test writes itself. */
export async function startRawModel(respond: (response: http.ServerResponse, body, index: number) => unknown) {
  const bodies = [];
  const server = http.createServer(async (request, response) => {
    const index = bodies.push(await json(request)) - 1;
    respond(response.setHeader('content-type', 'text/event-stream'), bodies[index], index);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/v1`, bodies };
}

/** Writes the piece again and again, for as long as the client listens. */
export function writeForEver(response: http.ServerResponse, piece: string): void {
  const timer = setInterval(() => response.writableLength < 1e6 && response.write(piece), 5);
  response.on('close', () => clearInterval(timer));
}

/** A request as a prompt cache sees it: the tools, the system prompt and each block, without cache marks. */
export function blocksOf({ tools = [], system = [], messages, input }): string[] {
  const blocks = (messages ?? input).flatMap((message) =>
    Array.isArray(message.content) ? message.content.map((block) => ({ ...message, content: block })) : message,
  );
  const unmarked = (key: string, value: unknown) => (key === 'cache_control' ? undefined : value);
  return [...tools, ...system, ...blocks].map((block) => JSON.stringify(block, unmarked));
}

export const thinkingIn = ({ body }: ModelRequest): string[] =>
  body.messages.flatMap(({ content }) => content).flatMap(({ thinking }) => thinking ?? []);

/**
 * Replies as a Claude model with preserved thinking: each reply thinks, and a request is refused if anything before
 * one of its thinking blocks differs from the request that the block came from.
 */
export function preservingThinking(respond = scriptedReply) {
  const prefixes = new Map<string, string>();
  const refusals: ModelRequest[] = [];
  async function reply(request: ModelRequest) {
    const blocks = blocksOf(request.body);
    const isBroken = blocks.some((block, index) => {
      const { thinking } = JSON.parse(block).content ?? {};
      return thinking && prefixes.get(thinking) !== blocks.slice(0, index).join();
    });
    if (isBroken) {
      refusals.push(request);
      const message = 'Invalid `signature` in `thinking` block. The block is bound to a different conversation.';
      return { status: 400, code: 'invalid_request_error', message };
    }
    const reasoning = `Thought ${prefixes.size}`;
    prefixes.set(reasoning, blocks.join());
    const given = await respond(request);
    return { ...(typeof given === 'string' ? { text: given } : given), reasoning };
  }
  return { reply, refusals };
}
