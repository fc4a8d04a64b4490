import { Cancelled } from './errors';

export const nextTurnOfLoop = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

/** Visits each item, and lets the thread answer other work every `sliceMs`. It stops when `afterSlice` returns false. */
export async function inSlices<T>(
  items: Iterable<T>,
  sliceMs: number,
  visit: (item: T) => void,
  afterSlice: () => boolean = () => true,
): Promise<void> {
  let deadline = Date.now() + sliceMs;
  for (const item of items) {
    visit(item);
    if (Date.now() < deadline) continue;
    await nextTurnOfLoop();
    if (!afterSlice()) return;
    deadline = Date.now() + sliceMs;
  }
}

export type Queue = <T>(work: () => T | Promise<T>) => Promise<T>;

/** Runs each piece of work once the one before has ended, well or badly. */
export function serialQueue(): Queue {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}

/** Rejects with `Cancelled` as soon as the signal aborts. The work itself goes on. */
export function unlessCancelled<T>(signal: AbortSignal | undefined, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const cancel = () => reject(new Cancelled());
    if (signal?.aborted) cancel();
    signal?.addEventListener('abort', cancel);
    work.then(resolve, reject).finally(() => signal?.removeEventListener('abort', cancel));
  });
}
