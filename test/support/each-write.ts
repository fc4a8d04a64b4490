import os from 'node:os';

const LANES = Math.min(4, os.availableParallelism());

/**
 * Tries a fault at write 1, 2, 3 and so on, a few at a time, and gives the first number at which the command met none.
 * `openLane` sets up what one lane needs, and gives its trial. A trial resolves to whether the fault happened.
 */
export async function atEachWrite(openLane: () => Trial | Promise<Trial>): Promise<number> {
  let next = 1;
  let end = Number.POSITIVE_INFINITY;
  const runLane = async () => {
    const trial = await openLane();
    while (next < end) {
      const n = next++;
      if (!(await trial(n))) end = Math.min(end, n);
    }
  };
  const lanes = Array.from({ length: LANES }, () =>
    runLane().catch((error) => {
      end = 0;
      throw error;
    }),
  );
  // No lane may outlive the test, whose end removes its folders.
  await Promise.allSettled(lanes);
  await Promise.all(lanes);
  return end;
}

type Trial = (n: number) => Promise<boolean>;
