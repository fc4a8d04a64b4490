// As on Windows, a rename fails while this process has its target open, or anything in the folder that it moves.
const fs = require('node:fs');

const { renameSync } = fs;

function openFiles() {
  return fs.readdirSync('/proc/self/fd').flatMap((fd) => {
    try {
      return fs.readlinkSync(`/proc/self/fd/${fd}`);
    } catch {
      return [];
    }
  });
}

fs.renameSync = (from, to) => {
  if (openFiles().some((open) => open === to || open.startsWith(`${from}/`)))
    throw Object.assign(new Error(`EPERM: operation not permitted, rename '${from}' -> '${to}'`), { code: 'EPERM' });
  renameSync(from, to);
};
