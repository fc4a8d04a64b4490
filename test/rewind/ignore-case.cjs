// Preloaded into the executable. Below one folder, a name is found in any letter case, as on exFAT or a Windows drive
// under Linux: realpath gives a path back as it was asked for, and a rename that changes only the case does nothing.
const fs = require('node:fs');
const path = require('node:path');

const within = process.env.IGNORE_CASE_IN + path.sep;
const { existsSync, readdirSync, realpathSync } = fs;
const { native } = realpathSync;
const ONE_PATH = 'access chmod chown exists lstat mkdir open readdir readFile readlink rm rmdir stat unlink writeFile';

function onDisk(file) {
  if (typeof file !== 'string' || !file.startsWith(within) || existsSync(file)) return file;
  const [dir, name] = [onDisk(path.dirname(file)), path.basename(file)];
  let names = [];
  try {
    names = readdirSync(dir);
  } catch {
    // The call itself will fail.
  }
  return path.join(dir, names.find((other) => other.toLowerCase() === name.toLowerCase()) ?? name);
}

for (const name of ONE_PATH.split(' ')) {
  const original = fs[`${name}Sync`];
  fs[`${name}Sync`] = (file, ...rest) => original(onDisk(file), ...rest);
}
const { renameSync } = fs;
fs.renameSync = (from, to) => renameSync(onDisk(from), onDisk(to));
realpathSync.native = (file) => (native(onDisk(file)) === onDisk(file) ? file : native(onDisk(file)));
