// Preloaded into the executable. At the n-th change to the disk under one folder, it kills the process, or fails that
// change and each later one that needs room. It says "fault" on standard error, so a test can tell when n is too high.
const fs = require('node:fs');

const { n, fault, within } = JSON.parse(process.env.FAULT);
const { openSync, writeSync } = fs;
const paths = new Map();
const NEED_ROOM = ['writeSync', 'writeFileSync', 'appendFileSync', 'copyFileSync', 'mkdirSync', 'symlinkSync'];
const NEED_NONE = ['renameSync', 'unlinkSync', 'rmSync', 'rmdirSync', 'truncateSync', 'ftruncateSync'];
let count = 0;
let depth = 0;

fs.openSync = (file, ...rest) => {
  const fd = openSync(file, ...rest);
  paths.set(fd, String(file));
  return fd;
};

for (const name of [...NEED_ROOM, ...NEED_NONE]) {
  const original = fs[name];
  fs[name] = (target, ...rest) => {
    const file = typeof target === 'number' ? paths.get(target) : String(target);
    const counts = depth === 0 && file?.startsWith(within) && (fault !== 'ENOSPC' || NEED_ROOM.includes(name));
    if (counts && ++count >= n) {
      if (count === n) writeSync(2, 'fault\n');
      const isPartial = count === n && name === 'writeFileSync' && fault !== 'EROFS';
      depth++;
      if (isPartial) original(target, Buffer.from(rest[0]).subarray(0, rest[0].length >> 1), rest[1]);
      depth--;
      if (fault === 'kill') process.kill(process.pid, 'SIGKILL');
      throw Object.assign(new Error(`${fault}: ${name} '${file}'`), { code: fault });
    }
    depth++;
    try {
      return original(target, ...rest);
    } finally {
      depth--;
    }
  };
}
