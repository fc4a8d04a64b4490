// Preloaded into Node, and so into its worker threads. Shortens the long waits, so that minutes pass in a moment.
const promises = require('node:timers/promises');

const sleep = promises.setTimeout;
promises.setTimeout = (ms, ...rest) => sleep(ms >= 500 ? ms / 1000 : ms, ...rest);
require('node:module').syncBuiltinESMExports();

// A time limit still has to leave a busy machine the time to answer.
const later = globalThis.setTimeout;
globalThis.setTimeout = (callback, ms, ...rest) => later(callback, ms >= 30_000 ? ms / 150 : ms, ...rest);
