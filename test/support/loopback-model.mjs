// A programmable model on loopback. It runs in plain Node, so benchmarks use it too. providers.ts documents it.
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { WIRES } from './wires.mjs';

const SUMMARY = '<overview>Scripted summary.</overview><checkpoint_title>Scripted title</checkpoint_title>';

export const mayCallTools = ({ tools, tool_choice }) =>
  Boolean(tools?.length) && (tool_choice?.type ?? tool_choice) !== 'none';

/** Each line `CALL <tool> <json>` of the newest prompt is one call, and then comes "Done.". With no tools it is a summary. */
export function scriptedReply({ messages, mayCallTools }) {
  if (!mayCallTools) return SUMMARY;
  const turn = messages.slice(messages.findLastIndex(({ role }) => role === 'user'));
  const script = turn[0].text.includes('<summary>') ? [] : [...turn[0].text.matchAll(/^CALL (\S+) (.*)$/gm)];
  const next = script[turn.filter(({ role }) => role === 'tool').length];
  return next ? { calls: [{ name: next[1], args: next[2] }] } : 'Done.';
}

function describe(incoming, body, wire) {
  const messages = wire.read(body);
  return {
    url: incoming.url,
    headers: incoming.headers,
    body,
    messages,
    text: messages.map(({ text }) => text).join('\n'),
    tools: (body.tools ?? []).map((tool) => tool.function?.name ?? tool.name),
    mayCallTools: mayCallTools(body),
    tokens: Math.ceil(Buffer.byteLength(JSON.stringify(body)) / 4),
  };
}

let callCount = 0;

async function answer(response, wire, request, given) {
  const { text = [], calls = [], inputTokens = request.tokens, ...how } = given;
  const pause = (ms) => ms && sleep(ms, undefined, { ref: false });
  const sendJson = (status, value) =>
    response.writeHead(status, { 'content-type': 'application/json', ...how.headers }).end(JSON.stringify(value));
  await pause(how.delayMs);
  if (how.status) {
    const error = { type: how.code ?? 'error', code: how.code, message: how.message ?? 'Scripted failure' };
    return sendJson(how.status, how.body ?? { type: 'error', error });
  }
  const reply = {
    pieces: [text].flat().filter(Boolean),
    calls: calls.map(({ name, args = {}, signature, id = `call_${Date.now()}_${++callCount}` }) => ({
      id,
      name,
      signature,
      json: typeof args === 'string' ? args : JSON.stringify(args),
    })),
    reasoning: how.reasoning,
    reasoningField: how.reasoningField,
    isCutOff: how.isCutOff,
    model: request.body.model,
    input: inputTokens ?? undefined,
    output: 10,
    bill: how.credits && { total_nano_aiu: how.credits * 1e9, token_details: [] },
  };
  if (!request.body.stream) return how.broken ? response.destroy() : sendJson(200, wire.whole(reply));
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const event of wire.stream(reply).slice(0, how.broken ? -2 : undefined)) {
    if (response.destroyed) return;
    await new Promise((resolve) => response.write(event, resolve));
    await pause(how.gapMs);
  }
  if (how.broken === 'reset') response.destroy();
  else if (how.broken !== 'hang') response.end();
}

export async function serveModel(respond = scriptedReply, port = 0) {
  const requests = [];
  const server = http.createServer(async (incoming, response) => {
    const wire = Object.entries(WIRES).find(([end]) => incoming.url.split('?')[0].endsWith(end))?.[1];
    const body = wire && (await json(incoming).catch(() => undefined));
    if (!body) return response.writeHead(404).end();
    const request = describe(incoming, body, wire);
    const index = requests.push(request) - 1;
    const reply = (await (Array.isArray(respond) ? respond[index] : respond(request, index))) ?? scriptedReply(request);
    await answer(response, wire, request, typeof reply === 'string' ? { text: reply } : reply);
  });
  await new Promise((resolve) => server.listen(port, '127.0.0.1', resolve));
  const origin = `http://127.0.0.1:${server.address().port}`;
  return {
    origin,
    url: `${origin}/v1`,
    requests,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
