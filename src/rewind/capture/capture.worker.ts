import { serialQueue } from '../../base/async';
import { serve } from '../../base/threads';
import { type Finish, Recorder, type RecorderOptions } from './recorder';
import { Scanner } from './scan/scanner';

const scanner = new Scanner();
const recorders = new Map<number, Recorder>();
const running = new Map<number, Finish>();
let lastTicket = 0;
/** Calls take effect in the order in which they were made, although a first scan waits for git. */
const inOrder = serialQueue();

const withRecorder = <T>(turn: number, use: (recorder: Recorder) => T | Promise<T>) =>
  inOrder(() => use(recorders.get(turn) as Recorder));

function ticketFor(finish: Finish): number {
  running.set(++lastTicket, finish);
  return lastTicket;
}

const service = {
  begin: (turn: number, options: RecorderOptions) => void recorders.set(turn, new Recorder(scanner, options)),
  prepare: (turn: number) => withRecorder(turn, async (recorder) => void (await recorder.prepare())),
  beforeFiles: (turn: number, eventId: string, files: readonly string[]) =>
    withRecorder(turn, (recorder) => ticketFor(recorder.beforeFiles(eventId, files))),
  beforeCommand: (turn: number, eventId: string, command: string, hasBegun: boolean) =>
    withRecorder(turn, async (recorder) => ticketFor(await recorder.beforeCommand(eventId, command, hasBegun))),
  after: (ticket: number, hasRun: boolean) =>
    inOrder(() => {
      const finish = running.get(ticket);
      running.delete(ticket);
      finish?.(hasRun);
    }),
  noteUnsaved: (turn: number, eventId: string, gap: string) =>
    withRecorder(turn, (recorder) => recorder.noteUnsaved(eventId, gap)),
  end: (turn: number) =>
    withRecorder(turn, (recorder) => {
      recorders.delete(turn);
      recorder.end();
    }),
};

export type CaptureService = typeof service;

serve(service);
