import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { isMainThread, parentPort, Worker } from 'node:worker_threads';
import { Cancelled, codeOf, ifExists, UserError } from './errors';

/** The folder of the bundle. The build defines it. */
declare const BUNDLE_DIR: string;

/** For new objects. A small one keeps the memory of a lasting thread flat, and a large one makes a brief thread quick. */
const [SMALL_NURSERY_MB, LARGE_NURSERY_MB] = [4, 96];

// biome-ignore lint/suspicious/noExplicitAny: any parameter list has to fit
type Service = Record<string, (...args: any[]) => unknown>;
type Request = { id: number; method: string; args: unknown[] };
type SentError = { name: string; message: string; stack?: string; code?: string };
type WorkerReply = { id: number; value?: unknown; failure?: SentError } | { notice: unknown };

export interface Thread<S extends Service> {
  call<M extends keyof S & string>(method: M, ...args: Parameters<S[M]>): Promise<Awaited<ReturnType<S[M]>>>;
  /** Ends the thread at once. Calls that are still open reject with a `Cancelled`. */
  stop(): void;
}

const revive = ({ name, message, stack, code }: SentError): Error =>
  Object.assign(name === 'UserError' ? new UserError(message) : new Error(message), { stack, code });

/** Node cannot start a worker once the process's own folder has been removed. */
function leaveLostFolder(): void {
  if (!ifExists(() => fs.realpathSync.native('.'))) process.chdir(path.parse(BUNDLE_DIR).root);
}

/** Starts `src/…/{name}.worker.ts`. The thread keeps the process alive only while a call is open. */
export function startThread<S extends Service, Notice = never>(
  name: string,
  onNotice?: (notice: Notice) => void,
  nurseryMb = SMALL_NURSERY_MB,
): Thread<S> {
  if (isMainThread) leaveLostFolder();
  const worker = new Worker(path.join(BUNDLE_DIR, 'load.js'), {
    workerData: `${name}.worker.js`,
    resourceLimits: { maxYoungGenerationSizeMb: nurseryMb },
  });
  const open = new Map<number, { resolve(value: never): void; reject(error: Error): void }>();
  let nextId = 0;
  let ended: Error | undefined;
  const end = (error: Error) => {
    ended ??= error;
    for (const call of open.values()) call.reject(ended);
    open.clear();
  };
  worker.on('error', end);
  worker.on('message', (reply: WorkerReply) => {
    if (ended) return;
    if ('notice' in reply) return onNotice?.(reply.notice as Notice);
    const call = open.get(reply.id);
    open.delete(reply.id);
    if (open.size === 0) worker.unref();
    if (reply.failure) call?.reject(revive(reply.failure));
    else call?.resolve(reply.value as never);
  });
  worker.unref();
  return {
    call: (method, ...args) =>
      new Promise((resolve, reject) => {
        if (ended) return reject(ended);
        open.set(++nextId, { resolve, reject });
        worker.ref();
        worker.postMessage({ id: nextId, method, args } satisfies Request);
      }),
    stop() {
      end(new Cancelled());
      void worker.terminate();
    },
  };
}

/** Makes one call on a thread of its own. Aborting the signal ends the thread. */
export async function withThread<S extends Service, T, Notice = never>(
  name: string,
  use: (thread: Thread<S>) => Promise<T>,
  options: { signal?: AbortSignal; onNotice?: (notice: Notice) => void } = {},
): Promise<T> {
  if (options.signal?.aborted) throw new Cancelled();
  const thread = startThread<S, Notice>(name, options.onNotice, LARGE_NURSERY_MB);
  options.signal?.addEventListener('abort', thread.stop);
  try {
    return await use(thread);
  } finally {
    options.signal?.removeEventListener('abort', thread.stop);
    thread.stop();
  }
}

/** In a worker: answers the calls of `startThread`. */
export function serve(service: Service): void {
  parentPort?.on('message', async ({ id, method, args }: Request) => {
    try {
      parentPort?.postMessage({ id, value: await service[method]?.(...args) } satisfies WorkerReply);
    } catch (error) {
      const { name, message, stack } = error as Error;
      parentPort?.postMessage({ id, failure: { name, message, stack, code: codeOf(error) } } satisfies WorkerReply);
    }
  });
}

/** In a worker that the screen starts: lets the thread that paints go first. Only Linux has a priority for each thread. */
export function yieldToScreen(niceness: number): void {
  try {
    if (process.platform === 'linux') os.setPriority(Math.min(19, os.getPriority() + niceness));
  } catch {
    // A sandbox may forbid it, and it is only a courtesy.
  }
}

/** In a worker: tells the starter something, outside any call. */
export const notify = <Notice>(notice: Notice): void => parentPort?.postMessage({ notice } satisfies WorkerReply);
