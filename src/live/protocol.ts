/** What ctxdeck and its extensions in Copilot CLI say to each other, as one JSON value a line. */
import type { Socket } from 'node:net';
import { type Fields, fieldsOf, parseJson } from '../base/fields';

/** Raise it when an extension from an earlier ctxdeck could be misunderstood. */
export const PROTOCOL = 1;

/** The two extensions. Only the second needs Copilot's elevated permissions. */
export const PARTS = ['session', 'permissions'] as const;
export type Part = (typeof PARTS)[number];

/** Where a running extension listens. Only the user can read this record. */
export interface Address {
  version: number;
  pid: number;
  socket: string;
  /** A client's first line. On Windows, others can open a named pipe. */
  token: string;
}

export const addressName = (sessionId: string, part: Part): string => `${sessionId}.${part}.json`;
export const sessionIdIn = (name: string): string | undefined =>
  /^(.+)\.(?:session|permissions)\.json$/.exec(name)?.[1];

/** Something that Copilot waits for the user to answer, with the data of its own event. */
export interface Pending {
  id: string;
  kind: 'permission' | 'elicitation' | 'user_input' | 'exit_plan_mode';
  data: Fields;
}

export interface Queued {
  messageId: string;
  text: string;
}

/** All the requests that there are. */
export interface Requests {
  send(params: { prompt: string; attachments: Fields[]; isSteering: boolean }): string;
  /** False if the prompt has left the queue. */
  withdraw(params: { messageId: string }): boolean;
  /** Ends these background commands or, without any, the turn. */
  stop(params: { tasks?: string[] }): unknown;
  context(params: object): unknown;
  compact(params: { focus: string }): unknown;
  /** Both are false if someone else has answered first. */
  reply(params: { id: string; response: Fields }): boolean;
  permit(params: { id: string; isAllowed: boolean; reason?: string }): boolean;
}

export type Method = keyof Requests;

/** It is sent whole to a new client, and at each change. */
export interface PartState {
  pending: Pending[];
  /** The requests that this Copilot has no method for. */
  missing: Method[];
  isBusy?: boolean;
  /** The commands that outlast their turn, such as one that was running at a steer. */
  background?: { id: string; command: string }[];
  isCompacting?: boolean;
  queue?: Queued[];
}

export type LiveEvent =
  | { kind: 'prompt'; messageId: string; isSteering: boolean }
  | { kind: 'reply' | 'error'; text: string }
  | { kind: 'output'; callId: string; tail: string }
  | { kind: 'idle'; wasStopped: boolean }
  | { kind: 'contextChanged' };

export const writeLine = (socket: Socket, message: object): void => void socket.write(`${JSON.stringify(message)}\n`);

/** Room for a prompt with several images. */
const LONGEST_LINE = 64_000_000;

/** A line that is no JSON object comes as an empty one. */
export function readLines(socket: Socket, onMessage: (message: Fields) => void): void {
  let rest = '';
  socket.setEncoding('utf8').on('data', (text: string) => {
    const lines = text.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() as string;
    for (const line of lines) if (!socket.destroyed) onMessage(fieldsOf(parseJson(line)));
    if (rest.length > LONGEST_LINE) socket.destroy();
  });
}
