import path from 'node:path';

export default {
  define: { BUNDLE_DIR: JSON.stringify(path.join(import.meta.dirname, 'dist')) },
  test: {
    include: ['test/**/*.test.ts'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { requireAssertions: true },
  },
};
