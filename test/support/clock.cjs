// Preloaded into Node, and so into its worker threads. Moves the clock by CLOCK_SHIFT_MS, and lets it run on from there.
// The times of files move with it, because undo and the locks compare them with the clock.
const fs = require('node:fs');

const shift = Number(process.env.CLOCK_SHIFT_MS);
const realNow = Date.now;
Date.now = () => realNow() + shift;
globalThis.Date = new Proxy(Date, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [Date.now()], newTarget),
});

function shifted(stats) {
  for (const name of stats ? ['atime', 'mtime', 'ctime', 'birthtime'] : []) {
    const isBig = typeof stats.size === 'bigint';
    if (isBig) stats[`${name}Ns`] += BigInt(shift) * 1_000_000n;
    stats[`${name}Ms`] += isBig ? BigInt(shift) : shift;
    stats[name] = new Date(Number(stats[`${name}Ms`]));
  }
  return stats;
}

const unshifted = (time) => new Date((time instanceof Date ? time.getTime() : time * 1000) - shift);

function wrap(owner, name, wrapper) {
  if (owner[name]) owner[name] = wrapper(owner[name]);
}

for (const name of ['stat', 'lstat', 'fstat']) {
  wrap(
    fs,
    `${name}Sync`,
    (read) =>
      (...args) =>
        shifted(read(...args)),
  );
  wrap(
    fs.promises,
    name,
    (read) =>
      (...args) =>
        read(...args).then(shifted),
  );
  wrap(
    fs,
    name,
    (read) =>
      (...args) =>
        read(...args.slice(0, -1), (error, stats) => args.at(-1)(error, shifted(stats))),
  );
}
for (const name of ['utimes', 'lutimes', 'futimes']) {
  const withRealTimes =
    (set) =>
    (file, atime, mtime, ...rest) =>
      set(file, unshifted(atime), unshifted(mtime), ...rest);
  wrap(fs, `${name}Sync`, withRealTimes);
  wrap(fs.promises, name, withRealTimes);
  wrap(fs, name, withRealTimes);
}
require('node:module').syncBuiltinESMExports();
