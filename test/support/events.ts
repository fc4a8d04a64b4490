import fs from 'node:fs';
import { encodeEvents, type NewEvent } from '../../src/events/encode';

let calls = 0;

export const prompt = (content: string, more = {}): NewEvent => ({ type: 'user.message', data: { content, ...more } });

export const reply = (content: string, more = {}): NewEvent => ({
  type: 'assistant.message',
  data: { messageId: crypto.randomUUID(), content, toolRequests: [], ...more },
});

export const turn = (asked: string, answer = 'Done.', ...between: NewEvent[][]): NewEvent[] => [
  prompt(asked),
  ...between.flat(),
  reply(answer),
];

/** A reply that calls one tool, the call's start, and its result. */
export function call(name: string, args: unknown, content = 'ok', more = {}): NewEvent[] {
  const toolCallId = `call_${++calls}`;
  return [
    reply('', { toolRequests: [{ toolCallId, name, arguments: args, type: 'function' }] }),
    { type: 'tool.execution_start', data: { toolCallId, toolName: name, arguments: args } },
    { type: 'tool.execution_complete', data: { toolCallId, success: true, result: { content }, ...more } },
  ];
}

export const append = (ref: { log: string }, events: NewEvent[]) =>
  fs.appendFileSync(ref.log, encodeEvents(events, null));

export const eventsOf = (ref: { log: string }) =>
  fs
    .readFileSync(ref.log, 'utf8')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** Gives all of a log's events this time. */
export const setTimes = (ref: { log: string }, time: number) =>
  fs.writeFileSync(
    ref.log,
    fs.readFileSync(ref.log, 'utf8').replace(/"timestamp":"[^"]+"/g, `"timestamp":"${new Date(time).toISOString()}"`),
  );

/** A command that has begun. With `isAsking`, it waits for permission. */
export function openCommand(command: string, description: string, isAsking = false): NewEvent[] {
  const [asked, start] = call('bash', { command, description });
  const permissionRequest = { kind: 'shell', fullCommandText: command, toolCallId: start.data.toolCallId };
  return [
    asked,
    start,
    ...(isAsking
      ? [{ type: 'permission.requested', data: { requestId: crypto.randomUUID(), permissionRequest } }]
      : []),
  ];
}

/** The record of one model call, which goes before its reply. */
export const paid = (credits: number | undefined, more = {}): NewEvent => ({
  type: 'session.usage_record',
  data: {
    usage: {
      model: 'gpt-4.1',
      inputTokens: 1000,
      cacheReadTokens: 750,
      outputTokens: 50,
      copilotUsage: credits === undefined ? undefined : { totalNanoAiu: credits * 1e9 },
      ...more,
    },
  },
});
