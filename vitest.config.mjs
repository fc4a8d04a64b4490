import os from 'node:os';
import path from 'node:path';

// DAYS_AHEAD=365 runs the tests, and what they start, on that day, to find any that depends on the date.
const shift = Math.round(Number(process.env.DAYS_AHEAD ?? 0) * 86_400_000);

export default {
  define: { BUNDLE_DIR: JSON.stringify(path.join(import.meta.dirname, 'dist')) },
  test: {
    include: ['test/**/*.test.ts'],
    env: { TZ: 'UTC', CLOCK_SHIFT_MS: String(shift) },
    execArgv: shift ? ['--require', path.join(import.meta.dirname, 'test/support/clock.cjs')] : [],
    // Most tests wait for a process, so one worker would leave two cores half idle.
    maxWorkers: Math.max(2, os.availableParallelism() - 1),
    testTimeout: 300_000,
    hookTimeout: 120_000,
    expect: { requireAssertions: true },
  },
};
