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
